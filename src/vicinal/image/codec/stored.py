"""The numbers that a file stores, with nothing scaled or converted: for masks, and for pictures at full depth."""

import io
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Bytes
from vicinal.core.errors import RowError
from vicinal.core.extras import require
from vicinal.image.codec import png
from vicinal.image.codec.file import check_size
from vicinal.image.pictures import BYTE, seems_turned

MAX_BYTES = 2**31
_NPY, _TIFF = b"\x93NUMPY", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_KINDS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}  # the depths of each
_PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# Each pass's first row and column, and its steps.
_ADAM7 = ((0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1))
_PILLOW_DTYPES = {"I": "i4", "F": "f4", "I;16": "u2", "I;16B": "u2", "I;16L": "u2"}
_ORIENTATION, _BITS, _PHOTOMETRIC, _SAMPLE_FORMAT = 274, 258, 262, 339  # TIFF tags


@dataclass
class Stored:
    height: int
    width: int
    channels: int
    dtype: np.dtype[Any]
    # (rows, memory that it may use) -> at least that many rows from the top, as (rows, width, channels)
    numbers: Callable[[int, Bytes], Array]
    orientation: object = 1
    palette: Bytes | None = None  # (colours, 3), if the numbers are places in one
    lossy: str = ""  # the name of its format, if that has changed the numbers

    def __post_init__(self) -> None:
        check_size(self.height, self.width)
        size = self.height * self.width * self.channels * self.dtype.itemsize
        if self.dtype.kind not in "biuf" or size <= 0:
            raise ValueError(f"it holds {self.dtype} of shape {(self.height, self.width, self.channels)}, not pixels")
        if size > MAX_BYTES:
            raise ValueError(f"its pixels would take more than the limit of {MAX_BYTES // 2**30} GiB")


def open_stored(data: bytes, is_mask: bool) -> Stored:
    """Pillow reads the TIFFs that masks usually are. All others need tifffile."""
    if data.startswith(png.SIGNATURE):
        return _png(data)
    if data.startswith(_NPY):
        return _npy(data)
    if not data.startswith(_TIFF):
        return _pillow(data)
    return _pillow(data) if is_mask and _pillow_keeps_numbers(data) else _tiff(data)


def dtype_by_start(start: bytes) -> np.dtype[Any] | None:
    """From a file's first 32 bytes, where they tell it and the format is not lossy."""
    if start.startswith(png.SIGNATURE):
        return np.dtype(np.uint16) if start[24:25] == b"\x10" else BYTE
    return BYTE if start.startswith((b"GIF8", b"BM")) else None


def _png(data: bytes) -> Stored:
    chunks = png.Chunks.of(data)
    if chunks is None:
        raise ValueError("the PNG is truncated or damaged")
    width, height, depth, kind, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if depth not in _PNG_KINDS.get(kind, ()) or (kind == 3 and len(chunks.palette) < 3):
        raise ValueError("the PNG's header is damaged")
    shape, orientation = (height, width, _PNG_CHANNELS[kind]), None
    if not chunks.is_plain:
        from vicinal.image.codec.pillow import opened, orientation_of

        with opened(data) as picture:
            # Pillow decodes the pixels to look for tags behind them.
            orientation = orientation_of(picture) if any(tag in data for tag in png.ORIENTING) else None
    palette = np.frombuffer(chunks.palette, np.uint8, len(chunks.palette) // 3 * 3).reshape(-1, 3)
    numbers = partial(_interlaced if interlaced else _in_order, chunks.compressed, shape, depth)
    return Stored(*shape, np.dtype("u2" if depth == 16 else "u1"), numbers, orientation, palette if kind == 3 else None)


def _filtered_bytes(shape: tuple[int, ...], depth: int) -> int:
    return shape[0] * (1 + (shape[1] * shape[2] * depth + 7) // 8) if shape[1] else 0


def _in_order(compressed: bytes, shape: tuple[int, ...], depth: int, rows: int, out: Bytes) -> Array:
    return _unpacked(png.inflated(compressed, _filtered_bytes(shape, depth)), shape, depth, rows, out)


def _interlaced(compressed: bytes, shape: tuple[int, ...], depth: int, rows: int, out: Bytes) -> Array:
    whole = np.empty(shape, "u2" if depth == 16 else "u1")
    passes = [whole[top::down, left::across] for top, left, down, across in _ADAM7]
    sizes = [_filtered_bytes(part.shape, depth) for part in passes]
    filtered = png.inflated(compressed, sum(sizes))
    for part, stream in zip(passes, np.split(filtered, np.cumsum(sizes)[:-1]), strict=True):
        if part.size:
            part[:] = _unpacked(stream, part.shape, depth, len(part), out)
    return whole


def _unpacked(filtered: Bytes, shape: tuple[int, ...], depth: int, rows: int, out: Bytes) -> Array:
    height, width, channels = shape
    lines: Array = png.unfiltered(filtered, len(filtered) // height - 1, max(channels * depth // 8, 1), rows, out)
    if depth == 16:
        lines = lines.view(">u2").astype(np.uint16)
    elif depth < 8:
        fields = (np.arange(256)[:, None] >> np.arange(8 - depth, -1, -depth) & (1 << depth) - 1).astype(np.uint8)
        lines = fields.view(f"u{8 // depth}")[:, 0].take(lines).view(np.uint8)[:, :width]
    return lines.reshape(rows, width, channels)


def _npy(data: bytes) -> Stored:
    stream, formats = io.BytesIO(data), np.lib.format
    try:
        is_old = formats.read_magic(stream) == (1, 0)
        shape, fortran, dtype = (formats.read_array_header_1_0 if is_old else formats.read_array_header_2_0)(stream)
    except Exception as cause:  # its parser lets several kinds through
        raise ValueError(f"the array's header is damaged ({cause})") from cause
    if len(shape) not in (2, 3) or min(shape) < 1 or dtype.kind not in "biuf":
        raise ValueError(f"it holds {dtype} of shape {shape}, not pixels")
    if len(shape) == 3 and math.prod(shape) <= MAX_BYTES and seems_turned(*shape):
        raise RowError(f"its shape is {shape}, so its channels seem to be first. Save it as (height, width, channels).")
    if len(data) - stream.tell() < math.prod(shape) * dtype.itemsize:
        raise ValueError("the array is truncated")
    array = np.atleast_3d(np.ndarray(shape, dtype, data, stream.tell(), order="F" if fortran else "C"))
    height, width, channels = array.shape
    return Stored(height, width, channels, dtype.newbyteorder("="), lambda rows, out: array)


def _pillow_keeps_numbers(tiff: bytes) -> bool:
    """It scales, inverts or wraps those of many TIFFs, and shows only the first of several pages."""
    from vicinal.image.codec.pillow import opened

    try:
        with opened(tiff) as picture:
            tags, pages = picture.tag_v2, picture.is_animated  # type: ignore[attr-defined]
    except ValueError:
        return False
    bits, form = tags.get(_BITS, (1,))[0], tags.get(_SAMPLE_FORMAT, (1,))[0]
    usual = {1: [(1, 1), (8, 1), (16, 1), (16, 2), (32, 2), (32, 3)], 2: [(8, 1)], 3: [(1, 1), (2, 1), (4, 1), (8, 1)]}
    return not pages and (bits, form) in usual.get(tags.get(_PHOTOMETRIC), ())


def _pillow(data: bytes) -> Stored:
    from vicinal.image.codec.pillow import opened, orientation_of

    def numbers(rows: int, out: Bytes) -> Array:
        with opened(data) as picture:
            return np.asarray(picture).astype(dtype, copy=False).reshape(height, width, channels)

    with opened(data) as picture:
        kind, dtype = str(picture.format), np.dtype(_PILLOW_DTYPES.get(picture.mode, "u1"))
        if kind in ("AVIF", "JPEG2000", "ICO") or (kind == "PPM" and picture.tile[0][0] != "raw"):  # type: ignore[attr-defined]
            raise ValueError(f"the numbers of this {kind} file can't be read as they are stored; use PNG or TIFF")
        is_jpeg = kind in ("JPEG", "MPO") or "jpeg" in str(picture.info.get("compression"))
        lossy = "JPEG" if is_jpeg else "lossy WebP" if kind == "WEBP" and _is_lossy_webp(data) else ""
        orientation = 1 if kind == "TIFF" else orientation_of(picture)  # Pillow turns a TIFF upright itself
        check_size(picture.height, picture.width)
        palette = np.array(picture.getpalette(), np.uint8).reshape(-1, 3) if picture.mode == "P" else None
        height, width, channels = picture.height, picture.width, len(picture.getbands())
        return Stored(height, width, channels, dtype, numbers, orientation, palette, lossy)


def _is_lossy_webp(data: bytes) -> bool:
    at = 12
    while at < len(data) and data[at : at + 4] not in (b"VP8 ", b"VP8L"):
        at += 8 + (int.from_bytes(data[at + 4 : at + 8], "little") + 1 & -2)
    return data[at : at + 4] != b"VP8L"


def _tiff(data: bytes) -> Stored:
    """Every axis but the two sides, be it of samples or of pages, counts as channels."""
    tifffile = require("tifffile", "tiff", "Reading a TIFF's numbers as they are stored")

    def read(take: Callable[[Any], Any]) -> Any:
        try:
            with tifffile.TiffFile(io.BytesIO(data)) as file:
                return take(file.series[0])
        except MemoryError:
            raise
        except Exception as cause:
            raise ValueError(f"the TIFF is damaged, or of a kind that can't be read ({cause})") from cause

    def header(series: Any) -> tuple[Any, ...]:
        page, sides = series.keyframe, (series.axes.index("Y"), series.axes.index("X"))
        palette = None if page.colormap is None or page.photometric != 3 else (page.colormap.T >> 8).astype(np.uint8)
        lossy = "JPEG" if page.compression in (6, 7) else ""
        return series.shape, sides, series.dtype.newbyteorder("="), page.tags.valueof(_ORIENTATION), palette, lossy

    def numbers(rows: int, out: Bytes) -> Array:
        array: Array = read(lambda series: series.asarray(maxworkers=1))
        if array.shape != shape or array.dtype != dtype:
            raise ValueError("the TIFF is damaged: its pixels are not as its header says")
        return np.moveaxis(array, sides, (0, 1)).reshape(height, width, -1)

    shape, sides, dtype, *rest = read(header)
    height, width = shape[sides[0]], shape[sides[1]]
    return Stored(height, width, math.prod(shape) // max(height * width, 1), dtype, numbers, *rest)
