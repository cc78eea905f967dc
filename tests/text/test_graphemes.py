"""Graphemes are never split. The oracles are Unicode's own test files, and the `regex` module's \\X."""

from collections import Counter
from functools import cache
from itertools import filterfalse

import numpy as np
import pytest
import regex
from support.shared import FORMATS, needs_formats
from support.texts import OPS, any_unicode, edited, graphemes, is_subsequence, messy

from vicinal import text
from vicinal.text.kernels.scanning import BEGINS
from vicinal.text.texts import Texts

BREAK, NO_BREAK = "\u00f7", "\u00d7"
TEXTS = [*any_unicode(1500, seed=1), *messy(200)]


@cache
def unicode_cases(name):
    """Each line of a test file, as the pieces between its breaks."""
    lines = (FORMATS / "text" / name).read_text(encoding="utf-8").splitlines()
    return [
        ["".join(chr(int(code, 16)) for code in piece.split(NO_BREAK)) for piece in line.split(BREAK)[1:-1]]
        for line in (line.partition("#")[0] for line in lines)
        if line
    ]


def our_graphemes(string):
    marks = text.SwapWords().protection.scanned(Texts.of([string]), np.zeros(1, np.int64)).marks
    return ["".join(part) for part in np.split(np.array(list(string), object), np.flatnonzero(marks & BEGINS))[1:]]


def joins_more(string):
    """We keep an Indic linker with the next consonant even where no consonant comes before it."""
    return regex.search(r"(?<!\p{InCB=Consonant}[\p{InCB=Extend}\p{InCB=Linker}]*)\p{InCB=Linker}", string)


def ends(pieces):
    return set(np.cumsum(list(map(len, pieces))).tolist())


@needs_formats
def test_graphemes_are_those_of_the_standard():
    cases = unicode_cases("GraphemeBreakTest.txt")
    assert len(cases) > 700
    for pieces in cases:
        found = our_graphemes("".join(pieces))
        assert found == pieces or (joins_more("".join(pieces)) and ends(found) < ends(pieces))


def test_graphemes_are_those_of_regex():
    for string in TEXTS:
        assert our_graphemes(string) == graphemes(string) or joins_more(string)


# Words are made of letters and of what joins them, and come and go with spaces.
EDITABLE = regex.compile(r"(?s)[\p{L}'`_\u00b4\u2010\u2011\u2018\u2019\u2032-].*|\p{Zs}")


def check_graphemes_stay_whole(name, texts):
    """Letters can run together, as Hangul jamo do. But no mark leaves its base, and nothing else is touched."""
    for before, after in edited(OPS[name](0.7), texts):
        if after != before:
            old, new = (list(filterfalse(EDITABLE.fullmatch, graphemes(string))) for string in (before, after))
            assert new == old, ascii((before, after))


@pytest.mark.parametrize("name", [name for name in OPS if "Synonyms" not in name])
def test_no_op_splits_a_grapheme(name):
    check_graphemes_stay_whole(name, TEXTS)


@needs_formats
@pytest.mark.parametrize("file", ["GraphemeBreakTest.txt", "WordBreakTest.txt"])
@pytest.mark.parametrize("name", OPS)
def test_the_standards_hard_cases_survive(name, file):
    cases = ["".join(pieces) for pieces in unicode_cases(file)]
    texts = [*cases, *(f"kapu mile {case} sorta" for case in cases), *(f"kapu{case}mile sorta" for case in cases)]
    assert OPS[name](0).batch(texts, 0) == texts
    check_graphemes_stay_whole(name, texts)


ACCENTED = "e\u0301a\u0308\u0304o\u0323 n\u0303u\u0308i\u0302 \u0915\u094d\u0937\u093f\u0924\u093e\u092e"


def test_letters_move_and_go_with_their_marks():
    letters = graphemes(ACCENTED)
    for _, after in edited(text.SwapCharacters(1), [ACCENTED] * 50):
        assert Counter(graphemes(after)) == Counter(letters)
    for _, after in edited(text.DeleteCharacters(1), [ACCENTED] * 50):
        assert len(graphemes(after)) == len(letters) - 3
        assert is_subsequence(graphemes(after), letters)
    for _, after in edited(text.InsertCharacters(1, "x"), [ACCENTED] * 50):
        assert [part for part in graphemes(after) if part != "x"] == letters
    for _, after in edited(text.ReplaceCharacters(1, "x"), [ACCENTED] * 50):
        assert [new for old, new in zip(letters, graphemes(after), strict=True) if new != old] == ["x"] * 3


@pytest.mark.parametrize("op", [text.KeyboardTypo(1), text.OCRError(1)])
def test_a_letter_under_an_accent_is_not_taken_for_a_plain_one(op):
    assert op.batch([ACCENTED] * 50, 0) == [ACCENTED] * 50
