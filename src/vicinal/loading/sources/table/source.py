"""A table as a loader's source."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.errors import UnreadableError
from vicinal.core.keys import Keys
from vicinal.core.samples import Listed, Samples
from vicinal.loading.job import Job
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.table.labels import labels_and_classes
from vicinal.loading.sources.table.reading import read_sheet
from vicinal.loading.sources.table.sheet import ABSENT, Sheet, place


class Table(Source):
    """The texts in one column of a CSV, TSV, JSON Lines or Parquet file, and their classes in another.

    Both columns are read into memory at once, and stay as they were typed. `.classes` names each label.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        input: str,
        label: str | None = None,
        classes: Sequence[Any] | None = None,
        *,
        encoding: str = "utf-8",
        delimiter: str | None = None,
    ) -> None:
        wanted = [input] if label is None else [input, label]
        if not all(isinstance(name, str) for name in wanted):
            checks.refuse(self, "input and label", "the names of columns", wanted, TypeError)
        if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n'):
            checks.refuse(self, "delimiter", "one character", delimiter)
        if label is None and classes is not None:
            checks.refuse(self, "label", "given with classes", label)
        sheet = read_sheet(path, wanted, encoding=encoding, delimiter=delimiter, only_wanted=True)
        if not sheet.column(input):
            raise ValueError(f"Table: {sheet.path} has a header, but no rows.")
        self.path, self.classes = sheet.path, list[str]()
        self._lines = None if sheet.lines is None else np.array(sheet.lines)
        self._inputs = _TextColumn(sheet, input)
        if label is not None:
            self.labels, self.classes = labels_and_classes(sheet, label, classes)

    @property
    def inputs(self) -> list[Any]:
        """Each row's text, in index order. None where it has none."""
        return list(self._inputs.cells)

    def __len__(self) -> int:
        return len(self._inputs.cells)

    def read(self, keys: Keys, job: Job) -> Samples:
        return self._inputs.read(keys, job)

    def name(self, index: int) -> str:
        return f"{place(self.path, self._lines, index)} (sample {index})"  # type: ignore[arg-type]


class _TextColumn:
    """A column of another kind of sample needs only `cells` and `read` too."""

    def __init__(self, sheet: Sheet, name: str) -> None:
        cells = sheet.column(name)
        self.cells = np.empty(len(cells), object)
        self.cells[:] = [cell if type(cell) is str else _text(cell) for cell in cells]
        self._causes = {
            row: "has no value" if cell is None or cell is ABSENT or cell != cell else f"holds {cell!r:.60}, not a text"
            for row, cell in enumerate(cells)
            if self.cells[row] is None
        }
        self._name = name
        if len(self._causes) == len(cells):
            raise ValueError(f"Table: {name!r} is no column of texts: in {sheet.place(0)} it {self._causes[0]}.")

    def read(self, keys: Keys, job: Job) -> Samples:
        if self._causes and (faulty := self._causes.keys() & keys.indices.tolist()):
            raise UnreadableError({row: ValueError(f"{self._name!r} {self._causes[row]}") for row in faulty})
        return Listed(self.cells[keys.indices].tolist())


def _text(cell: Any) -> str | None:
    """Programs that guess types write the text "42" as a number."""
    return str(cell) if type(cell) in (int, float) and cell == cell else None
