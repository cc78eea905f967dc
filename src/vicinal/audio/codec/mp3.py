"""MP3 files that state no length.

libsndfile guesses it from the size of the first frame, and stops there. With a variable bit rate, that can lose most of
the sound. A silent first frame of the smallest size makes the guess too long instead.
"""

import re

_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]..", re.DOTALL)  # of Layer III
_PADDING = re.compile(rb"\0+")
_RATES = (44_100, 48_000, 32_000)  # of MPEG-1
_SLOWER = {3: 1, 2: 2, 0: 4}  # by the version's bits


def states_length(data: bytes) -> bool:
    start = _after_tags(data)
    return any(mark in data[start : start + 48] for mark in (b"Xing", b"Info"))


def _after_tags(data: bytes) -> int:
    size = 10 + sum(byte << 7 * place for place, byte in enumerate(data[9:5:-1])) if data.startswith(b"ID3") else 0
    padding = _PADDING.match(data, size)
    return padding.end() if padding else size


def with_lead_in(data: bytes) -> tuple[bytes, int] | None:
    """Such a file after a silent frame, and that frame's samples. None for any other file."""
    start = _after_tags(data)
    if not _FRAME.match(data, start) or states_length(data):
        return None
    version, rates, mode = data[start + 1 : start + 4]
    if rates >> 2 & 3 == 3:
        return None
    slower = _SLOWER[version >> 3 & 3]
    samples, lowest_bit_rate = (1152, 32_000) if slower == 1 else (576, 8000)
    size = samples // 8 * lowest_bit_rate * slower // _RATES[rates >> 2 & 3]
    header = bytes([0xFF, version | 1, 0x10 | rates & 0x0C, mode])  # no checksum, the lowest bit rate, no padding
    return header.ljust(size, b"\0") + data[start:], samples
