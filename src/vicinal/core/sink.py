"""Where a plan's results go."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import repeat
from types import MappingProxyType
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Bytes, Ints
from vicinal.core.buffers import Buffers
from vicinal.core.jit import kernel, quick, signed
from vicinal.core.samples import Listed, Samples, Stacked, repeated
from vicinal.core.simd import SLACK, copy_bytes

Path = tuple[int | str, ...]  # a view's number, if there are views, then a target's name, unless it is the inputs

_buffers = Buffers(most_idle=4, largest=256 << 20)


class Sink(ABC):
    """Takes the results of one chunk, through one call of `place` or `hold`."""

    has_slack = False  # SLACK bytes after each row are free for a kernel to spill into
    settings: Mapping[str, Any] = MappingProxyType({})  # of the results; set before they are placed

    @abstractmethod
    def part(self, key: int | str) -> "Sink":
        """Where a target goes, by its name, or a view, by its number."""

    @abstractmethod
    def place(self, shapes: Ints, dtype: np.dtype[Any], tensors: bool) -> Ints:
        """The address at which to write each row, in C order."""

    @abstractmethod
    def hold(self, items: list[Any]) -> None:
        """Take results that are not arrays of numbers."""

    def put(self, samples: Samples) -> None:
        """Take a copy of finished samples, with their targets."""
        self.settings = samples.settings
        located = samples.locate(dense=True)
        if located is None:
            self.hold([samples.copy_of(row) for row in range(len(samples))])
        else:
            targets = self.place(located.shapes, located.dtype, located.tensors)
            copy_rows(targets, located.addresses, located.shapes.prod(axis=1) * located.dtype.itemsize)
        for name, rows in samples.targets.items():
            self.keep(name, rows)

    def keep(self, name: str, rows: Samples) -> None:
        """Take a finished target."""
        self.part(name).put(rows)


class Fresh(Sink):
    """New memory: one stack if the rows have one shape, else a list."""

    has_slack = True
    output: Array | list[Any]
    tensors = False
    _parts: Mapping[int | str, "Fresh | Samples"] = MappingProxyType({})

    def part(self, key: int | str) -> "Fresh":
        part = Fresh()
        self._parts = {**self._parts, key: part}
        return part

    def keep(self, name: str, rows: Samples) -> None:
        """As it is: the next plan may find more in it than its copies show."""
        self._parts = {**self._parts, name: rows}

    def place(self, shapes: Ints, dtype: np.dtype[Any], tensors: bool) -> Ints:
        self.tensors = tensors
        offsets, size, is_stack = _layout(shapes, dtype.itemsize)
        memory = _buffers.take(size)
        addresses, gap = _within(memory, offsets)
        if is_stack:
            self.output = np.ndarray((len(shapes), *shapes[0].tolist()), dtype, memory, gap)
        else:
            each = zip(*shapes.T.tolist(), strict=True)
            view: Any = np.ndarray
            self.output = list(map(view, each, repeat(dtype), repeat(memory.data), (offsets + gap).tolist()))
        return addresses

    def hold(self, items: list[Any]) -> None:
        self.output = items

    def samples(self) -> Samples:
        if isinstance(self.output, list):
            samples: Samples = Listed(self.output, self.tensors)
        else:
            samples = Stacked(self.output, np.arange(len(self.output)), self.tensors)
        targets = {str(name): part.samples() if isinstance(part, Fresh) else part for name, part in self._parts.items()}
        return samples.beside(targets, self.settings)

    def outputs(self) -> dict[Path, Any]:
        found: dict[Path, Any] = {(): self.output} if hasattr(self, "output") else {}
        for key, part in self._parts.items():
            sink = part if isinstance(part, Fresh) else Fresh()
            if not isinstance(part, Fresh):
                sink.put(part)
            found |= {(key, *path): output for path, output in sink.outputs().items()}
        return found


def fresh_like(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Callable[[], tuple[Array, Ints]]:
    """A function that gives what `Fresh` would for a stack of this shape: new memory, and each row's address."""
    offsets, size, _ = _layout(repeated(shape[1:], shape[0]), dtype.itemsize)

    def make() -> tuple[Array, Ints]:
        memory = _buffers.take(size)
        addresses, gap = _within(memory, offsets)
        return np.ndarray(shape, dtype, memory, gap), addresses

    return make


def by_name(outputs: Mapping[Path, Any]) -> dict[str, Any]:
    """The "inputs" and each target. Where there are views, each is a list with an entry for every view."""
    named: dict[str, Any] = {}
    for path in sorted(outputs, key=lambda path: path[0] if path and isinstance(path[0], int) else -1):
        name = path[-1] if path and isinstance(path[-1], str) else "inputs"
        if path and isinstance(path[0], int):
            named.setdefault(name, []).append(outputs[path])
        else:
            named[name] = outputs[path]
    return named


@quick
def first_misfit(shapes: Ints, shape: Ints) -> int:
    """The first row of `shapes` that is not `shape`, or -1."""
    for row in range(len(shapes)):
        for axis in range(len(shape)):
            if shapes[row, axis] != shape[axis]:
                return row
    return -1


@quick
def _layout(shapes: Ints, item_size: int) -> tuple[Ints, int, bool]:
    """Each row's offset, the bytes for all, and whether they have one shape and so no gaps between them."""
    offsets, size, is_stack = np.empty(len(shapes), np.int64), 0, first_misfit(shapes, shapes[0]) < 0
    for row in range(len(shapes)):
        offsets[row], count = size, item_size
        for axis in range(shapes.shape[1]):
            count *= shapes[row, axis]
        size += count if is_stack else (count + SLACK + 63) & -64
    return offsets, size + SLACK + 64, is_stack


@quick
def _within(memory: Bytes, offsets: Ints) -> tuple[Ints, int]:
    """The addresses, and the gap before the first that puts it at the start of a cache line."""
    start = signed(memory.ctypes.data)
    return start + (-start & 63) + offsets, -start & 63


@kernel
def copy_rows(targets: Ints, sources: Ints, sizes: Ints) -> None:
    for row in range(len(targets)):
        copy_bytes(targets[row], sources[row], sizes[row])
