"""What sources have in common whose samples are files, in a folder or within a larger file."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.errors import DecodeError, UnreadableError, cause_in_words
from vicinal.core.keys import Keys
from vicinal.loading.job import Job
from vicinal.loading.sources.base import Source
from vicinal.loading.storage.places import Places
from vicinal.loading.storage.requests import Requests

Decode = Callable[[bytes, int], Any]  # a file's bytes, and its index


class FileSource(Source):
    """A subclass knows what the bytes decode to, and `paths` knows where they are."""

    paths: Places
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
        self.paths = self.paths.subset(picks)
        self.labels = None if self.labels is None else self.labels[picks]

    def _identifying(self) -> Iterable[Any]:
        return self.paths.identifying()

    def name(self, index: int) -> str:
        return f"{self.paths[index]} (sample {index})"

    def stamps(self, indices: Ints) -> Ints:
        return self.paths.stamps(indices)

    def file_bytes(self, index: int) -> bytes:
        return self.paths.read(index)

    @property
    def is_remote(self) -> bool:
        return self.paths.is_remote

    def request(self, indices: Ints, requests: Requests) -> None:
        requests.send(self.paths, indices.tolist())

    def reading(self, indices: Ints, job: Job) -> Callable[[int], bytes]:
        """`file_bytes` for these samples. Remote ones are all asked for at once."""
        if not self.is_remote:
            return self.file_bytes
        self.request(indices, job.requests)
        return partial(job.requests.read, self.paths)

    def _each(self, keys: Keys, job: Job, decode: Decode) -> list[Any]:
        samples, causes, file_bytes = [], dict[int, Exception](), self.reading(keys.indices, job)
        for index in keys.indices.tolist():
            try:
                job.enter("read")
                data = file_bytes(index)
                job.enter("decode")
                samples.append(decode(data, index))
            except (OSError, ValueError) as cause:
                causes[index] = cause
        if causes:
            raise UnreadableError(causes)
        return samples

    def _item(self, index: int, decode: Decode) -> Any:
        """A sample and its label, so that torch's data set tools take a source. A loader doesn't come this way."""
        index = range(len(self))[index]
        try:
            sample = decode(self.file_bytes(index), index)
        except (OSError, ValueError) as cause:
            raise DecodeError(f"Cannot read {self.name(index)}: {cause_in_words(cause)}. Replace it.") from cause
        return sample if self.labels is None else (sample, self.labels.item(index))
