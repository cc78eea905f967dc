"""WAV headers. libsndfile doesn't tell a truncated file from a whole one, nor read samples wider than 32 bits."""

import struct
from typing import NamedTuple

import numpy as np

from vicinal.core.arrays import Array

_SIGNATURES = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}
_INTEGERS, _FLOATS, _EXTENSIBLE = 1, 3, 0xFFFE
# What programs write for the length when they can't go back to fill it in.
_UNKNOWN_SIZES = (
    range(0x7F000000 - 1024, 0x7F000100),
    range(0x7FFF0000 - 1024, 0x80000100),
    range(0xFFFF0000, 2**32),
    range(2**63 - 1, 2**64),
)
_MOST_CHUNKS = 10_000


class Wav(NamedTuple):
    order: str
    encoding: int
    channels: int
    rate: int
    frame_bytes: int
    start: int  # of the samples
    size: int
    streamed: bool

    def samples(self, data: bytes) -> Array | None:
        """As (frames, channels), if they are plain numbers. The library takes longer to open a file than this takes."""
        width, spare = divmod(self.frame_bytes, self.channels)
        count = self.size // self.frame_bytes * self.channels
        if spare == 0 and self.encoding == _FLOATS and width == 4:
            values = np.frombuffer(data, self.order + "f4", count, self.start).astype(np.float32)
            check_finite(values)
        elif spare == 0 and self.encoding == _INTEGERS and width in (2, 5, 6, 7, 8):
            top = min(width, 4)  # float32 has no room for the lower bytes
            first = self.start + (width - top if self.order == "<" and count else 0)
            values = np.ndarray(count, f"{self.order}i{top}", data, first, (width,)).astype(np.float32)
            values *= np.float32(2.0 ** (1 - 8 * top))
        else:
            return None
        return values.reshape(-1, self.channels)

    def with_length(self, data: bytes) -> bytes:
        """A streamed file as it would be with its length filled in."""
        if data.startswith(b"RF64"):
            return data[:28] + struct.pack("<Q", self.size) + data[36:]
        return data[: self.start - 4] + struct.pack(self.order + "I", self.size) + data[self.start :]


def header(data: bytes) -> Wav | None:
    """None if it is no WAV file, or one of a form that is left to the library."""
    order = _SIGNATURES.get(data[:4])
    if order is None or data[8:12] != b"WAVE":
        return None
    at, layout, long_size = 12, None, None
    try:
        for _ in range(_MOST_CHUNKS):
            name, size = struct.unpack_from(order + "4sI", data, at)
            at += 8
            if name == b"data":
                break
            if name == b"ds64":
                (long_size,) = struct.unpack_from("<Q", data, at + 8)
            elif name == b"fmt ":
                encoding, *layout = struct.unpack_from(order + "HHI4xH", data, at)
                if encoding == _EXTENSIBLE:
                    (encoding,) = struct.unpack_from(order + "I", data, at + 24)
            at += size + size % 2
    except struct.error:
        return None
    if name != b"data" or layout is None or not all(layout):
        return None
    size, present = size if long_size is None else long_size, len(data) - at
    check_size(size, present)
    streamed = size > present or (size == 0 and not _is_chunk(data, at, order))
    channels, rate, frame_bytes = layout
    return Wav(order, encoding, channels, rate, frame_bytes, at, present if streamed else size, streamed)


def check_size(promised: int, present: int) -> None:
    if promised > present and not any(promised in sizes for sizes in _UNKNOWN_SIZES):
        raise ValueError(f"it is truncated: the header promises {promised:,} bytes of sound, and {present:,} are there")


def check_finite(samples: Array) -> None:
    if not np.isfinite(samples).all():
        raise ValueError("some of its samples are NaN or infinite")


def _is_chunk(data: bytes, at: int, order: str) -> bool:
    """Whether tags follow, and not sound."""
    if len(data) < at + 8:
        return False
    name, size = struct.unpack_from(order + "4sI", data, at)
    return bool(name.rstrip().isalnum() and at + 8 + size <= len(data))
