"""Batches under construction. A chunk writes each sample straight into its row, whichever batches it spans."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.buffers import Buffers
from vicinal.core.errors import RowError
from vicinal.core.padding import are_signals, lengths_of, padded
from vicinal.core.samples import Samples, byte_count
from vicinal.core.sink import Path, Sink, by_name, first_misfit
from vicinal.loading.share import Share

_NO_ARRAY = "not an array of numbers"


@dataclass
class _Part:
    """A batch's inputs, or one of its targets. A row lies in `loose` or, if not, in `stack`."""

    stack: Array | None = None
    loose: dict[int, Any] = field(default_factory=dict)
    holds_items: bool = False
    is_signal: bool = False  # rows may differ in their last axis, which is time

    def rows(self, rows: Ints) -> list[Any]:
        return [self.loose[row] if row in self.loose else self.stack[row] for row in rows.tolist()]  # type: ignore[index]


class Assembly:
    """The batches of a share, by their numbers."""

    def __init__(self, share: Share, buffers: Buffers, stacks: bool) -> None:
        self._starts, self._stops, self._buffers, self.stacks = share.starts, share.stops, buffers, stacks
        self._batch_size = min(share.batch_size, share.length)
        self._batches: defaultdict[int, defaultdict[Path, _Part]] = defaultdict(lambda: defaultdict(_Part))
        self._lock = threading.Lock()

    def take(self, number: int, pieces: Sequence[Ints]) -> list[dict[str, Any]]:
        """The inputs and the targets, by name, of each piece of a batch's rows."""
        with self._lock:
            parts: dict[Path, _Part] = self._batches.pop(number, {})
        return [self._piece(parts, rows) for rows in pieces]

    def _piece(self, parts: dict[Path, _Part], rows: Ints) -> dict[str, Any]:
        outputs: dict[Path, Any] = {}
        for path, part in parts.items():
            if part.stack is not None and not part.loose:
                outputs[path] = part.stack[: len(rows)] if rows[-1] < len(rows) else part.stack[rows]
                lengths = np.full(len(rows), part.stack.shape[-1]) if part.is_signal else None
            else:
                items = part.rows(rows)
                lengths = lengths_of(items) if part.is_signal else None
                outputs[path] = padded(items, lengths.max()) if lengths is not None and self.stacks else items
            if lengths is not None:
                outputs[*path, "lengths"] = lengths
        return by_name(outputs)

    def spans(self, positions: Ints) -> Iterator[tuple[int | None, slice, Ints]]:
        """For each batch that rising positions fall in: its number, which of them do, and their rows in it.

        Those in no batch only fill up a tiny-batch, and have None for a number.
        """
        done = 0
        while done < len(positions):
            number = int(self._stops.searchsorted(positions[done], "right"))
            start = self._starts.item(number) if number < len(self._starts) else positions.item(-1) + 1
            is_inside = positions[done] >= start
            span = slice(done, int(positions.searchsorted(self._stops[number] if is_inside else start)))
            yield number if is_inside else None, span, positions[span] - start
            done = span.stop

    def part(self, number: int, path: Path, kind: tuple[tuple[int, ...], np.dtype[Any]] | None) -> _Part:
        """A part of a batch, made to fit the first sample that arrives: its shape and dtype, or None for an item."""
        with self._lock:
            part = self._batches[number][path]
            if part.stack is None and not part.holds_items:
                part.holds_items = kind is None
                if kind is not None:
                    shape = (self._batch_size, *kind[0])
                    part.stack = np.ndarray(shape, kind[1], self._buffers.take(byte_count(shape, kind[1])))
            return part


class BatchRows(Sink):
    """The rows for some positions in the order."""

    def __init__(self, assembly: Assembly, positions: Ints, path: Path = ()) -> None:
        self._assembly, self._positions, self._path = assembly, positions, path
        self._row_bytes, self._parts = 0, list[BatchRows]()
        self._unused: list[Array] = []

    @property
    def all_row_bytes(self) -> int:
        return self._row_bytes + sum(part.all_row_bytes for part in self._parts)

    def part(self, key: int | str) -> Sink:
        self._parts.append(BatchRows(self._assembly, self._positions, (*self._path, key)))
        return self._parts[-1]

    def keep(self, name: str, rows: Samples) -> None:
        if not name.startswith("_"):  # those only serve the next plan
            super().keep(name, rows)

    def place(self, shapes: Ints, dtype: np.dtype[Any], tensors: bool) -> Ints:
        is_signal = are_signals(self.settings) and shapes.shape[1] > 0
        self._row_bytes = byte_count(shapes[0].tolist(), dtype)
        if not self._assembly.stacks and self._path[-1:] != ("labels",):
            arrays = [np.empty(shape, dtype) for shape in shapes.tolist()]
            self.hold(arrays, is_signal)
            return np.array([array.ctypes.data for array in arrays])
        addresses = np.empty(len(shapes), np.int64)
        for number, span, rows in self._assembly.spans(self._positions):
            mine = shapes[span]
            if number is None:
                self._unused.append(np.empty(mine.prod(axis=1).max() * dtype.itemsize, np.uint8))
                addresses[span] = self._unused[-1].ctypes.data
                continue
            shape, fixed = tuple(mine[0].tolist()), mine.shape[1] - is_signal
            if (misfit := first_misfit(mine, mine[0, :fixed])) >= 0:
                raise self._misfit(_kind(dtype, mine[misfit].tolist()), _kind(dtype, shape), span.start + misfit)
            part = self._assembly.part(number, self._path, (shape, dtype))
            stack, part.is_signal = part.stack, is_signal
            if (
                stack is None
                or stack.dtype != dtype
                or stack.ndim != len(shape) + 1
                or stack.shape[1 : 1 + fixed] != shape[:fixed]
            ):
                other = _NO_ARRAY if stack is None else _kind(stack.dtype, stack.shape[1:])
                raise self._misfit(_kind(dtype, shape), other, span.start)
            addresses[span] = rows * (stack.nbytes // len(stack)) + stack.ctypes.data
            for stray in np.flatnonzero(mine[:, -1] != stack.shape[-1]).tolist() if is_signal else ():
                array = part.loose[rows.item(stray)] = np.empty(mine[stray], dtype)
                addresses[span.start + stray] = array.ctypes.data
        return addresses

    def hold(self, items: list[Any], is_signal: bool = False) -> None:
        for number, span, rows in self._assembly.spans(self._positions):
            if number is None:
                continue
            part = self._assembly.part(number, self._path, None)
            if part.stack is not None:
                raise self._misfit(_NO_ARRAY, _kind(part.stack.dtype, part.stack.shape[1:]), span.start)
            part.is_signal = is_signal
            part.loose.update(zip(rows.tolist(), items[span], strict=True))

    def _misfit(self, kind: str, other: str, row: int) -> RowError:
        if self._path and isinstance(self._path[-1], str):
            return RowError(f"of the {self._path[-1]} in its batch, its own is {kind}, but another is {other}.", row)
        way_out = (
            "Give all samples one shape, with an op such as Resize((height, width)), CenterCrop or RandomResizedCrop,"
        )
        if are_signals(self.settings):
            way_out = "Only the last axis is padded. Give all clips the same channels, as AudioFolder's channels= does,"
        return RowError(f"it is {kind}, but another in its batch is {other}. {way_out} or pass stack=False.", row)


def _kind(dtype: np.dtype[Any], shape: Sequence[int]) -> str:
    return f"{dtype} of shape {tuple(shape)}"
