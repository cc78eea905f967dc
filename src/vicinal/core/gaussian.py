"""The Gaussian kernel, for float arrays of any shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import kernel, signed
from vicinal.core.keys import Keys
from vicinal.core.noise import BLOCK, fill_normal
from vicinal.core.op import Op
from vicinal.core.plan import Plan
from vicinal.core.samples import Located
from vicinal.core.simd import half_bits, pointer
from vicinal.core.sink import Sink, copy_rows, first_misfit

_TILE = 32 * BLOCK  # values that are drawn, and then added, in one go
_MAX_VALUES = 2**32  # in a sample; a stream of noise repeats after that
_MAX_SIGMA = 1e30


class NoisePlan(Plan):
    """One op's noise, added on the way into the sink."""

    _parts: Sequence[tuple[Ints, Ints, Floats]] | None = None  # rows, their streams and the sigmas that they share

    def accepts(self, op: Op, keys: Keys) -> bool:
        return op.plan_type is NoisePlan and self._parts is None

    def add(self, op: Any, keys: Keys) -> None:
        first = int(keys.rows[0])
        located = self.samples.locate(dense=True)
        if located is None:
            found = type(self.samples.copy_of(first)).__name__
            raise RowError(f"GaussianNoise takes arrays of floats, got {found}. Pass np.asarray(data, float).", first)
        _check_floats(located, first)
        keys.note(op)
        self._located, self._sizes = located, located.shapes.prod(axis=1)
        if self._sizes.max() > _MAX_VALUES:
            raise RowError(f"GaussianNoise takes at most {_MAX_VALUES:,} values a sample", int(self._sizes.argmax()))
        streams, shapes = keys.streams("noise"), located.shapes[keys.rows]
        alike = isinstance(op.sigma, float) or first_misfit(shapes, shapes[0]) < 0
        spans = [slice(None)] if alike else [slice(row, row + 1) for row in range(len(keys))]
        self._parts = [
            (keys.rows[span], streams[span], op.sigmas(tuple(shapes[span][0].tolist()), int(keys.rows[span][0])))
            for span in spans
        ]
        self._plain = np.delete(np.arange(len(located)), keys.rows) if len(keys) < len(located) else None

    def write(self, sink: Sink) -> None:
        located, sizes, plain = self._located, self._sizes, self._plain
        sink.settings = self.samples.settings
        targets = sink.place(located.shapes, located.dtype, located.tensors)
        if plain is not None:
            copy_rows(targets[plain], located.addresses[plain], sizes[plain] * located.dtype.itemsize)
        halves = _halves() if located.dtype == np.float16 else _halves()[:0]
        noise = np.empty(_TILE, np.float32)
        for rows, streams, sigmas in self._parts or ():
            exact = sigmas if located.dtype == np.float64 else sigmas.astype(np.float32)
            _add_noise(located.addresses, sizes, rows, streams, exact, halves, noise, targets)
        for name, entries in self.samples.targets.items():
            sink.keep(name, entries)


def _check_floats(located: Located, row: int) -> None:
    if located.dtype in (np.float16, np.float32, np.float64):
        return
    is_picture = located.dtype == np.uint8 and located.shapes.shape[1] > 1
    way_out = "Put image.ToTensor() before it" if is_picture else "Convert them first, as with X.astype(float)"
    raise RowError(f"GaussianNoise takes float16, float32 or float64 values, got {located.dtype}. {way_out}.", row)


@cache
def _halves() -> Array:
    """Every float16 by its bits, since Numba lacks the type."""
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


@kernel
def _add_noise(
    sources: Ints, sizes: Ints, rows: Ints, streams: Ints, sigmas: Any, halves: Array, noise: Array, targets: Ints
) -> None:
    """`sigmas` has the type to work in. It repeats, and goes on for a tile after its period."""
    real, period = sigmas.dtype.type, len(sigmas) - _TILE
    for number in range(len(rows)):
        row = rows[number]
        for first in range(0, sizes[row], _TILE):
            count, sigma = min(_TILE, sizes[row] - first), sigmas[first % period if first else 0 :]
            fill_normal(streams[number], first, count, 0.0, 1.0, signed(noise.ctypes.data))
            if len(halves):
                bits, result = (
                    pointer(sources[row] + 2 * first, np.uint16),
                    pointer(targets[row] + 2 * first, np.uint16),
                )
                for at in range(count):
                    result[at] = half_bits(np.float32(halves[bits[at]] + sigma[at] * noise[at]))
            else:
                offset = first * sigmas.itemsize
                source, target = pointer(sources[row] + offset, real), pointer(targets[row] + offset, real)
                for at in range(count):
                    target[at] = source[at] + sigma[at] * noise[at]


@dataclass(frozen=True)
class GaussianNoise(Op):
    """Draw from N(sample, sigma^2): add independent noise to every value. Nothing is clipped.

    `sigma` is a number, or an array that broadcasts to a sample's shape, such as one number for each feature.
    """

    sigma: Any
    plan_type = NoisePlan
    keeps_positions = True

    def __post_init__(self) -> None:
        try:
            given = np.asarray(self.sigma.tolist() if hasattr(self.sigma, "tolist") else self.sigma)
        except ValueError:  # ragged
            given = np.empty(0)
        if not (given.size and given.dtype.kind in "iuf" and ((given >= 0) & (given <= np.float64(_MAX_SIGMA))).all()):
            checks.refuse(self, "sigma", f"a number from 0 to {_MAX_SIGMA}, or an array of them", self.sigma)
        while given.shape[:1] == (1,):  # as from X.std(axis=0, keepdims=True)
            given = given[0]
        self._set(sigma=_nested(given.astype(float).tolist()))

    @cached_property
    def other_draws(self) -> Sequence[str]:
        return ("the noise",) if self._array.any() else ()

    @cached_property
    def _array(self) -> Floats:
        return np.array(self.sigma)

    @cached_property
    def _repeated(self) -> Floats:
        return _with_a_tile_more(self._array)

    def sigmas(self, shape: tuple[int, ...], row: int) -> Floats:
        """For the values of a sample in turn, as `_add_noise` takes them."""
        own = self._array.shape
        last = shape[max(len(shape) - len(own), 0) :]
        if last == own or 0 in shape:
            return self._repeated
        if len(last) < len(own) or any(mine not in (1, side) for mine, side in zip(own, last, strict=True)):
            raise RowError(
                f"GaussianNoise has sigma of shape {own}, which does not broadcast to a sample of shape {shape}. "
                "Give one number, one for each entry of the last axis, or a shape such as (3, 1, 1) for channels.",
                row,
            )
        return _with_a_tile_more(np.broadcast_to(self._array, last))


def _with_a_tile_more(sigmas: Floats) -> Floats:
    flat = sigmas.reshape(-1)
    return np.concatenate([flat, flat[np.arange(_TILE) % len(flat)]])


def _nested(values: Any) -> Any:
    return tuple(map(_nested, values)) if isinstance(values, list) else values
