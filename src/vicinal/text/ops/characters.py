"""Ops that edit the letters of a word. A drawn word gets one edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np

from vicinal.core import checks
from vicinal.text import confusions, unicode
from vicinal.text.kernels.letters import CONFUSE, DELETE, INSERT, LONGEST, REPLACE, SWAP, Letters, edit_letters
from vicinal.text.ops.base import TextOp, room_for_edits
from vicinal.text.texts import Draws, Edits, Scanned, Texts


class LetterOp(TextOp):
    action: ClassVar[int]

    @cached_property
    def _letters(self) -> Letters:
        return _alphabet([])

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        rows = room_for_edits(text)
        source = np.empty(len(text.codes) + LONGEST * len(rows), np.uint32)
        return Edits(rows[: edit_letters(text, draws, self.action, self._letters, Edits(rows, source))], source)


@dataclass(frozen=True)
class AlphabetOp(LetterOp):
    alphabet: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alphabet is not None and not (
            isinstance(self.alphabet, str) and self.alphabet and all(map(_is_letter, _graphemes(self.alphabet)))
        ):
            checks.refuse(self, "alphabet", "a string of letters, or None", self.alphabet)

    @cached_property
    def _letters(self) -> Letters:
        return _alphabet(_graphemes(self.alphabet or ""))


@dataclass(frozen=True)
class ReplaceCharacters(AlphabetOp):
    """Replace a letter by one of `alphabet`. Without that, a Latin one by a to z, and others by one of the text's."""

    action = REPLACE


@dataclass(frozen=True)
class InsertCharacters(AlphabetOp):
    """Insert a letter after one of the word's. It is drawn as ReplaceCharacters draws it."""

    action = INSERT


@dataclass(frozen=True)
class SwapCharacters(LetterOp):
    """Swap two neighbouring letters that differ, and have one case."""

    action = SWAP


@dataclass(frozen=True)
class DeleteCharacters(LetterOp):
    """Delete a letter, but never a word's only one."""

    action = DELETE


@dataclass(frozen=True)
class KeyboardTypo(LetterOp):
    """Replace a letter by that of a neighbouring key. `layout` is "qwerty", "azerty" or "qwertz"."""

    layout: str = "qwerty"
    action = CONFUSE

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(layout=checks.option(self, "layout", self.layout, confusions.KEYBOARDS))

    @cached_property
    def _letters(self) -> Letters:
        return _confusions(confusions.neighbouring_keys(self.layout))


@dataclass(frozen=True)
class OCRError(LetterOp):
    """Replace letters by ones that look alike, as "rn" and "m" do. With `digits=True`, also "o" by "0" and so on."""

    digits: bool = False
    action = CONFUSE

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(digits=checks.flag(self, "digits", self.digits))

    @cached_property
    def _letters(self) -> Letters:
        return _confusions(confusions.misreadings(self.digits))


def _graphemes(text: str) -> list[str]:
    return list(unicode.regex().findall(r"\X", text))


def _is_letter(grapheme: str) -> bool:
    return len(grapheme) <= LONGEST and unicode.table()[unicode.KIND, ord(grapheme[0])] & unicode.WORD == unicode.LETTER


def _alphabet(letters: Sequence[str]) -> Letters:
    return Letters(*Texts.of(letters), np.empty((0, 4), np.int64), np.empty(0, np.int64))


def _confusions(table: Mapping[str, Sequence[str]]) -> Letters:
    keys = sorted(table, key=lambda key: (key[0], -len(key)))
    ends = np.cumsum([0, *(len(table[key]) for key in keys)])
    rows = np.column_stack([[list(map(ord, key.ljust(2, "\0"))) for key in keys], ends[:-1], ends[1:]])
    firsts = np.searchsorted(rows[:, 0], np.arange(rows[-1, 0] + 2))
    return Letters(*Texts.of(list(chain.from_iterable(map(table.__getitem__, keys)))), rows, firsts)
