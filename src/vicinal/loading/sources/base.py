"""What all sources have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.interop import is_tensor, to_array
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.image.plan import ImagePlan
from vicinal.loading.job import Job


class Source(ABC):
    labels: Array | None = None  # if they are known before reading
    target_names: tuple[str, ...] = ()  # of the targets that its samples come with

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, keys: Keys, job: Job) -> Samples: ...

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


def with_targets(samples: Samples, targets: Mapping[str, Samples], settings: Mapping[str, Any]) -> Samples:
    """These targets go through an image plan even if no op follows, which checks them and gives them one form."""
    if "masks" in targets or "boxes" in targets or "keypoints" in targets:
        samples.plan_type = ImagePlan
    return samples.beside(targets, settings)
