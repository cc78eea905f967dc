"""Resizing pictures with any channels and any type of number."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import SLACK, F32x8, I32x8, copy_bytes, gather, load, load_lanes, pointer, splat, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import (
    Picture,
    copy_pixel,
    is_everyday,
    nearest_level,
    pixel_bytes,
    store_pixels,
)
from vicinal.image.backends.cpu.weights import pitch_of, weigh_axis


@inline
def _tables(source: Picture, step: Floats, work: int) -> tuple[int, int, int, int]:
    """The pitch of the rows' table, which lies at `work`; the columns' table and its pitch; and their end."""
    y_pitch = pitch_of(source.height, int(step[p.RESIZED_ROWS]), int(step[p.MODE]), True)
    x_pitch = pitch_of(source.width, int(step[p.RESIZED_COLUMNS]), int(step[p.MODE]), True)
    x_table = work + int(step[p.ROWS]) * y_pitch
    return y_pitch, x_table, x_pitch, (x_table + int(step[p.COLUMNS]) * x_pitch + 63) & -64


@inline
def _weigh(source: Picture, step: Floats, y_table: int, x_table: int) -> tuple[int, int, int]:
    method, height, width = int(step[p.MODE]), int(step[p.ROWS]), int(step[p.COLUMNS])
    weigh_axis(y_table, source.height, int(step[p.RESIZED_ROWS]), int(step[p.TOP]), height, method, True)
    return weigh_axis(x_table, source.width, int(step[p.RESIZED_COLUMNS]), int(step[p.LEFT]), width, method, True)


@routine
def resample_nearest(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    width, size = int(step[p.COLUMNS]), pixel_bytes(source)
    y_pitch, x_table, x_pitch, offsets = _tables(source, step, work)
    if offsets + 4 * width + SLACK - work > room:
        return offsets + 4 * width + SLACK - work
    _weigh(source, step, work, x_table)
    columns = pointer(offsets, np.int32)
    for x in range(width + 8):
        column = max(width - 1 - x, 0) if step[p.MIRRORED] else min(x, width - 1)
        columns[x] = load(x_table + column * x_pitch, np.int32) * (size if is_everyday(source) else 1)
    previous = -1
    for y in range(int(step[p.ROWS])):
        number, target = load(work + y * y_pitch, np.int32), out + y * width * size
        row = source.address + number * source.stride
        if number == previous:
            copy_bytes(target, target - width * size, width * size)
        elif is_everyday(source):
            for x in range(0, width, 8):
                store_pixels(target + x * size, size, gather(row, load_lanes(offsets + 4 * x), I32x8))
        else:
            for x in range(width):
                copy_pixel(target + x * size, row + columns[x] * size, size)
        previous = number
    return 0


@routine
def resample_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """In float32, with no rounding between the two axes."""
    width, channels = int(step[p.COLUMNS]), source.channels
    y_pitch, x_table, x_pitch, line = _tables(source, step, work)
    results = line + 4 * source.width * channels + SLACK
    if results + 4 * width * channels + SLACK - work > room:
        return results + 4 * width * channels + SLACK - work
    left, right, _ = _weigh(source, step, work, x_table)
    sums, count = pointer(line, np.float32), (right - left) * channels
    for y in range(int(step[p.ROWS])):
        entry = work + y * y_pitch
        for at in range(count + 8):
            sums[at] = 0
        for tap in range(load(entry + 4, np.int32)):
            weight = load(entry + 8 + 4 * tap, np.float32)
            row = pointer(
                source.address + (load(entry, np.int32) + tap) * source.stride + left * pixel_bytes(source), kind
            )
            for at in range(count if weight else 0):  # a NaN spreads no further than it must
                sums[at] += np.float32(row[at]) * weight
        for x in range(width):
            entry = x_table + (width - 1 - x if step[p.MIRRORED] else x) * x_pitch
            for channel in range(0, channels, 8):
                total, first = splat(0, F32x8), line + 4 * ((load(entry, np.int32) - left) * channels + channel)
                for tap in range(load(entry + 4, np.int32)):
                    weight = load(entry + 8 + 4 * tap, np.float32)
                    if weight:
                        total += load(first + 4 * tap * channels, F32x8) * weight
                store(results + 4 * (x * channels + channel), total)
        target, values = pointer(out + y * width * pixel_bytes(source), kind), pointer(results, np.float32)
        for at in range(width * channels):
            target[at] = nearest_level(values[at], kind)
    return 0
