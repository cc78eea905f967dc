"""What the ops that mix a batch's samples with each other have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import kernel
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.plan import Plan
from vicinal.core.samples import Located, Loose, Samples, Stacked
from vicinal.core.simd import pointer
from vicinal.core.sink import Sink, copy_rows, first_misfit

MAX_CLASSES = 10_000_000


class Mixture(ABC):
    """What a mixing op drew for its `rows`: each is made of the rows `parts`, in the `shares` that its label gets."""

    rows: Ints
    parts: Ints  # (rows, parts)
    shares: Floats
    entries: Mapping[str, Sequence[Any]] = {}  # its rows' new boxes and keypoints

    def shapes(self, located: Located, name: str) -> Ints:
        return located.shapes[self.rows]

    @abstractmethod
    def write(self, located: Located, name: str, addresses: Ints) -> None:
        """Mix the "inputs" or the "masks"."""


class MixPlan(Plan):
    """Ops join as long as they mix different rows, as the entries of a OneOf do. All then read unmixed samples."""

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples)
        self._mixtures: list[Mixture] = []
        self._plain = np.ones(len(samples), bool)

    def accepts(self, op: Op, keys: Keys) -> bool:
        return op.plan_type is MixPlan and bool(self._plain[keys.rows].all())

    def add(self, op: Any, keys: Keys) -> None:
        if not self._mixtures:
            located = self.samples.locate(dense=True)
            if located is None:
                raise RowError(f"{type(op).__name__} takes arrays of numbers")
            self._located = located.beside(self.samples.targets, self.samples.settings)
        self._mixtures.append(op.draw(keys, self._located))
        self._plain[keys.rows] = False

    def write(self, sink: Sink) -> None:
        sink.settings = self.samples.settings
        self._write_arrays(self._located, "inputs", sink)
        for name, rows in self.samples.targets.items():
            if name == "masks" and (masks := rows.locate(dense=True)):
                self._write_arrays(masks, name, sink.part(name))
            elif name == "labels":
                self._write_labels(rows.locate(dense=True), sink.part(name))
            else:
                sink.keep(name, self._entries(name, rows))

    def _write_arrays(self, located: Located, name: str, sink: Sink) -> None:
        shapes = located.shapes.copy()
        for mixture in self._mixtures:
            shapes[mixture.rows] = mixture.shapes(located, name)
        addresses = self._place(located, shapes, sink)
        for mixture in self._mixtures:
            mixture.write(located, name, addresses[mixture.rows])

    def _write_labels(self, labels: Any, sink: Sink) -> None:
        addresses, count = self._place(labels, labels.shapes, sink), math.prod(labels.shapes[0].tolist())
        for mixture in self._mixtures:
            _mix_labels(labels.addresses, count, mixture.parts, mixture.shares, addresses[mixture.rows])

    def _place(self, located: Located, shapes: Ints, sink: Sink) -> Ints:
        """Each row's address, with the rows that no op mixes already copied there."""
        addresses, plain = sink.place(shapes, located.dtype, located.tensors), self._plain
        if plain.any():
            copy_rows(addresses[plain], located.addresses[plain], shapes[plain].prod(axis=1) * located.dtype.itemsize)
        return addresses

    def _entries(self, name: str, rows: Samples) -> Samples:
        changed = [mixture for mixture in self._mixtures if name in mixture.entries]
        if not changed:
            return rows
        items = [rows.copy_of(row) for row in range(len(rows))]
        for mixture in changed:
            for row, entry in zip(mixture.rows.tolist(), mixture.entries[name], strict=True):
                items[row] = entry
        return Loose(items)


@kernel
def _mix_labels(given: Ints, count: int, parts: Ints, shares: Floats, targets: Ints) -> None:
    """Each label is `count` float32 at its address."""
    for row in range(len(targets)):
        mixed = pointer(targets[row], np.float32)
        for part in range(parts.shape[1]):
            source, share = pointer(given[parts[row, part]], np.float32), np.float32(shares[row, part])
            for column in range(count):
                mixed[column] = share * source[column] + (mixed[column] if part else np.float32(0))


class Mixer(Op):
    """An op whose result depends on the other samples of the batch."""

    num_classes: int | None
    label_smoothing: float
    plan_type = MixPlan
    mixes = True

    def draw(self, keys: Keys, samples: Located) -> Mixture:
        raise NotImplementedError

    def _check_labelling(self) -> None:
        if self.num_classes is not None:
            self._set(num_classes=checks.whole_number(self, "num_classes", self.num_classes, 1, MAX_CLASSES))
        self._set(label_smoothing=checks.number(self, "label_smoothing", self.label_smoothing, 0, 1))

    def _check_one_shape(self, samples: Located) -> None:
        row = first_misfit(samples.shapes, samples.shapes[0])
        if row >= 0:
            shapes = " and ".join(str(tuple(samples.shapes[at].tolist())) for at in (0, row))
            raise RowError(
                f"{type(self).__name__} mixes samples of one shape, got {shapes}. Crop or resize first.", row
            )

    def soften(self, labels: Samples) -> Samples:
        """Labels as float32 that can be mixed. Class numbers become one-hot rows."""
        name, classes = type(self).__name__, self.num_classes
        given = labels.array[labels.picks] if isinstance(labels, Stacked) else _stacked(name, labels)
        if given.dtype.kind not in "biuf":
            raise RowError(f"{name} takes class numbers or rows of floats as labels, got {given.dtype}")
        if given.ndim == 1 and (classes is not None or given.dtype.kind != "f"):
            soft = _one_hot(name, given, classes)
        elif classes is not None and given.shape[1:] != (classes,):
            raise RowError(f"{name} has num_classes={classes}, but each label has the shape {given.shape[1:]}")
        else:
            soft = given.astype(np.float32)
        if self.label_smoothing:
            if soft.ndim != 2:
                raise RowError(f"{name}: label_smoothing needs classes. Pass num_classes, or leave it out.")
            soft *= np.float32(1 - self.label_smoothing)
            soft += np.float32(self.label_smoothing / soft.shape[1])
        return Stacked(soft, np.arange(len(soft)))


def _stacked(name: str, labels: Samples) -> Array:
    items = [np.asarray(labels.copy_of(row)) for row in range(len(labels))]
    if len({item.shape for item in items}) > 1:
        raise RowError(f"{name} takes labels of one shape")
    return np.stack(items)


def _one_hot(name: str, given: Array, classes: int | None) -> Array:
    if classes is None:
        raise RowError(f"{name} needs num_classes to mix class numbers. For regression, give the labels as floats.")
    wrong = ~((given >= 0) & (given < classes) & (given == np.floor(given)))
    if wrong.any():
        row = int(wrong.argmax())
        raise RowError(f"{name} has num_classes={classes}, but the label is {given[row]}", row)
    soft = np.zeros((len(given), classes), np.float32)
    soft[np.arange(len(given)), given.astype(np.int64)] = 1
    return soft


def soften_labels(pipeline: Op, samples: Samples) -> None:
    """Before any op draws, so that labels have one form whether or not a batch is mixed."""
    if "labels" not in samples.targets:
        return
    mixers = {(op.num_classes, op.label_smoothing): op for op in pipeline.walk() if isinstance(op, Mixer)}
    if len(mixers) > 1:
        raise RowError("The mixing ops of one pipeline must have the same num_classes and label_smoothing")
    samples.targets = {**samples.targets, "labels": mixers.popitem()[1].soften(samples.targets["labels"])}
