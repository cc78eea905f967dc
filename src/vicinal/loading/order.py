"""The order of an epoch, and its tiny-batches."""

from dataclasses import dataclass

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.keys import Keys, shuffle, stream
from vicinal.core.refurbish import Refurbish
from vicinal.loading.sampling import OCCURRENCE, Sampling


@dataclass(frozen=True)
class Order:
    """Everything that decides which sample comes when, and with which keys. Reads no data."""

    samples: int
    seed: int
    shuffle: bool
    group_size: int
    refurbish: Refurbish | None
    sampling: Sampling | None = None

    @property
    def length(self) -> int:
        """Of an epoch."""
        return self.samples if self.sampling is None else self.sampling.size

    def items(self, epoch: int) -> Ints:
        """What comes in an epoch, in order. A sample's first occurrence is simply its index."""
        items = np.arange(self.samples) if self.sampling is None else self.sampling.items(self.seed, epoch)
        if not self.shuffle:
            return items
        shuffle(items, stream("order", self.seed, epoch))
        return items if self.refurbish is None else self._spread_misses(items, self.refurbish, epoch)

    def indices(self, epoch: int) -> Ints:
        return self.indices_of(self.items(epoch))

    def indices_of(self, items: Ints) -> Ints:
        return items if self.sampling is None else items & (1 << OCCURRENCE) - 1

    def keys(self, epoch: int, items: Ints, positions: Ints) -> Keys:
        """Keys for items that stand at the given positions in the epoch's order."""
        keys = Keys.start(self.seed, epoch, items, positions // self.group_size if self.group_size > 1 else None)
        keys.indices = self.indices_of(items)
        return keys

    def _spread_misses(self, items: Ints, refurbish: Refurbish, epoch: int) -> Ints:
        """Space the samples that are due for a refresh evenly, so that every batch takes about as long."""
        due = (epoch + refurbish.phases(self.seed, self.indices_of(items))) % refurbish.reuse == 0
        misses = int(due.sum())
        if misses == 0:
            return items
        # The random offset gives each position the same chance of holding a miss.
        offset = stream("spread", self.seed, epoch) % len(items)
        slots = np.zeros(len(items), bool)
        slots[(np.arange(misses) * len(items) + offset) // misses] = True
        spread = np.empty_like(items)
        spread[slots], spread[~slots] = items[due], items[~due]
        return spread
