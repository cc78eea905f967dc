"""Erasing a rectangle, in place."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.noise import BLOCK, fill_normal, random_bits
from vicinal.core.simd import SLACK, copy_bytes, half_bits, is_float, load, pointer, size_of, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.copy import fill_line
from vicinal.image.backends.cpu.picture import Picture, pixel_bytes


@inline
def _noise_line(step: Floats, kind: Any, halves: bool, first: int, work: int) -> None:
    """Standard normal floats, or any level of a whole-number type."""
    key, width = int(step[p.KEY]), int(step[p.COLUMNS])
    if is_float(kind) or halves:
        fill_normal(key, first, width, 0.0, 1.0, work)
        for x in range(width if halves else 0):
            pointer(work, np.uint16)[x] = half_bits(pointer(work, np.float32)[x])
    else:
        for offset in range(0, width * size_of(kind), 32):
            store(work + offset, random_bits(key, first + offset // 4))


@routine
def erase(picture: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Writes into `picture`, and nothing outside the rectangle. One plane gets what it would as a channel."""
    height, width, size = int(step[p.ROWS]), int(step[p.COLUMNS]), pixel_bytes(picture)
    if width * max(size, 4) + SLACK > room:
        return width * max(size, 4) + SLACK
    corner = picture.address + int(step[p.TOP]) * picture.stride + int(step[p.LEFT]) * size
    halves = step[p.IS_LATE] != 0 and picture.depth == 2  # float16, which Numba lacks
    if step[p.MODE] == p.FILLED:
        fill_line(picture, step, kind, 0 if halves else width, work)
        for x in range(width if halves else 0):
            pointer(work, np.uint16)[x] = half_bits(np.float32(step[p.FILL]))
        for y in range(height):
            copy_bytes(corner + y * picture.stride, work, width * size)
        return 0
    for y in range(height):
        for channel in range(picture.channels):
            line = (int(step[p.PLANE]) + channel) * height + y
            _noise_line(step, kind, halves, line * ((width + BLOCK - 1) & -BLOCK), work)
            target = corner + y * picture.stride + channel * picture.depth
            if picture.channels == 1:
                copy_bytes(target, work, width * size)
                continue
            for x in range(width):
                store(target + x * size, load(work + x * picture.depth, kind))
    return 0
