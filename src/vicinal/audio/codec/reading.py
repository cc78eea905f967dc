"""Finding and reading audio files. Their content decides the format, never their name."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.audio.codec import library, wav
from vicinal.audio.limits import MAX_RATE, MAX_VALUES, too_long
from vicinal.core import checks
from vicinal.core.arrays import Array
from vicinal.core.errors import DecodeError, cause_in_words
from vicinal.core.extras import require
from vicinal.core.listing import is_sample_file

# The last few can't be read, and are listed so that they are refused and not passed over.
ENDINGS = (
    *("wav", "wave", "rf64", "w64", "flac", "ogg", "oga", "opus", "mp3", "aif", "aiff", "aifc", "au", "caf", "sph"),
    *("m4a", "aac", "wma", "amr"),
)
_OTHER_ENDINGS = (".txt", ".json", ".xml", ".csv", ".tsv", ".md", ".npy", ".db", ".ini", ".ogv")
SIGNATURES = re.compile(rb"(RIFF|RIFX|RF64)....WAVE|fLaC|OggS|ID3[\2-\4]|FORM....AIF", re.DOTALL)


def is_audio(entry: "os.DirEntry[str]") -> bool:
    return is_sample_file(entry, ENDINGS, _OTHER_ENDINGS, SIGNATURES)


def read(path: str | os.PathLike[str], sample_rate: int | None = None) -> tuple[Array, int]:
    """A file's samples and their rate, resampled if `sample_rate` is given.

    The samples are float32 with a full scale of 1, of shape (time,) for mono and (channels, time) otherwise.
    """
    if sample_rate is not None:
        sample_rate = checks.whole_number("read", "sample_rate", sample_rate, 1, MAX_RATE)
    try:
        clip, rate = decode(Path(path).read_bytes(), os.fspath(path))
        clip = resampled(clip, rate, sample_rate or rate)
    except (OSError, ValueError) as cause:
        raise DecodeError(f"Cannot read {path}: {cause_in_words(cause)}. Replace the file.") from cause
    return clip[0] if len(clip) == 1 else clip, sample_rate or rate


def decode(data: bytes, path: str | None) -> tuple[Array, int]:
    """The samples of the file that has these bytes, as (channels, time) in any order of memory, and their rate."""
    if not data:
        raise ValueError("the file is empty")
    header = wav.header(data)
    if header is not None and (samples := header.samples(data)) is not None:
        rate = header.rate
    elif header is not None and header.streamed:
        samples, rate = library.decode(header.with_length(data), None)
    else:
        samples, rate = library.decode(
            data, path if path and path.isascii() and not path.lower().endswith(".raw") else None
        )
    if len(samples) == 0:
        raise ValueError("it holds no samples")
    if rate > MAX_RATE:
        raise ValueError(f"its rate of {rate:,} Hz is above the limit of {MAX_RATE:,}")
    return samples.T, rate


def resampled(clip: Array, rate: int, wanted: float) -> Array:
    """(channels, time) at another rate, in C order."""
    if clip.size * wanted > MAX_VALUES * rate:
        raise ValueError(f"at {wanted:,} Hz it has {too_long(clip.size * wanted / rate)}")
    if rate != wanted:
        result = _soxr().resample(clip.T, rate, wanted).T
        clip = result if result.size else clip.mean(axis=1, keepdims=True)
    return np.ascontiguousarray(clip)


def mixed_down(clip: Array) -> Array:
    """The mean of the channels, as (1, time). NumPy's own is slow along so short an axis."""
    return clip if len(clip) == 1 else (sum(clip[1:], clip[0]) / np.float32(len(clip)))[None]


@cache
def _soxr() -> Any:
    return require("soxr", "audio", "Resampling audio")
