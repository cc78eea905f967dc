"""A column of texts in memory."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.errors import DecodeError, UnreadableError
from vicinal.core.keys import Keys
from vicinal.core.samples import Listed, Samples
from vicinal.loading.job import Job
from vicinal.loading.sources.base import Source, spread_rows
from vicinal.loading.sources.table.cells import Rows
from vicinal.loading.sources.table.sheet import ABSENT


class TextColumn(Source):
    def __init__(self, cells: list[Any], name: str, rows: Rows, labels: Array | None, classes: list[str]) -> None:
        self.cells = np.empty(len(cells), object)
        self.cells[:] = [cell if type(cell) is str else _text(cell) for cell in cells]
        self._causes = {
            row: "has no value" if cell is None or cell is ABSENT or cell != cell else f"holds {cell!r:.60}, not a text"
            for row, cell in enumerate(cells)
            if self.cells[row] is None
        }
        self._name, self._rows, self._picks = name, rows, np.arange(len(cells))
        self.labels, self.classes = labels, classes
        if len(self._causes) == len(cells):
            raise ValueError(f"Table: {name!r} is no column of texts: in {rows.place(0)} it {self._causes[0]}.")

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, index: int) -> Any:
        if (text := self.cells[index]) is None:
            cause = ValueError(self._cause(index))
            raise DecodeError(f"Cannot read {self.name(index)}: {cause}. Fill the cell.") from cause
        return text if self.labels is None else (text, self.labels.item(index))

    def subset(self, indices: Sequence[int]) -> Self:
        part, picks = copy.copy(self), np.arange(len(self))[np.asarray(indices) if len(indices) else []]
        part.cells, part._picks = self.cells[picks], self._picks[picks]
        part.labels = None if self.labels is None else self.labels[picks]
        return part

    @property
    def paths(self) -> list[str]:
        return [self._rows.place(row) for row in self._picks.tolist()]

    def _identifying(self) -> Iterable[Any]:
        return list(self.cells[spread_rows(len(self))])

    def read(self, keys: Keys, job: Job) -> Samples:
        texts = self.cells[keys.indices].tolist()
        if self._causes and None in texts:
            faulty = (index for index, text in zip(keys.indices.tolist(), texts, strict=True) if text is None)
            raise UnreadableError({index: ValueError(self._cause(index)) for index in faulty})
        return Listed(texts)

    def _cause(self, index: int) -> str:
        return f"{self._name!r} {self._causes[self._picks.item(index)]}"

    def name(self, index: int) -> str:
        return f"{self._rows.place(self._picks.item(index))} (sample {index})"


def _text(cell: Any) -> str | None:
    """Programs that guess types write the text "42" as a number."""
    return str(cell) if type(cell) in (int, float) and cell == cell else None
