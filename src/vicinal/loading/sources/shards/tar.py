"""Finding the members of a tar file. Their bytes stay where they are: nothing is extracted."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.loading.sources.shards import headers as h
from vicinal.loading.storage.copies import Copy
from vicinal.loading.storage.files import File

_SMALLEST_WINDOW, _LARGEST_WINDOW, _REMOTE_WINDOW = 8 << 10, 1 << 20, 8 << 20
_ROWS_AT_ONCE = 1 << 14
_MOST_EXPANSION = 2000  # tar's padding compresses a few hundred times at best
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_NOT_TAR = {
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard. Decompress it first, with zstd -d",
    b"PK\3\4": "is a ZIP file, not a tar file. Unpack it, and use vc.ImageFolder or vc.AudioFolder",
    b"PAR1": "is a Parquet file, not a tar file. Use vc.Table",
    b"version https://git-lfs": "is only a Git LFS pointer. Run git lfs pull",
    b"<": "is HTML or XML text, not a tar file. Download it again",
}


class Ending(NamedTuple):
    text: str  # in lower case, without the dot before it
    role: int
    is_whole: bool = True


class Member(NamedTuple):
    name: str
    key: int
    offset: int
    size: int

    @property
    def ending(self) -> str:
        return self.name.rpartition("/")[2].partition(".")[2].lower()


def members(file: File, endings: Sequence[Ending]) -> tuple[Ints, bytes]:
    """A row for each member with one of the endings, and the labels' bytes end to end."""
    walk = _Walk(file, endings, _ROWS_AT_ONCE, _REMOTE_WINDOW if file.is_remote else _SMALLEST_WINDOW)
    return np.concatenate([rows.copy() for rows in walk]), bytes(walk.texts)


def named_members(file: File, start: int = 0) -> Iterator[Member]:
    """One by one, which is slow."""
    walk = _Walk(file, (), 1, _SMALLEST_WINDOW, start)
    for rows in walk:
        if len(rows):
            yield Member(walk.name, *rows[0, [h.KEY, h.OFFSET, h.SIZE]].tolist())


def members_with_keys(file: File, keys: Sequence[int]) -> Iterator[Member]:
    """Wherever they lie."""
    for rows in _Walk(file, (), _ROWS_AT_ONCE, _REMOTE_WINDOW if file.is_remote else _SMALLEST_WINDOW):
        for row in rows[np.isin(rows[:, h.KEY], keys)].tolist():
            yield next(named_members(file, row[h.OFFSET] - h.BLOCK * row[h.LEAD]))


def seekable(file: File) -> File:
    """A compressed file can't be read in shuffled order, so it is decompressed once, to a tar file on this machine."""
    start = file.read(0, min(file.size, h.BLOCK))
    is_compressed = start.startswith(tuple(_OPENERS)) and start[257:262] != b"ustar"
    return Copy(file, "decompressed", _decompress) if is_compressed else file


def _decompress(file: File, add: Callable[[bytes], object]) -> None:
    stream, left = io.BufferedReader(file.open(), _REMOTE_WINDOW), _MOST_EXPANSION * file.size + _LARGEST_WINDOW  # type: ignore[type-var]
    with next(opener for start, opener in _OPENERS.items() if stream.peek().startswith(start))(stream) as plain:
        while left > 0:
            try:
                part = plain.read(_LARGEST_WINDOW)
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as cause:
                raise ValueError(f"Shards: {file} is truncated or damaged ({cause}). Get it again.") from cause
            if not part:
                return
            add(part)
            left -= len(part)
    raise ValueError(
        f"Shards: {file} grows more than {_MOST_EXPANSION:,} times. If that is right, decompress it first."
    )


class _Walk:
    """Yields rows, which the next step overwrites."""

    def __init__(self, file: File, endings: Sequence[Ending], rows: int, least: int, start: int = 0) -> None:
        self._file, self._least, self.texts = file, least, bytearray()
        spelt = [[role, is_whole, len(text.encode()), *text.encode()] for text, role, is_whole in endings]
        self._endings = np.zeros((len(spelt), max(map(len, spelt), default=0)), np.int64)
        for row, numbers in zip(self._endings, spelt, strict=True):
            row[: len(numbers)] = numbers
        self._rows, self._name = np.empty((rows, h.ROW_WIDTH), np.int64), np.empty(h.MAX_NAME + 1, np.uint8)
        self._state = np.zeros(h.STATE_WIDTH, np.int64)
        self._state[h.POSITION] = start

    @property
    def name(self) -> str:
        """Of the member that was seen last."""
        return os.fsdecode(self._name[: self._state[h.NAME_BYTES]].tobytes())

    def __iter__(self) -> Iterator[Ints]:
        file, state, status = self._file, self._state, h.MORE
        base, size, texts = state.item(h.POSITION), 0, np.empty(0, np.uint8)
        while status != h.DONE:
            if status == h.MORE:
                # Large members are stepped over, and among small ones it pays to read much at once.
                position = state.item(h.POSITION)
                grown = min(2 * size, _LARGEST_WINDOW) if position <= base + size + 2 * _SMALLEST_WINDOW else 0
                base, size = position, max(grown, self._least, 2 * state.item(h.NEEDED))
                window = np.frombuffer(file.read(base, max(min(size, file.size - base), 0)), np.uint8)
                texts = texts if len(texts) >= len(window) else np.empty(len(window), np.uint8)
            status = h.walk(window, base, file.size, state, self._name, self._endings, self._rows, texts)
            if status > h.FULL:
                raise ValueError(f"Shards: {file} {self._problem(status)}.")
            self.texts += texts[: state.item(h.TEXT_BYTES)].data
            state[h.TEXT_BYTES] = 0
            if status != h.MORE:
                yield self._rows[: state.item(h.ROWS)]
                state[h.ROWS] = 0

    def _problem(self, status: int) -> str:
        file, position = self._file, self._state.item(h.POSITION)
        if position == 0:
            start = file.read(0, min(file.size, 64))
            with suppress(StopIteration):
                return next(words for signature, words in _NOT_TAR.items() if start.startswith(signature))
            if status == h.DAMAGED or not start:
                return "is not a tar file" if start else "is empty. Get it again"
        if status == h.TRUNCATED:
            within = self._state.item(h.NAME_BYTES) and position + h.BLOCK <= file.size
            place = f"within its member {self.name}" if within else "with no mark of its end"
            return f"is truncated: it stops after {file.size:,} bytes, {place}. Get it again"
        if status == h.HOLLOW:
            return f"has only zeros before byte {position:,}, as an unfinished download does. Get it again"
        return f"is damaged: there is no valid header at byte {position:,}. Get it again"
