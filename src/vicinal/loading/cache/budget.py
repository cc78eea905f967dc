"""How much memory caches may take."""

import os
import weakref

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.loading import machine
from vicinal.loading.cache.block import Block, name_for

SHARE = 0.25  # of the available memory, for all the loaders of all the ranks on a machine
_IS_SET, _LIMIT, _AT_FIRST, _TAKEN = range(4)
_ACCOUNTS = 4096
_BYTES, _IS_OPEN = range(2)


class _Ledger:
    """What each live budget has taken: of this process or, if it is shared, of the job's processes on this machine."""

    def __init__(self, is_shared: bool) -> None:
        self.block = Block(16 * _ACCOUNTS, name_for("ledger") if is_shared else None)
        self._accounts = np.frombuffer(self.block.memory, np.int64).reshape(2, _ACCOUNTS)
        self.copies = 1 if self.block.name else machine.local_ranks()  # each of which sees the same free memory

    @property
    def taken(self) -> int:
        return int(self._accounts[_BYTES].sum()) * self.copies

    def open_account(self, owner: object) -> Ints:
        """Under the lock. Closing takes none, because the garbage collector may do it anywhere."""
        account = self._accounts[:, self._accounts[_IS_OPEN].argmin()]
        account[_IS_OPEN] = 1
        weakref.finalize(owner, _close, account, os.getpid())
        return account


def _close(account: Ints, opener: int) -> None:
    if os.getpid() == opener:  # a fork doesn't free its parent's memory
        account[_BYTES] = 0
        account[_IS_OPEN] = 0


_ledgers: "weakref.WeakValueDictionary[bool, _Ledger]" = weakref.WeakValueDictionary()


class Budget:
    """One loader's claim on memory: `cache_bytes` of its own, or what other loaders leave of the default share.

    With `has_company`, those include the other ranks' loaders, whatever they load. With a name too, it is one budget
    for that loader on all the ranks of the machine.
    """

    def __init__(self, cache_bytes: int | None, name: str | None = None, has_company: bool = False) -> None:
        self._ledger = ledger = _ledgers.get(has_company) or _ledgers.setdefault(has_company, _Ledger(has_company))
        self._block, self._own = Block(32, name), cache_bytes is not None
        self._numbers, self.name = np.frombuffer(self._block.memory, np.int64), self._block.name
        with ledger.block.locked(), self._block.locked():
            self._account = ledger.open_account(self)
            if not self._numbers[_IS_SET]:
                free = machine.available_bytes()
                share = int(SHARE * (free + _taken_by_all())) // ledger.copies
                self._numbers[_LIMIT] = share if cache_bytes is None else min(cache_bytes, free)
                self._numbers[[_AT_FIRST, _IS_SET]] = self.left, 1
        # Choices go by what was left at first, so that every rank makes the same.
        self.limit, self.at_first = self._numbers[[_LIMIT, _AT_FIRST]].tolist()

    @property
    def left(self) -> int:
        taken = self._numbers.item(_TAKEN) if self._own else _taken_by_all() // self._ledger.copies
        return max(self._numbers.item(_LIMIT) - taken, 0)

    def take(self, size: int) -> bool:
        with self._ledger.block.locked(), self._block.locked():
            fits = size <= self.left
            self._numbers[_TAKEN] += size * fits
            self._account[_BYTES] += size * fits
        return fits


def _taken_by_all() -> int:
    return sum(ledger.taken for is_shared in (False, True) if (ledger := _ledgers.get(is_shared)))
