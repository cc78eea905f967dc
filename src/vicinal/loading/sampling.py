"""Epochs in which samples come in proportion to weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.interop import to_array
from vicinal.core.keys import shuffle, stream
from vicinal.loading.sources.base import Source

MAX_EPOCH_SIZE = 2**31
OCCURRENCE = 32  # an item of an epoch is its sample's index, with the number of its occurrence from this bit on


@dataclass(frozen=True, eq=False)
class Sampling:
    """Systematic sampling: a sample that is due 2.3 times comes two or three times. So it is with a whole class."""

    weights: Floats
    size: int
    classes: Ints | None = None

    @classmethod
    def checked(cls, source: Source, weights: Any, size: int | None) -> "Sampling":
        count, classes = len(source), None
        size = count if size is None else checks.whole_number("Loader", "epoch_size", size, 1, MAX_EPOCH_SIZE)
        if isinstance(weights, str):
            checks.option("Loader", "weights", weights, ("balanced",))
            classes = _classes(source)
            return cls(1 / np.bincount(classes)[classes], size, classes)
        given = np.ones(count) if weights is None else np.array(to_array(weights))
        if given.dtype.kind not in "biuf" or given.shape != (count,):
            problem = f"weights must be 'balanced', or a number for each of the {count:,} samples"
            raise ValueError(f"Loader: {problem}, got {given.dtype} of shape {given.shape}")
        if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
            raise ValueError("Loader: weights must be finite, none negative, and not all zero")
        return cls(given.astype(np.float64) / given.max(), size)

    def items(self, seed: int, epoch: int) -> Ints:
        """Not yet shuffled."""
        line = np.flatnonzero(self.weights)
        shuffle(line, stream("sampling", seed, epoch))
        if self.classes is not None:
            line = line[self.classes[line].argsort(kind="stable")]
        # The samples lie end to end, each as long as its weight, and evenly spaced points pick them.
        ends = self.weights[line].cumsum()
        first_point = (stream("first point", seed, epoch) % 2**20 + 0.5) / 2**20
        passed = np.floor(ends / ends[-1] * self.size + first_point).astype(np.int64)
        counts = np.diff(passed, prepend=0)
        occurrences = np.arange(self.size) - np.repeat(passed - counts, counts)
        return np.asarray(np.repeat(line, counts) | occurrences << OCCURRENCE)


def _classes(source: Source) -> Ints:
    labels = source.labels
    if labels is None or labels.ndim != 1 or (labels.dtype.kind == "f" and (labels != np.floor(labels)).any()):
        raise ValueError(
            "Loader: weights='balanced' needs a source that knows each sample's class before reading it. "
            "Pass a weight for each sample instead, such as 1 / np.bincount(labels)[labels]."
        )
    return np.unique(labels, return_inverse=True)[1]
