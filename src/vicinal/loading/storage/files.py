"""Files that hold many samples, and are read in parts."""

import io
import os
from abc import ABC, abstractmethod
from concurrent.futures import Future
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from vicinal.core.errors import StorageError, cause_in_words

MAX_SAMPLE_BYTES = 2**31 - 1


class File(ABC):
    """None is ever held open, so they pickle, survive a fork and count against no limit."""

    name: str  # its path or URL, without secrets
    size: int
    version: str  # changes when the file does
    is_remote = False

    @abstractmethod
    def read(self, start: int, size: int) -> bytes:
        """Exactly these bytes, or a StorageError."""

    def request(self, start: int, size: int) -> Future[bytes] | None:
        """Begin a `read`, if it would have to wait for a network."""
        return None

    def afresh(self) -> "File":
        """The file that has this name now."""
        return self

    def read_bytes(self) -> bytes:
        return self.read(0, self.size)

    def open(self) -> BinaryIO:
        return _Stream(self)  # type: ignore[return-value]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def changed(self) -> StorageError:
        return StorageError(f"{self} has changed since the source was made. Make the source again.")

    def __str__(self) -> str:
        return self.name


class LocalFile(File):
    def __init__(self, path: str) -> None:
        status = os.stat(path)
        self.name, self.size = os.path.abspath(path), status.st_size
        self.version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def read(self, start: int, size: int) -> bytes:
        try:
            data = read_range(self.name, start, size)
        except OSError as cause:
            raise StorageError(f"Cannot read {self}: {cause_in_words(cause)}. Put the file back.") from cause
        if len(data) < size:
            raise self.changed()
        return data

    def afresh(self) -> "LocalFile":
        return LocalFile(self.name)


class MemoryFile(File):
    def __init__(self, data: Any, name: str, version: str) -> None:
        self._data, self.name, self.size, self.version = data, name, len(data), version

    def read(self, start: int, size: int) -> bytes:
        return bytes(self._data[start : start + size])


def read_range(path: str, start: int = 0, size: int | None = None) -> bytes:
    """Without a `size`, a whole file that is one sample."""
    # Half the system calls of open().read(), each of which hands the GIL over.
    file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        if size is None:
            size = os.fstat(file).st_size
            if size > MAX_SAMPLE_BYTES:
                raise ValueError("the file is larger than 2 GiB")
        if start:
            os.lseek(file, start, os.SEEK_SET)
        parts = []
        while size > 0 and (part := os.read(file, size)):
            parts.append(part)
            size -= len(part)
        return b"".join(parts)
    finally:
        os.close(file)


class _Stream(io.RawIOBase):
    """For libraries that want a file object. They get its retries too."""

    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max((0, self._position, self._file.size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._file.size - self._position)
        if size <= 0:
            return 0
        buffer[:size] = self._file.read(self._position, size)
        self._position += size
        return size
