"""Warps of pictures with any channels and any type of number."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import SLACK, load, pointer
from vicinal.image import primitives as p
from vicinal.image.backends.cpu import aim
from vicinal.image.backends.cpu.copy import fill_line
from vicinal.image.backends.cpu.picture import Picture, copy_pixel, nearest_level, pixel_bytes
from vicinal.image.backends.cpu.warp_cubic import cubic_weights


@inline
def _spot(work: int, x: int, part: int) -> Any:
    return load(work + (x >> 3) * aim.SPOTS + 4 * (x & 7) + part, np.int32)


@inline
def _taps(whole: int, fraction: int, size: int, step: int) -> tuple[Any, Any]:
    """The offsets of the four pixels around a spot, and how far past the second it lies."""
    second, last = whole + (fraction >> 15) - 1, size - 1
    near = max(second - 1, 0) * step, max(second, 0) * step
    far = min(second + 1, last) * step, min(second + 2, last) * step
    return near + far, np.float32(fraction ^ 0x8000) * np.float32(2.0**-16)


@inline
def _between(start: Any, end: Any, share: Any) -> Any:
    return np.float32(start) + (np.float32(end) - np.float32(start)) * share


@inline
def _bilinear(source: Picture, kind: Any, x: Any, y: Any, target: Any) -> None:
    (columns, across), (rows, down) = x, y
    upper, lower = pointer(source.address + rows[1], kind), pointer(source.address + rows[2], kind)
    for channel in range(source.channels):
        left, right = columns[1] + channel, columns[2] + channel
        above, below = _between(upper[left], upper[right], across), _between(lower[left], lower[right], across)
        target[channel] = nearest_level(_between(above, below, down), kind)


@inline
def _bicubic(source: Picture, kind: Any, x: Any, y: Any, target: Any) -> None:
    columns, rows, across, down = x[0], y[0], cubic_weights(x[1]), cubic_weights(y[1])
    for channel in range(source.channels):
        total = np.float32(0)
        for j in range(4):
            row, line = pointer(source.address + rows[j], kind), np.float32(0)
            for i in range(4):
                line += np.float32(row[columns[i] + channel]) * across[i]
            total += line * down[j]
        target[channel] = nearest_level(total, kind)


@routine
def warp_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    width, size, mode, fill = int(step[p.COLUMNS]), pixel_bytes(source), step[p.MODE], work + aim.work_bytes(step)
    if fill + size + SLACK - work > room:
        return fill + size + SLACK - work
    fill_line(source, step, kind, 1, fill)
    for line in range(int(step[p.ROWS])):
        aim.aim_line(source, step, line, work)
        for x in range(width):
            column, row, target = _spot(work, x, aim.COLUMN), _spot(work, x, aim.ROW), out + (line * width + x) * size
            if not (0 <= column < source.width and 0 <= row < source.height):
                copy_pixel(target, fill, size)
            elif mode == p.NEAREST:
                copy_pixel(target, source.address + row * source.stride + column * size, size)
            else:
                across = _taps(column, _spot(work, x, aim.ACROSS), source.width, source.channels)
                down = _taps(row, _spot(work, x, aim.DOWN), source.height, source.stride)
                if mode == p.BILINEAR:
                    _bilinear(source, kind, across, down, pointer(target, kind))
                else:
                    _bicubic(source, kind, across, down, pointer(target, kind))
    return 0
