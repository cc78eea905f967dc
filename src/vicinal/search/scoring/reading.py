"""From any labelled source to a part in memory."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.compose import Compose
from vicinal.core.keys import Keys
from vicinal.loading.job import Job
from vicinal.loading.loader import Loader
from vicinal.loading.sources.files import FileSource
from vicinal.search.scoring.modalities import Images, Modality, Sounds, Texts
from vicinal.search.scoring.parts import Part, choose

_BATCH, _LEAST_KEPT = 64, 10


class Reading:
    """`names` stands in for the source's `classes`, if it has none."""

    def __init__(self, source: Any, names: Sequence[str] = ()) -> None:
        self._shuffled = _loader(source, shuffle=True)
        self._source = self._shuffled.source
        own = getattr(source, "classes", None) or getattr(getattr(source, "dataset", None), "classes", None)
        self.names = [str(name) for name in own or names]
        self._glance = self._shuffled.peek()
        _checked(self._glance.labels)
        self._first = Job().plan(self._source, (), Keys.start(0, 0, np.zeros(1, np.int64))).result()

    def modality(self, size: int) -> Modality:
        samples = self._glance.inputs
        first = samples[0]
        if isinstance(first, str):
            return Texts()
        if rate := self._first.settings.get("sample_rate"):
            return Sounds.like(samples, rate)
        if isinstance(first, np.ndarray) and first.dtype == np.uint8 and first.ndim in (2, 3):
            return Images.like(self._channels_last(samples), size)
        found = f"{first.dtype} of shape {first.shape}" if isinstance(first, np.ndarray) else f"{first!r:.60}"
        raise ValueError(
            f"Task: a sample is {found}. Give pictures as uint8 (before any ToTensor), texts as str, or audio with "
            "its rate, as in vc.Arrays(clips, labels, sample_rate=16000)."
        )

    def part(self, modality: Modality, most: int, seed: int) -> tuple[Part, list[str]]:
        """About `most` samples, and the name of each label."""
        inputs, labels, indices = list[Any](), list[Array](), list[Ints]()
        for samples, their_labels, their_indices in self._batches(modality, most, seed):
            inputs.extend(modality.stack(self._channels_last(samples)))
            labels.append(their_labels)
            indices.append(their_indices)
        values, numbers = np.unique(np.concatenate(labels), return_inverse=True)
        part = Part(modality.stack(inputs), numbers, np.concatenate(indices))
        if self._source.labels is None:
            part = part.take(choose(numbers, most, seed, _LEAST_KEPT))
        are_named = values.dtype.kind in "iu" and values[0] >= 0 and values[-1] < len(self.names)
        return part, [self.names[value] if are_named else str(value) for value in values.tolist()]

    def _batches(self, modality: Modality, most: int, seed: int) -> Iterator[tuple[list[Any], Array, Ints]]:
        """Files that are not needed are not read."""
        source, places = self._source, np.arange(len(self._source))
        wanted = np.ones(len(source), bool)
        if source.labels is not None:
            wanted = np.isin(places, choose(np.unique(source.labels, return_inverse=True)[1], most, seed, _LEAST_KEPT))
        if isinstance(source, FileSource):
            source, places = source.subset(places[wanted].tolist()), places[wanted]
        for batch in _loader(source, Compose(modality.preparation)):
            indices = places[batch.indices]
            if len(rows := np.flatnonzero(wanted[indices])):
                yield [batch.inputs[row] for row in rows], _checked(batch.labels)[rows], indices[rows]

    def _channels_last(self, samples: list[Any]) -> list[Any]:
        return (
            [np.moveaxis(each, 0, -1) if each.ndim == 3 else each for each in samples]
            if self._first.tensors
            else samples
        )


def _loader(source: Any, pipeline: Compose | None = None, shuffle: bool = False) -> Loader:
    return Loader(source, pipeline, batch_size=_BATCH, shuffle=shuffle, seed=0, cache="none", stack=False)


def _checked(given: Any) -> Array:
    if given is None:
        raise ValueError("Task: the source has no labels. Give a folder for each class, or a table's label column.")
    labels = np.asarray(given)
    if labels.dtype.kind == "f" and np.isfinite(labels).all() and (labels == labels.round()).all():
        labels = labels.astype(np.int64)
    if labels.dtype == object and all(isinstance(label, str) for label in labels):
        labels = labels.astype(str)
    if labels.ndim != 1 or labels.dtype.kind not in "biuU":
        raise ValueError(f"Task: each label must be one class, as a whole number or a name, got {given[0]!r:.60}")
    return labels
