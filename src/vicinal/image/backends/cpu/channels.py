"""Kernels that make new channels from the old: grey, one channel repeated, or the same ones in another order."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import I16x16, I32x8, U8x16, U8x32, load, multiply_pairs, pointer, shuffler, splat, store, view
from vicinal.core.simd_bytes import clamped_bytes, pick
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture, load_pixels, nearest_level, pixel_bytes, runs
from vicinal.image.backends.cpu.values import grey_at
from vicinal.image.channel_order import write_order

_green_twice = shuffler([4 * (byte // 4) + 1 if byte % 2 == 0 else 32 for byte in range(32)])
_first_third, _second_third, _last_third = (shuffler([(at + byte) // 3 for byte in range(32)]) for at in (0, 32, 64))


@inline
def weighted_pairs(pairs: Any, low: int, high: int) -> Any:
    """The two 16-bit halves of each lane, times two 16-bit weights, added."""
    return multiply_pairs(view(pairs, I16x16), view(splat(low & 0xFFFF | high << 16, I32x8), I16x16))


@inline
def grey_of(pixels: Any) -> Any:
    """Of RGB pixels as `load_pixels` gives them, as Pillow and JPEG round it."""
    greens = _green_twice(view(pixels, U8x32), splat(0, U8x32))  # its weight is too large for one half
    return (weighted_pairs(pixels & 0xFF00FF, 19595, 7471) + weighted_pairs(greens, 19235, 19235) + 0x8000) >> 16


@inline
def greys_at(address: int) -> Any:
    """Of 32 RGB pixels, as a U8x32."""
    first, second = grey_of(load_pixels(address, 3)), grey_of(load_pixels(address + 24, 3))
    return clamped_bytes(first, second, grey_of(load_pixels(address + 48, 3)), grey_of(load_pixels(address + 72, 3)))


@routine
def grey(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), channels = runs(source), p.shape_after(step, 0, 0, source.channels)[2]
    for run in range(count):
        row = source.address + run * source.stride
        for x in range(0, pixels, 32):
            levels = greys_at(row + 3 * x) if source.channels == 3 else load(row + x, U8x32)
            target = out + (run * pixels + x) * channels
            if channels == 1:
                store(target, levels)
            else:
                store(target, _first_third(levels, levels))
                store(target + 32, _second_third(levels, levels))
                store(target + 64, _last_third(levels, levels))
    return 0


@routine
def grey_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), channels = runs(source), p.shape_after(step, 0, 0, source.channels)[2]
    for run in range(count):
        old = pointer(source.address + run * source.stride, kind)
        new = pointer(out + run * pixels * channels * source.depth, kind)
        for x in range(pixels):
            level = nearest_level(grey_at(old, 3 * x), kind) if source.channels == 3 else old[x]
            if channels == 1:
                new[x] = level
            else:
                new[3 * x] = new[3 * x + 1] = new[3 * x + 2] = level
    return 0


@routine
def shuffle_channels(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), channels, size = runs(source), source.channels, pixel_bytes(source)
    if 8 * channels + 16 > room:
        return 8 * channels + 16
    order = pointer(work + 16, np.int64)
    write_order(int(step[p.KEY]), channels, order)
    whole = 16 // size * size  # the bytes of the pixels that fit one vector
    for channel in range(channels if whole else 0):
        for part in range(source.depth):
            for pixel in range(0, whole, size):
                byte = pixel + channel * source.depth + part
                store(work + byte, np.uint8(pixel + order[channel] * source.depth + part))
    numbers = load(work, U8x16)
    for run in range(count):
        row, target = source.address + run * source.stride, out + run * pixels * size
        if whole:
            for offset in range(0, pixels * size, 2 * whole):
                store(target + offset, pick(load(row + offset, U8x16), numbers))
                store(target + offset + whole, pick(load(row + offset + whole, U8x16), numbers))
            continue
        for first in range(0, pixels * channels, channels):
            for channel in range(channels):
                pointer(target, kind)[first + channel] = pointer(row, kind)[first + order[channel]]
    return 0
