"""Texts whose parts are known, and views of a text that owe nothing to our scanner."""

import random
from functools import partial

import regex

from vicinal import text

# Made-up words, so that none is protected, with accents both composed and apart.
WORDS = ["kapu", "mile", "sorta", "bevin", "dulce", "gramo", "café", "résumé", "straße", "wug's", "fip-dax"]
WORDS += ["мир", "λόγος", "नमस्ते", "한국어"]
PROTECTED = [
    *("not", "NOT", "Never", "isn't", "Isn\u2019t", "cannot", "dont", "without", "no-frills", "nicht"),
    *("7", "42nd", "1,000.50", "$5", "3/4", "12:30", "B2B", "twenty", "\u0663\u0664"),
    *("https://example.org/a-b?q=yes#top", "www.example.org", "jo.doe+tag@example.org", "@someone", "report.pdf"),
    *("{name}", "{0:>8}", "{{ user.first name }}", "{a {b c} d}", "%s", "%(count)d"),
]
GAPS = [" "] * 12 + ["  ", "\u00a0", "\t", "\n", "\r\n", " \r\n ", ", ", ". ", "?! ", " - ", " (", ") ", ' "', '" ']
GAPS += [" \U0001f469\u200d\U0001f527 ", " \U0001f1e9\U0001f1ea ", " \ud800 ", "\u2026 ", " \u0301 ", "\u2028"]
SYNONYMS = {word: ["zorb", "quil"] for word in WORDS}

LETTER_OPS = {name: getattr(text, name) for name in text.__all__ if name.endswith(("Characters", "Typo", "Error"))}
# Each keeps every word in its place.
REPLACING = LETTER_OPS | {"ReplaceSynonyms": partial(text.ReplaceSynonyms, synonyms=SYNONYMS)}
INSERTING = {"InsertWords": text.InsertWords, "InsertSynonyms": partial(text.InsertSynonyms, synonyms=SYNONYMS)}
OPS = REPLACING | INSERTING | {name: getattr(text, name) for name in ("ChangeCase", "SwapWords", "DeleteWords")}

WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['\u2019-][\p{L}\p{N}][\p{L}\p{N}\p{M}]*)*")
_ODD_RANGES = [(0, 0x80)] * 6 + [(0x80, 0x600), (0x300, 0x370), (0x600, 0x700), (0x900, 0x980), (0xE00, 0xE60)]
_ODD_RANGES += [(0x1100, 0x1200), (0x2000, 0x2070), (0x3000, 0x3100), (0x4E00, 0x4E40), (0xAC00, 0xAC40)]
_ODD_RANGES += [(0xD800, 0xE000), (0xFE00, 0xFE10), (0x1F1E6, 0x1F200), (0x1F3F0, 0x1F400), (0, 0x110000)]
_ODD_RANGES += [(0x20, 0x21)] * 4 + [(0x61, 0x7B)] * 8 + [(0x200D, 0x200E)]


def messy(count, items=(*WORDS, *WORDS, *PROTECTED), seed=0):
    """Texts of words and protected items, with all sorts of things between them."""
    rng = random.Random(seed)

    def item():
        word = rng.choice(items)
        return rng.choice([word, word, word.capitalize(), word.upper()]) if word in WORDS else word

    def one():
        parts = [part for _ in range(rng.randint(1, 12)) for part in (rng.choice(GAPS), item())]
        return "".join(parts[rng.random() < 0.8 :]) + rng.choice(["", "", ".", "?", " ", "\n"])

    return [one() for _ in range(count)]


def any_unicode(count, seed=0):
    rng = random.Random(seed)
    return [
        "".join(chr(rng.randrange(*rng.choice(_ODD_RANGES))) for _ in range(rng.randrange(30))) for _ in range(count)
    ]


def graphemes(string):
    return regex.findall(r"\X", string)


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(item in remaining for item in part)


def edited(op, texts, seed=0):
    """Each text beside its result. Some must differ, or a test of them would show nothing."""
    results = op.batch(texts, seed)
    assert results != texts
    return list(zip(texts, results, strict=True))
