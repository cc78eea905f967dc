"""Kernels that only move pixels."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    SLACK,
    I32x8,
    U8x16,
    U8x32,
    copy_bytes,
    gather,
    load,
    load_lanes,
    prefetch,
    shuffler,
    splat,
    store,
)
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import (
    Picture,
    copy_pixel,
    fill_of,
    is_everyday,
    load_pixels,
    packed_fill,
    pixel_bytes,
    prefetch_row,
    store_pixels,
)

_LONG = 512  # bytes, from which the C library copies faster than a loop does
_SMALL = 1 << 14  # bytes, up to which filling a whole canvas first is faster than filling around each row
_AHEAD = 2048  # bytes
_reverse_five_pixels = shuffler([(4 - byte // 3) * 3 + byte % 3 + 1 for byte in range(15)] + [0])
_reverse_first_five = shuffler([(4 - byte // 3) * 3 + byte % 3 for byte in range(15)] + [0])
_reverse_bytes = shuffler(range(31, -1, -1))


@routine
def mirror(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    width, size = source.width, pixel_bytes(source)
    for y in range(source.height):
        end, target, x = source.address + y * source.stride + width * size, out + y * width * size, 0
        # The CPU doesn't foresee reading that goes backwards in each row.
        if size != 3:
            prefetch_row(source, y + 2)
        while size == 3 and x + 20 < width:
            prefetch(end + 2 * source.stride + 3 * (x - width))
            prefetch(target + 3 * x + _AHEAD)
            for offset in (0, 15, 30, 45):
                pixels = load(end - 3 * x - offset - 16, U8x16)
                store(target + 3 * x + offset, _reverse_five_pixels(pixels, pixels))
            x += 20
        while size == 3 and x + 5 < width:
            pixels = load(end - 3 * x - 16, U8x16)
            store(target + 3 * x, _reverse_five_pixels(pixels, pixels))
            x += 5
        if size == 3 and width >= 5:
            pixels = load(end - 3 * width, U8x16)
            store(target + 3 * (width - 5), _reverse_first_five(pixels, pixels))
            continue
        while size == 1 and x + 32 <= width:
            levels = load(end - x - 32, U8x32)
            store(target + x, _reverse_bytes(levels, levels))
            x += 32
        while x < width:
            copy_pixel(target + x * size, end - (x + 1) * size, size)
            x += 1
    return 0


@inline
def fold(position: int, size: int, border: int) -> int:
    """The pixel that a position outside the picture shows."""
    if border == p.EDGE or size == 1:
        return min(max(position, 0), size - 1)
    repeats_edge = int(border == p.SYMMETRIC)
    period = 2 * (size - 1 + repeats_edge)
    if not -size < position < period:
        position %= period
    position += period * (position < 0)
    return position if position < size else period - position - repeats_edge


@inline
def fill_line(like: Picture, step: Floats, kind: Any, count: int, out: int) -> None:
    """`count` pixels of the step's fill."""
    if is_everyday(like):
        for x in range(0, count, 8):
            store_pixels(out + x * like.channels, like.channels, splat(packed_fill(step), I32x8))
        return
    for x in range(count):
        for channel in range(like.channels):
            store(out + (x * like.channels + channel) * like.depth, kind(fill_of(step, channel, like.channels)))


@inline
def _copy_over(target: int, source: int, size: int) -> None:
    if size > _LONG:
        copy_bytes(target, source, size)
        return
    while size > 0:
        store(target, load(source, U8x32))
        target, source, size = target + 32, source + 32, size - 32


@inline
def _columns_inside(source: Picture, step: Floats) -> tuple[int, int]:
    """Those of the result that show the picture itself."""
    left, width = int(step[p.LEFT]), int(step[p.COLUMNS])
    start = min(max(-left, 0), width)
    return start, max(min(source.width - left, width), start)


@routine
def window(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    top, height, size = int(step[p.TOP]), int(step[p.ROWS]), pixel_bytes(source)
    line = int(step[p.COLUMNS]) * size
    if line + SLACK > room:
        return line + SLACK
    (start, stop), first = _columns_inside(source, step), min(max(-top, 0), height)
    last, before, after = max(min(source.height - top, height), first), start * size, stop * size
    row = source.address + (top + first) * source.stride + (int(step[p.LEFT]) + start) * size
    if source.depth == 1 and height * line <= _SMALL and step[p.FILL] == step[p.FILL + 1] == step[p.FILL + 2]:
        fill = splat(int(step[p.FILL]), U8x32)
        for offset in range(0, height * line, 64):
            store(out + offset, fill)
            store(out + offset + 32, fill)
        for target in range(out + first * line, out + last * line, line):
            _copy_over(target + before, row, after - before)
            store(target + after, fill)  # over what spilled
            row += source.stride
        return 0
    fill_line(source, step, kind, int(step[p.COLUMNS]), work)
    for y in range(first):
        _copy_over(out + y * line, work, line)
    for target in range(out + first * line, out + last * line, line):
        _copy_over(target, work, before)
        _copy_over(target + before, row, after - before)
        _copy_over(target + after, work, line - after)
        row += source.stride
    for y in range(last, height):
        _copy_over(out + y * line, work, line)
    return 0


@inline
def _pick(source: Picture, row: int, columns: int, start: int, stop: int, target: int) -> None:
    size = pixel_bytes(source)
    if size == 3:
        for x in range(start, stop, 8):
            store_pixels(target + 3 * x, 3, gather(row, load_lanes(columns + 4 * x), I32x8))
    else:
        for x in range(start, stop):
            copy_pixel(target + x * size, row + load(columns + 4 * x, np.int32) * size, size)


@routine
def bordered_window(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Outside, the picture repeats its edge or is mirrored."""
    top, left, width, border = int(step[p.TOP]), int(step[p.LEFT]), int(step[p.COLUMNS]), int(step[p.BORDER])
    size, (start, stop) = pixel_bytes(source), _columns_inside(source, step)
    if 4 * width + SLACK > room:
        return 4 * width + SLACK
    for x in range(width + 8):
        store(work + 4 * x, np.int32(fold(left + x, source.width, border) * (3 if size == 3 else 1)))
    for y in range(int(step[p.ROWS])):
        row, target = source.address + fold(top + y, source.height, border) * source.stride, out + y * width * size
        _pick(source, row, work, 0, start, target)
        _copy_over(target + start * size, row + (left + start) * size, (stop - start) * size)
        _pick(source, row, work, stop, width, target)
    return 0


_low1, _high1 = shuffler([0, 8, 1, 9, 4, 12, 5, 13]), shuffler([2, 10, 3, 11, 6, 14, 7, 15])
_low2, _high2 = shuffler([0, 1, 8, 9, 4, 5, 12, 13]), shuffler([2, 3, 10, 11, 6, 7, 14, 15])
_low4, _high4 = shuffler([0, 1, 2, 3, 8, 9, 10, 11]), shuffler([4, 5, 6, 7, 12, 13, 14, 15])


@inline
def _four_turned(address: int, stride: int, channels: int) -> Any:
    a, b = load_pixels(address, channels), load_pixels(address + stride, channels)
    c, d = load_pixels(address + 2 * stride, channels), load_pixels(address + 3 * stride, channels)
    a, b, c, d = _low1(a, b), _high1(a, b), _low1(c, d), _high1(c, d)
    return _low2(a, c), _high2(a, c), _low2(b, d), _high2(b, d)


@inline
def _turn_block(address: int, stride: int, channels: int, target: int, line: int) -> None:
    upper, lower = _four_turned(address, stride, channels), _four_turned(address + 4 * stride, stride, channels)
    for row in range(4):
        store_pixels(target + row * line, channels, _low4(upper[row], lower[row]))
        store_pixels(target + (row + 4) * line, channels, _high4(upper[row], lower[row]))


@routine
def transpose(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Bands of the result are put together at `work`, where they may spill, from blocks of 8x8 pixels."""
    height, width, size = source.height, source.width, pixel_bytes(source)
    address, stride, band = source.address, source.stride, 64 if is_everyday(source) else 16
    line = (height * size + 64 + 63) & -64 | 64
    if (band + 8) * line > room:
        return (band + 8) * line
    if step[p.ROWS_REVERSED]:
        address, stride = address + (height - 1) * stride, -stride
    for left in range(0, width, band):
        columns, blocked = min(band, width - left), height & -8 if is_everyday(source) else 0
        for y in range(0, blocked, 8):
            for x in range(0, columns, 8):
                at, target = address + y * stride + (left + x) * size, work + x * line + y * size
                if size == 3:
                    _turn_block(at, stride, 3, target, line)
                else:
                    _turn_block(at, stride, size, target, line)
        for y in range(blocked, height):
            for x in range(columns):
                copy_pixel(work + x * line + y * size, address + y * stride + (left + x) * size, size)
        for x in range(columns):
            row = width - 1 - left - x if step[p.COLUMNS_REVERSED] else left + x
            copy_bytes(out + row * height * size, work + x * line, height * size)
    return 0
