"""A picture in memory, and its pixels eight at a time.

Every kernel is a routine `(source, step, kind, work, room, out)`. It reads a `Picture` whose numbers are of the type
`kind`, and writes one with no gaps between rows at `out`. It may read and write up to SLACK bytes past the end.
It returns how many bytes it needs at `work`, and does nothing if those are more than `room`.

An *everyday* picture is uint8 with one channel or three. Most primitives have a faster kernel for those.
"""

from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline
from vicinal.core.simd import (
    I32x8,
    U8x8,
    U8x16,
    U8x32,
    cast,
    is_float,
    load,
    prefetch,
    range_of,
    shuffler,
    store,
    view,
)
from vicinal.image import primitives as p


class Picture(NamedTuple):
    address: int
    stride: int  # bytes from one row to the next; may be negative
    height: int
    width: int
    channels: int
    depth: int  # bytes for one number


@inline
def dense(address: int, height: int, width: int, channels: int, depth: int) -> Picture:
    return Picture(address, width * channels * depth, height, width, channels, depth)


@inline
def pixel_bytes(picture: Picture) -> int:
    return picture.channels * picture.depth


@inline
def is_everyday(picture: Picture) -> bool:
    return picture.depth == 1 and (picture.channels == 1 or picture.channels == 3)


@inline
def runs(picture: Picture) -> tuple[int, int]:
    """The picture as runs of adjacent pixels, `stride` apart: how many, and how many pixels in each."""
    if picture.stride == picture.width * pixel_bytes(picture):
        return 1, picture.height * picture.width
    return picture.height, picture.width


@inline
def prefetch_row(picture: Picture, row: int) -> None:
    if row < picture.height:
        for offset in range(0, picture.width * pixel_bytes(picture), 64):
            prefetch(picture.address + row * picture.stride + offset)


@inline
def nearest_level(value: Any, kind: Any) -> Any:
    """A float32 as a number of the picture's type: rounded and held within its range, unless that is a float."""
    lowest, highest = range_of(kind)
    level = np.floor(min(max(value + np.float32(0.5), np.float32(lowest)), np.float32(highest)))
    return kind(value) if is_float(kind) else kind(np.int32(level))


@inline
def fill_of(step: Floats, channel: int, channels: int) -> Any:
    return step[p.FILL + (channel if channels == 3 else 0)]


@inline
def packed_fill(step: Floats) -> int:
    """For an everyday picture, as `store_pixels` takes it."""
    return int(step[p.FILL]) | int(step[p.FILL + 1]) << 8 | int(step[p.FILL + 2]) << 16


@inline
def copy_pixel(target: int, source: int, size: int) -> None:
    """Spills over, so pixels must be written from left to right."""
    store(target, load(source, U8x16))
    for offset in range(16, size, 16):
        store(target + offset, load(source + offset, U8x16))


_spread = shuffler([half * 16 + pixel * 3 + byte for half in (0, 1) for pixel in range(4) for byte in range(4)])
_close_gaps_in_halves = shuffler([half + min(byte + byte // 3, 15) for half in (0, 16) for byte in range(16)])
_join_halves = shuffler([0, 1, 2, 4, 5, 6, 7, 7])


@inline
def load_pixels(address: int, channels: int) -> Any:
    """Eight pixels, one in each lane of an I32x8, with the first channel in the low byte and no meaning in the high."""
    if channels == 1:
        return cast(load(address, U8x8), I32x8)
    return view(_spread(load(address, U8x16), load(address + 12, U8x16)), I32x8)


@inline
def store_pixels(address: int, channels: int, pixels: Any) -> None:
    if channels == 1:
        store(address, cast(pixels, U8x8))
    else:
        halves = view(_close_gaps_in_halves(view(pixels, U8x32), view(pixels, U8x32)), I32x8)
        store(address, _join_halves(halves, halves))
