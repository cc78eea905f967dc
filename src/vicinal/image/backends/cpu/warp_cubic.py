"""Bicubic warps of everyday pictures, with the curve that Pillow's warps use."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    F32x8,
    I16x16,
    I32x8,
    U8x16,
    U8x32,
    U32x8,
    cast,
    first_true,
    load,
    multiply_pairs,
    select,
    shuffler,
    splat,
    store,
    view,
)
from vicinal.image import primitives as p
from vicinal.image.backends.cpu import aim
from vicinal.image.backends.cpu.picture import Picture, packed_fill, prefetch_row, store_pixels

_ONE = 1 << 14
# For eight pixels: where each one's patch starts and its stride, its weights, and room for patches at the border.
_STARTS, _STRIDES, _EARLY, _LATE, _DOWN, _PATCHES, _BYTES = 0, 64, 128, 160, 192, 320, 320 + 8 * 64 + 16

_join = shuffler(range(32))


def _tap_pairs(channels: int, first: int) -> Any:
    """From a row of a patch in each half: two neighbouring taps of each channel, as 16 bits."""
    taps = [(first + tap) * channels + min(channel, channels - 1) for channel in range(4) for tap in (0, 1)]
    return shuffler([lane for half in (0, 16) for tap in taps for lane in (half + tap, 32)])


_early_rgb, _late_rgb, _early_grey, _late_grey = (_tap_pairs(size, first) for size in (3, 1) for first in (0, 2))
_first, _second, _third, _fourth = (shuffler([pixel] * 4 + [pixel + 4] * 4) for pixel in range(4))
_low_bytes = shuffler(
    [vector + half + 4 * byte for half in (0, 16) for _ in (0, 1) for vector in (0, 32) for byte in range(4)]
)
_pair_up = shuffler([0, 1, 8, 9, 4, 5, 12, 13])


@inline
def cubic_weights(t: Any) -> tuple[Any, Any, Any, Any]:
    """Of the four taps around a point that lies `t` past the second. For numbers or vectors."""
    before = t - np.float32(1)
    last, first = t * t * before, t * before * before * np.float32(-1)
    return first, t * t * (t - np.float32(2)) + np.float32(1), t - last, last


@inline
def _first_tap(spots: int) -> tuple[Any, Any]:
    fraction = load(spots + aim.ACROSS, I32x8)
    return load(spots, I32x8) + (fraction >> 15) - 2, cast(fraction ^ 0x8000, F32x8) * 2.0**-16


@inline
def _whole(weight: Any) -> Any:
    return cast(weight * _ONE + (_ONE + 0.5), I32x8) - _ONE


@inline
def _copy_patch(source: Picture, channels: int, left: int, top: int, patch: int) -> None:
    for y in range(4):
        row = source.address + min(max(top + y, 0), source.height - 1) * source.stride
        for x in range(4):
            pixel = load(row + min(max(left + x, 0), source.width - 1) * channels, np.int32)
            store(patch + 16 * y + x * channels, pixel)


@inline
def _patch_row(channels: int, near: int, far: int, early: Any, late: Any) -> Any:
    levels, zeros = _join(load(near, U8x16), load(far, U8x16)), splat(0, U8x32)
    first = _early_rgb(levels, zeros) if channels == 3 else _early_grey(levels, zeros)
    second = _late_rgb(levels, zeros) if channels == 3 else _late_grey(levels, zeros)
    return cast(multiply_pairs(view(first, I16x16), early) + multiply_pairs(view(second, I16x16), late), F32x8)


@inline
def _spread(values: Any, pixel: int) -> Any:
    if pixel < 2:
        return _first(values, values) if pixel == 0 else _second(values, values)
    return _third(values, values) if pixel == 2 else _fourth(values, values)


@inline
def _two_pixels(channels: int, memory: int, pixel: int) -> Any:
    """A pixel's channels in the lower half, and those of the fourth after it in the upper."""
    near, far = load(memory + _STARTS + 8 * pixel, np.int64), load(memory + _STARTS + 8 * pixel + 32, np.int64)
    near_stride, far_stride = (
        load(memory + _STRIDES + 8 * pixel, np.int64),
        load(memory + _STRIDES + 8 * pixel + 32, np.int64),
    )
    early = view(_spread(load(memory + _EARLY, I32x8), pixel), I16x16)
    late = view(_spread(load(memory + _LATE, I32x8), pixel), I16x16)
    # Pillow cuts the fraction off. The start keeps a flat area from falling just short of its level.
    total = splat(2.0**-10, F32x8)
    for row in range(4):
        across = _patch_row(channels, near + row * near_stride, far + row * far_stride, early, late)
        total += across * _spread(load(memory + _DOWN + 32 * row, F32x8), pixel)
    return view(min(max(cast(total, I32x8), 0), 255), U8x32)


@inline
def _eight_pixels(source: Picture, channels: int, spots: int, memory: int, fill: int) -> Any:
    column, row = load(spots + aim.COLUMN, U32x8), load(spots + aim.ROW, U32x8)
    inside = (column < source.width) & (row < source.height)
    if first_true(inside) == 8:
        return splat(fill, I32x8)
    (left, across), (top, down) = _first_tap(spots + aim.COLUMN), _first_tap(spots + aim.ROW)
    w, weights = cubic_weights(across), cubic_weights(down)
    first, third, fourth = _whole(w[0]), _whole(w[2]), _whole(w[3])
    store(memory + _EARLY, first & 0xFFFF | (splat(_ONE, I32x8) - first - third - fourth) << 16)
    store(memory + _LATE, third & 0xFFFF | fourth << 16)
    for tap in range(4):
        store(memory + _DOWN + 32 * tap, weights[tap] * (1 / _ONE))
    store(spots + aim.ACROSS, left)
    store(spots + aim.DOWN, top)
    for pixel in range(8):
        x, y = load(spots + aim.ACROSS + 4 * pixel, np.int32), load(spots + aim.DOWN + 4 * pixel, np.int32)
        start, stride = source.address + y * source.stride + x * channels, source.stride
        if not (0 <= x < source.width - 3 and 0 <= y < source.height - 3):
            start, stride = memory + _PATCHES + 64 * pixel, 16
            if -3 < x < source.width and -3 < y < source.height:
                _copy_patch(source, channels, x, y, start)
        store(memory + _STARTS + 8 * pixel, start)
        store(memory + _STRIDES + 8 * pixel, stride)
    early = view(_low_bytes(_two_pixels(channels, memory, 0), _two_pixels(channels, memory, 1)), I32x8)
    late = view(_low_bytes(_two_pixels(channels, memory, 2), _two_pixels(channels, memory, 3)), I32x8)
    return select(inside, _pair_up(early, late), fill)


@inline
def _line(source: Picture, channels: int, width: int, spots: int, memory: int, fill: int, target: int) -> None:
    for x in range(0, width, 8):
        pixels = _eight_pixels(source, channels, spots + x * aim.SPOTS // 8, memory, fill)
        store_pixels(target + x * channels, channels, pixels)


@routine
def warp_cubic(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    width, memory, fill = int(step[p.COLUMNS]), work + aim.work_bytes(step), packed_fill(step)
    if memory + _BYTES - work > room:
        return memory + _BYTES - work
    for line in range(int(step[p.ROWS])):
        aim.aim_line(source, step, line, work)
        prefetch_row(source, aim.lowest_row(step, work) + 5)
        if source.channels == 3:
            _line(source, 3, width, work, memory, fill, out + 3 * line * width)
        else:
            _line(source, source.channels, width, work, memory, fill, out + line * width)
    return 0
