"""What is worked out from a file once and kept on the local disk, for all ranks and for later runs.

Each has a folder in `copies-v1`, named after its original and its recipe. The one file there is named after the
original's version, and ends in a CRC-32. It gets that name only once it is whole.
"""

import hashlib
import io
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from vicinal.core.errors import StorageError, cause_in_words
from vicinal.loading.storage.files import File, MemoryFile, read_range

Write = Callable[[File, Callable[[bytes], object]], None]  # hands what it makes of the original to a function, in parts

SMALL_BYTES = 32 << 20  # less than this stays in memory, and nothing is written
_UNUSED_SECONDS, _STALLED_SECONDS = 30 * 86400, 3600
_CHECKSUM, _SLACK = 4, 8 << 20


class TooLargeError(Exception):
    """For memory."""


def in_memory(original: File, write: Write, most: int) -> File:
    buffer = io.BytesIO()

    def add(data: bytes) -> None:
        if buffer.tell() + len(data) > most + _SLACK:
            raise TooLargeError
        buffer.write(data)

    write(original, add)
    return MemoryFile(buffer.getvalue(), original.name, original.version)


class NoRoomError(OSError):
    """The cache's folder can't be written."""


class Copy(File):
    """If it is removed, or its source is sent to another machine, it is made again."""

    def __init__(self, original: File, recipe: str, write: Write) -> None:
        self._original, self._recipe, self._write = original, recipe, write
        self.name, self.version = original.name, original.version
        self._path, self.size, self._checksum = self._made(original)

    def read(self, start: int, size: int) -> bytes:
        with suppress(OSError):
            if len(data := read_range(self._path, start, size)) == size:
                return data
        try:
            path, *identity = self._made(self._original.afresh())
            if identity == [self.size, self._checksum] and len(data := read_range(path, start, size)) == size:
                self._path = path
                return data
        except (OSError, ValueError) as cause:
            raise StorageError(f"The local copy of {self} is gone, and can't be made again: {cause}") from cause
        raise self.changed()

    def _made(self, original: File) -> tuple[str, int, bytes]:
        from filelock import FileLock

        root = Path(cache_folder(), "copies-v1")
        folder = root / _digest(original.name, self._recipe)
        path = folder / _digest(original.version)
        try:
            root.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
            os.utime(folder)
            _sweep(root)
            with FileLock(folder / "lock"):
                if not path.exists():
                    self._fill(original, path)
            size = path.stat().st_size - _CHECKSUM
            return str(path), size, read_range(str(path), size, _CHECKSUM)
        except OSError as cause:
            problem = f"Cannot keep a local copy of {original} in {root}: {cause_in_words(cause)}"
            raise NoRoomError(f"{problem}. Set VICINAL_CACHE_DIR to a folder with room.") from cause

    def _fill(self, original: File, path: Path) -> None:
        for outdated in path.parent.iterdir():
            if outdated.name != "lock":
                outdated.unlink()
        part, checksum = path.with_name("part"), 0
        try:
            with part.open("wb") as file:

                def add(data: bytes) -> None:
                    nonlocal checksum
                    checksum = zlib.crc32(data, checksum)
                    file.write(data)

                self._write(original, add)
                file.write(checksum.to_bytes(_CHECKSUM, "little"))
                file.flush()
                os.fsync(file.fileno())  # or a machine that is switched off could keep the name and lose the bytes
            part.replace(path)
        finally:
            part.unlink(missing_ok=True)


def cache_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return os.path.abspath(os.path.expanduser(os.environ.get("VICINAL_CACHE_DIR") or os.path.join(home, "vicinal")))


@cache
def _sweep(root: Path) -> None:
    """Once in a process: remove what nobody has used for long, and what a killed run had half written."""
    for folder in root.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(folder)
            elif time.time() - (folder / "part").stat().st_mtime > _STALLED_SECONDS:
                (folder / "part").unlink()


def _digest(*texts: str) -> str:
    return hashlib.blake2b(ascii(texts).encode(), digest_size=12).hexdigest()
