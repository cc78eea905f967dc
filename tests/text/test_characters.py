"""Ops that edit the letters of a word. Each test compares all that an op can make of a word with all that it should."""

import string
from collections import Counter

import pytest
from scipy import stats

from vicinal import text


def outcomes(op, word, count=3000):
    return set(op.batch([word] * count, 0))


@pytest.mark.parametrize(
    ("layout", "letter", "neighbours"),
    [
        ("qwerty", "g", "tyfhvb"),
        ("qwerty", "q", "wa"),
        ("qwerty", "M", "NJK"),
        ("qwerty", "z", "asx"),
        ("azerty", "q", "azsw"),
        ("azerty", "m", "plù"),
        ("azerty", "é", "az"),
        ("qwertz", "z", "tugh"),
        ("qwertz", "y", "asx"),
        ("qwertz", "Ö", "LPÜÄ"),
    ],
)
def test_a_typo_is_a_neighbouring_key(layout, letter, neighbours):
    assert outcomes(text.KeyboardTypo(1, layout), letter, 200) == set(neighbours)


@pytest.mark.parametrize("layout", ["qwerty", "azerty", "qwertz"])
def test_every_letter_is_on_the_keyboard_and_neighbours_are_mutual(layout):
    near = {letter: outcomes(text.KeyboardTypo(1, layout), letter, 200) for letter in string.ascii_lowercase}
    for letter, others in near.items():
        assert letter not in others
        assert all(letter in near[other] for other in others & set(near))


def test_every_letter_of_a_word_is_as_likely_to_be_hit():
    results = text.KeyboardTypo(1).batch(["kapsule"] * 7000, 0)
    places = Counter(tuple(a != b for a, b in zip(result, "kapsule", strict=True)) for result in results)
    assert [sum(place) for place in places] == [1] * 7
    assert stats.chisquare(list(places.values())).pvalue > 1e-3


def test_ocr_confuses_letters_and_pairs_of_them():
    assert outcomes(text.OCRError(1), "dm") == {"clm", "drn", "dnn"}
    assert "am" in outcomes(text.OCRError(1), "arn")


def test_ocr_makes_digits_only_when_asked_and_never_a_number():
    assert outcomes(text.OCRError(1), "xS") == {"xZ"}
    assert outcomes(text.OCRError(1, digits=True), "xS") == {"xZ", "x5"}
    assert outcomes(text.OCRError(1, digits=True), "S") == {"Z"}


def test_replacing():
    assert outcomes(text.ReplaceCharacters(1, "axé"), "Ab") == {"Xb", "Éb", "Aa", "Ax", "Aé"}
    assert outcomes(text.ReplaceCharacters(1), "q") == set(string.ascii_lowercase) - {"q"}


def test_inserting():
    assert outcomes(text.InsertCharacters(1, "x"), "Abc") == {"Axbc", "Abxc", "Abcx"}
    assert outcomes(text.InsertCharacters(1, "x"), "AB") == {"AXB", "ABX"}


@pytest.mark.parametrize("op", [text.ReplaceCharacters(1), text.InsertCharacters(1)])
def test_other_scripts_get_letters_of_their_own(op):
    words = ["\u0436\u0443\u043a", "\u03bb\u03c9\u03c0", "한국어", "bug" * 100]
    results = [result.split() for result in op.batch([" ".join(words)] * 300, 0)]
    for word, made in zip(words, zip(*results, strict=True), strict=True):
        assert word not in made
        assert set("".join(made)) == set(string.ascii_lowercase if word.isascii() else word)


def test_swapping():
    assert outcomes(text.SwapCharacters(1), "Hello") == {"Hlelo", "Helol"}
    assert outcomes(text.SwapCharacters(1), "ab-c'd") == {"ba-c'd"}
    assert outcomes(text.SwapCharacters(1), "aa I") == {"aa I"}


def test_deleting():
    assert outcomes(text.DeleteCharacters(1), "Card") == {"Crd", "Cad", "Car"}
    assert outcomes(text.DeleteCharacters(1), "e-fax") == {"e-ax", "e-fx", "e-fa"}
    assert outcomes(text.DeleteCharacters(1), "a I") == {"a I"}
