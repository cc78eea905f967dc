"""Ranks make sure that they mean the same epoch, through their process group's key-value store.

No collective is used, so nothing can hang. A rank makes a claim, and waits a while for the others to make it too. Two
ranks disagree if neither has ever made the other's latest claim. A rank that is only late checks when it comes.
"""

import json
import os
import socket
import time
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from vicinal.adapters.torch import ProcessGroup
from vicinal.core.keys import stream

PATIENCE = 30.0  # seconds for which a rank waits for the others at the start of an epoch
SEED_PATIENCE = 300.0  # and for rank 0's seed, without which it can't go on
_GRACE = 2.0  # for which another rank's claim may be left over from before
_ALONE = "A shuffled loader that only one rank uses, or that has its own part of the data, needs rank=0, world_size=1."

_PREFIX = f"vicinal/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}"  # torchrun's store outlives its workers
_made: Counter[int] = Counter()  # how often this process has made each claim


def ranks_on_this_machine(group: ProcessGroup) -> int:
    """Those that have asked so far."""
    return _join(group, f"{_PREFIX}/machine/{socket.gethostname()}")


def _join(group: ProcessGroup, key: str) -> int:
    """How many different ranks have, this one included."""
    is_first_time = group.store.add(f"{key}/by/{group.rank}", 1) == 1
    return int(group.store.add(f"{key}/ranks", int(is_first_time)))


class Claim:
    def __init__(self, group: ProcessGroup, terms: Mapping[str, Any]) -> None:
        self._group, self._store, self._terms = group, group.store, dict(terms)
        self._kind = stream(json.dumps(self._terms))
        self._key = f"{_PREFIX}/{self._kind}/{_made[self._kind]}"
        self._counts = True
        _made[self._kind] += 1
        ranks_on_this_machine(group)  # so that the count is whole once a claim is confirmed
        _join(group, self._key)
        self._store.set(f"{_PREFIX}/latest/{group.rank}", json.dumps([self._key, self._terms]))

    def forget(self) -> None:
        """The next claim with these terms is this one again."""
        _made[self._kind] -= self._counts
        self._counts = False

    def first_ranks_seed(self, own: int, needs_it: bool) -> int:
        key = f"{self._key}/seed"
        if self._group.rank == 0:
            self._store.set(key, str(own))
        if self._group.rank == 0 or not needs_it:
            return own
        if not self._wait(lambda: self._store.check([key]), SEED_PATIENCE):
            self._fail(f"rank 0 has not used this loader within {SEED_PATIENCE:g} s, so it has no seed. Pass seed=.")
        return int(self._store.get(key))

    def confirm(self, after_glance: "Claim | None") -> None:
        """`after_glance` is the loader's last claim, if it took no more than one batch of that epoch."""
        if self._wait(lambda: self._store.add(f"{self._key}/ranks", 0) >= self._group.size, PATIENCE):
            return
        if after_glance is not None and after_glance._store.add(f"{after_glance._key}/left", 0) < self._group.size:
            self._fail(
                f"the ranks disagree on the epoch: rank {self._group.rank} starts epoch {self._terms['epoch']}, and "
                "others have not left the one before. To look at a batch without starting an epoch, call peek()."
            )
        problem = f"Loader: rank {self._group.rank} goes on with its part of epoch {self._terms['epoch']}"
        warnings.warn(f"{problem}, which others have not started after {PATIENCE:g} s. {_ALONE}", stacklevel=1)

    def leave(self) -> None:
        """After no more than one batch."""
        if self._counts:
            self.forget()
            with suppress(RuntimeError):  # the job may be ending
                self._store.add(f"{self._key}/left", 1)

    def _wait(self, is_done: Callable[[], bool], patience: float) -> bool:
        began = agreed = time.monotonic()
        while not is_done():
            now, difference = time.monotonic(), self._difference()
            agreed = agreed if difference else now
            if now - agreed > _GRACE:
                self._store.set(f"{self._key}/difference", difference)
                self._fail(difference)
            if now - began > patience and not difference:
                return False
            time.sleep(min(max((now - began) / 4, 0.0005), 0.05))
        return True

    def _difference(self) -> str:
        """With rank 0 or a neighbour, or one that a rank with the same claim has found."""
        rank, size, store = self._group.rank, self._group.size, self._store
        for other in sorted({0, (rank - 1) % size, (rank + 1) % size} - {rank}):
            latest = f"{_PREFIX}/latest/{other}"
            if store.check([latest]) and not store.check([f"{self._key}/by/{other}"]):
                key, terms = json.loads(store.get(latest))
                differing = [name for name in self._terms if terms.get(name, self._terms[name]) != self._terms[name]]
                if differing and not store.check([f"{key}/by/{rank}"]):
                    return self._in_words(differing[0], other, terms)
        return store.get(f"{self._key}/difference").decode() if store.check([f"{self._key}/difference"]) else ""

    def _in_words(self, name: str, other: int, terms: Mapping[str, Any]) -> str:
        sides = f"rank {self._group.rank} has {name}={self._terms[name]}, and rank {other} has {name}={terms[name]}"
        if name in ("samples", "data"):
            return f"the ranks disagree on the data: {sides}. Give each the whole source. {_ALONE}"
        if name in ("epoch", "position"):
            return f"the ranks disagree on the epoch: {sides}. Load the same state, and start each epoch, on all."
        way_out = "Give all the same seed, or none" if name == "seed" else "Give all the same arguments"
        return f"the ranks disagree on the {name}: {sides}. {way_out}."

    def _fail(self, problem: str) -> None:
        self.forget()
        raise RuntimeError(f"Loader: {problem}")
