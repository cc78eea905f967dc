"""Into and out of the kernels' layout. These touch nothing past the end of the user's memory."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    F32x8,
    I16x8,
    I32x8,
    U8x8,
    cast,
    copy_bytes,
    gather,
    half_bits,
    lane_numbers,
    load,
    pointer,
    size_of,
    splat,
    store,
)
from vicinal.image.backends.cpu.picture import Picture, load_pixels, pixel_bytes, runs, store_pixels

# The columns of the step that these kernels take.
PIXEL_STEP, CHANNEL_STEP = 3, 4
ITEM_SIZE, FULL_SCALE, TABLE = 5, 6, 7  # FULL_SCALE is the level that becomes 1.0, or 0 to keep the numbers

# level * _HIGH is exact, and adding level * _LOW rounds to just what level / 255 does, without a division.
_HIGH = np.float32(257 / 65536)
_LOW = np.float32(1 / 255 - 257 / 65536)


@routine
def interleave(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Copy a picture with any steps between its pixels and channels."""
    width, channels, size = source.width, source.channels, pixel_bytes(source)
    pixel_step, channel_step, is_rgb = int(step[PIXEL_STEP]), int(step[CHANNEL_STEP]), size == 3 and channels == 3
    for y in range(source.height):
        row, target, done = source.address + y * source.stride, out + y * width * size, 0
        if pixel_step == size and (channel_step == source.depth or channels == 1):
            copy_bytes(target, row, width * size)
            continue
        if is_rgb and (pixel_step == 1 or pixel_step == 0):
            done = width & -8 if pixel_step else 0
            for x in range(0, done, 8):
                red, green = load_pixels(row + x, 1), load_pixels(row + x + channel_step, 1)
                store_pixels(target + 3 * x, 3, red | green << 8 | load_pixels(row + x + 2 * channel_step, 1) << 16)
        elif is_rgb and channel_step == 1 and pixel_step == 4:
            done = (width - 1) & -8
            for x in range(0, done, 8):
                store_pixels(target + 3 * x, 3, load(row + 4 * x, I32x8))
        elif is_rgb and channel_step == 1 and abs(pixel_step) < 2**27 and 0 < y < source.height - 1:
            # A turned picture. Away from its edges, the fourth byte of each load is a neighbour's.
            done = (width - 1) & -8 if abs(source.stride) == 3 or abs(pixel_step) == 3 else 0
            for channel in range(3):
                store(target + channel, load(row + channel, np.uint8))
            for x in range(1, done, 8):
                store_pixels(target + 3 * x, 3, gather(row + x * pixel_step, lane_numbers() * pixel_step, I32x8))
        for channel in range(channels):
            for x in range(done, width):
                store(
                    target + x * size + channel * size_of(kind),
                    load(row + x * pixel_step + channel * channel_step, kind),
                )
    return 0


@inline
def _store_channel(target: int, pixels: Any, channel: int, item_size: int, scales: Any, table: int) -> None:
    levels = pixels >> 8 * channel & 255
    if item_size == 4:
        values = cast(levels, F32x8)
        store(target, (values * _HIGH + values * _LOW - scales[2 * channel]) / scales[2 * channel + 1])
    elif item_size == 2:
        store(target, gather(table + 512 * channel, levels << 1, I16x8))
    else:
        store(target, cast(levels, U8x8))


@inline
def _store_planes(
    address: int, channels: int, target: int, plane: int, item_size: int, scales: Any, table: int
) -> None:
    pixels = load_pixels(address, channels)
    _store_channel(target, pixels, 0, item_size, scales, table)
    if channels == 3:
        _store_channel(target + plane, pixels, 1, item_size, scales, table)
        _store_channel(target + 2 * plane, pixels, 2, item_size, scales, table)


@inline
def _scale(table: int, number: int) -> Any:
    return splat(load(table + 4 * number, np.float32), F32x8)


@routine
def export(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """One plane for each channel of an everyday picture.

    TABLE holds each channel's mean and deviation as float32. For 16-bit floats, it holds each channel's 256 values.
    """
    (count, pixels), item_size, table = runs(source), int(step[ITEM_SIZE]), int(step[TABLE])
    channels, plane, whole = source.channels, source.height * source.width * item_size, pixels & -8
    scales = _scale(table, 0), _scale(table, 1), _scale(table, 2), _scale(table, 3), _scale(table, 4), _scale(table, 5)
    for run in range(count):
        row, target = source.address + run * source.stride, out + run * pixels * item_size
        for x in range(0, whole, 8):
            _store_planes(row + x * channels, channels, target + x * item_size, plane, item_size, scales, table)
        if whole < pixels:
            _store_planes(row + whole * channels, channels, work, 32, item_size, scales, table)
            for channel in range(channels):
                copy_bytes(
                    target + channel * plane + whole * item_size, work + 32 * channel, (pixels - whole) * item_size
                )
    return 0


@routine
def export_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """One plane for each channel. TABLE holds each channel's mean and deviation as float32."""
    width, channels, item_size = source.width, source.channels, int(step[ITEM_SIZE])
    scales, full_scale = pointer(int(step[TABLE]), np.float32), np.float32(step[FULL_SCALE])
    for y in range(source.height):
        row = pointer(source.address + y * source.stride, kind)
        for channel in range(channels):
            target = out + (channel * source.height + y) * width * item_size
            if full_scale == 0:
                for x in range(width):
                    pointer(target, kind)[x] = row[x * channels + channel]
                continue
            mean, std = scales[2 * channel], scales[2 * channel + 1]
            if item_size == 4:
                for x in range(width):
                    pointer(target, np.float32)[x] = (np.float32(row[x * channels + channel]) / full_scale - mean) / std
            else:
                for x in range(width):
                    value = (np.float32(row[x * channels + channel]) / full_scale - mean) / std
                    pointer(target, np.uint16)[x] = half_bits(value)
    return 0
