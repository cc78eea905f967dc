"""One training of one small model."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from vicinal.core.arrays import Array
from vicinal.core.compose import Compose
from vicinal.core.op import Op
from vicinal.loading.loader import Loader
from vicinal.loading.sources.arrays import Arrays
from vicinal.search.scoring.modalities import Modality
from vicinal.search.scoring.models import networks
from vicinal.search.scoring.models.optimiser import Optimiser
from vicinal.search.scoring.parts import Part

_SMALLEST_BATCH, _LARGEST_BATCH, _FEWEST_STEPS, _SMOOTHING = 32, 128, 12, 0.1
_lock = threading.Lock()
_counts_before: list[int] = []  # an entry for each thread that is at work


@contextmanager
def _one_thread() -> Iterator[None]:
    """Small nets use cores better side by side, and sums then come out the same however many cores there are."""
    with _lock:
        # A new thread starts with the count that was set last, which may be another child's 1.
        _counts_before.append(max([torch.get_num_threads(), *_counts_before]))
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_counts_before.pop())


class Child:
    """On a CPU its weights depend only on its arguments, whatever other threads do."""

    def __init__(
        self,
        modality: Modality,
        classes: int,
        part: Part,
        recipe: Op,
        epochs: int,
        seed: int,
        loading: Mapping[str, Any],
    ) -> None:
        self._modality, self._epochs, self._epoch = modality, epochs, 0
        size = min(max(len(part) // _FEWEST_STEPS, _SMALLEST_BATCH), _LARGEST_BATCH, len(part))
        self.loader = self._loader(part, recipe, batch_size=size, shuffle=True, seed=seed, drop_last=True, **loading)
        with _one_thread():
            self._network = networks.build(modality, classes, seed)
        self._optimiser = Optimiser(self._network, epochs * len(self.loader))

    def _loader(self, part: Part, recipe: Op, **options: Any) -> Loader:
        source = Arrays(part.inputs, part.labels, sample_rate=self._modality.sample_rate)
        return Loader(source, Compose([recipe, *self._modality.features]), threads=1, rank=0, world_size=1, **options)

    def train(self, until: int | None = None) -> None:
        """Go on until that many epochs are done, or to the end."""
        while self._epoch < (self._epochs if until is None else min(until, self._epochs)):
            self.learn(self.loader)

    def learn(self, batches: Any) -> None:
        """One epoch, from batches like those of `loader`."""
        self._network.train()
        with _one_thread(), torch.enable_grad():
            for inputs, labels in batches:
                logits, targets = self._network(inputs), self._network.tensor(labels)
                self._optimiser.step(torch.nn.functional.cross_entropy(logits, targets, label_smoothing=_SMOOTHING))
        self._epoch += 1

    def logits(self, part: Part, augmentation: Op | None = None) -> Array:
        """A row for each sample."""
        loader = self._loader(part, augmentation or Compose([]), batch_size=_LARGEST_BATCH, shuffle=False, seed=0)
        self._network.eval()
        with _one_thread(), torch.no_grad():
            return np.concatenate([self._network(inputs).cpu().numpy() for inputs, _ in loader])
