"""Everyday PNGs: 8-bit grey, RGB or RGBA, and not interlaced. Pillow, which reads all others, takes thrice as long."""

import struct
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from isal.igzip_lib import IsalError

from vicinal.core.arrays import Bytes
from vicinal.core.interop import pillow_pixels
from vicinal.core.jit import inline, kernel, signed
from vicinal.core.simd import SLACK, I16x8, U8x8, U8x32, cast, copy_bytes, load, select, splat, store
from vicinal.image.codec.file import ImageFile, Region

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS = {b"\x08\x00\0\0\0": 1, b"\x08\x02\0\0\0": 3, b"\x08\x06\0\0\0": 4}  # by the end of the IHDR chunk
_FOR_PILLOW = (b"tRNS", b"eXIf", b"acTL", b"CgBI")
_ORIENTING_TEXT = (b"Raw profile type exif", b"XML:com.adobe.xmp", b"exif")
ORIENTING = (b"eXIf", *_ORIENTING_TEXT)
_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)


class Chunks(NamedTuple):
    compressed: bytes
    palette: bytes
    is_plain: bool  # no other chunk is damaged, or has a say in what is shown

    @classmethod
    def of(cls, data: bytes) -> "Chunks | None":
        """None if they are not all there. Checks the pixels' checksums, as Pillow doesn't."""
        parts, at, kind, whole, palette, plain = [], len(SIGNATURE), b"", memoryview(data), b"", True
        while kind != b"IEND":
            size, kind = struct.unpack_from(">I4s", data, at) if at + 12 <= len(data) else (len(data), b"")
            body, checksum = whole[at + 8 : at + 8 + size], data[at + 8 + size : at + 12 + size]
            if len(checksum) < 4 or (kind == b"IHDR") != (at == len(SIGNATURE)):
                return None
            intact = isal_zlib.crc32(whole[at + 4 : at + 8 + size]) == int.from_bytes(checksum)
            if kind == b"IDAT":
                if not intact:
                    raise ValueError("the PNG is damaged (its pixels don't match their checksum)")
                parts.append(body)
            elif not intact or kind in _FOR_PILLOW or bytes(body[:32]).startswith(_ORIENTING_TEXT):
                plain = False
            elif kind == b"PLTE":
                palette = bytes(body)
            at += 12 + size
        return cls(b"".join(parts), palette, plain)


class PngFile(ImageFile):
    def __init__(self, height: int, width: int, channels: int, compressed: bytes) -> None:
        super().__init__(height, width, 1)
        self._channels, self._compressed = channels, compressed

    @classmethod
    def if_everyday(cls, data: bytes) -> "PngFile | None":
        chunks = Chunks.of(data)
        if chunks is None or not chunks.is_plain:
            return None
        (width, height), channels = struct.unpack_from(">II", data, 16), _CHANNELS.get(data[24:29])
        return cls(height, width, channels, chunks.compressed) if channels and height and width else None

    def decode(self, out: Bytes) -> Bytes:
        return self._top_rows(self.height, out)

    def decode_part(self, region: Region, out: Bytes, index: Bytes | None) -> tuple[Bytes, int, int, bool]:
        return self._top_rows(region[2], out), 0, 0, False

    def _top_rows(self, rows: int, out: Bytes) -> Bytes:
        line = self.width * self._channels
        filtered = inflated(self._compressed, self.height * (1 + line))
        pixels = unfiltered(filtered, line, self._channels, rows, out[:0] if self._channels == 4 else out)
        return _without_alpha(pixels.reshape(rows, self.width, -1))


def inflated(compressed: bytes, size: int) -> Bytes:
    try:
        # One byte more than the pixels, so that it goes on to the checksum.
        filtered = np.frombuffer(isal_zlib.decompressobj().decompress(compressed, size + 1), np.uint8)
    except IsalError as cause:  # type: ignore[misc]  # isal's stub doesn't declare it as an exception
        raise ValueError(f"the PNG is damaged ({cause})") from cause
    if len(filtered) < size:
        raise ValueError("the PNG is truncated")
    return filtered[:size]


def unfiltered(filtered: Bytes, line: int, pixel_bytes: int, rows: int, out: Bytes) -> Bytes:
    """The first rows, of `line` bytes each, in `out` if they fit. All are checked, however few are wanted."""
    if filtered[:: 1 + line].max() > _PAETH:
        raise ValueError("the PNG is damaged (a row has an unknown filter)")
    pixels = out[: rows * line] if len(out) >= rows * line else np.empty(rows * line, np.uint8)
    _unfilter(filtered, line, pixel_bytes, np.zeros(3 * (line + SLACK), np.uint8), pixels)
    return pixels.reshape(rows, line)


def _without_alpha(pixels: Bytes) -> Bytes:
    if pixels.shape[2] == 1:
        return pixels[:, :, 0]
    if pixels.shape[2] == 3 or pixels.view("<u4").min() >= 0xFF000000:
        return pixels[:, :, :3]
    from PIL import Image

    return pillow_pixels(Image.fromarray(pixels))


@inline
def _pixel(address: int) -> Any:
    """Its channels in the first lanes."""
    return cast(load(address, U8x8), I16x8)


@inline
def _distance(difference: Any) -> Any:
    return max(difference, splat(0, I16x8) - difference)


@inline
def _paeth(left: Any, above: Any, corner: Any) -> Any:
    """Of three neighbours, the nearest to left + above - corner."""
    from_left, from_above = _distance(above - corner), _distance(left - corner)
    from_corner = _distance(left + (above - corner - corner))
    return select(min(from_above, from_corner) >= from_left, left, select(from_corner >= from_above, above, corner))


@inline
def _predict(method: int, given: int, previous: int, current: int, start: int, stop: int, channels: int) -> None:
    """Part of a row whose filter looks to the left."""
    left = corner = splat(0, I16x8)
    if start:
        left, corner = _pixel(current + start - channels), _pixel(previous + start - channels)
    for at in range(start, stop, channels):
        above = _pixel(previous + at)
        if method == _PAETH:
            left = _paeth(left, above, corner)
        elif method == _AVERAGE:
            left = (left + above) >> 1
        left, corner = (left + _pixel(given + at)) & 255, above
        store(current + at, cast(left, U8x8))


@inline
def _predict_flat(method: int, given: int, previous: int, current: int, line: int) -> None:
    """For one channel. In a mask nearly all differences are 0, and the row goes on as on its left or as above."""
    at = 0
    while at < line:
        stop = at
        while stop < line and load(given + stop, np.uint64) != 0:
            stop += 8
        stop = min(max(stop, at + 8), line)
        _predict(method, given, previous, current, at, stop, 1)
        at, left = stop, load(current + stop - 1, np.uint8)
        if method == _SUB or left == load(previous + at - 1, np.uint8):
            while at < line and load(given + at, np.uint64) == 0:
                store(current + at, splat(left, U8x8) if method == _SUB else load(previous + at, U8x8))
                at += 8


@kernel
def _unfilter(filtered: Bytes, line: int, channels: int, zeros: Bytes, pixels: Bytes) -> None:
    """Rows pass through three lines of `zeros`, where vectors may reach past their ends."""
    given = signed(zeros.ctypes.data)
    previous, current = given + line + SLACK, given + 2 * (line + SLACK)
    for row in range(len(pixels) // line):
        method = filtered[row * (1 + line)]
        copy_bytes(current if method == _NONE else given, signed(filtered.ctypes.data) + row * (1 + line) + 1, line)
        if method == _UP:
            for at in range(0, line, 32):
                store(current + at, load(given + at, U8x32) + load(previous + at, U8x32))
        elif channels == 1 and method in (_SUB, _PAETH):
            _predict_flat(method, given, previous, current, line)
        elif method != _NONE:
            _predict(method, given, previous, current, 0, line, channels)
        copy_bytes(signed(pixels.ctypes.data) + row * line, current, line)
        previous, current = current, previous
