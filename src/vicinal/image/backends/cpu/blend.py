"""Brightness, contrast, colour and sharpness: blends with a duller picture, byte for byte as in Pillow."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    F32x8,
    I32x8,
    U8x8,
    U8x16,
    U16x16,
    cast,
    copy_bytes,
    join,
    lane_numbers,
    lane_sum,
    load,
    lower_half,
    multiply_high,
    select,
    splat,
    store,
    upper_half,
)
from vicinal.core.simd_bytes import clamped_bytes
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.channels import grey_of
from vicinal.image.backends.cpu.picture import Picture, load_pixels, runs, store_pixels


@inline
def _blend(base: Any, levels: Any, factor: Any) -> Any:
    return min(max(cast(cast(base, F32x8) + cast(levels - base, F32x8) * factor, I32x8), 0), 255)


@inline
def _blend_bytes(lower_base: Any, upper_base: Any, address: int, factor: Any) -> Any:
    lower, upper = cast(load(address, U8x8), I32x8), cast(load(address + 8, U8x8), I32x8)
    return cast(join(_blend(lower_base, lower, factor), _blend(upper_base, upper, factor)), U8x16)


@inline
def _away_from(base: Any, address: int, factor: Any) -> Any:
    return cast((cast(cast(load(address, U8x8), I32x8), F32x8) - base) * factor + base, I32x8)


@routine
def _mean_grey(source: Picture) -> int:
    """Unless they are RGB, the channels count alike."""
    (count, pixels), is_rgb, total = runs(source), source.channels == 3, 0
    terms = pixels if is_rgb else pixels * source.channels
    for run in range(count):
        row = source.address + run * source.stride
        for start in range(0, terms, 1 << 20):  # the lanes hold 32 bits
            sums, stop = splat(0, I32x8), min(start + (1 << 20), terms)
            for x in range(start, stop & -8, 8):
                sums += grey_of(load_pixels(row + 3 * x, 3)) if is_rgb else load_pixels(row + x, 1)
            x = stop & -8
            last = grey_of(load_pixels(row + 3 * x, 3)) if is_rgb else load_pixels(row + x, 1)
            total += lane_sum(sums + select(lane_numbers() < stop - x, last, 0))
    return int(total / (count * terms) + 0.5)


@routine
def blend_with_level(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), factor = runs(source), np.float32(step[p.FACTOR])
    size = pixels * source.channels
    base = np.float32(_mean_grey(source) if step[p.MODE] == p.MEAN_GREY else int(step[p.LEVEL]))
    for run in range(count):
        for offset in range(0, size, 32):
            at = source.address + run * source.stride + offset
            first, second = _away_from(base, at, factor), _away_from(base, at + 8, factor)
            third, fourth = _away_from(base, at + 16, factor), _away_from(base, at + 24, factor)
            store(out + run * size + offset, clamped_bytes(first, second, third, fourth))
    return 0


@routine
def blend_with_grey(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), factor = runs(source), step[p.FACTOR]
    for run in range(count):
        if source.channels == 1:
            copy_bytes(out + run * pixels, source.address + run * source.stride, pixels)
            continue
        for x in range(0, pixels, 8):
            old = load_pixels(source.address + run * source.stride + 3 * x, 3)
            grey = grey_of(old)
            red, green = _blend(grey, old & 255, factor), _blend(grey, old >> 8 & 255, factor)
            store_pixels(
                out + 3 * (run * pixels + x), 3, red | green << 8 | _blend(grey, old >> 16 & 255, factor) << 16
            )
    return 0


@inline
def _three_across(address: int, channels: int) -> Any:
    left, right = load(address - channels, U8x16), load(address + channels, U8x16)
    return cast(left, U16x16) + cast(load(address, U8x16), U16x16) + cast(right, U16x16)


@routine
def blend_with_smooth(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """The smooth picture weighs a pixel 5 and its eight neighbours 1 each. The border stays as it is."""
    channels, size, factor = source.channels, source.width * source.channels, step[p.FACTOR]
    for y in range(source.height):
        row, target = source.address + y * source.stride, out + y * size
        if y == 0 or y == source.height - 1:
            copy_bytes(target, row, size)
            continue
        for offset in range(channels, size - channels, 16):
            at = row + offset
            around = _three_across(at - source.stride, channels) + _three_across(at + source.stride, channels)
            sums = around + _three_across(at, channels) + (cast(load(at, U8x16), U16x16) << 2) + 6
            smooth = multiply_high(sums, splat(5042, U16x16))  # exactly sums // 13
            lower, upper = cast(lower_half(smooth, smooth), I32x8), cast(upper_half(smooth, smooth), I32x8)
            store(target + offset, _blend_bytes(lower, upper, at, factor))
        for channel in range(channels):
            store(target + channel, load(row + channel, np.uint8))
            store(target + size - 1 - channel, load(row + size - 1 - channel, np.uint8))
    return 0
