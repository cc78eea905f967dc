"""Kernels that map each level to another, byte for byte as in Pillow."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import I32x8, U8x32, load, select, splat, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture, runs

_TABLES = 3 * 256  # the work area starts with a table for each channel


@routine
def levels(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    mask, threshold = int(step[p.MASK]), int(step[p.THRESHOLD])
    count, pixels = runs(source)
    size, flipped_bits = pixels * source.channels, 255 if threshold < 256 else 0
    below = int(step[p.ADDED_BELOW])
    added = min(max(int(step[p.ADDED]), -255), 255) if below > 0 else 0
    last_raised = splat(min(below - 1, 255), U8x32)
    for run in range(count):
        for offset in range(0, size, 32):
            old = load(source.address + run * source.stride + offset, U8x32)
            if added:
                old = select(last_raised >= old, min(max(old, max(-added, 0)), 255 - max(added, 0)) + added, old)
            store(out + run * size + offset, select(old >= threshold, old ^ flipped_bits, old) & mask)
    return 0


@routine
def look_up(source: Picture, work: int, out: int) -> None:
    count, pixels = runs(source)
    size = pixels * source.channels
    second, third = (work + 256, work + 512) if source.channels == 3 else (work, work)
    for run in range(count):
        row, target = source.address + run * source.stride, out + run * size
        for offset in range(0, size, 6):
            for at in (offset, offset + 3):
                store(target + at, load(work + load(row + at, np.uint8), np.uint8))
                store(target + at + 1, load(second + load(row + at + 1, np.uint8), np.uint8))
                store(target + at + 2, load(third + load(row + at + 2, np.uint8), np.uint8))


@routine
def autocontrast(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    count, pixels = runs(source)
    channels, size = source.channels, pixels * source.channels
    # The extremes at each of 96 places, a whole number of both pixels and vectors.
    lows, highs = work + _TABLES, work + _TABLES + 96
    for part in range(0, 96, 32):
        low, high = splat(255, U8x32), splat(0, U8x32)
        for run in range(count):
            for offset in range(part, size - size % 96, 96):
                seen = load(source.address + run * source.stride + offset, U8x32)
                low, high = min(low, seen), max(high, seen)
        store(lows + part, low)
        store(highs + part, high)
    for run in range(count):
        for place in range(size % 96):
            level = load(source.address + run * source.stride + size - size % 96 + place, np.uint8)
            store(lows + place, min(load(lows + place, np.uint8), level))
            store(highs + place, max(load(highs + place, np.uint8), level))
    for channel in range(channels):
        darkest, lightest = 255, 0
        for place in range(channel, 96, channels):
            darkest, lightest = min(darkest, load(lows + place, np.uint8)), max(lightest, load(highs + place, np.uint8))
        scale = 255 / (lightest - darkest) if lightest > darkest else 1.0
        shift = -darkest * scale if lightest > darkest else 0.0
        for level in range(256):
            store(
                work + 256 * channel + level,
                np.uint8(min(max(np.int32(np.int32(level) * scale + shift), np.int32(0)), np.int32(255))),
            )
    look_up(source, work, out)
    return 0


@inline
def _count(histogram: int, address: int) -> None:
    at = histogram + 4 * load(address, np.uint8)
    store(at, np.int32(load(at, np.int32) + 1))


@routine
def equalize(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    count, pixels = runs(source)
    channels, size = source.channels, pixels * source.channels
    # Six histograms in turn, so that equal neighbours don't wait for each other's increment.
    histograms = work + _TABLES
    for offset in range(0, 6 * 1024, 32):
        store(histograms + offset, splat(0, U8x32))
    for run in range(count):
        row = source.address + run * source.stride
        for offset in range(0, size - size % 6, 6):
            for place in range(6):
                _count(histograms + 1024 * place, row + offset + place)
        for place in range(size % 6):
            _count(histograms + 1024 * place, row + size - size % 6 + place)
    for channel in range(channels):
        histogram = histograms + 1024 * channel
        for other in range(histogram + 1024 * channels, histograms + 6 * 1024, 1024 * channels):
            for offset in range(0, 1024, 32):
                store(histogram + offset, load(histogram + offset, I32x8) + load(other + offset, I32x8))
        lightest = 255
        while load(histogram + 4 * lightest, np.int32) == 0:
            lightest -= 1
        step = (source.height * source.width - load(histogram + 4 * lightest, np.int32)) // 255
        below, reciprocal = step // 2, 1 / max(step, 1)
        for level in range(256):
            # The half keeps the product from falling just short of a whole quotient.
            store(work + 256 * channel + level, np.uint8(min(int((below + 0.5) * reciprocal), 255) if step else level))
            below += load(histogram + 4 * level, np.int32)
    look_up(source, work, out)
    return 0
