"""Where each sample's bytes are."""

import zlib
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import Any, overload

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.loading.storage.files import File


class Places(Sequence[str]):
    """As a sequence, it has what an error calls each place."""

    root: str  # names the whole, on this machine
    is_remote = False

    @abstractmethod
    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        """Raises OSError or ValueError for a fault of this sample alone, and StorageError for any other."""

    def request(self, index: int) -> Future[bytes] | None:
        """Begin a `read`, if it would have to wait for a network."""
        return None

    @abstractmethod
    def stamps(self, indices: Ints) -> Ints:
        """For each, a number that changes when its bytes do. It is the same in every process."""

    @abstractmethod
    def relative(self, index: int) -> bytes:
        """Names a place within the whole. It is quick to get."""

    @abstractmethod
    def identifying(self) -> Iterable[Any]:
        """For a fingerprint: the same wherever the data is mounted."""

    def on_disk(self, index: int) -> str | None:
        """The sample's own local file, if it has one."""
        return None

    def subset(self, picks: Ints) -> "Places":
        return Picked(self, picks)

    @abstractmethod
    def _name(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self._name(position) for position in range(len(self))[index]]
        return self._name(range(len(self))[index])

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} paths under {self.root}>"


class Picked(Places):
    """Some of other places, in any order."""

    def __init__(self, whole: Places, picks: Ints) -> None:
        self._whole, self._picks, self.root, self.is_remote = whole, picks, whole.root, whole.is_remote

    def __len__(self) -> int:
        return len(self._picks)

    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        return self._whole.read(self._picks.item(index), request)

    def request(self, index: int) -> Future[bytes] | None:
        return self._whole.request(self._picks.item(index))

    def stamps(self, indices: Ints) -> Ints:
        return self._whole.stamps(self._picks[indices])

    def relative(self, index: int) -> bytes:
        return self._whole.relative(self._picks.item(index))

    def identifying(self) -> Iterable[Any]:
        return *self._whole.identifying(), self._picks

    def on_disk(self, index: int) -> str | None:
        return self._whole.on_disk(self._picks.item(index))

    def _name(self, index: int) -> str:
        return self._whole[self._picks.item(index)]


class Spans(Places):
    """Stretches of larger files, as those were when the source was made.

    A size of -1 stands for the first of `problems`, which is why that sample can't be read, and so on.
    """

    def __init__(
        self,
        files: Sequence[File],
        counts: Sequence[int],
        offsets: Ints,
        sizes: Array,
        problems: Sequence[str],
        summary: int,
    ) -> None:
        self._files, self._firsts = files, np.cumsum([0, *counts[:-1]]).tolist()
        self._offsets, self._sizes, self._problems, self._summary = offsets, sizes, problems, summary
        self._stamps = np.array([zlib.crc32(file.version.encode()) for file in files], np.int64)
        self.root, self.is_remote = f"{files[0]} and {len(files) - 1} more", any(file.is_remote for file in files)

    def __len__(self) -> int:
        return len(self._sizes)

    def _file(self, index: int) -> File:
        return self._files[bisect_right(self._firsts, index) - 1]

    def _span(self, index: int) -> tuple[int, int]:
        return self._offsets.item(index), self._sizes.item(index)

    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        if (size := self._sizes.item(index)) < 0:
            raise ValueError(self._problems[-1 - size])
        return self._file(index).read(*self._span(index)) if request is None else request.result()

    def request(self, index: int) -> Future[bytes] | None:
        return None if self._sizes.item(index) < 0 else self._file(index).request(*self._span(index))

    def stamps(self, indices: Ints) -> Ints:
        return self._stamps[[bisect_right(self._firsts, index) - 1 for index in indices.tolist()]]

    def relative(self, index: int) -> bytes:
        return b"%d" % index

    def identifying(self) -> Iterable[Any]:
        return self._summary, zlib.crc32(self._sizes.astype("<i4", copy=False).data)

    def __repr__(self) -> str:
        return f"<{len(self):,} samples in {self.root.removesuffix(' and 0 more')}>"
