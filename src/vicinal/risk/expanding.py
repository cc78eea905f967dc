"""`X, y` with augmented copies, for learners that take all their data at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

from vicinal.core import checks
from vicinal.core.arrays import Array, Bools, Ints
from vicinal.core.keys import Keys, shuffle, stream
from vicinal.core.op import Op
from vicinal.core.seeds import resolve_seed
from vicinal.risk import pipelines
from vicinal.risk.data import Data, epoch

_NAME = "expand"
_BLOCKS = 10  # within which rows are mixed, and so the most folds that a mixed table has


@dataclass(frozen=True, eq=False)
class Expanded:
    """Unpacks as `X, y`. The originals come first, and then each round of copies, all in the order given."""

    X: Any
    y: Any
    groups: Ints  # rows of different groups share no sample, as GroupKFold needs
    indices: Ints  # the row that each was made from
    is_original: Bools

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def splits(self, folds: int = 5, seed: int = 0) -> list[tuple[Ints, Ints]]:
        """For `cv=`: each fold trains on all the rows of the other groups, and tests on its own originals."""
        if not self.is_original.any():
            raise ValueError("splits: there are no originals to test on. Pass originals=True to expand.")
        count = int(self.groups.max()) + 1
        folds = checks.whole_number("splits", "folds", folds, 2, count)
        fold = _dealt(count, folds, stream("folds", checks.whole_number("splits", "seed", seed, low=0)))[self.groups]
        return [(np.flatnonzero(fold != at), np.flatnonzero((fold == at) & self.is_original)) for at in range(folds)]


def expand(
    pipeline: Op,
    X: Any,
    y: Any = None,
    *,
    copies: int = 10,
    originals: bool = True,
    seed: int | None = None,
    groups: Any = None,
    columns: Sequence[Any] | None = None,
) -> Expanded:
    """`X, y` with `copies` augmentations of every row. A DataFrame gives a DataFrame.

    The pipeline gets a DataFrame's `columns`, by default those of numbers, and the others are repeated. `groups` names
    rows that belong together. A mixed row's class is drawn from its soft label, and float labels are blended.
    """
    pipeline = pipelines.checked(_NAME, "pipeline", pipeline)
    copies, originals = checks.whole_number(_NAME, "copies", copies, low=1), checks.flag(_NAME, "originals", originals)
    data = Data(_NAME, X, pipeline, columns)
    if data.is_source:
        checks.refuse(_NAME, "X", "an array, a DataFrame or a list (give a source to vc.Loader)", X, TypeError)
    labels, count, seed = data.checked_labels(y), len(data), resolve_seed(_NAME, seed)
    numbers, rounds = _group_numbers(groups, count), copies + originals
    if pipeline.mixes:
        blocks = max(min(_BLOCKS, int(numbers.max()) + 1, count // 2), 1)
        numbers = _dealt(int(numbers.max()) + 1, blocks, stream("blocks", seed))[numbers]
    table = _Table(count, rounds, labels)
    if originals:
        table.add(data, pipelines.without_draws(pipeline), range(1), 0)
    if not pipeline.mixes:
        table.add(data, pipeline, range(originals, rounds), seed)
    for block in range(numbers.max() + 1) if pipeline.mixes else ():
        table.add(data, pipeline, range(originals, rounds), stream(seed, block), np.flatnonzero(numbers == block))
    indices = np.tile(np.arange(count), rounds)
    inputs = data.as_given(table.inputs.tolist() if table.inputs.dtype == object else table.inputs, indices)
    if data.frame is not None:
        inputs = inputs.reset_index(drop=True)
    is_original = np.arange(len(indices)) < count * originals
    return Expanded(inputs, _like(y, table.labels), numbers[indices], indices, is_original)


def _group_numbers(groups: Any, count: int) -> Ints:
    if groups is None:
        return np.arange(count)
    if np.shape(groups) != (count,):
        checks.refuse(_NAME, "the shape of groups", f"({count},), as X has so many rows", np.shape(groups))
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def _dealt(count: int, hands: int, key: int) -> Ints:
    """A random hand for each of `count` things, with as even a number in each as can be."""
    dealt = np.arange(count) % hands
    shuffle(dealt, key)
    return dealt


def _like(given: Any, labels: Any) -> Any:
    if not hasattr(given, "iloc"):
        return labels
    if given.ndim == 2:
        return type(given)(labels, columns=given.columns)
    return type(given)(labels, name=given.name, dtype=given.dtype)


class _Table:
    """The result, filled in batch by batch."""

    inputs: Array

    def __init__(self, count: int, rounds: int, labels: Array | None) -> None:
        self._count, self._rows, self._given = count, count * rounds, labels

    def add(self, data: Data, pipeline: Op, rounds: range, seed: int, part: Ints | None = None) -> None:
        labels, classes = self._given if pipeline.mixes else None, None
        if labels is not None:
            classes, labels = _classes_and_labels(labels, pipelines.stated_classes(pipeline))
            pipeline = pipeline if classes is None else pipelines.with_classes(pipeline, len(classes))
        # Labels that stay as they are go in too, so that masks among them are refused and not left behind.
        loader = data.loader(self._given if labels is None else labels, pipeline, data.batch_size(None), seed, part)
        for number in rounds:
            for indices, views, (mixed, *_) in epoch(loader):
                if len(views) > 1:
                    raise ValueError(f"{_NAME}: copies= does the work of Views here. Take it out.")
                rows = number * self._count + (indices if part is None else part[indices])
                self._put(rows, views[0])
                if classes is not None:
                    shares = mixed.cumsum(axis=1, dtype=float)
                    drawn = Keys.start(seed, number, indices).uniform("class") * shares[:, -1]
                    mixed = classes[(shares <= drawn[:, None]).sum(axis=1)]
                elif labels is not None and self.labels.dtype.kind != "f":
                    self.labels: Any = self.labels.astype(float)
                if labels is not None:
                    self.labels[rows] = mixed.reshape(len(rows), *self.labels.shape[1:])

    def _put(self, rows: Ints, inputs: Any) -> None:
        if not isinstance(inputs, np.ndarray):
            inputs = np.fromiter(inputs, object, len(inputs))
        if not hasattr(self, "inputs"):
            self._start(inputs)
        if inputs.shape[1:] != self.inputs.shape[1:]:
            shapes = f"{self.inputs.shape[1:]} and {inputs.shape[1:]}"
            raise ValueError(f"{_NAME}: rows must have one shape, got {shapes}. End the pipeline with a fixed size.")
        if not np.can_cast(inputs.dtype, self.inputs.dtype):
            self.inputs = self.inputs.astype(np.result_type(inputs, self.inputs))
        self.inputs[rows] = inputs

    def _start(self, inputs: Array) -> None:
        needed, free = self._rows * (inputs[:1].nbytes + 32), psutil.virtual_memory().available
        if needed > free:
            raise ValueError(
                f"{_NAME}: {self._rows:,} rows need {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free. "
                "Ask for fewer copies, or train on the batches of a vc.Loader."
            )
        self.inputs = np.zeros((self._rows, *inputs.shape[1:]), inputs.dtype)
        self.labels = None if self._given is None else np.concatenate([self._given] * (self._rows // self._count))


def _classes_and_labels(labels: Array, stated: int | None) -> tuple[Array | None, Array]:
    """The classes, unless the labels are quantities, and the labels for a mixing op."""
    if labels.size != len(labels) or (labels.dtype.kind == "f" and stated is None):
        return None, labels
    classes, numbers = np.unique(labels.reshape(-1), return_inverse=True)
    if stated in (None, len(classes)):
        return classes, numbers
    if labels.dtype.kind not in "iuf":
        raise ValueError(f"{_NAME}: the pipeline has num_classes={stated}, but y has {len(classes)} classes")
    return np.arange(stated, dtype=labels.dtype), labels.reshape(-1)
