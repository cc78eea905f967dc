"""Ops on whole words, and scripts without spaces."""

import pytest
from support.texts import edited, graphemes, is_subsequence

from vicinal import text


def outcomes(op, sentence):
    return set(op.batch([sentence] * 400, 0))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a b c", {"a b c", "b a c", "a c b"}),
        ("Ab  cd, e", {"Ab  cd, e", "cd  Ab, e"}),
        ("it's top-up\r\nx", {"it's top-up\r\nx", "top-up it's\r\nx"}),
        ("a not b 7 c\td", {"a not b 7 c\td"}),
    ],
)
def test_swaps_are_of_neighbours_with_only_spaces_between(sentence, expected):
    assert outcomes(text.SwapWords(0.5), sentence) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a not b", "not"),
        ("not a b, c 7", "not, 7"),
        ("not  a 7", "not 7"),
        ("not (a 7 b) c.", "not (7)."),
        ("  a not\r\n\tb 7 c\n", "  not\r\n\t7\n"),
        ("not and/or 7", "not and/or 7"),
        ("7 a,8", "7 a,8"),
        ("www.example.org a? 7", "www.example.org ? 7"),
    ],
)
def test_a_deleted_word_takes_the_spaces_on_one_side(sentence, expected):
    assert text.DeleteWords(1)(sentence) == expected


def test_any_word_may_be_the_one_that_stays():
    assert outcomes(text.DeleteWords(1), "a b c.") == {"a.", "b.", "c."}


def test_inserted_words_come_from_the_list_or_the_text():
    listed = text.InsertWords(1, ["um", "you know", "never"])
    assert outcomes(listed, "not card") == {"not um card", "not you know card"}
    assert outcomes(listed, "CARD") == {"UM CARD", "YOU KNOW CARD"}
    assert outcomes(text.InsertWords(1), "a 7 b") == {f"{x} a 7 {y} b" for x in "ab" for y in "ab"}


def test_in_a_long_text_the_copies_come_from_nearby():
    words = text.InsertWords(1)("a " * 2000 + "b " * 2000, 0).split()
    assert (set(words[:2000]), set(words[3900:4000]), set(words[-2000:])) == ({"a"}, {"a", "b"}, {"b"})


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("card", {"CARD", "Card"}),
        ("Card", {"CARD", "card"}),
        ("iPad", {"IPAD", "ipad", "Ipad"}),
        ("it's", {"IT'S", "It's"}),
        ("E\u0301TÉ", {"e\u0301té", "E\u0301té"}),
        ("\u039f\u0394\u039f\u03a3", {"\u03bf\u03b4\u03bf\u03c2", "\u039f\u03b4\u03bf\u03c2"}),
        ("東", {"東"}),
    ],
)
def test_a_word_gets_a_case_that_it_does_not_have(word, expected):
    assert outcomes(text.ChangeCase(1), word) == expected


def test_only_the_named_cases_are_used():
    assert outcomes(text.ChangeCase(1, "lower"), "My PIN is") == {"my pin is"}


UNSPACED = ["我想知道新卡什么时候到", "カードはいつ届きますか", "บัตรใหม่จะมาถึงเมื่อไร"]


@pytest.mark.parametrize("sentence", UNSPACED)
def test_without_spaces_each_grapheme_is_a_word(sentence):
    letters, texts = graphemes(sentence), [sentence] * 300
    for _, after in edited(text.SwapWords(0.5), texts):
        assert sorted(graphemes(after)) == sorted(letters)
    for op in (text.InsertWords(0.5), text.InsertCharacters(0.5), text.ReplaceCharacters(0.5)):
        assert {part for _, after in edited(op, texts) for part in graphemes(after)} == set(letters)
    kept = [graphemes(after) for _, after in edited(text.DeleteWords(0.3), texts)]
    assert all(is_subsequence(parts, letters) for parts in kept)
    assert sum(map(len, kept)) / (300 * len(letters)) == pytest.approx(0.7, abs=0.04)
    for op in (text.KeyboardTypo, text.OCRError, text.SwapCharacters, text.DeleteCharacters, text.ChangeCase):
        assert op(1)(sentence) == sentence


def test_without_spaces_negations_numbers_and_the_users_entries_stay():
    assert text.DeleteWords(1, protect=["喜欢", "卡"])("我不喜欢这三张卡") == "不喜欢三卡"


def test_deleting_between_two_numbers_does_not_join_them():
    assert outcomes(text.DeleteWords(1), "1月份2") == {"1月2"}
