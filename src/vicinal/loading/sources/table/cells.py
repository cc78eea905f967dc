"""Pictures, sounds and long columns of texts as places: in a table's cells, or in the files that those name."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.loading.sources.base import digest
from vicinal.loading.sources.table.sheet import place
from vicinal.loading.storage.files import File
from vicinal.loading.storage.paths import Paths
from vicinal.loading.storage.places import Spans

NO_VALUE, ELSEWHERE = -1, -2  # as sizes


class Rows:
    """Names the rows of several tables, which follow each other."""

    def __init__(self, tables: Sequence[object], counts: Sequence[int], lines: Sequence[Sequence[int] | None]) -> None:
        self._tables, self._firsts = list(map(str, tables)), np.cumsum([0, *counts[:-1]]).tolist()
        self._lines = [None if numbers is None else np.array(numbers) for numbers in lines]

    def place(self, index: int) -> str:
        at = bisect_right(self._firsts, index) - 1
        return place(self._tables[at], self._lines[at], index - self._firsts[at])  # type: ignore[arg-type]


class Stretch(NamedTuple):
    """Some rows, whose bytes lie end to end."""

    file: File
    start: int
    sizes: Array
    paths: list[str]  # of the rows that are elsewhere
    checksum: int = 0


class Cells(Spans):
    def __init__(self, stretches: Sequence[Stretch], column: str, rows: Rows, paths: Paths | None) -> None:
        offsets = []
        for stretch in stretches:
            lengths = stretch.sizes.clip(min=0).astype(np.int64)
            offsets.append(stretch.start + lengths.cumsum() - lengths)
        files, _, sizes, _, checksums = zip(*stretches, strict=True)
        problems = [f"{column!r} has no value"]
        counts, summary = list(map(len, sizes)), digest(*checksums)
        super().__init__(files, counts, np.concatenate(offsets), np.concatenate(sizes), problems, summary)
        self._rows, self._paths = rows, paths
        if paths is not None:
            self._offsets[self._sizes == ELSEWHERE] = np.arange(len(paths))
            self.is_remote = paths.is_remote

    def _elsewhere(self, index: int) -> tuple[Paths, int] | None:
        is_path = self._paths is not None and self._sizes.item(index) == ELSEWHERE
        return (self._paths, self._offsets.item(index)) if is_path else None  # type: ignore[return-value]

    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        found = self._elsewhere(index)
        return found[0].read(found[1], request) if found else super().read(index, request)

    def request(self, index: int) -> Future[bytes] | None:
        return found[0].request(found[1]) if (found := self._elsewhere(index)) else None

    def stamps(self, indices: Ints) -> Ints:
        stamps = super().stamps(indices)
        if self._paths is not None:
            are_paths = self._sizes[indices] == ELSEWHERE
            stamps[are_paths] = self._paths.stamps(self._offsets[indices[are_paths]])
        return stamps

    def identifying(self) -> Iterable[Any]:
        return *super().identifying(), *(() if self._paths is None else self._paths.identifying())

    def on_disk(self, index: int) -> str | None:
        return found[0].on_disk(found[1]) if (found := self._elsewhere(index)) else None

    def _name(self, index: int) -> str:
        return found[0][found[1]] if (found := self._elsewhere(index)) else self._rows.place(index)


def unpacked(array: Any) -> tuple[memoryview, Array, list[str]]:
    """An Arrow array of bytes, of texts, or of Hugging Face's {"bytes", "path"}: its bytes, sizes and paths."""
    import pyarrow as arrow

    is_struct = arrow.types.is_struct(array.type)
    fields = dict(zip((field.name for field in array.type), array.flatten(), strict=True)) if is_struct else {}
    data = fields.get("bytes", arrow.nulls(len(array)) if is_struct else array).cast(arrow.large_binary())
    is_null = data.is_null().to_numpy(zero_copy_only=False)
    if is_null.any():  # a null cell may have bytes behind it
        data = data.fill_null(b"")
    _, ends, buffer = data.buffers()
    ends = np.frombuffer(ends, np.int64)[data.offset :][: len(data) + 1]
    sizes = np.where(is_null, NO_VALUE, np.diff(ends)).astype(np.int32)  # Parquet has no cell of 2 GiB
    paths = fields["path"].filter(is_null).to_pylist() if "path" in fields else []
    sizes[np.flatnonzero(is_null)[[at for at, path in enumerate(paths) if path]]] = ELSEWHERE
    return memoryview(buffer or b"")[ends[0] : ends[-1]], sizes, list(filter(None, paths))
