"""A bilinear resize of RGB to exactly half. Its weights are 1, 3, 3, 1 along each axis, so 16 bits hold every sum.

The bytes are those of `resample`.
"""

from typing import Any

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import I32x8, U8x8, U8x16, U16x16, cast, load, prefetch, shuffler, splat, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture

_NARROWEST = 96  # below this, the edges cost more than the rest gains
_INNER, _FIRST, _LAST = (2048, 6144, 6144, 2048), (0, 7022, 7021, 2341), (2341, 7021, 7022, 0)
_every_other_pixel = shuffler([0, 1, 2, 6, 7, 8, 12, 13, 14, *[15] * 7])


@inline
def is_halving(source: Picture, step: Floats) -> bool:
    halves = source.height == 2 * step[p.RESIZED_ROWS] and source.width == 2 * step[p.RESIZED_COLUMNS]
    is_plain = step[p.MODE] == p.BILINEAR and source.channels == 3 and not step[p.MIRRORED]
    return bool(halves and is_plain and step[p.COLUMNS] >= _NARROWEST and source.height > 2)


@inline
def _weights(position: int, size: int) -> Any:
    return _FIRST if position == 0 else _LAST if 2 * position + 2 == size else _INNER


@inline
def _edge_pixel(source: Picture, y: int, x: int, target: int) -> None:
    down, across = _weights(y, source.height), _weights(x, source.width)
    total = splat(1 << 20, I32x8)
    for column in range(4):
        at, levels = source.address + 3 * min(max(2 * x - 1 + column, 0), source.width - 1), splat(64, I32x8)
        for row in range(4):
            line = min(max(2 * y - 1 + row, 0), source.height - 1) * source.stride
            levels += cast(load(at + line, U8x8), I32x8) * down[row]
        total += (levels >> 7) * across[column]
    store(target, cast(total >> 21, U8x8))


@inline
def _inner_row(corner: int, stride: int, count: int, sums: int, target: int) -> None:
    for offset in range(0, 6 * count + 6, 16):
        at = corner + offset
        prefetch(at + 4 * stride + (offset & 16) // 16 * stride)
        outer = cast(load(at, U8x16), U16x16) + cast(load(at + 3 * stride, U8x16), U16x16)
        inner = cast(load(at + stride, U8x16), U16x16) + cast(load(at + 2 * stride, U8x16), U16x16)
        store(sums + 2 * offset, outer + inner * 3)
    for x in range(0, count, 3):
        at = sums + 12 * x
        total = load(at, U16x16) + load(at + 18, U16x16) + (load(at + 6, U16x16) + load(at + 12, U16x16)) * 3
        levels = cast(total + 32 >> 6, U8x16)
        store(target + 3 * x, _every_other_pixel(levels, levels))


@routine
def halve(source: Picture, step: Floats, work: int, out: int) -> None:
    """`work` has room for a 16-bit copy of a row."""
    top, left, width = int(step[p.TOP]), int(step[p.LEFT]), int(step[p.COLUMNS])
    start, stop = max(left, 1), min(left + width, source.width // 2 - 1)
    for y in range(top, top + int(step[p.ROWS])):
        row, is_inner = out + 3 * ((y - top) * width - left), 0 < 2 * y < source.height - 2
        for x in range(left, start):
            _edge_pixel(source, y, x, row + 3 * x)
        if is_inner:
            corner = source.address + (2 * y - 1) * source.stride + 3 * (2 * start - 1)
            _inner_row(corner, source.stride, stop - start, work, row + 3 * start)
        for x in range(stop if is_inner else start, left + width):
            _edge_pixel(source, y, x, row + 3 * x)
