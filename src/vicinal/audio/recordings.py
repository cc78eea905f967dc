"""The user's recordings of noise and of rooms: where they are, and their samples at each rate."""

import hashlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vicinal.audio import clips
from vicinal.audio.codec.reading import is_audio, mixed_down, read, resampled
from vicinal.core import checks
from vicinal.core.arrays import Array
from vicinal.core.interop import is_tensor, to_array
from vicinal.core.listing import walk
from vicinal.core.samples import Listed

_WANTED = "a folder, a file, an AudioFolder, an array, or a list of paths or of arrays"


class InMemory:
    """Copies of arrays, which compare by their content."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self.arrays, digest = arrays, hashlib.blake2b()
        for array in arrays:
            digest.update(repr(array.shape).encode())
            digest.update(array.data)
        self._digest = digest.digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InMemory) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<{len(self.arrays)} recordings in memory, not in files>"


Source = str | tuple[str, ...] | InMemory


def checked_source(owner: object, source: Any) -> Source:
    if isinstance(source, InMemory):
        return source
    source = getattr(source, "paths", source)
    if isinstance(source, str | os.PathLike):
        return _absolute(source)
    entries = [source] if _is_array(source) else list(source) if isinstance(source, Sequence) else []
    if entries and all(isinstance(entry, str | os.PathLike) for entry in entries):
        return tuple(map(_absolute, entries))
    if not entries or not all(map(_is_array, entries)):
        checks.refuse(owner, "source", _WANTED, source, TypeError)
    return InMemory([_checked_array(owner, entry) for entry in entries])


def _absolute(path: Any) -> str:
    return os.path.abspath(os.path.expanduser(os.fsdecode(path)))


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or is_tensor(value)


def _checked_array(owner: object, array: Any) -> Array:
    samples = clips.located(Listed([to_array(array)]), f"{type(owner).__name__}'s source", False).copy_of(0)
    if not np.isfinite(samples).all():
        checks.refuse(owner, "source", "free of NaN and infinity", array)
    return np.atleast_2d(samples)


def _files(owner: str, paths: Sequence[str]) -> list[str]:
    files = []
    for path in paths:
        if not os.path.exists(path):
            raise FileNotFoundError(f"{owner}: there is no file or folder {path}")
        found = list(walk(Path(path), path, is_audio)) if os.path.isdir(path) else [path]
        if not found:
            raise ValueError(f"{owner}: found no audio files in {path}")
        files += found
    return files


class Recording(NamedTuple):
    """`samples` has the channels and, if there are several, their mean after them."""

    samples: Array
    address: int
    channels: int
    length: int


class Recordings:
    """Each is decoded when it is first drawn at a rate, and kept while `cache_bytes` last."""

    def __init__(self, owner: str, source: Source, source_rate: int | None, cache_bytes: int) -> None:
        self._owner, self._rate, self._room = owner, source_rate, cache_bytes
        self._arrays = source.arrays if isinstance(source, InMemory) else None
        self.names: Sequence[Any] = (
            range(len(source.arrays))
            if isinstance(source, InMemory)
            else _files(owner, [source] if isinstance(source, str) else source)
        )
        self._kept: dict[tuple[int, float | None], Recording] = {}
        self._locks: dict[tuple[int, int], threading.Lock] = {}

    @property
    def needs_rate(self) -> bool:
        return self._arrays is None or self._rate is not None

    def fetch(self, pick: int, rate: float | None) -> Recording:
        """Without a rate, an array comes as it is."""
        return self._kept.get((pick, rate)) or self._load(pick, rate)

    def _load(self, pick: int, rate: float | None) -> Recording:
        # Locks for each process: a thread that held one during a fork doesn't exist in the child.
        with self._locks.setdefault((os.getpid(), pick), threading.Lock()):
            if (pick, rate) in self._kept:
                return self._kept[pick, rate]
            samples = self._decode(pick, rate)
            channels, length = samples.shape
            samples = np.ascontiguousarray(samples if channels == 1 else np.vstack([samples, mixed_down(samples)]))
            recording = Recording(samples, samples.ctypes.data, channels, length)
            if samples.nbytes <= self._room:
                self._kept[pick, rate], self._room = recording, self._room - samples.nbytes
            return recording

    def _decode(self, pick: int, rate: float | None) -> Array:
        samples, own = read(self.names[pick]) if self._arrays is None else (self._arrays[pick], self._rate)
        return resampled(np.atleast_2d(samples), own, rate) if own and rate else samples
