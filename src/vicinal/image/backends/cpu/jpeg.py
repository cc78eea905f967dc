"""The pixels that libjpeg gives after compressing and decompressing, without the lossless Huffman coding between.

With its defaults: colour at half the width and height, enlarged again by a triangle filter.
"""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import U8x8, U8x16, U16x16, cast, copy_bytes, lane_numbers, load, select, shuffler, store
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.channels import grey_of, weighted_pairs
from vicinal.image.backends.cpu.dct import QUANTISER_SIZE, make_quantiser, quantise_blocks
from vicinal.image.backends.cpu.picture import Picture, load_pixels, store_pixels

_MARGIN = 32  # bytes between a plane's rows
_evens, _odds = shuffler(range(0, 16, 2)), shuffler(range(1, 16, 2))


@inline
def _extended(source: Picture, y: int, x: int) -> Any:
    """Eight pixels. The last row and the last column go on for ever."""
    row = source.address + min(y, source.height - 1) * source.stride
    pixels = load_pixels(row + x * source.channels, source.channels)
    if x + 8 <= source.width:
        return pixels
    return select(lane_numbers() < source.width - x, pixels, load(row + (source.width - 1) * source.channels, np.int32))


@inline
def _convert(source: Picture, y: int, x: int, luma: Picture) -> Any:
    """Writes eight pixels' Y. Returns their Cb, with their Cr in the high half of each lane."""
    pixels = _extended(source, y, x)
    store(luma.address + y * luma.stride + x, cast(grey_of(pixels), U8x8))
    outer, green, middle = pixels & 0xFF00FF, pixels >> 8 & 255, (128 << 16) + 0x7FFF
    blue = weighted_pairs(green, -21709, 0) - weighted_pairs(outer, 11059, -32768) + middle
    red = weighted_pairs(green, -27439, 0) - weighted_pairs(outer, -32768, 5329) + middle
    return blue >> 16 | red & 0xFF0000


@routine
def _split(source: Picture, luma: Picture, blue: Picture, red: Picture) -> None:
    rounding = ((lane_numbers() & 1) + 1) * 0x10001  # down and up in turn
    for y in range(0, source.height, 2):
        for x in range(0, source.width, 16):
            left = _convert(source, y, x, luma) + _convert(source, y + 1, x, luma)
            right = _convert(source, y, x + 8, luma) + _convert(source, y + 1, x + 8, luma)
            sums, offset = _evens(left, right) + _odds(left, right) + rounding, (y * blue.stride + x) >> 1
            store(blue.address + offset, cast(sums >> 2, U8x8))
            store(red.address + offset, cast(sums >> 18, U8x8))


@inline
def _column_sums(near: int, far: int) -> Any:
    return cast(load(near, U8x16), U16x16) * 3 + cast(load(far, U8x16), U16x16)


@inline
def _enlarge_row(plane: Picture, y: int, out: int) -> None:
    reach = int(plane.width > 2)  # libjpeg only repeats the pixels of a narrower plane
    near = plane.address + (y >> 1) * plane.stride
    far = plane.address + min(max((y >> 1) + (2 * (y & 1) - 1) * reach, 0), plane.height - 1) * plane.stride
    for x in range(0, plane.width, 16):
        own = _column_sums(near + x, far + x) * 3
        even = own + _column_sums(near + x - reach, far + x - reach) + 8 >> 4
        odd = own + _column_sums(near + x + reach, far + x + reach) + 7 >> 4
        store(out + 2 * x, even | odd << 8)


@inline
def _level(luma: Any, scaled: Any) -> Any:
    return min(max(luma + (scaled + 0x8000 >> 16), 0), 255)


@routine
def _merge(luma: Picture, blue: Picture, red: Picture, work: int, out: int) -> None:
    for plane in (blue, red):
        for row in range(plane.address, plane.address + plane.height * plane.stride, plane.stride):
            store(row - 1, load(row, np.uint8))
            store(row + plane.width, load(row + plane.width - 1, np.uint8))
    for y in range(luma.height):
        _enlarge_row(blue, y, work)
        _enlarge_row(red, y, work + luma.stride)
        for x in range(0, luma.width, 8):
            grey = load_pixels(luma.address + y * luma.stride + x, 1)
            cb, cr = load_pixels(work + x, 1) - 128, load_pixels(work + luma.stride + x, 1) - 128
            pixels = _level(grey, cr * 91881) | _level(grey, cb * -22554 - cr * 46802) << 8
            store_pixels(out + 3 * (y * luma.width + x), 3, pixels | _level(grey, cb * 116130) << 16)


@routine
def jpeg(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    height, width = source.height, source.width
    line, rows = ((width + 31) & -32) + _MARGIN, (height + 15) & -16
    lines = work + QUANTISER_SIZE
    luma = Picture(lines + 2 * line, line, height, width, 1, 1)
    blue = Picture(luma.address + rows * line + _MARGIN, line // 2, (height + 1) // 2, (width + 1) // 2, 1, 1)
    red = Picture(blue.address + rows * line // 4, blue.stride, blue.height, blue.width, 1, 1)
    if red.address + rows * line // 4 - work > room:
        return red.address + rows * line // 4 - work
    if source.channels == 3:
        _split(source, luma, blue, red)
    for y in range(height if source.channels == 1 else 0):
        for x in range(0, width, 8):
            store(luma.address + y * line + x, cast(_extended(source, y, x), U8x8))
    make_quantiser(int(step[p.QUALITY]), 0, work)
    quantise_blocks(luma, work)
    if source.channels == 1:
        for y in range(height):
            copy_bytes(out + y * width, luma.address + y * line, width)
        return 0
    make_quantiser(int(step[p.QUALITY]), 1, work)
    quantise_blocks(blue, work)
    quantise_blocks(red, work)
    _merge(luma, blue, red, lines, out)
    return 0
