"""What every text op keeps."""

import math
import random
import re
import string
from collections import Counter
from functools import cache

import pytest
import regex
from support.texts import (
    INSERTING,
    LETTER_OPS,
    OPS,
    PROTECTED,
    REPLACING,
    WORD,
    WORDS,
    any_unicode,
    edited,
    is_subsequence,
    messy,
)

import vicinal as vc
from vicinal import text

MESSY, ANY = messy(400), any_unicode(1500)
EVERY_CHARACTER = "".join(map(chr, range(0x110000)))
ITEM = regex.compile(rf"(?<![\w\p{{M}}]['-]?)(?:{'|'.join(map(regex.escape, PROTECTED))})(?![\w\p{{M}}])")
each_op = pytest.mark.parametrize("name", OPS)
each_rate = pytest.mark.parametrize("rate", [0.3, 1])


@each_op
def test_a_rate_of_0_returns_any_string(name):
    texts = [*ANY, *MESSY, "", "\ud83d", "\ude00", "\ud83d\ude00", "\ufeffa", "a\0", EVERY_CHARACTER]
    assert OPS[name](0).batch(texts, 0) == texts


@each_rate
@pytest.mark.parametrize("name", [*REPLACING, "ChangeCase", "SwapWords"])
def test_all_between_the_words_stays(name, rate):
    for before, after in edited(OPS[name](rate), MESSY):
        assert WORD.split(after) == WORD.split(before)


@each_rate
def test_deleting_takes_only_whole_words_and_the_spaces_beside_them(rate):
    for before, after in edited(text.DeleteWords(rate), MESSY):
        assert is_subsequence(after, before)
        assert is_subsequence(WORD.findall(after), WORD.findall(before))
        assert regex.sub(r"\p{Zs}", "", WORD.sub("", after)) == regex.sub(r"\p{Zs}", "", WORD.sub("", before))
        assert after == before or WORD.findall(after) != WORD.findall(before)


@each_rate
@pytest.mark.parametrize("name", INSERTING)
def test_inserting_adds_only_words_each_with_one_space(name, rate):
    for before, after in edited(OPS[name](rate), MESSY):
        assert is_subsequence(before, after)
        assert is_subsequence(WORD.findall(before), WORD.findall(after))
        added = len(WORD.findall(after)) - len(WORD.findall(before))
        assert Counter(WORD.sub("", after)) == Counter(WORD.sub("", before) + " " * added)


@each_op
@each_rate
def test_protected_items_are_not_changed_deleted_or_added(name, rate):
    for before, after in edited(OPS[name](rate), MESSY):
        assert ITEM.findall(after) == ITEM.findall(before)


@each_rate
def test_no_word_is_swapped_past_a_protected_item(rate):
    for before, after in edited(text.SwapWords(rate), MESSY):
        assert list(map(sorted, ITEM.split(after))) == list(map(sorted, ITEM.split(before)))


@each_op
def test_a_text_of_protected_items_comes_back_as_it_is(name):
    texts = messy(200, PROTECTED)
    assert OPS[name](1).batch(texts, 0) == texts


@pytest.mark.parametrize("name", LETTER_OPS)
def test_no_edit_makes_a_negation_or_a_number(name):
    near = "now nor't knot nod lot nto on so note newer nevre ton tow sux tin onw isn's ins't cart"
    made = {word for result in OPS[name](1).batch([near] * 2000, 0) for word in result.split()} - set(near.split())
    assert len(made) > 10
    assert not made & {"no", "not", "nor", "never", "one", "two", "six", "ten", "isn't", "cant"}


@each_op
def test_users_add_words_phrases_and_patterns(name):
    op = OPS[name](1, protect=["KAPU", "cafe\u0301", "mile sorta", "wug's"], protect_patterns=[r"<.*?>"])
    for kept in ("kapu", "Kapu", "café", "Mile sorta", "wug\u2019s", "<dulce gramo>"):
        for _, after in edited(op, [f"bevin dulce {kept} gramo bevin"] * 20):
            assert after.count(kept) == 1
    edited(op, ["mile dulce sorta"] * 20)  # the words of a phrase are free elsewhere


def test_a_protected_word_does_not_protect_those_that_hold_it():
    results = text.ChangeCase(1, "upper", protect=["card", "top up"])("cards stop up top ups note none, top up")
    assert results == "CARDS STOP UP TOP UPS NOTE none, top up"


@each_op
def test_a_text_never_comes_out_empty(name):
    op = OPS[name](1)
    texts = [*ANY, *messy(200, WORDS), "a", "a b", " é ", "東", "東京", "kapu", "I."]
    for before, after in edited(vc.Compose([op] * 3), texts):
        assert bool(after.strip()) == bool(before.strip())
        assert bool(regex.search(r"[\p{L}\p{N}]", after)) == bool(regex.search(r"[\p{L}\p{N}]", before))


def case_of(word):
    return word.islower(), word.isupper(), word[0].isupper() and word[1:].islower()


@pytest.mark.parametrize("name", REPLACING)
@pytest.mark.parametrize("case", [str.lower, str.upper, str.capitalize])
def test_a_replacement_keeps_the_case(name, case):
    words = [case(word) for word in WORDS if word.upper() != word]
    for _, after in edited(OPS[name](1), [" ".join(words)] * 100):
        assert list(map(case_of, after.split())) == list(map(case_of, words))


@cache
def made_up_texts(count, length):
    """Of words that every op can edit, and none of which comes twice."""
    rng = random.Random(0)
    words = {"".join(rng.sample(string.ascii_lowercase[:12], 9)): 0 for _ in range(2 * count * length)}
    words = list(words)[: count * length]
    return [" ".join(words[start : start + length]) for start in range(0, len(words), length)]


def edits_in(before, after):
    before, after = before.split(), after.split()
    return abs(len(after) - len(before)) or sum(map(str.__ne__, before, after))


@each_op
@pytest.mark.parametrize(("rate", "count", "length"), [(0.02, 1, 6000), (0.1, 600, 11), (0.5, 600, 11), (0.6, 1, 6000)])
def test_the_share_of_edited_words_is_the_rate(name, rate, count, length):
    texts = made_up_texts(count, length)
    table = {"synonyms": dict.fromkeys(" ".join(texts).split(), "zorb")} if "Synonyms" in name else {}
    edits = sum(edits_in(*pair) for pair in edited(OPS[name](rate, **table), texts))
    # Swaps come two words at a time.
    deviation = math.sqrt((1 + (name == "SwapWords")) * count * length * rate * (1 - rate))
    assert abs(edits - rate * count * length) < 4 * deviation


@pytest.mark.parametrize("name", [*LETTER_OPS, "ChangeCase", "SwapWords", "InsertWords"])
def test_a_rate_of_1_edits_every_word(name):
    assert {edits_in(*pair) for pair in edited(OPS[name](1), made_up_texts(300, 10))} == {10}


def test_each_text_draws_its_rate_from_a_range():
    shares = [edits_in(*pair) / 500 for pair in edited(text.KeyboardTypo((0.2, 0.8)), made_up_texts(1, 500) * 300)]
    thirds = Counter(min(max(int((share - 0.2) / 0.2), 0), 2) for share in shares)
    assert 0.12 < min(shares) < max(shares) < 0.88
    assert min(thirds.values()) > 70


def test_ops_in_one_pipeline_draw_apart():
    [(before, after)] = edited(vc.Compose([text.InsertCharacters(0.5)] * 2), made_up_texts(1, 4000))
    assert edits_in(before, after) == pytest.approx(3000, abs=120)


@pytest.mark.parametrize("ops", [[text.KeyboardTypo(0.5)], [text.SwapWords(0.5), text.DeleteWords(0.5)]])
def test_texts_in_a_batch_do_not_run_together(ops):
    pieces = [
        "kapu is",
        "n't mile",
        "{sorta bevin",
        "dulce} gramo",
        "kapu e",
        "\u0301 mile @",
        "kapu mile.",
        "sorta gramo",
    ]
    for row, piece in enumerate(pieces):
        alone = [piece if other == row else "" for other in range(len(pieces))]
        for seed in range(10):
            assert vc.Compose(ops).batch(pieces, seed)[row] == vc.Compose(ops).batch(alone, seed)[row]


@pytest.mark.parametrize(
    ("given", "message"), [(b"card", "Decode it first"), (None, "got NoneType"), (["a", "b"], "op.batch")]
)
def test_anything_but_a_string_is_refused(given, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        text.SwapWords()(given)


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("vicinal.text.plan.MAX_CHARACTERS", 5)
    with pytest.raises(ValueError, match="6 characters, and the limit is 5"):
        text.SwapWords().batch(["short", "longer"])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: text.SwapWords(10), "rate must be"),
        (lambda: text.SwapWords(protect=["a", " "]), "none of them blank"),
        (lambda: text.SwapWords(protect_patterns=["(a"]), "a regular expression"),
        (lambda: text.KeyboardTypo(layout="dvorak"), "qwertz"),
        (lambda: text.ReplaceCharacters(alphabet="ab1"), "a string of letters"),
        (lambda: text.ChangeCase(cases=["camel"]), "title"),
        (lambda: text.InsertWords(words=[]), "at least one word"),
        (lambda: text.InsertWords(words=["not", "7"])("kapu"), "not protected"),
    ],
)
def test_bad_arguments_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
