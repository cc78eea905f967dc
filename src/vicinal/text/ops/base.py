"""What all text ops have in common."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.op import Op
from vicinal.core.seeds import resolve_seed
from vicinal.text import unicode
from vicinal.text.plan import MAX_CHARACTERS, TextPlan, edit_one
from vicinal.text.protection import Protection, protection
from vicinal.text.texts import Draws, Edits, Scanned


@dataclass(frozen=True)
class TextOp(Op):
    """`rate` is the chance for each word, or a range from which each text draws its own.

    `protect` adds words and phrases to those that are never edited, and `protect_patterns` regular expressions.
    """

    rate: Any = 0.1
    protect: Sequence[str] = field(default=(), kw_only=True)
    protect_patterns: Sequence[str] = field(default=(), kw_only=True)
    plan_type = TextPlan
    moves = ("spans",)
    why_not_moved = "A text has only spans."

    def __post_init__(self) -> None:
        self._set(rate=checks.span(self, "rate", self.rate, checks.number, 0, 1))
        self._set(protect=strings(self, "protect", self.protect))
        self._set(protect_patterns=strings(self, "protect_patterns", self.protect_patterns, strip=False))
        for pattern in self.protect_patterns:
            try:
                unicode.regex().compile(pattern)
            except unicode.regex().error as cause:
                checks.refuse(self, "each of protect_patterns", f"a regular expression ({cause})", pattern)

    def __call__(self, sample: Any = ..., seed: int | None = None, *refused: Any, **targets: Any) -> Any:
        if type(sample) is str and len(sample) <= MAX_CHARACTERS and self.rate[1] and not (targets or refused):
            return edit_one(self, sample, resolve_seed(self, seed))
        return super().__call__(sample, seed, *refused, **targets)

    @property
    def other_draws(self) -> Sequence[str]:
        return ("the edits",) if self.rate[1] else ()

    @cached_property
    def protection(self) -> Protection:
        return protection(self.protect, self.protect_patterns)

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        raise NotImplementedError


def strings(owner: object, name: str, value: Any, strip: bool = True) -> tuple[str, ...]:
    """Some strings, none of them blank. One string stands for itself."""
    entries = sorted(value, key=str) if isinstance(value, Set) else checks.listed(value)
    if not all(isinstance(entry, str) and entry.strip() for entry in entries):
        checks.refuse(owner, name, "a list of strings, none of them blank", value)
    return tuple(str(entry.strip() if strip else entry) for entry in entries)


def room_for_edits(text: Scanned) -> Ints:
    """One for each word."""
    return np.empty((text.firsts[-1], 5), np.int64)
