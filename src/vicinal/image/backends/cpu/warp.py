"""Nearest and bilinear warps of everyday pictures in fixed point, with Pillow's conventions.

A pixel whose centre falls outside the source gets the fill. Inside, bilinear taps past the edge repeat it.
For each strip of a row, one loop works out where to look, and a second one looks.
"""

from typing import Any

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    I32x8,
    U8x32,
    U16x16,
    U32x8,
    U64x4,
    gather,
    load,
    load_lanes,
    multiply_high,
    select,
    shuffler,
    splat,
    store,
    view,
)
from vicinal.image import primitives as p
from vicinal.image.backends.cpu import aim
from vicinal.image.backends.cpu.picture import Picture, packed_fill, prefetch_row, store_pixels

_STRIP = 256
_ROWS_AHEAD = 4  # of the lowest row that a line reads
# What the first loop leaves for eight pixels: byte offsets, whether each is inside, and two 16-bit fractions.
_OFFSETS, _INSIDE, _FRACTIONS, _BLOCK = 0, 32, 64, 96

# A vector of 16-bit levels holds pixels 0, 1, 4, 5 or 2, 3, 6, 7, so that no shuffle crosses between its halves.
_early, _late = shuffler([0, 1, 4, 5]), shuffler([2, 3, 6, 7])
_to_high_bytes = shuffler([lane for pixel in range(0, 32, 8) for byte in range(4) for lane in (32, pixel + byte)])
_from_high_bytes = shuffler(
    [half + vector + byte for half in (0, 16) for vector in (0, 32) for byte in range(1, 16, 2)]
)
_early_across, _early_down, _late_across, _late_down = (
    shuffler([2 * pixel + part for pixel in pixels for _ in range(4)])
    for pixels in ((0, 1, 4, 5), (2, 3, 6, 7))
    for part in (0, 1)
)


@inline
def _below(values: Any, limit: int) -> Any:
    """0 <= values < limit."""
    return view(values, U32x8) < limit


@inline
def _aim(source: Picture, channels: int, nearest: bool, x: Any, y: Any, block: int) -> None:
    (column, across), (row, down) = x, y
    inside = _below(column, source.width) & _below(row, source.height)
    store(block + _INSIDE, select(inside, splat(-1, I32x8), 0))
    if nearest:
        store(block + _OFFSETS, select(inside, row * source.stride + column * channels, 0))
        return
    # From a pixel's area to the four centres around the point.
    column, row = column + (across >> 15) - 1, row + (down >> 15) - 1
    left, top = max(min(column, source.width - 2), 0), max(min(row, source.height - 2), 0)
    across = min(max((across ^ 0x8000) + ((column - left) << 16), 0), 0xFFFF * (source.width > 1))
    down = min(max((down ^ 0x8000) + ((row - top) << 16), 0), 0xFFFF)
    store(block + _OFFSETS, top * source.stride + left * channels)
    store(block + _FRACTIONS, across | down << 16)


@inline
def _lerp(start: Any, end: Any, fraction: Any) -> Any:
    return multiply_high(start, fraction ^ 0xFFFF) + multiply_high(end, fraction)


@inline
def _levels(pixels: Any) -> Any:
    return view(_to_high_bytes(view(pixels, U8x32), splat(0, U8x32)), U16x16)


@inline
def _four_pixels(upper: int, lower: int, channels: int, offsets: Any, across: Any, down: Any) -> Any:
    above, below = gather(upper, offsets, U64x4), gather(lower, offsets, U64x4)
    above = _lerp(_levels(above), _levels(above >> 8 * channels), across)
    below = _lerp(_levels(below), _levels(below >> 8 * channels), across)
    # Pillow cuts the fraction off. The 4 makes up for the most that the products can have lost.
    return view(_lerp(above, below, down) + 4, U8x32)


@inline
def _look(source: Picture, channels: int, nearest: bool, block: int) -> Any:
    if nearest:
        return gather(source.address, load_lanes(block + _OFFSETS), I32x8)
    upper, lower = source.address, source.address + source.stride * (source.height > 1)
    offsets, f = load_lanes(block + _OFFSETS), load(block + _FRACTIONS, U16x16)
    early = _four_pixels(upper, lower, channels, _early(offsets, offsets), _early_across(f, f), _early_down(f, f))
    late = _four_pixels(upper, lower, channels, _late(offsets, offsets), _late_across(f, f), _late_down(f, f))
    return view(_from_high_bytes(early, late), I32x8)


@inline
def _look_along(source: Picture, channels: int, nearest: bool, fill: int, blocks: int, end: int, target: int) -> None:
    for block in range(blocks, end, _BLOCK):
        inside = load(block + _INSIDE, I32x8) < 0
        store_pixels(target, channels, select(inside, _look(source, channels, nearest, block), fill))
        target += 8 * channels


@inline
def _affine(source: Picture, channels: int, nearest: bool, step: Floats, work: int, out: int) -> None:
    first_x, xx, xy, x_steps = aim.affine_axis(step[p.XX], step[p.XY], step[p.SHIFT_X], nearest)
    first_y, yx, yy, y_steps = aim.affine_axis(step[p.YX], step[p.YY], step[p.SHIFT_Y], nearest)
    width, fill = int(step[p.COLUMNS]), packed_fill(step)
    for line in range(int(step[p.ROWS])):
        x, y = first_x + line * xy, first_y + line * yy
        prefetch_row(source, max(max(y, y + width * yx) >> 32, 0) + _ROWS_AHEAD)
        for start in range(0, width, _STRIP):
            end = work + _BLOCK * ((min(width - start, _STRIP) + 7) >> 3)
            for block in range(work, end, _BLOCK):
                _aim(source, channels, nearest, aim.split(x, x_steps), aim.split(y, y_steps), block)
                x, y = x + 8 * xx, y + 8 * yx
            _look_along(source, channels, nearest, fill, work, end, out + (line * width + start) * channels)


@routine
def affine(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """The common case, with the fill around the picture."""
    # A constant lets the compiler drop the branches and fold the shifts.
    if source.channels == 1:
        _affine(source, source.channels, step[p.MODE] == p.NEAREST, step, work, out)
    else:
        _affine(source, 3, step[p.MODE] == p.NEAREST, step, work, out)
    return 0


@inline
def _remap_line(source: Picture, channels: int, step: Floats, spots: int, blocks: int, target: int) -> None:
    nearest, end = step[p.MODE] == p.NEAREST, blocks + _BLOCK * ((int(step[p.COLUMNS]) + 7) >> 3)
    for block in range(blocks, end, _BLOCK):
        x = load(spots + aim.COLUMN, I32x8), load(spots + aim.ACROSS, I32x8)
        _aim(source, channels, nearest, x, (load(spots + aim.ROW, I32x8), load(spots + aim.DOWN, I32x8)), block)
        spots += aim.SPOTS
    _look_along(source, channels, nearest, packed_fill(step), blocks, end, target)


@routine
def remap(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Any other warp."""
    width, blocks = int(step[p.COLUMNS]), work + aim.work_bytes(step)
    needed = blocks - work + _BLOCK * (width // 8 + 1)
    for line in range(int(step[p.ROWS]) if needed <= room else 0):
        aim.aim_line(source, step, line, work)
        prefetch_row(source, aim.lowest_row(step, work) + _ROWS_AHEAD)
        if source.channels == 1:
            _remap_line(source, source.channels, step, work, blocks, out + line * width)
        else:
            _remap_line(source, 3, step, work, blocks, out + 3 * line * width)
    return needed
