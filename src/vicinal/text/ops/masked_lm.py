"""Replacement by a masked language model."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Bools
from vicinal.text import language_model, unicode
from vicinal.text.kernels.lookups import choose_words
from vicinal.text.ops.base import TextOp, room_for_edits
from vicinal.text.texts import Draws, Edits, Scanned, Texts


class _Vocabulary(NamedTuple):
    model: language_model.LanguageModel
    words: Texts
    folded: Array
    allowed: Bools
    unspaced: Array


@dataclass(frozen=True)
class MaskedLM(TextOp):
    """Replace words by one of the `top_k` others that a masked language model finds likeliest in their place.

    `model` is a Hugging Face name or a folder. It is loaded on first use, from safetensors, and none of its code runs.
    """

    model: Any = "distilbert/distilbert-base-uncased"
    top_k: int = 10
    device: str = field(default="cpu", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.model, str | os.PathLike):
            checks.refuse(self, "model", "a Hugging Face name or a folder", self.model)
        if not isinstance(self.device, str):
            checks.refuse(self, "device", 'a name such as "cpu" or "cuda"', self.device)
        self._set(model=os.fspath(self.model), top_k=checks.whole_number(self, "top_k", self.top_k, low=1))

    @cached_property
    def _vocabulary(self) -> _Vocabulary:
        model = language_model.load(self.model, self.device)
        words, folded = Texts.of(model.words), np.array([word.casefold() for word in model.words])
        unspaced = unicode.table()[unicode.KIND, words.codes[words.starts[:-1]]] & unicode.UNSPACED
        return _Vocabulary(model, words, folded, self.protection.allows(model.words), unspaced)

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        vocabulary, rows, fractions = self._vocabulary, room_for_edits(text), np.empty(text.firsts[-1])
        rows = rows[: choose_words(text, draws, fractions, rows)]
        joined, firsts = Texts(text.codes, text.starts).joined(), np.searchsorted(rows[:, 0], text.starts).tolist()
        for (start, end), (first, last) in zip(pairwise(text.starts.tolist()), pairwise(firsts), strict=True):
            ranges = (rows[first:last, :2] - start).tolist()
            for number, logits in vocabulary.model.scores(joined[start:end], ranges) if ranges else ():
                edit = rows[first + number]
                fits = vocabulary.allowed & (vocabulary.unspaced == text.marks[edit[0]] & unicode.UNSPACED)
                others = np.flatnonzero(fits & (vocabulary.folded != joined[edit[0] : edit[1]].casefold()))
                if len(others):
                    word = others[self._drawn(logits[others], fractions[first + number])]
                    edit[2:4] = vocabulary.words.starts[word : word + 2]
        return Edits(rows[rows[:, 3] > 0], vocabulary.words.codes)

    def _drawn(self, logits: Array, fraction: float) -> int:
        """One of the best, with the model's own odds."""
        best = np.sort(np.argpartition(-logits, min(self.top_k, len(logits)) - 1)[: self.top_k])
        totals = np.exp(logits[best].astype(np.float64) - logits.max()).cumsum()
        return int(best[np.searchsorted(totals[:-1], fraction * totals[-1], "right")])
