"""Ops that move, drop, repeat or recase whole words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.text import lexicon
from vicinal.text.kernels.lookups import LISTED_WORDS, OWN_WORDS, insert_words
from vicinal.text.kernels.splicing import LOWER, TITLE, UPPER
from vicinal.text.kernels.words import change_case, delete_words, swap_words
from vicinal.text.ops.base import TextOp, room_for_edits, strings
from vicinal.text.texts import Draws, Edits, Lexicon, Scanned

_CASES = {"lower": LOWER, "upper": UPPER, "title": TITLE}


@dataclass(frozen=True)
class SwapWords(TextOp):
    """Swap neighbouring words that only spaces part. `rate` is the share of the words that move."""

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        rows = room_for_edits(text)
        return Edits(rows[: swap_words(text, draws, rows)], text.codes)


@dataclass(frozen=True)
class DeleteWords(TextOp):
    """Delete words, each with the spaces on one side. At least one word stays."""

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        rows = room_for_edits(text)
        return Edits(rows[: delete_words(text, draws, np.empty(len(rows), bool), rows)], text.codes)


@dataclass(frozen=True)
class InsertWords(TextOp):
    """Put one of `words` before a word. Without those, one of the text's own, from nearby."""

    words: Sequence[str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.words is not None:
            self._set(words=strings(self, "words", self.words))
            if not self.words:
                checks.refuse(self, "words", "a list of at least one word, or None", self.words)

    @cached_property
    def _lexicon(self) -> Lexicon:
        given = self.words or ()
        allowed = list(compress(given, self.protection.allows(given)))
        if given and not allowed:
            checks.refuse(self, "words", "a list with at least one that is not protected", given)
        return lexicon.of_words(allowed)

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        return insertions(text, draws, LISTED_WORDS if self.words else OWN_WORDS, self._lexicon)


@dataclass(frozen=True)
class ChangeCase(TextOp):
    """Give a word one of the `cases` that it doesn't have: "lower", "upper" or "title"."""

    cases: Sequence[str] = tuple(_CASES)

    def __post_init__(self) -> None:
        super().__post_init__()
        cases = [checks.option(self, "each of the cases", case, _CASES) for case in checks.listed(self.cases)]
        if not cases:
            checks.refuse(self, "cases", "a list of at least one case", self.cases)
        self._set(cases=tuple(dict.fromkeys(cases)))

    @cached_property
    def _styles(self) -> Ints:
        return np.array([_CASES[case] for case in self.cases])

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        rows = room_for_edits(text)
        return Edits(rows[: change_case(text, draws, self._styles, rows)], text.codes)


def insertions(text: Scanned, draws: Draws, source: int, entries: Lexicon) -> Edits:
    rows = room_for_edits(text)
    count = insert_words(text, draws, source, entries, np.empty(len(rows), np.int64), rows)
    return Edits(rows[:count], text.codes if source == OWN_WORDS else entries.codes)
