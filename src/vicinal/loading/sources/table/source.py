"""Tables as a loader's source."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array
from vicinal.loading.sources import kinds
from vicinal.loading.sources.labels import Column, joined, labels_and_classes
from vicinal.loading.sources.stored import Stored, check_no_rate, decoding
from vicinal.loading.sources.table.cells import ELSEWHERE, NO_VALUE, Cells, Rows, Stretch
from vicinal.loading.sources.table.named_files import kind_of_paths, named_files, path_in
from vicinal.loading.sources.table.parquet import ParquetTable
from vicinal.loading.sources.table.reading import FORMATS, sheet_in
from vicinal.loading.sources.table.text_column import TextColumn
from vicinal.loading.storage import copies
from vicinal.loading.storage.files import File
from vicinal.loading.storage.finding import RETRY_SECONDS, Finder, Pattern, in_threads
from vicinal.loading.storage.places import Places

IN_A_FOLDER = ((".parquet", ".pq"), (".csv", ".tsv", ".jsonl", ".ndjson"))
_LOOKED_AT = 100  # cells, to tell what a column holds
_FEATURES: dict[str, kinds.Kind] = {"Image": "image", "Audio": "audio"}


class Table(Stored):
    """One column of CSV, TSV, JSON Lines or Parquet files, and their classes in another. `.classes` names each label.

    `path` is a file, a folder, a glob, a range such as "part-{0..9}.parquet", or a list; URLs go to fsspec.
    The cells hold texts, the bytes of pictures or sounds as Hugging Face stores them, or the paths of such files.
    They tell which, unless `kind` does. Relative paths start at `root`, or else at their table's folder.
    """

    def __init__(
        self,
        path: Pattern,
        input: str,
        label: str | None = None,
        classes: Sequence[Any] | None = None,
        *,
        encoding: str = "utf-8",
        delimiter: str | None = None,
        kind: kinds.Kind | None = None,
        root: str | os.PathLike[str] | None = None,
        sample_rate: int | None = None,
        channels: int | None = 1,
        storage_options: Mapping[str, Any] | None = None,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        wanted = [input] if label is None else [input, label]
        if not all(isinstance(name, str) for name in wanted):
            checks.refuse(self, "input and label", "the names of columns", wanted, TypeError)
        if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n'):
            checks.refuse(self, "delimiter", "one character", delimiter)
        if label is None and classes is not None:
            checks.refuse(self, "label", "given with classes", label)
        kind, finder = kinds.checked(self, kind), Finder("Table", storage_options, retry_seconds)
        files = finder.files(path, *IN_A_FOLDER)
        parts = [part for part in in_threads(lambda file: _part(file, wanted, encoding, delimiter), files) if part.rows]
        if not parts:
            raise ValueError(f"Table: {files[0]} has a header, but no rows.")
        self.path, tables = path, [part.file for part in parts]
        rows = Rows(tables, [part.rows for part in parts], [part.lines for part in parts])
        holds_bytes, feature = any(part.holds_bytes(input) for part in parts), parts[0].feature(input)
        kind = kind or _FEATURES.get(str(feature.get("_type")))
        kind = kind or (None if holds_bytes else kind_of_paths(parts[0].first_cells(input)) or "text")
        labels, names = _labels(parts, label, classes, rows, kind != "text")
        # Texts get more room, as reading one from a disk takes longer than augmenting it.
        is_small = sum(part.size(input) for part in parts) <= copies.SMALL_BYTES * (4 if kind == "text" else 1)
        if kind == "text" and not holds_bytes and (is_small or not all(isinstance(p, ParquetTable) for p in parts)):
            check_no_rate(self, kind, sample_rate)
            cells = [cell for own in in_threads(lambda part: part.cells(input), parts) for cell in own]
            self._serve(kind, TextColumn(cells, input, rows, labels, names))
            return
        stretches = in_threads(lambda part: _stretch(part, input, kind == "text", is_small), parts)
        paths = named_files(tables, [each.paths for each in stretches], root and os.fspath(root), finder)  # type: ignore[arg-type]
        places = Cells(stretches, input, rows, paths)
        kind = kind or _kind_of_bytes(places, input)
        if kind == "audio" and sample_rate is None:
            sample_rate = feature.get("sampling_rate")
        self._serve(kind, decoding(self, kind, places, labels, names, sample_rate, channels))

    @property
    def inputs(self) -> list[Any]:
        """Each row's text, in index order. None where it has none."""
        if self.kind != "text":
            raise AttributeError(f"This Table holds {self.kind} files. table[index] gives one, and .paths names them.")
        if isinstance(self._behind, TextColumn):
            return list(self._behind.cells)
        texts: list[Any] = [None] * len(self)
        for index in range(len(self)):
            with suppress(ValueError):
                texts[index] = self[index] if self.labels is None else self[index][0]
        return texts


class _TextTable:
    """A table that is a text file, with what is asked of a `ParquetTable`."""

    def __init__(self, file: File, wanted: Sequence[str], encoding: str, delimiter: str | None) -> None:
        sheet = sheet_in(file, wanted, encoding, delimiter)
        self.file, self.lines, self.rows = file, sheet.lines, len(sheet.column(wanted[0]))
        self.cells = {name: sheet.column(name) for name in wanted}.__getitem__

    def holds_bytes(self, name: str) -> bool:
        return False

    def feature(self, name: str) -> dict[str, Any]:
        return {}

    def class_names(self, name: str) -> None:
        return None

    def size(self, name: str) -> int:
        return 0

    def first_cells(self, name: str) -> list[Any]:
        return self.cells(name)[:_LOOKED_AT]

    def labels(self, name: str) -> Column:
        return Column(self.cells(name), np.arange(self.rows), name)


_Part = ParquetTable | _TextTable


def _part(file: File, wanted: Sequence[str], encoding: str, delimiter: str | None) -> _Part:
    is_parquet = FORMATS.get(file.suffix) == "parquet"
    return ParquetTable(file) if is_parquet else _TextTable(file, wanted, encoding, delimiter)


def _labels(
    parts: Sequence[_Part], label: str | None, classes: Sequence[Any] | None, rows: Rows, takes_texts: bool
) -> tuple[Array | None, list[str]]:
    if label is None:
        return None, []
    column = joined(in_threads(lambda part: part.labels(label), parts))
    if classes is None:
        classes = parts[0].class_names(label)
        if other := next((part for part in parts if part.class_names(label) != classes), None):
            raise ValueError(f"Table: {parts[0].file} and {other.file} name other classes. List all in classes=.")
    whole = str(parts[0].file) if len(parts) == 1 else f"the set of tables from {parts[0].file} on"
    return labels_and_classes("Table", whole, column, rows.place, classes, takes_texts=takes_texts)


def _stretch(part: _Part, input: str, holds_texts: bool, in_memory: bool) -> Stretch:
    if isinstance(part, ParquetTable) and (holds_texts or part.holds_bytes(input)):
        return part.stretch(input, in_memory)
    paths = [path_in(cell) for cell in part.cells(input)]
    if not any(paths):
        raise ValueError(f"Table: {input!r} in {part.file} holds neither the bytes of files nor their paths.")
    sizes = np.array([ELSEWHERE if path else NO_VALUE for path in paths], np.int32)
    return Stretch(part.file, 0, sizes, list(filter(None, paths)))


def _kind_of_bytes(places: Places, input: str) -> kinds.Kind:
    for index in range(min(len(places), _LOOKED_AT)):
        with suppress(OSError, ValueError):
            if kind := kinds.kind_by_start(places.read(index)):
                return kind
    problem = f"cannot tell what the bytes in {input!r} are, as in {places[0]}"
    raise ValueError(f'Table: {problem}. Pass kind="image", kind="audio" or kind="text".')
