"""Blends and stretches for any type of number and any channels. Whole numbers are rounded, and floats not clipped."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import copy_bytes, is_float, pointer, range_of
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture, nearest_level, pixel_bytes, runs
from vicinal.image.backends.cpu.values import grey_at, white_of


@inline
def _blend(base: Any, value: Any, factor: Any, kind: Any) -> Any:
    return nearest_level(base + (np.float32(value) - base) * factor, kind)


@routine
def mean_grey(source: Picture, kind: Any) -> float:
    """Unless they are RGB, the channels count alike."""
    (count, pixels), total = runs(source), 0.0
    terms = pixels if source.channels == 3 else pixels * source.channels
    for run in range(count):
        values = pointer(source.address + run * source.stride, kind)
        for term in range(terms):
            total += grey_at(values, 3 * term) if source.channels == 3 else float(values[term])
    return total / (count * terms)


@routine
def blend_with_level(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), factor = runs(source), np.float32(step[p.FACTOR])
    size, base = pixels * source.channels, mean_grey(source, kind) if step[p.MODE] == p.MEAN_GREY else step[p.LEVEL]
    for run in range(count):
        old, new = pointer(source.address + run * source.stride, kind), pointer(out + run * size * source.depth, kind)
        for at in range(size):
            new[at] = _blend(np.float32(base), old[at], factor, kind)
    return 0


@routine
def blend_with_grey(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), factor = runs(source), np.float32(step[p.FACTOR])
    size = pixels * pixel_bytes(source)
    for run in range(count):
        if source.channels == 1:
            copy_bytes(out + run * size, source.address + run * source.stride, size)
            continue
        old, new = pointer(source.address + run * source.stride, kind), pointer(out + run * size, kind)
        for x in range(pixels):
            grey = grey_at(old, 3 * x)
            for channel in range(3):
                new[3 * x + channel] = _blend(grey, old[3 * x + channel], factor, kind)
    return 0


@inline
def _three_across(values: Any, at: int, channels: int) -> Any:
    return np.float32(values[at - channels]) + np.float32(values[at]) + np.float32(values[at + channels])


@routine
def blend_with_smooth(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    channels, size, factor = source.channels, source.width * source.channels, np.float32(step[p.FACTOR])
    for y in range(source.height):
        row, target = source.address + y * source.stride, out + y * size * source.depth
        copy_bytes(target, row, size * source.depth)
        above, own, below = pointer(row - source.stride, kind), pointer(row, kind), pointer(row + source.stride, kind)
        for at in range(channels, size - channels if 0 < y < source.height - 1 else 0):
            around = _three_across(above, at, channels) + _three_across(below, at, channels)
            total = around + _three_across(own, at, channels) + np.float32(4) * np.float32(own[at])
            pointer(target, kind)[at] = _blend(total / np.float32(13), own[at], factor, kind)
    return 0


@routine
def invert(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """The only use of LEVELS that has a meaning beyond uint8."""
    count, pixels = runs(source)
    size, ends = pixels * source.channels, np.float32(1 if is_float(kind) else range_of(kind)[0] + range_of(kind)[1])
    for run in range(count):
        old, new = pointer(source.address + run * source.stride, kind), pointer(out + run * size * source.depth, kind)
        for at in range(size):
            new[at] = ends - np.float32(old[at])
    return 0


@routine
def autocontrast(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """From 0 to white. Values that are not finite play no part in a channel's range."""
    channels, size, white = source.channels, source.width * source.channels, white_of(kind)
    if 8 * size > room:
        return 8 * size
    # With a range for each place in a row, the loops over the picture need not know its channels.
    lows, highs = pointer(work, np.float32), pointer(work + 4 * size, np.float32)
    for at in range(size):
        lows[at], highs[at] = np.inf, -np.inf
    for y in range(source.height):
        old = pointer(source.address + y * source.stride, kind)
        for at in range(size):
            value, low, high = np.float32(old[at]), lows[at], highs[at]
            is_finite = abs(value) < np.float32(np.inf)
            lows[at], highs[at] = (
                value if is_finite & (value < low) else low,
                value if is_finite & (value > high) else high,
            )
    for channel in range(channels):
        low, high = lows[channel], highs[channel]
        for at in range(channel, size, channels):
            low, high = min(low, lows[at]), max(high, highs[at])
        for at in range(channel, size, channels):
            lows[at], highs[at] = (low, high) if low < high else (np.float32(0), white)
    for y in range(source.height):
        old, new = pointer(source.address + y * source.stride, kind), pointer(out + y * size * source.depth, kind)
        for at in range(size):
            new[at] = nearest_level((np.float32(old[at]) - lows[at]) / (highs[at] - lows[at]) * white, kind)
    return 0
