"""What all sources have in common."""

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.interop import is_tensor, to_array
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.loading.job import Job
from vicinal.loading.storage.requests import Requests


class Source(ABC):
    labels: Array | None = None  # if they are known before reading
    target_names: tuple[str, ...] = ()  # of the targets that its samples come with

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, keys: Keys, job: Job) -> Samples: ...

    @property
    def behind(self) -> "Source":
        """The one that reads the samples, where this one only finds them."""
        return self

    @property
    def is_remote(self) -> bool:
        return False

    def request(self, indices: Ints, requests: Requests) -> None:  # noqa: B027
        """Begin to read samples that are remote."""

    def fingerprint(self) -> int:
        """Tells this data from other data, wherever each is mounted. Saved states hold it, so it must never change."""
        return digest(len(self), self.labels, *self.behind._identifying())

    def _identifying(self) -> Iterable[Any]:
        """Besides the labels. It must be quick to get."""
        return ()

    def stamps(self, indices: Ints) -> Ints:
        return np.zeros(len(indices), np.int64)

    def damaged(self, indices: Ints) -> dict[int, Exception]:
        """By index, the faults that `read` leaves to be found later."""
        return {}

    def finished(self, parts: dict[str, Any]) -> dict[str, Any]:
        """A batch's parts, as they are handed out."""
        return parts

    def name(self, index: int) -> str:
        """What an error calls the sample."""
        return f"sample {index}"


def digest(*parts: Any) -> int:
    """48 bits, which any JSON reader keeps. Of anything but arrays, bytes, texts and numbers, only the type counts."""
    digester = hashlib.blake2b(digest_size=6)
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.hasobject:
            part = digest(*part.flat)
        if isinstance(part, np.ndarray):
            digester.update(repr(part.shape).encode())
            part = (
                np.ascontiguousarray(part, np.int64 if part.dtype.kind in "biu" else None).ravel().view(np.uint8).data
            )
        elif not isinstance(part, bytes | bytearray):
            part = ascii(part if isinstance(part, str | int | float) else type(part).__name__).encode()
        digester.update(part)
    return int.from_bytes(digester.digest(), "little")


def spread_rows(count: int) -> list[int]:
    """A few, from first to last, for a fingerprint."""
    return sorted({(count - 1) * step // 15 for step in range(16)})


class Row(dict[str, Any]):
    """A sample with its targets, which keeps its source's settings on its way through torch's data set tools."""

    settings: Mapping[str, Any] = {}


def unshared(value: Any) -> Any:
    """A copy of a container and all that it holds, which a user may then change. Anything else comes back as it is."""
    return copy.deepcopy(value) if isinstance(value, list | tuple | dict | set | bytearray) else value


def snapshot(value: Any) -> Any:
    """A data set may fill the same buffer again, and a PIL image may not have read its file yet."""
    if is_tensor(value):
        return value.detach().clone()
    return np.array(value) if isinstance(value, np.ndarray) else to_array(unshared(value))
