"""How much memory caches may take."""

import threading
import weakref

import numpy as np

from vicinal.loading import machine
from vicinal.loading.cache.block import Block

SHARE = 0.25  # of the available memory, for all the loaders of all the ranks on a machine
_IS_SET, _LIMIT, _AT_FIRST, _TAKEN = range(4)

_lock = threading.Lock()
_budgets: "weakref.WeakSet[Budget]" = weakref.WeakSet()


class Budget:
    """One loader's claim on memory: `cache_bytes` of its own, or what other loaders leave of the default share.

    With a name, it is one budget for that loader on all the ranks of the machine.
    """

    def __init__(self, cache_bytes: int | None, name: str | None = None) -> None:
        self._block, self._own = Block(32, name), cache_bytes is not None
        self._numbers, self.name = np.frombuffer(self._block.memory, np.int64), self._block.name
        self._copies = 1 if self.name else machine.local_ranks()  # each of which sees the same free memory
        with _lock, self._block.locked():
            _budgets.add(self)
            if not self._numbers[_IS_SET]:
                free = machine.available_bytes()
                share = int(SHARE * (free + _taken_by_all())) // self._copies
                self._numbers[_LIMIT] = share if cache_bytes is None else min(cache_bytes, free)
                self._numbers[[_AT_FIRST, _IS_SET]] = self._left(), 1
        # Choices go by what was left at first, so that every rank makes the same.
        self.limit, self.at_first = self._numbers[[_LIMIT, _AT_FIRST]].tolist()

    @property
    def taken(self) -> int:
        return self._numbers.item(_TAKEN)

    @property
    def left(self) -> int:
        with _lock:
            return self._left()

    def take(self, size: int) -> bool:
        with _lock, self._block.locked():
            fits = size <= self._left()
            self._numbers[_TAKEN] += size * fits
        return fits

    def _left(self) -> int:
        return max(self._numbers.item(_LIMIT) - (self.taken if self._own else _taken_by_all() // self._copies), 0)


def _taken_by_all() -> int:
    return sum({budget.name or id(budget): budget.taken * budget._copies for budget in _budgets}.values())
