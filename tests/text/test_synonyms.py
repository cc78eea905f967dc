"""Synonyms from a table and from WordNet, and EDA."""

import re
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats

import vicinal as vc
from vicinal import text

DEBIAN = Path("/usr/share/wordnet")
needs_wordnet = pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs WordNet: apt install wordnet-base")


def outcomes(op, sentence, count=300):
    return set(op.batch([sentence] * count, 0))


def test_a_table_works_one_way_and_each_synonym_is_as_likely():
    op = text.ReplaceSynonyms(1, {"big": ["large", "huge", "vast", "Big"]})
    counts = Counter(op.batch(["big"] * 3000, 0))
    assert set(counts) == {"large", "huge", "vast"}
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3
    assert op("large bigger big-time") == "large bigger big-time"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("top up the top", "reload the peak"),
        ("Top up, TOP UP", "Reload, RELOAD"),
        ("top, up", "peak, up"),
        ("Big Apple, BIG APPLE, big apple", "New York, NEW YORK, new york"),
        ("it\u2019s", "it is"),
        ("cafe\u0301 CAFÉ", "bar BAR"),
        ("新卡到了", "新证件到了"),
        ("我喜欢它", "我爱它"),
    ],
)
def test_the_longest_key_wins_however_it_is_typed(sentence, expected):
    table = {"top": "peak", "Top up": "reload", "big apple": "New York", "it's": "it is", "café": "bar"}
    assert text.ReplaceSynonyms(1, table | {"卡": "证件", "喜欢": "爱"})(sentence) == expected


def test_keys_that_come_twice_are_merged():
    pairs = [("big", ["large"]), ("BIG", ["huge"]), ("big", ["vast"])]
    assert outcomes(text.ReplaceSynonyms(1, pairs), "big") == {"large", "huge", "vast"}


def test_nothing_protected_is_replaced_or_brought_in():
    table = {"bad": ["not good", "poor", "2nd rate", "{x}", "visa"], "not bad": ["fine"], "never": ["seldom"]}
    op = text.ReplaceSynonyms(1, table, protect="Visa")
    assert outcomes(op, "not bad, never") == {"not poor, never"}
    with pytest.raises(ValueError, match="not protected"):
        text.ReplaceSynonyms(1, {"bad": ["not good"]})("bad")


def test_an_inserted_synonym_is_of_any_word_of_the_text():
    op = text.InsertSynonyms(1, {"big": ["large"], "cat": ["puss"], "dog": ["hound"]})
    assert outcomes(op, "big cat") == {f"{a} big {b} cat" for a in ("large", "puss") for b in ("large", "puss")}
    assert outcomes(op, "small bird") == {"small bird"}


@pytest.mark.parametrize("table", [{}, "synonyms.csv", ["big", "large"], {"big": [1]}, {"": ["a"]}, {"a": ["b" * 201]}])
def test_a_bad_table_is_refused(table):
    with pytest.raises(ValueError, match=r"ReplaceSynonyms: .*synonyms.* must be"):
        text.ReplaceSynonyms(1, table)


def test_eda_gives_each_text_one_of_four_kinds_of_edit():
    def kind(result):
        words = result.split()
        if len(words) != 3:
            return "inserted" if len(words) > 3 else "deleted"
        return "replaced" if "large" in words else "swapped" if words != ["big", "red", "bus"] else "none"

    counts = Counter(map(kind, text.eda(1, {"big": ["large"]}).batch(["big red bus"] * 2000, 0)))
    assert set(counts) == {"inserted", "deleted", "replaced", "swapped"}
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_eda_passes_protection_to_all_its_ops():
    op = text.eda(1, {"big": ["large"], "red": ["ruby"]}, protect=["big", "red"], protect_patterns=["bus"])
    assert outcomes(op, "big red bus") == {"big red bus"}


# By part of speech: each sense's words, and for each word its senses, commonest first, and how many of them were seen.
SENSES = {
    "noun": ["car auto motor_car Ford", "car railcar", "car gondola", "run tally", "cards pack", "card ace", "can tin"],
    "verb": ["run dash", "run operate", "ran sprinted"],
    "adj": ["plenty(p) galore(ip)", "odd queer", "odd unpaired", "odd leftover"],
}
SEEN = {("noun", "car"): 3, ("noun", "run"): 1, ("verb", "run"): 2}


@pytest.fixture
def folder(tmp_path):
    """A WordNet in the layout of wndb(5)."""
    licence = "  1 Each file starts with its licence.\n"
    for part, senses in SENSES.items():
        data, index = licence, {}
        for words in map(str.split, senses):
            offset = f"{len(data):08}"
            data += f"{offset} 06 {part[0]} {len(words):02x} {' 0 '.join(words)} 0 001 @ 00000001 n 0000 | a gloss\n"
            for word in words:
                index.setdefault(word.lower().partition("(")[0], []).append(offset)
        lines = [
            f"{word} {part[0]} {len(offsets)} 2 @ ~ {len(offsets)} {SEEN.get((part, word), 0)} {' '.join(offsets)}  \n"
            for word, offsets in sorted(index.items())
        ]
        (tmp_path / f"data.{part}").write_text(data)
        (tmp_path / f"index.{part}").write_text(licence + "".join(lines))
    (tmp_path / "verb.exc").write_text("ran run\n")
    return tmp_path


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("car", {"auto", "railcar"}),  # not a name, a phrase that holds the word, or its third sense
        ("Auto", {"Car", "Motor car"}),
        ("gondola", {"gondola"}),  # that sense of "car" is rare
        ("run", {"dash", "operate"}),  # more often a verb
        ("plenty", {"galore"}),
        ("odd", {"odd"}),  # nothing tells which of its senses is common
        ("cards ran can Ford", {"cards ran can Ford"}),
    ],
)
def test_wordnet_gives_words_that_share_a_common_sense(folder, word, expected):
    assert outcomes(text.ReplaceSynonyms(1, wordnet=folder), word) == expected


def test_senses_says_how_many_count(folder):
    assert outcomes(text.ReplaceSynonyms(1, wordnet=folder, senses=1), "car") == {"auto"}
    assert outcomes(text.ReplaceSynonyms(1, wordnet=folder, senses=3), "car") == {"auto", "railcar", "gondola"}


def test_wordnet_is_found_by_its_variable_in_dict_and_with_windows_line_ends(folder, tmp_path_factory, monkeypatch):
    root = tmp_path_factory.mktemp("WordNet-3.0")
    (root / "dict").mkdir()
    for path in folder.iterdir():
        (root / "dict" / path.name).write_text(path.read_text(), newline="\r\n")
    monkeypatch.setenv("WNSEARCHDIR", str(root))
    assert outcomes(text.ReplaceSynonyms(1), "run") == {"dash", "operate"}


def test_a_saved_op_names_its_folder(folder):
    text.eda(1, wordnet=folder).save(folder / "eda.json")
    assert {"dash", "operate run"} < outcomes(vc.load(folder / "eda.json"), "run")


def test_a_missing_wordnet_is_named_on_first_use(tmp_path):
    op = text.ReplaceSynonyms(1, wordnet=tmp_path)
    with pytest.raises(FileNotFoundError, match=f"{re.escape(str(tmp_path))}.*apt install wordnet-base.*synonyms="):
        op("car")


@pytest.mark.parametrize("name", ["index.noun", "data.verb"])
def test_a_damaged_wordnet_is_refused(folder, name):
    (folder / name).write_text("<html>Not found</html>\n")
    with pytest.raises(ValueError, match="not as WordNet 3 writes them"):
        text.ReplaceSynonyms(1, wordnet=folder)("car")


@needs_wordnet
def test_debians_wordnet(monkeypatch):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    op = text.ReplaceSynonyms(1)
    assert {"Automobile", "Auto"} <= outcomes(op, "Car")
    assert "large" in outcomes(op, "big")
    assert outcomes(op, "It can not be in cards, please") == {"It can not be in cards, please"}
    data = "".join(path.read_text() for path in DEBIAN.glob("data.*")).splitlines()
    for word in ("quick", "buy", "error", "happy", "begin"):
        senses = [line.partition("|")[0].split() for line in data if f" {word} " in line[:200]]
        sharing = {other.partition("(")[0] for words in senses if word in words for other in words}
        assert {other.replace(" ", "_") for other in outcomes(op, word)} <= sharing - {word}
