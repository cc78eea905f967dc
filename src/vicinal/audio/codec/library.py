"""Decoding through soundfile, with the checks for truncation that it leaves out."""

import io
from functools import cache
from typing import Any

import numpy as np

from vicinal.audio.limits import MAX_VALUES, too_long
from vicinal.core.arrays import Array
from vicinal.core.extras import require

_BLOCK = 1 << 22  # values. A header's length is not trusted with more memory than this
_UNKNOWN_LENGTH = 2**62
_NOT_AUDIO = {b"\x00\x05\x16\x07": "it is macOS metadata, not audio", b"<": "it is HTML or XML text, not audio"}
_FORMAT_NOT_RECOGNISED = 1


def decode(data: bytes, path: str | None) -> tuple[Array, int]:
    """Samples as (frames, channels), and the rate. The library reads `path` without the GIL, if it has these bytes."""
    soundfile = require("soundfile", "audio", "Reading audio files")
    if data.startswith(b"OggS"):
        _check_last_page(data)
    widened = _with_usual_depth(data)
    try:
        with _stream_type()(path if path and not widened else io.BytesIO(widened or data)) as file:
            samples = _read_all(file)
            is_exact = file.frames < _UNKNOWN_LENGTH and (file.format != "MP3" or _states_its_length(data))
            if is_exact and len(samples) < file.frames:
                promise = f"the header promises {file.frames:,} frames, and {len(samples):,} are there"
                raise ValueError(f"it is truncated: {promise}")
            return samples, file.samplerate
    except soundfile.LibsndfileError as cause:
        raise ValueError(_in_words(cause, data)) from cause


@cache
def _stream_type() -> Any:
    def seekable(file: object) -> bool:
        """Else soundfile seeks after each read, which fails at the end of a FLAC file that states no length."""
        return False

    return type("Stream", (require("soundfile", "audio", "Reading audio files").SoundFile,), {"seekable": seekable})


def _read_all(file: Any) -> Array:
    if file.frames < _UNKNOWN_LENGTH and file.frames * file.channels > MAX_VALUES:
        raise ValueError(f"it has {too_long(file.frames * file.channels)}")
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


def _states_its_length(mp3: bytes) -> bool:
    """Without a Xing or Info frame, the library's figure is a guess from the file's size."""
    tags = 10 + sum(byte << 7 * place for place, byte in enumerate(mp3[9:5:-1])) if mp3.startswith(b"ID3") else 0
    return any(mark in mp3[tags : tags + 48] for mark in (b"Xing", b"Info"))
