"""Reusing the costly first part of an augmentation (Lee et al., "Refurbish Your Training Data", USENIX ATC 2021)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.compose import Container, unfold_in_turn
from vicinal.core.keys import Keys, stream, words
from vicinal.core.op import Op
from vicinal.core.views import Views

MAX_REUSE = 1_000_000


@dataclass(frozen=True)
class Refurbish(Container):
    """As a pipeline's first stage: a loader keeps the output of `ops` and uses it for `reuse` epochs.

    Each sample has a phase in 0..reuse-1, and draws afresh whenever `epoch + phase` is a multiple of `reuse`.
    """

    ops: Sequence[Op]
    reuse: int
    must_lead = True

    def __post_init__(self) -> None:
        self._set_ops(self.ops)
        self._set(reuse=checks.whole_number(self, "reuse", self.reuse, 1, MAX_REUSE))
        if self.mixes or any(isinstance(op, Views) for op in self.walk()):
            raise ValueError("Refurbish keeps one result for each sample alone. Put mixing ops and Views after it.")

    @property
    def children(self) -> Sequence[Op]:
        return self.ops

    def phases(self, seed: int, indices: Ints) -> Ints:
        """Each run of `reuse` neighbours holds every phase once, turned by a random amount."""
        turns = words(stream("phase", seed), indices // self.reuse) % np.uint64(self.reuse)
        return (indices + turns.astype(np.int64)) % self.reuse

    def generations(self, seed: int, epoch: int, indices: Ints) -> Ints:
        """How often each sample has been refreshed by this epoch."""
        return (epoch + self.phases(seed, indices)) // self.reuse

    def inner_keys(self, keys: Keys) -> Keys:
        """Keys that stay the same through a generation, and that no tiny-batch shares."""
        generations = self.generations(keys.seed, keys.epoch, keys.indices)
        own = words(stream("kept", keys.seed), keys.indices) ^ words(stream("generation", keys.seed), generations)
        keys.note(self, generation=generations)
        return replace(keys, own=own, group=own)

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        return unfold_in_turn(self.ops, self.inner_keys(keys))
