"""Kernels that map each level to another, byte for byte as in Pillow."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import I32x8, U8x16, U8x32, load, select, splat, store
from vicinal.core.simd_bytes import pick, picks_quickly
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture, runs
from vicinal.image.backends.cpu.planes import PIXELS, join_halves, load_planes, store_planes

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
        if not added and not 0 < threshold < 256:  # inverting or posterizing, as fast as a copy
            for offset in range(0, size, 64):
                for at in (offset, offset + 32):
                    old = load(source.address + run * source.stride + at, U8x32)
                    store(out + run * size + at, (old ^ flipped_bits) & mask)
            continue
        for offset in range(0, size, 32):
            old = load(source.address + run * source.stride + offset, U8x32)
            if added:
                old = select(last_raised >= old, min(max(old, max(-added, 0)), 255 - max(added, 0)) + added, old)
            store(out + run * size + offset, select(old >= threshold, old ^ flipped_bits, old) & mask)
    return 0


@inline
def _prepare_for_picking(table: int, out: int) -> None:
    """Each 16 entries, twice over, as their difference from the 16 before them in that half of the table."""
    for part in range(16):
        entries = load(table + 16 * part, U8x16)
        if part % 8:
            entries = entries ^ load(table + 16 * part - 16, U8x16)
        store(out + 32 * part, join_halves(entries, entries))


@inline
def _picked(prepared: int, levels: Any) -> Any:
    """The parts above a level give 0, and the differences up to its own part add up to its entry."""
    numbers = levels & 127
    dark = light = splat(0, U8x32)
    for part in range(8):
        dark = dark ^ pick(load(prepared + 32 * part, U8x32), numbers)
        light = light ^ pick(load(prepared + 256 + 32 * part, U8x32), numbers)
        numbers -= 16
    return select(levels < 128, dark, light)


@routine
def look_up_alike(source: Picture, work: int, out: int) -> None:
    """With one table for all channels."""
    count, pixels = runs(source)
    size = pixels * source.channels
    _prepare_for_picking(work, work + _TABLES)
    for run in range(count):
        row, target = source.address + run * source.stride, out + run * size
        for offset in range(0, size, 32 if picks_quickly() else 1):
            if picks_quickly():
                store(target + offset, _picked(work + _TABLES, load(row + offset, U8x32)))
            else:
                store(target + offset, load(work + load(row + offset, np.uint8), np.uint8))


@routine
def _look_up(source: Picture, work: int, out: int) -> None:
    """With a table for each channel."""
    (count, pixels), channels, prepared = runs(source), source.channels, work + _TABLES
    if channels == 1:
        look_up_alike(source, work, out)
        return
    in_planes = channels == 3 and picks_quickly()
    for channel in range(3 if in_planes else 0):
        _prepare_for_picking(work + 256 * channel, prepared + 512 * channel)
    for run in range(count):
        row, target = source.address + run * source.stride, out + run * pixels * channels
        if in_planes:
            for offset in range(0, 3 * pixels, 3 * PIXELS):
                red, green, blue = load_planes(row + offset)
                red, green, blue = (
                    _picked(prepared, red),
                    _picked(prepared + 512, green),
                    _picked(prepared + 1024, blue),
                )
                store_planes(target + offset, red, green, blue)
            continue
        for first in range(0, pixels * channels, channels):
            for channel in range(channels):
                level = load(row + first + channel, np.uint8)
                store(target + first + channel, load(work + 256 * channel + level, np.uint8))


@inline
def _stretching_table(darkest: int, lightest: int, out: int) -> None:
    scale = 255 / (lightest - darkest) if lightest > darkest else 1.0
    shift = -darkest * scale if lightest > darkest else 0.0
    for level in range(256):
        store(out + level, np.uint8(min(max(np.int32(np.int32(level) * scale + shift), np.int32(0)), np.int32(255))))


@inline
def _equalising_table(histogram: int, pixels: int, out: int) -> None:
    lightest = 255
    while load(histogram + 4 * lightest, np.int32) == 0:
        lightest -= 1
    step = (pixels - load(histogram + 4 * lightest, np.int32)) // 255
    below, reciprocal = step // 2, 1 / max(step, 1)
    for level in range(256):
        # The half keeps the product from falling just short of a whole quotient.
        store(out + level, np.uint8(min(int((below + 0.5) * reciprocal), 255) if step else level))
        below += load(histogram + 4 * level, np.int32)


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
        _stretching_table(darkest, lightest, work + 256 * channel)
    _look_up(source, work, out)
    return 0


@inline
def count_level(histogram: int, address: int) -> None:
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
                count_level(histograms + 1024 * place, row + offset + place)
        for place in range(size % 6):
            count_level(histograms + 1024 * place, row + size - size % 6 + place)
    for channel in range(channels):
        histogram = histograms + 1024 * channel
        for other in range(histogram + 1024 * channels, histograms + 6 * 1024, 1024 * channels):
            for offset in range(0, 1024, 32):
                store(histogram + offset, load(histogram + offset, I32x8) + load(other + offset, I32x8))
        _equalising_table(histogram, source.height * source.width, work + 256 * channel)
    _look_up(source, work, out)
    return 0


@routine
def by_histograms(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Autocontrast or equalize, for any number of channels."""
    (count, pixels), channels = runs(source), source.channels
    if (256 + 1024) * channels > room:
        return (256 + 1024) * channels
    histograms = work + 256 * channels
    for offset in range(0, 1024 * channels, 32):
        store(histograms + offset, splat(0, U8x32))
    for run in range(count):
        for first in range(0, pixels * channels, channels):
            for channel in range(channels):
                count_level(histograms + 1024 * channel, source.address + run * source.stride + first + channel)
    for channel in range(channels):
        histogram, darkest, lightest = histograms + 1024 * channel, 255, 0
        if step[p.KIND] == p.EQUALIZE:
            _equalising_table(histogram, count * pixels, work + 256 * channel)
            continue
        for level in range(256):
            if load(histogram + 4 * level, np.int32):
                darkest, lightest = min(darkest, level), level
        _stretching_table(darkest, lightest, work + 256 * channel)
    _look_up(source, work, out)
    return 0
