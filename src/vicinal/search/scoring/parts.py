"""Labelled samples in memory, and how they are divided."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.core.arrays import Array, Ints

_MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class Part:
    """Samples as a child model gets them."""

    inputs: Array  # a stack of pictures, or objects: clips or strings
    labels: Ints
    indices: Ints  # each sample's place in its source

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: "Part") -> "Part":
        pairs = ((self.inputs, other.inputs), (self.labels, other.labels), (self.indices, other.indices))
        return Part(*map(np.concatenate, pairs))

    def take(self, rows: Ints) -> "Part":
        return Part(self.inputs[rows], self.labels[rows], self.indices[rows])

    @cached_property
    def digest(self) -> str:
        """It changes when a sample or a label does."""
        return hashlib.blake2b(b"".join([self.labels.tobytes(), *map(_digest, self.inputs)])).hexdigest()


def _digest(sample: Array | str) -> bytes:
    data = sample.encode(errors="surrogatepass") if isinstance(sample, str) else sample.tobytes()
    return hashlib.blake2b(data, digest_size=16).digest()


def _by_class(labels: Ints, seed: int) -> list[Ints]:
    """The rows of each class, shuffled."""
    rows = np.random.default_rng(seed).permutation(len(labels))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1)


def choose(labels: Ints, count: int, seed: int, least: int = 1) -> Ints:
    """About `count` rows, with the classes in proportion, but with `least` of each class that has as many."""
    share = count / len(labels)
    return np.sort(np.concatenate([rows[: max(least, round(share * len(rows)))] for rows in _by_class(labels, seed)]))


def split(whole: Part, shares: Sequence[float], classes: Sequence[str], seed: int) -> list[Part]:
    """A part for each share, after the part that is left. Every class is in each of them."""
    groups, needed = _by_class(whole.labels, seed), len(shares) + 1
    if small := [f"{classes[whole.labels[rows[0]]]!r} has {len(rows)}" for rows in groups if len(rows) < needed]:
        more = f", and {len(small) - _MOST_NAMED} more classes have too few" if len(small) > _MOST_NAMED else ""
        raise ValueError(
            f"Task: to be split, each class needs {needed} different samples, but {', '.join(small[:_MOST_NAMED])}"
            f"{more}. Add samples, or leave those classes out."
        )
    pieces = []
    for rows in groups:
        sizes = [min(max(1, round(share * len(rows))), (len(rows) - 1) // len(shares)) for share in shares]
        pieces.append(np.split(rows, np.cumsum([len(rows) - sum(sizes), *sizes[:-1]])) if shares else [rows])
    return [whole.take(np.sort(np.concatenate(rows))) for rows in zip(*pieces, strict=True)]


def without_copies(part: Part) -> Part:
    """A sample's copy on the other side of a split would reward a model for learning it by heart."""
    first: dict[bytes, int] = {}
    for row, sample in enumerate(part.inputs):
        first.setdefault(_digest(sample), row)
    return part if len(first) == len(part) else part.take(np.array(list(first.values())))
