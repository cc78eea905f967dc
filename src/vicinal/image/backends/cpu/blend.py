"""Brightness, contrast, colour and sharpness: blends with a duller picture, byte for byte as in Pillow."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    F32x8,
    I32x8,
    U8x16,
    U16x16,
    cast,
    copy_bytes,
    lane_numbers,
    lane_sum,
    load,
    lower_half,
    multiply_high,
    select,
    shuffler,
    splat,
    store,
    upper_half,
)
from vicinal.core.simd_bytes import clamped_bytes
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.channels import grey_of
from vicinal.image.backends.cpu.picture import Picture, load_pixels, runs

_to_pixels = shuffler([8 * (byte % 3) + byte // 3 for byte in range(24)])


@inline
def _blend(base: Any, levels: Any, factor: Any) -> Any:
    """Of an I32x8 with an F32x8 or a float32."""
    return cast((cast(levels, F32x8) - base) * factor + base, I32x8)


@inline
def _blend_bytes(bases: Any, address: int, factor: Any) -> Any:
    """32 of them, with a base for each 8."""
    first = _blend(bases[0], load_pixels(address, 1), factor)
    second = _blend(bases[1], load_pixels(address + 8, 1), factor)
    third = _blend(bases[2], load_pixels(address + 16, 1), factor)
    return clamped_bytes(first, second, third, _blend(bases[3], load_pixels(address + 24, 1), factor))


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
            store(out + run * size + offset, _blend_bytes((base, base, base, base), at, factor))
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
            grey = cast(grey_of(old), F32x8)
            red, green = _blend(grey, old & 255, factor), _blend(grey, old >> 8 & 255, factor)
            planes = clamped_bytes(red, green, _blend(grey, old >> 16 & 255, factor), red)
            store(out + 3 * (run * pixels + x), _to_pixels(planes, planes))
    return 0


@inline
def _three_across(address: int, channels: int) -> Any:
    left, right = load(address - channels, U8x16), load(address + channels, U8x16)
    return cast(left, U16x16) + cast(load(address, U8x16), U16x16) + cast(right, U16x16)


@inline
def _smooth(at: int, stride: int, channels: int) -> Any:
    """16 levels, as two F32x8."""
    around = _three_across(at - stride, channels) + _three_across(at + stride, channels)
    sums = around + _three_across(at, channels) + (cast(load(at, U8x16), U16x16) << 2) + 6
    levels = multiply_high(sums, splat(5042, U16x16))  # exactly sums // 13
    return cast(cast(lower_half(levels, levels), I32x8), F32x8), cast(cast(upper_half(levels, levels), I32x8), F32x8)


@routine
def blend_with_smooth(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """The smooth picture weighs a pixel 5 and its eight neighbours 1 each. The border stays as it is."""
    channels, size, factor = source.channels, source.width * source.channels, step[p.FACTOR]
    for y in range(source.height):
        row, target = source.address + y * source.stride, out + y * size
        if y == 0 or y == source.height - 1:
            copy_bytes(target, row, size)
            continue
        for offset in range(channels, size - channels, 32):
            at = row + offset
            bases = _smooth(at, source.stride, channels) + _smooth(at + 16, source.stride, channels)
            store(target + offset, _blend_bytes(bases, at, factor))
        for channel in range(channels):
            store(target + channel, load(row + channel, np.uint8))
            store(target + size - 1 - channel, load(row + size - 1 - channel, np.uint8))
    return 0
