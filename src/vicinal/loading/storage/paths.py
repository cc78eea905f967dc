"""A file for each sample: many paths in little memory."""

import copy
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Self

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.loading.storage.files import read_range
from vicinal.loading.storage.places import Places
from vicinal.loading.storage.remote import Remote, awaited


class Paths(Places):
    """A list of paths under one root, in one block of bytes and not an object each."""

    def __init__(self, root: str, relative: Iterable[str]) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._set_names(map(os.fsencode, relative))

    def _set_names(self, names: Iterable[bytes]) -> None:
        joined = bytearray()
        ends = (joined.extend(name) or len(joined) for name in names)  # type: ignore[func-returns-value]
        self._names, self._offsets = joined, np.append(0, np.fromiter(ends, np.int64))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def relative(self, index: int) -> bytes:
        index = range(len(self))[index]
        return bytes(self._names[self._offsets.item(index) : self._offsets.item(index + 1)])

    def _name(self, index: int) -> str:
        return self._prefix + os.fsdecode(self.relative(index))

    def on_disk(self, index: int) -> str | None:
        return self._name(index)

    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        return read_range(self._name(index))

    def stamps(self, indices: Ints) -> Ints:
        return np.array([_stamp(self._name(index)) for index in indices.tolist()], np.int64)

    def identifying(self) -> Iterable[Any]:
        return [self._names]

    def subset(self, picks: Ints) -> Self:
        part = copy.copy(self)
        part._set_names(map(self.relative, picks))
        return part


class RemotePaths(Paths):
    """The files are taken not to change, as asking would cost as much as reading. `witness` is one that is there."""

    is_remote = True

    def __init__(self, remote: Remote, folder: str, relative: Iterable[str], witness: str) -> None:
        super().__init__(remote.name_of(folder), relative)
        self._remote, self._folder, self._witness = remote, folder, witness

    def on_disk(self, index: int) -> None:
        return None

    def request(self, index: int) -> Future[bytes]:
        return self._remote.request_file(f"{self._folder}/{os.fsdecode(self.relative(index))}", self._witness)

    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        return awaited(request or self.request(index))

    def stamps(self, indices: Ints) -> Ints:
        return np.zeros(len(indices), np.int64)


def common_folder(paths: Sequence[str]) -> tuple[str, Iterator[str]]:
    """And the paths within it, which stay the same when it is mounted elsewhere."""
    folder = os.path.commonprefix(paths).rpartition("/")[0]  # noqa: RUF071, as commonpath spoils URLs
    return folder, (path[len(folder) + bool(folder) :] for path in paths)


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
