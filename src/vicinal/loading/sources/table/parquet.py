"""Parquet files, with what Hugging Face notes in them about their columns.

A row group must be decompressed as a whole, and a shuffle would do that for each sample. So a column of pictures or
sounds is unpacked once: its cells end to end, then their sizes, then the rest as JSON, then that JSON's length.
"""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from vicinal.core.extras import require
from vicinal.loading.sources.labels import Column
from vicinal.loading.sources.table.cells import Stretch, unpacked
from vicinal.loading.sources.table.sheet import place, position
from vicinal.loading.storage import copies
from vicinal.loading.storage.files import File

_BUFFER_BYTES, _BATCH_BYTES = 4 << 20, 8 << 20
_LOOKED_AT = 100  # rows
_LENGTH = 8


class ParquetTable:
    lines = None

    def __init__(self, file: File) -> None:
        self.file = file
        with opened(file) as table:
            self._metadata, self.schema, self.rows = table.metadata, table.schema_arrow, table.metadata.num_rows
        self.names: list[str] = self.schema.names

    def exact(self, name: str) -> str:
        return self.names[position(self.file, self.names, name)]

    def feature(self, name: str) -> dict[str, Any]:
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            return dict(json.loads(self.schema.metadata[b"huggingface"])["info"]["features"][self.exact(name)])
        return {}

    def holds_bytes(self, name: str) -> bool:
        types, kind = _arrow().types, self.schema.field(self.exact(name)).type
        if types.is_struct(kind):
            fields = {field.name for field in kind}
            return "bytes" in fields or ("path" in fields and "array" not in fields)
        return "binary" in str(kind.value_type if types.is_dictionary(kind) else kind).partition("<")[0]

    def size(self, name: str) -> int:
        """Of the column, uncompressed."""
        groups, name = map(self._metadata.row_group, range(self._metadata.num_row_groups)), self.exact(name)
        chunks = (group.column(at) for group in groups for at in range(group.num_columns))
        return sum(
            chunk.total_uncompressed_size for chunk in chunks if f"{chunk.path_in_schema}.".startswith(f"{name}.")
        )

    def first_cells(self, name: str) -> list[Any]:
        with opened(self.file, self._metadata) as table:
            for batch in table.iter_batches(_LOOKED_AT, columns=[self.exact(name)], use_threads=False):
                return list(batch.column(0).to_pylist())
        return []

    def cells(self, name: str) -> list[Any]:
        with opened(self.file, self._metadata) as table:
            return list(self._column(table, name).to_pylist())

    def _column(self, table: Any, name: str) -> Any:
        return table.read(columns=[self.exact(name)], use_threads=False).column(0)

    def class_names(self, name: str) -> list[str] | None:
        names = self.feature(name).get("names")
        return [str(name).strip() for name in names] if isinstance(names, list) and names else None

    def labels(self, name: str) -> Column:
        """By their names, if the file has those. Hugging Face marks a row without a label as -1."""
        types = _arrow().types
        with opened(self.file, self._metadata) as table:
            cells = self._column(table, name)
            if types.is_nested(cells.type) or types.is_null(cells.type):
                return Column(cells.to_pylist(), np.arange(self.rows), name)
            plain = cells.cast(cells.type.value_type) if types.is_dictionary(cells.type) else cells
            coded = plain.dictionary_encode("encode").combine_chunks()
            values, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
        if not (names := self.class_names(name)) or not types.is_integer(plain.type):
            return Column(values, codes, name)
        for code, value in enumerate(values):
            if value is not None and not -1 <= value < len(names):
                problem = f"{place(self.file, None, int(np.argmax(codes == code)))} has the label {value}"
                raise ValueError(f"Table: {problem}, but the file names only {len(names)} classes. Mend the row.")
        labelled = [value for value in values if value != -1]
        recoded = np.where([value == -1 for value in values], -1, np.cumsum([value != -1 for value in values]) - 1)
        return Column([None if value is None else names[value] for value in labelled], recoded[codes], name)

    def stretch(self, name: str, in_memory: bool) -> Stretch:
        rows = int(np.clip(_BATCH_BYTES * self.rows // max(self.size(name), 1), 1, 4096))
        write, copy = partial(_unpack, self.exact(name), rows), None
        # Cells that repeat are stored once, so the column may be far larger than its file says.
        with suppress(copies.TooLargeError):
            copy = copies.in_memory(self.file, write, 4 * self.size(name)) if in_memory else None
        copy = copy or copies.Copy(self.file, f"column 1 {self.exact(name)}", write)
        length = int.from_bytes(copy.read(copy.size - _LENGTH, _LENGTH), "little")
        tail = copy.read(copy.size - _LENGTH - length - 4 * self.rows, 4 * self.rows + length)
        return Stretch(copy, 0, np.frombuffer(tail, "<i4", self.rows), *json.loads(tail[4 * self.rows :]))


def _unpack(column: str, batch_rows: int, file: File, add: Callable[[Any], object]) -> None:
    sizes, paths, checksum = [], [], 0
    with opened(file) as table:
        # One reader for all the row groups would keep each one's buffers.
        groups = (
            table.iter_batches(batch_rows, [at], [column], use_threads=False) for at in range(table.num_row_groups)
        )
        for batch in (batch for batches in groups for batch in batches):
            data, own_sizes, own_paths = unpacked(batch.column(0))
            add(data)
            sizes.append(own_sizes.astype("<i4").tobytes())
            paths += own_paths
            checksum = zlib.crc32(data, checksum)
        if sum(map(len, sizes)) != 4 * table.metadata.num_rows:
            raise ValueError(f"Cannot read {file} as Parquet: it has not as many rows as it says. Get it again.")
    rest = json.dumps([paths, checksum]).encode()
    add(b"".join([*sizes, rest, len(rest).to_bytes(_LENGTH, "little")]))


@contextmanager
def opened(file: File, metadata: Any = None) -> Iterator[Any]:
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet")
    try:
        yield parquet.ParquetFile(file.open(), metadata=metadata, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (_arrow().ArrowException, OSError, UnicodeError) as cause:
        if isinstance(cause, OSError) and cause.errno:  # from writing the copy
            raise
        is_cut = file.size > 8 and file.read(0, 4) == b"PAR1" != file.read(file.size - 4, 4)
        words = "it is truncated. Get it again." if is_cut else cause
        raise ValueError(f"Cannot read {file} as Parquet: {words}") from cause


def _arrow() -> Any:
    return require("pyarrow", "parquet", "Reading Parquet")
