"""Labelled spans, which follow the edits of their texts."""

import operator
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.errors import RowError
from vicinal.core.samples import Loose, Samples
from vicinal.text.kernels.scanning import EDGE, SPANNED
from vicinal.text.kernels.splicing import THEN_SPACE
from vicinal.text.protection import covered
from vicinal.text.texts import Texts

_FORM = "spans must be a list of (start, end) or (start, end, label), counted in characters"


class Spans:
    def __init__(self, given: Samples, texts: Texts) -> None:
        self._given = given.items if isinstance(given, Loose) else [given.copy_of(row) for row in range(len(given))]
        lengths = np.diff(texts.starts).tolist()
        ranges = [_checked(spans, lengths[row], row) for row, spans in enumerate(self._given)]
        self._rows = np.repeat(np.arange(len(ranges)), list(map(len, ranges)))
        # Each counts from the start of its own text.
        self._ranges = np.array([span for spans in ranges for span in spans], np.int64).reshape(-1, 2)

    def marks(self, texts: Texts) -> Array:
        ranges = self._ranges + texts.starts[self._rows, None]
        marks = np.zeros(len(texts.codes) + 1, np.int32)
        marks[ranges] = EDGE
        marks[:-1][covered(ranges, len(texts.codes))] |= SPANNED
        return marks[:-1]

    def follow(self, edits: Ints, old: Texts, new: Texts) -> None:
        starts, ends, new_starts, new_ends, styles = edits.T
        shifts = np.append(0, np.cumsum(new_ends - new_starts + styles // THEN_SPACE - ends + starts))
        places = self._ranges + old.starts[self._rows, None]
        # A word that is inserted where a span ends stays outside it, and none is inserted where one starts.
        before = np.searchsorted(starts, places)
        # Only an empty span can lie in an edit, among deleted spaces or words.
        places = np.maximum(places, np.append(0, ends)[before])
        self._ranges = places + shifts[before] - new.starts[self._rows, None]

    def result(self) -> Loose:
        """In the form in which they came: arrays, or lists of tuples."""
        ranges, results = iter(self._ranges.tolist()), []
        for spans in self._given:
            moved: Any = [(*next(ranges), *span[2:]) for span in spans]
            if isinstance(spans, np.ndarray):
                moved = np.array(moved, np.int64 if spans.dtype.kind in "iu" else spans.dtype).reshape(spans.shape)
            results.append(moved)
        return Loose(results)


def _checked(spans: Any, length: int, row: int) -> list[tuple[int, int]]:
    try:
        ranges = [(operator.index(span[0]), operator.index(span[1])) for span in spans[:]]
    except (TypeError, LookupError) as cause:
        raise RowError(f"{_FORM}, got {spans!r:.200}", row) from cause
    for start, end in ranges:
        if not 0 <= start <= end <= length:
            raise RowError(f"the span ({start}, {end}) is not within the text's {length} characters. {_FORM}", row)
    return ranges
