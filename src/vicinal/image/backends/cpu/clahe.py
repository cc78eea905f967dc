"""Contrast-limited adaptive histogram equalisation, as OpenCV defines it. Of RGB, it changes CIELAB's lightness."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    F32x8,
    I32x8,
    U8x8,
    cast,
    copy_bytes,
    gather,
    lane_numbers,
    lane_sum,
    load,
    pointer,
    select,
    shuffler,
    splat,
    store,
)
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.copy import fold
from vicinal.image.backends.cpu.lab import from_lab, to_lab
from vicinal.image.backends.cpu.lookup import count_level
from vicinal.image.backends.cpu.picture import Picture, load_pixels
from vicinal.image.backends.cpu.values import nearest_whole

_TABLE = 4 * 256  # bytes of a histogram, or of four tiles' lookups side by side
_up_1, _up_2, _up_4 = (shuffler([lane - by if lane >= by else 8 for lane in range(8)]) for by in (1, 2, 4))
_last = shuffler([7] * 8)


@routine
def _split(source: Picture, line: int, plane: int, out: int) -> None:
    """Planes of lightness, and for RGB, of a and b."""
    for y in range(source.height):
        row, target = source.address + y * source.stride, out + y * line
        if source.channels == 1:
            copy_bytes(target, row, source.width)
            continue
        for x in range(0, source.width, 8):
            lightness, a, b = to_lab(load_pixels(row + 3 * x, 3))
            store(target + x, cast(lightness, U8x8))
            store(target + plane + x, cast(a, U8x8))
            store(target + 2 * plane + x, cast(b, U8x8))


@inline
def _lookup(histograms: int, area: int, limit: int, out: int) -> None:
    """A tile's, from two histograms. What lies above the limit is spread over all levels."""
    zero = splat(0, I32x8)
    kept = zero
    for at in range(histograms, histograms + _TABLE, 32):
        counts = min(load(at, I32x8) + load(at + _TABLE, I32x8), limit)
        store(at, counts)
        kept += counts
    excess = area - lane_sum(kept)
    each, rest = excess >> 8, excess & 255
    per_gap = np.float32(1 / (256 // max(rest, 1)))  # the rest goes to every so many levels, from 0 on
    below, scale = zero, np.float32(255) / np.float32(area)
    for first in range(0, 256, 8):
        at = histograms + 4 * first
        sums = load(at, I32x8) + each
        sums += _up_1(sums, zero)
        sums += _up_2(sums, zero)
        sums += _up_4(sums, zero)
        extra = min(cast((cast(lane_numbers() + first, F32x8) + 0.5) * per_gap, I32x8) + 1, rest)
        store(out + 4 * first, nearest_whole(cast(below + sums + extra, F32x8) * scale))
        below += _last(sums, sums)


@routine
def _lookups(lightness: Picture, top: int, tall: int, wide: int, tiles: int, limit: int, work: int, out: int) -> None:
    """For a row of tiles. Two histograms take turns, so that equal neighbours don't wait for each other."""
    for tile in range(tiles):
        for offset in range(0, 2 * _TABLE, 32):
            store(work + offset, splat(0, I32x8))
        for y in range(top, top + tall):
            inside = y if y < lightness.height else fold(y, lightness.height, p.REFLECT)
            row = lightness.address + inside * lightness.stride + tile * wide
            for x in range(0, wide - 1, 2):
                count_level(work, row + x)
                count_level(work + _TABLE, row + x + 1)
            if wide % 2:
                count_level(work, row + wide - 1)
        _lookup(work, tall * wide, limit, out + tile * _TABLE)


@inline
def _corners(above: int, below: int, tiles: int, out: int) -> None:
    """For each gap between tiles' centres, the lookups of the four tiles around it, one in each byte."""
    for gap in range(tiles + 1):
        left, right = max(gap - 1, 0) * _TABLE, min(gap, tiles - 1) * _TABLE
        for offset in range(0, _TABLE, 32):
            upper = load(above + left + offset, I32x8) | load(above + right + offset, I32x8) << 8
            lower = load(below + left + offset, I32x8) | load(below + right + offset, I32x8) << 8
            store(out + gap * _TABLE + offset, upper | lower << 16)


@inline
def _between(pair: Any, share: Any) -> Any:
    return cast(pair & 255, F32x8) * (splat(1, F32x8) - share) + cast(pair >> 8 & 255, F32x8) * share


@routine
def _equalise_row(row: int, width: int, wide: int, tiles: int, corners: int, down: Any, out: int) -> None:
    per_tile = np.float32(1) / np.float32(wide)
    for x in range(0, width, 8):
        place = cast(lane_numbers() + x, F32x8) * per_tile - 0.5
        gap = select(place >= 0, min(cast(place, I32x8) + 1, tiles), 0)
        across = place - cast(gap - 1, F32x8)
        four = gather(corners, gap * _TABLE + (load_pixels(row + x, 1) << 2), I32x8)
        levels = _between(four, across) * (np.float32(1) - down) + _between(four >> 16, across) * down
        store(out + x, cast(nearest_whole(levels), U8x8))


@routine
def clahe(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    height, width, across, rows = source.height, source.width, int(step[p.TILES_X]), int(step[p.TILES_Y])
    # Unless the tiles fit both sides, OpenCV extends both, by reflection.
    extended = int(width % across != 0 or height % rows != 0)
    tall, wide = height // rows + extended, width // across + extended
    line = (wide * across + 7) & -8
    above, below, corners = work + 2 * _TABLE, work + (2 + across) * _TABLE, work + (2 + 2 * across) * _TABLE
    changed = corners + (across + 1) * _TABLE
    planes, plane = changed + line, line * height
    if planes + source.channels * plane - work > room:
        return planes + source.channels * plane - work
    _split(source, line, plane, planes)
    for x in range(width, wide * across):
        mirrored = fold(x, width, p.REFLECT)
        for y in range(height):
            pointer(planes + y * line, np.uint8)[x] = pointer(planes + y * line, np.uint8)[mirrored]
    lightness = Picture(planes, line, height, width, 1, 1)
    limit = max(int(min(step[p.CLIP_LIMIT], 256) * (tall * wide) / 256), 1)

    done = -1  # the last row of tiles whose lookups were made
    for y in range(height):
        place = np.float32(y) * (np.float32(1) / np.float32(tall)) - np.float32(0.5)
        gap = int(np.floor(place)) + 1
        while done < gap:
            done, above, below = done + 1, below, above
            if done < rows:
                _lookups(lightness, done * tall, tall, wide, across, limit, work, below)
            _corners(above if done else below, below if done < rows else above, across, corners)
        row, target, down = planes + y * line, out + y * width * source.channels, place - np.float32(gap - 1)
        _equalise_row(row, width, wide, across, corners, down, target if source.channels == 1 else changed)
        if source.channels == 3:
            from_lab(changed, row + plane, row + 2 * plane, width, work, target)
    return 0
