"""The weighted sum of several augmentations of one picture. At SIDE lie a copy of the picture, then the sum."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import SLACK, F32x8, I32x8, U8x8, cast, load, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture, runs

SIDE_PICTURES = 6  # its size, in pictures of bytes


@inline
def _sums(source: Picture, step: Floats) -> int:
    return (int(step[p.SIDE]) + source.height * source.width * source.channels + SLACK) & -32


@routine
def fork(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    count, pixels = runs(source)
    size, kept, sums, weight = (
        pixels * source.channels,
        int(step[p.SIDE]),
        _sums(source, step),
        np.float32(step[p.FACTOR]),
    )
    for run in range(count):
        for offset in range(0, size, 8):
            levels = load(source.address + run * source.stride + offset, U8x8)
            store(kept + run * size + offset, levels)
            store(sums + 4 * (run * size + offset), cast(cast(levels, I32x8), F32x8) * weight)
    return 0


@routine
def join(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """For a picture with no gaps between its rows, as every branch that keeps the size gives."""
    sums, weight, is_last = _sums(source, step), np.float32(step[p.FACTOR]), step[p.IS_LAST] != 0
    for offset in range(0, source.height * source.width * source.channels, 8):
        total = load(sums + 4 * offset, F32x8) + cast(cast(load(source.address + offset, U8x8), I32x8), F32x8) * weight
        if is_last:
            # The small share makes up for weights that add up to just under 1.
            store(out + offset, cast(min(cast(total + 2.0**-12, I32x8), 255), U8x8))
        else:
            store(sums + 4 * offset, total)
    return 0
