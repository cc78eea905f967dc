"""Decoding through soundfile, with the checks for truncation that it leaves out."""

import io
import re
from functools import cache
from typing import Any

import numpy as np

from vicinal.audio.codec import mp3, wav
from vicinal.audio.limits import MAX_VALUES, too_long
from vicinal.core.arrays import Array
from vicinal.core.extras import require

_BLOCK = 1 << 22  # values. A header's length is not trusted with more memory than this
_UNKNOWN_LENGTH = 2**62
_NOT_AUDIO = {b"\x00\x05\x16\x07": "it is macOS metadata, not audio", b"<": "it is HTML or XML text, not audio"}
_FORMAT_NOT_RECOGNISED = 1
# The library shortens a truncated AIFF, AU or Wave64 file to what is there, and only its log tells.
_CORRECTED_SIZE = re.compile(r"^ *(?:SSND|Data Size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_SPHERE_LENGTH = re.compile(rb"NIST_1A\n.{,1000}?\nsample_count -i (\d{1,18})", re.DOTALL)


def decode(data: bytes, path: str | None) -> tuple[Array, int]:
    """Samples as (frames, channels), and the rate. The library reads `path` without the GIL, if it has these bytes."""
    soundfile = require("soundfile", "audio", "Reading audio files")
    if data.startswith(b"OggS"):
        _check_last_page(data)
    mended, lead_in = mp3.with_lead_in(data) or (_with_usual_depth(data), 0)
    try:
        with _stream_type()(path if path and not mended else io.BytesIO(mended or data)) as file:
            stated = _stated_frames(file, data)
            if stated and stated * file.channels > MAX_VALUES:
                raise ValueError(f"it has {too_long(stated * file.channels)}")
            samples = _read_all(file)[lead_in:]
            if stated and len(samples) < stated:
                raise ValueError(
                    f"it is truncated: the header promises {stated:,} frames, and {len(samples):,} are there"
                )
            if file.subtype in ("FLOAT", "DOUBLE"):
                wav.check_finite(samples)
            return samples, file.samplerate
    except soundfile.LibsndfileError as cause:
        raise ValueError(_in_words(cause, data)) from cause


@cache
def _stream_type() -> Any:
    def seekable(file: object) -> bool:
        """Else soundfile seeks after each read, which fails at the end of a FLAC file that states no length."""
        return False

    return type("Stream", (require("soundfile", "audio", "Reading audio files").SoundFile,), {"seekable": seekable})


def _stated_frames(file: Any, data: bytes) -> int | None:
    if sphere := _SPHERE_LENGTH.match(data):
        return int(sphere[1])
    if corrected := _CORRECTED_SIZE.search(file.extra_info):
        wav.check_size(int(corrected[1]), int(corrected[2]))
    is_guess = file.format == "MP3" and not mp3.states_length(data)
    return None if is_guess or file.frames >= _UNKNOWN_LENGTH else int(file.frames)


def _read_all(file: Any) -> Array:
    blocks, frames, wanted = [], 0, min(_BLOCK // file.channels, file.frames + 1)
    while True:
        blocks.append(file.read(wanted, dtype="float32", always_2d=True))
        frames += len(blocks[-1])
        if frames * file.channels > MAX_VALUES:
            raise ValueError(f"it has at least {too_long(frames * file.channels)}")
        if len(blocks[-1]) < wanted:
            return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _in_words(cause: Any, data: bytes) -> str:
    for start, words in _NOT_AUDIO.items():
        if data[:64].lstrip().startswith(start):
            return words
    if data[4:8] == b"ftyp":
        return "it is MP4 or M4A, which can't be read. Convert it to WAV, FLAC, Ogg or MP3"
    if cause.code == _FORMAT_NOT_RECOGNISED and not data.startswith((b"RIFF", b"fLaC", b"OggS")):
        return "it is not audio in a format that can be read, such as WAV, FLAC, Ogg or MP3"
    return f"it is truncated or damaged ({cause.error_string.rstrip('.')})"


def _with_usual_depth(data: bytes) -> bytes | None:
    """libsndfile opens only FLAC of 8, 16 and 24 bits, yet scales each frame by the depth that the frame states."""
    if not data.startswith(b"fLaC") or len(data) < 42:
        return None
    fields = int.from_bytes(data[20:22])
    depth = (fields >> 4 & 31) + 1
    return data[:20] + (fields & ~0x1F0 | depth + 3 << 4).to_bytes(2) + data[22:] if depth in (12, 20) else None


def _check_last_page(data: bytes) -> None:
    page = data[max(data.rfind(b"OggS\0"), 0) :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise ValueError("it is truncated: its last Ogg page is not whole")
