"""From any labelled source to a part in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.compose import Compose
from vicinal.core.keys import Keys
from vicinal.loading.job import Job
from vicinal.loading.loader import Loader
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.stored import Stored
from vicinal.search.scoring.modalities import Images, Modality, Sounds, Texts
from vicinal.search.scoring.parts import Part, choose

_BATCH, _LOOKED_AT, _LEAST_KEPT, _MAX_BYTES = 16, 64, 10, 2**30


class Reading:
    """`names` stands in for the source's `classes`, if it has none."""

    def __init__(self, source: Any, seed: int, on_error: str, names: Sequence[str] = ()) -> None:
        self._loader = partial(
            Loader, shuffle=True, seed=seed, cache="none", stack=False, on_error=on_error, rank=0, world_size=1
        )
        self._seed, self._glances = seed, self._loader(source, batch_size=1)
        self._source = self._glances.source
        own = getattr(source, "classes", getattr(getattr(source, "dataset", None), "classes", None))
        self.names = [str(name) for name in (names if own is None else own)]
        batch = self._glances.peek()
        _checked(batch.labels)
        self._sample = batch.inputs[0]
        self._kind = Job().plan(self._source, (), Keys.start(0, 0, batch.indices)).result()

    def modality(self, size: int) -> Modality:
        sample = self._sample
        if isinstance(sample, str):
            return Texts()
        if rate := self._kind.settings.get("sample_rate"):
            return Sounds.like(self._shapes(), rate)
        if isinstance(sample, np.ndarray) and sample.dtype == np.uint8 and sample.ndim in (2, 3):
            return Images.like(self._shapes(), size)
        found = f"{sample.dtype} of shape {sample.shape}" if isinstance(sample, np.ndarray) else f"{sample!r:.60}"
        raise ValueError(
            f"Task: a sample is {found}. Give pictures as uint8 (before any ToTensor), texts as str, or audio with "
            "its rate, as in vc.Arrays(clips, labels, sample_rate=16000)."
        )

    def _shapes(self) -> list[tuple[int, ...]]:
        """Of some samples, taken one by one, as each may be large."""
        with closing(iter(self._glances)) as batches:
            return [self._turned(each).shape for batch in islice(batches, _LOOKED_AT) for each in batch.inputs or ()]

    def _turned(self, sample: Any) -> Any:
        """Tensors have their channels first."""
        return np.moveaxis(sample, 0, -1) if self._kind.tensors and sample.ndim == 3 else sample

    def part(self, modality: Modality, most: int) -> tuple[Part, list[str]]:
        """About `most` samples, and the name of each label."""
        chosen = self._chosen(modality, min(most, _MAX_BYTES // modality.sample_bytes))
        indices, labels, inputs = zip(*sorted(chosen, key=itemgetter(0)), strict=True)
        values, numbers = np.unique(labels, return_inverse=True)
        are_named = values.dtype.kind in "iu" and values[0] >= 0 and values[-1] < len(self.names)
        names = [self.names[value] if are_named else str(value) for value in values.tolist()]
        return Part(modality.stack(inputs), numbers, np.array(indices)), names

    def _chosen(self, modality: Modality, most: int) -> Iterator[tuple[int, Any, Any]]:
        """Each one's index, label and input. Files that are not needed are not read."""
        source, places = self._source, np.arange(len(self._source))
        wanted = None
        if source.labels is not None:
            wanted = set(
                choose(np.unique(source.labels, return_inverse=True)[1], most, self._seed, _LEAST_KEPT).tolist()
            )
            if isinstance(source, FileSource | Stored):
                source, places = source.subset(sorted(wanted)), np.array(sorted(wanted))
        counts, seen = Counter[Any](), 0
        for batch in self._loader(source, Compose(modality.preparation), batch_size=_BATCH):
            labels = _checked(batch.labels).tolist() if len(batch.indices) else []
            for index, label, sample in zip(places[batch.indices].tolist(), labels, batch.inputs or (), strict=True):
                counts[label], seen = counts[label] + 1, seen + 1
                if (seen <= most or counts[label] <= _LEAST_KEPT) if wanted is None else index in wanted:
                    yield index, label, modality.stack([self._turned(sample)])[0]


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
