"""What sources with a file for each sample have in common."""

import copy
import os
import time
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.paths import Paths

MAX_FILE_BYTES = 2**31


class FileSource(Source):
    paths: Paths
    classes: list[str]

    def __len__(self) -> int:
        return len(self.paths)

    def subset(self, indices: Sequence[int]) -> Self:
        """A source of just these samples, with the same classes."""
        picks, part = np.arange(len(self))[np.asarray(indices) if len(indices) else []], copy.copy(self)
        part._keep_only(picks)
        return part

    def _keep_only(self, picks: Ints) -> None:
        """Replace, and never change, whatever has an entry for each sample."""
        self.paths = Paths(self.paths.root, (os.fsdecode(self.paths.relative(index)) for index in picks))
        self.labels = None if self.labels is None else self.labels[picks]

    def _identifying(self) -> Iterable[Any]:
        return [self.paths.joined]

    def name(self, index: int) -> str:
        return f"{self.paths[index]} (sample {index})"

    def file_bytes(self, index: int) -> bytes:
        return read_file(self.paths[index])

    def stamps(self, indices: Ints) -> Ints:
        return np.array([_stamp(self.paths[index]) for index in indices.tolist()], np.int64)


def read_file(path: str) -> bytes:
    # Half the system calls of open().read(), each of which hands the GIL over.
    file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        size = os.fstat(file).st_size
        if size > MAX_FILE_BYTES:
            raise ValueError(f"the file is larger than {MAX_FILE_BYTES // 2**30} GiB")
        parts = []
        while size > 0 and (part := os.read(file, size)):
            parts.append(part)
            size -= len(part)
        return b"".join(parts)
    finally:
        os.close(file)


def _stamp(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return time.monotonic_ns()  # matches no entry, so the file is read, and that says why
    # A second write within one tick of the file system's clock would leave the same times, so let the tick pass.
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2
    age = time.time() - status.st_ctime
    if abs(age) < tick:
        time.sleep(tick - age)
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
