"""What the kernels know about each code point, taken from the `regex` module's Unicode data."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.extras import require

KIND, TO_LOWER, TO_UPPER, TO_FOLDED = range(4)  # the table's rows. All but the first hold what to add to a code point

# The lowest bits of a kind: its class in the rules for graphemes (UAX #29).
CLUSTERING = 15
CR, LF, CONTROL, EXTEND, ZWJ, FLAG, PREPEND, SPACING, LEAD, VOWEL, TAIL, OPEN_SYLLABLE, SYLLABLE, PICTURE = range(1, 15)
LINKER, CONSONANT, CONJUNCT_EXTEND = (1 << bit for bit in range(4, 7))
LETTER, DIGIT, UNSPACED, LATIN, JOINER, APOSTROPHE, BLANK, GAP, OPENER, CLOSER, BRACE = (
    1 << bit for bit in range(7, 18)
)
WORD = LETTER | DIGIT

UNSPACED_PATTERN = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Line_Break=SA}\u30fc\uff70]"
_APOSTROPHES = r"'`\u00b4\u2018\u2019\u2032\u02bc\uff07"
_PATTERNS = {
    CR: r"\r",
    LF: r"\n",
    CONTROL: r"\p{GCB=Control}",
    EXTEND: r"\p{GCB=Extend}",
    ZWJ: r"\p{GCB=ZWJ}",
    FLAG: r"\p{GCB=Regional_Indicator}",
    PREPEND | DIGIT: r"\p{GCB=Prepend}",  # mostly number signs. They cling to what follows, so their word must stay
    SPACING: r"\p{GCB=SpacingMark}",
    LEAD: r"\p{GCB=L}",
    VOWEL: r"\p{GCB=V}",
    TAIL: r"\p{GCB=T}",
    OPEN_SYLLABLE: r"\p{GCB=LV}",
    SYLLABLE: r"\p{GCB=LVT}",
    PICTURE: r"\p{Extended_Pictographic}",
    LINKER: r"\p{InCB=Linker}",
    CONSONANT: r"\p{InCB=Consonant}",
    CONJUNCT_EXTEND: r"\p{InCB=Extend}",
    LETTER: r"[\p{L}--[\p{GCB=Extend}\p{GCB=SpacingMark}\p{Extended_Pictographic}\u02bc]]",
    DIGIT: r"\p{N}",
    UNSPACED: rf"[\p{{L}}&&{UNSPACED_PATTERN}]",
    LATIN: r"\p{Latin}",
    JOINER: r"[\-_\u2010\u2011]",
    JOINER | APOSTROPHE: f"[{_APOSTROPHES}]",
    BLANK: r"\p{Zs}",
    GAP: r"[\s\u3001\u3002\uff01\uff0c\uff1a\uff1b\uff1f]",  # full-width punctuation has its space built in
    OPENER: r"[[\p{Ps}\p{Pi}\"'\u00a1\u00bf]--[{]]",
    CLOSER: r"[[\p{Pe}\p{Pf}\p{Terminal_Punctuation}\"'\u2026]--[}]]",
    BRACE: r"[{]",
}
_CODE_POINTS = 0x110000


def regex() -> Any:
    return require("regex", "text", "vicinal.text")


def forms(word: str) -> list[str]:
    """A word as it is, with its accents composed, and with them apart. Texts are never normalised, so entries are."""
    if word.isascii():
        return [word]
    return list(dict.fromkeys([word, unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)]))


@cache
def table() -> Array:
    """int32 of shape (4, code points)."""
    # Planes 4 to 13 are empty, and 15 and 16 private.
    blocks = [np.arange(0x40000, dtype="<u4"), np.arange(0xE0000, 0xE1000, dtype="<u4")]
    characters = np.concatenate(blocks).tobytes().decode("utf-32-le", "surrogatepass")
    made, finditer = np.zeros((4, _CODE_POINTS), np.int32), regex().finditer
    for kind, pattern in _PATTERNS.items():
        for run in finditer(f"(?V1){pattern}+", characters):
            made[KIND, ord(run[0][0]) : ord(run[0][-1]) + 1] |= kind
    for letter in "".join(run[0] for run in finditer(r"[\p{Lu}\p{Ll}\p{Lt}]+", characters)):
        upper = "\u1e9e" if letter == "\u00df" else letter.upper() if len(letter.upper()) == 1 else letter
        cases = (letter.lower()[0], upper, upper.lower()[0])
        made[TO_LOWER:, ord(letter)] = [ord(case) - ord(letter) for case in cases]
    return made
