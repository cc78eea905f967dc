"""Gaussian and motion blur. The picture is reflected at its edges.

Both are sums of *taps*: two shifted lines with one weight. Each row is widened into a line once, and stays in a ring
while rows near it need it. A line holds float32, or for uint8 and few taps, 16-bit numbers in 128ths of a level.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, U8x16, U16x16, cast, load, multiply_high, pointer, splat, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.copy import fold
from vicinal.image.backends.cpu.picture import Picture, pixel_bytes
from vicinal.image.backends.cpu.values import read_floats, write_floats

# A tap is a record of 8-byte numbers. Its two lines lie at (X, Y) from the pixel, and then at an ADDRESS each.
_X, _Y, _OTHER_X, _OTHER_Y, _ADDRESS, _OTHER_ADDRESS, _WEIGHT, _FIXED_WEIGHT = range(0, 64, 8)
_TAP = 64
_GROUP = 96  # bytes of a line that are summed at once


class _Taps(NamedTuple):
    address: int
    number: int
    reach_x: int
    reach_y: int


@inline
def _set_line(at: int, x: int, y: int) -> None:
    store(at + _X, np.int64(x))
    store(at + _Y, np.int64(y))


@inline
def _set_weight(tap: int, weight: float) -> int:
    store(tap + _WEIGHT, np.float32(weight))
    store(tap + _FIXED_WEIGHT, np.uint16(weight * 65536 + 0.5))
    return int(weight * 65536 + 0.5)


@routine
def _gaussian_taps(size: int, sigma: float, is_across: bool, least: float, out: int) -> _Taps:
    """Without those that weigh less than `least` of the whole."""
    reach, total = 0, 1.0
    while reach < size // 2:
        weight = math.exp(-0.5 * ((reach + 1) / sigma) ** 2)
        if weight < least * total:
            break
        reach, total = reach + 1, total + 2 * weight
        store(out + reach * _TAP + _WEIGHT, weight)
    left = 32768
    for distance in range(reach, -1, -1):
        tap, x, y = out + distance * _TAP, distance * is_across, distance * (not is_across)
        _set_line(tap, x, y)
        _set_line(tap + _OTHER_X, -x, -y)
        left -= _set_weight(tap, (load(tap + _WEIGHT, np.float64) if distance else 0.5) / total)
    store(out + _FIXED_WEIGHT, np.uint16(load(out + _FIXED_WEIGHT, np.uint16) + left))  # so that they add up to 1
    return _Taps(out, reach + 1, reach * is_across, reach * (not is_across))


@routine
def _streak_taps(step: Floats, out: int) -> _Taps:
    """Equal weights for the pixels under LENGTH points of a line, as in Albumentations."""
    length, bias = int(step[p.LENGTH]), step[p.BIAS]
    half = length // 2
    start, end = -half * (1 - max(bias, 0)), half * (1 + min(bias, 0))
    found = reach_x = reach_y = 0
    last = (length, length)
    for point in range(length):
        along = start + point * ((end - start) / (length - 1))
        x = min(max(int(np.rint(half + step[p.RUN_X] * along + step[p.OFFSET_X])) - half, -half), half)
        y = min(max(int(np.rint(half + step[p.RUN_Y] * along + step[p.OFFSET_Y])) - half, -half), half)
        if (x, y) != last:
            _set_line(out + found // 2 * _TAP + _OTHER_X, x, y)
            _set_line(out + found // 2 * _TAP + found % 2 * _OTHER_X, x, y)
            found, last, reach_x, reach_y = found + 1, (x, y), max(reach_x, abs(x)), max(reach_y, abs(y))
    for tap in range((found + 1) // 2):
        _set_weight(out + tap * _TAP, (1 if 2 * tap + 1 < found else 0.5) / found)  # an odd one pairs with itself
    return _Taps(out, (found + 1) // 2, reach_x, reach_y)


@inline
def _fixed_sums(taps: _Taps, offset: int, start: int) -> tuple[Any, Any, Any]:
    first = second = third = splat(start + taps.number // 2, U16x16)  # each product loses a half on average
    for tap in range(taps.address, taps.address + taps.number * _TAP, _TAP):
        one, other = load(tap + _ADDRESS, np.int64) + offset, load(tap + _OTHER_ADDRESS, np.int64) + offset
        weight = splat(load(tap + _FIXED_WEIGHT, np.uint16), U16x16)
        first += multiply_high(load(one, U16x16) + load(other, U16x16), weight)
        second += multiply_high(load(one + 32, U16x16) + load(other + 32, U16x16), weight)
        third += multiply_high(load(one + 64, U16x16) + load(other + 64, U16x16), weight)
    return first, second, third


@inline
def _float_sums(taps: _Taps, offset: int) -> tuple[Any, Any, Any]:
    first = second = third = splat(0, F32x8)
    for tap in range(taps.address, taps.address + taps.number * _TAP, _TAP):
        one, other = load(tap + _ADDRESS, np.int64) + offset, load(tap + _OTHER_ADDRESS, np.int64) + offset
        weight = load(tap + _WEIGHT, np.float32)
        first += (load(one, F32x8) + load(other, F32x8)) * weight
        second += (load(one + 32, F32x8) + load(other + 32, F32x8)) * weight
        third += (load(one + 64, F32x8) + load(other + 64, F32x8)) * weight
    return first, second, third


@inline
def _store_group(address: int, sums: Any) -> None:
    store(address, sums[0])
    store(address + 32, sums[1])
    store(address + 64, sums[2])


@inline
def _sum_line(taps: _Taps, count: int, is_fixed: bool, out: int) -> None:
    for offset in range(0, count * (2 if is_fixed else 4), _GROUP):
        if is_fixed:
            _store_group(out + offset, _fixed_sums(taps, offset, 0))
        else:
            _store_group(out + offset, _float_sums(taps, offset))


@inline
def _sum_levels(taps: _Taps, count: int, out: int) -> None:
    for done in range(0, count, _GROUP // 2):
        first, second, third = _fixed_sums(taps, 2 * done, 64)
        store(out + done, cast(first >> 7, U8x16))
        store(out + done + 16, cast(second >> 7, U8x16))
        store(out + done + 32, cast(third >> 7, U8x16))


@inline
def _widen(address: int, kind: Any, count: int, is_fixed: bool, out: int) -> None:
    """May spill over, so a line must be written from left to right."""
    if not is_fixed:
        read_floats(address, kind, count, out)
        return
    store(out, cast(load(address, U8x16), U16x16) << 7)
    for done in range(16, count, 16):
        store(out + 2 * done, cast(load(address + done, U8x16), U16x16) << 7)


@inline
def _point(taps: _Taps, lines: int, pixel: int) -> None:
    """`lines` is the present row's place in a table of the lines' addresses."""
    for tap in range(taps.address, taps.address + taps.number * _TAP, _TAP):
        one = load(lines + 8 * load(tap + _Y, np.int64), np.int64) + load(tap + _X, np.int64) * pixel
        other = load(lines + 8 * load(tap + _OTHER_Y, np.int64), np.int64) + load(tap + _OTHER_X, np.int64) * pixel
        store(tap + _ADDRESS, one)
        store(tap + _OTHER_ADDRESS, other)


@inline
def _blur(source: Picture, step: Floats, kind: Any, is_fixed: bool, work: int, room: int, out: int) -> int:
    is_gaussian, height, width = step[p.MODE] <= p.WIDE_GAUSSIAN, source.height, source.width
    list_size = _TAP * (int(max(step[p.TAPS_X], step[p.TAPS_Y]) if is_gaussian else step[p.LENGTH]) // 2 + 1)
    if 2 * list_size > room:
        return 2 * list_size
    if is_gaussian:
        least = 2.0**-12 if is_fixed else 2.0**-30
        across = _gaussian_taps(int(step[p.TAPS_X]), step[p.SIGMA_X], True, least, work)
        down = _gaussian_taps(int(step[p.TAPS_Y]), step[p.SIGMA_Y], False, least, work + list_size)
    else:
        across = down = _streak_taps(step, work)
    margin, reach, count = across.reach_x, down.reach_y, width * source.channels
    pixel = source.channels * (2 if is_fixed else 4)
    line_size, slots = ((width + 2 * margin) * pixel + 2 * _GROUP) & -64, min(2 * reach + 1, height)
    lines = work + 2 * list_size + 8 * reach
    margins = pointer(lines + 8 * (height + reach), np.int64)
    # Each line's first pixel is aligned. The one before the ring is spare.
    spare = (lines + 8 * (height + reach + 2 * margin + 1) + margin * pixel + 63) & -64
    if spare + (slots + 1) * line_size - work > room:
        return spare + (slots + 1) * line_size - work
    slot = 0
    for y in range(height):
        store(lines + 8 * y, spare + (slot + 1) * line_size)
        slot = slot + 1 if slot + 1 < slots else 0
    for beyond in range(reach):
        for y in (-1 - beyond, height + beyond):
            store(lines + 8 * y, load(lines + 8 * fold(y, height, p.REFLECT), np.int64))
    for x in range(margin):
        margins[x] = fold(x - margin, width, p.REFLECT) * pixel_bytes(source)
        margins[margin + x] = fold(width + x, width, p.REFLECT) * pixel_bytes(source)
    if is_gaussian:
        store(lines + 8 * (height + reach + 2 * margin), spare)
        _point(across, lines + 8 * (height + reach + 2 * margin), pixel)

    for y in range(-min(reach, height), height):
        ahead = y + min(reach, height)
        if ahead < height:
            row, line = source.address + ahead * source.stride, load(lines + 8 * ahead, np.int64)
            wide = spare if is_gaussian else line
            for x in range(margin):
                _widen(row + margins[x], kind, source.channels, is_fixed, wide + (x - margin) * pixel)
            _widen(row, kind, count, is_fixed, wide)
            for x in range(margin):
                _widen(row + margins[margin + x], kind, source.channels, is_fixed, wide + (width + x) * pixel)
            if is_gaussian:
                _sum_line(across, count, is_fixed, line)
        if y >= 0:
            _point(down, lines + 8 * y, pixel)
            if is_fixed:
                _sum_levels(down, count, out + y * count)
            else:
                _sum_line(down, count, False, spare)
                write_floats(spare, kind, count, out + y * count * source.depth)
    return 0


@routine
def blur(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    return _blur(source, step, kind, True, work, room, out)


@routine
def blur_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    return _blur(source, step, kind, False, work, room, out)
