"""Bytes for each sample in flat memory: one table and one arena, and no Python object for any sample."""

import mmap
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from vicinal.core.arrays import Bools, Bytes, Ints
from vicinal.core.jit import kernel, quick, signed
from vicinal.core.simd import SLACK, touch
from vicinal.loading.cache.block import Block, name_for
from vicinal.loading.cache.budget import Budget
from vicinal.loading.job import Job

Size = TypeVar("Size", int, Ints)

_ALIGNMENT = 8
_HUGE_PAGE = 2 << 20
_HUGE_FROM = 8 * _HUGE_PAGE  # a smaller store would waste too large a share
_LEAD = 2 * _HUGE_PAGE
_IS_SET, _IS_USABLE, _USED, _PAID, _CHANGED, _HEADER = range(6)
_OFFSET, _SIZE, _STAMP, _USERS, _DETAILS = range(5)


class Claim(NamedTuple):
    missing: Ints  # the rows whose entries can't be read
    writable: Bools  # for each row
    written: Bools  # the claimer sets it for each row whose entry it has made whole


class Store:
    """Whatever comes first stays, until the budget is spent. Evicting would gain nothing under shuffling.

    Many chunks may read an entry at once, in any thread or rank. None ever waits: a chunk that needs to write an entry
    that is in use does without the store. The ranks that share a budget share its stores. `holds` is whatever a store's
    contents depend on besides the source, or None to keep it private.
    """

    def __init__(self, name: str, samples: int, budget: Budget, details: int = 0, holds: object = ()) -> None:
        self.name, self._budget, columns = name, budget, _DETAILS + details
        front = 8 * (_HEADER + samples * columns)
        is_shared = budget.name and holds is not None and front <= budget.at_first
        front += -front % mmap.PAGESIZE
        self._block = Block(front + budget.at_first + SLACK, name_for(budget.name, name, holds) if is_shared else None)
        memory = self._block.memory
        self._header = np.frombuffer(memory, np.int64, _HEADER)
        self._table = np.frombuffer(memory, np.int64, samples * columns, 8 * _HEADER).reshape(samples, columns)
        self.offsets, self.sizes, self.details = (
            self._table[:, _OFFSET],
            self._table[:, _SIZE],
            self._table[:, _DETAILS:],
        )
        self.arena: Bytes = np.frombuffer(memory, np.uint8, offset=front)
        self.address: int = self.arena.ctypes.data
        with self._block.locked():
            self.is_new = not self._header[_IS_SET]
            if self.is_new:
                self._header[[_IS_USABLE, _IS_SET]] = budget.take(self._table.nbytes), 1
        self.usable = bool(self._header[_IS_USABLE])
        self._mapped = _HUGE_FROM + -self.address % _HUGE_PAGE
        with suppress(AttributeError, OSError, ValueError):  # not Linux, or a small store
            memory.madvise(mmap.MADV_HUGEPAGE, front + self._mapped)

    @property
    def used(self) -> int:
        return self._header.item(_USED)

    @property
    def table_bytes(self) -> int:
        return self._table.nbytes * self.usable

    def note_change(self) -> None:
        self._header[_CHANGED] = 1

    def take_change(self) -> bool:
        """Whether a change was noted since any rank last asked."""
        with self._block.locked():
            changed, self._header[_CHANGED] = self._header.item(_CHANGED), 0
        return bool(changed)

    def set_aside(self, size: int) -> bool:
        """Take memory for `size` bytes in all from the budget now, before another store can."""
        with self._block.locked():
            return self._pay_for(size)

    def _pay_for(self, size: int) -> bool:
        due = size - self._header.item(_PAID)
        if not self.usable or size > len(self.arena) - SLACK or (due > 0 and not self._budget.take(due)):
            return False
        self._header[_PAID] += max(due, 0)
        return True

    def _allocate(self, size: int) -> int:
        """The offset of fresh memory, or -1. Under the lock."""
        start = self.used
        if not self._pay_for(start + size):
            return -1
        self._header[_USED] = start + size
        return start

    def _map_ahead(self) -> None:
        """Two threads that fault on one huge page each clear a page. So one of them maps it beforehand."""
        first = self._mapped
        self._mapped = last = first + max(self.used + _LEAD - first, 0) // _HUGE_PAGE * _HUGE_PAGE
        if first < last:
            _touch(self.arena[first:last])

    def make_room(self, indices: Ints, sizes: Ints) -> Ints:
        """An offset for each of some claimed samples to be written at, or -1."""
        short = self.sizes[indices] < sizes
        if short.any():
            needed = aligned(sizes[short])
            with self._block.locked():
                start = self._allocate(int(needed.sum()))
            if start >= 0:
                self.offsets[indices[short]], self.sizes[indices[short]] = start + needed.cumsum() - needed, needed
                self._map_ahead()
        return np.where(self.sizes[indices] < sizes, -1, self.offsets[indices])

    def room(self, index: int, size: int) -> Bytes | None:
        """For one sample, which need not be claimed. Its bytes stay as they were if they fit."""
        if self.sizes.item(index) < size:
            if self.used + size > self._header.item(_PAID) + self._budget.left:  # most files of a large source
                return None
            with self._block.locked():
                if self.sizes.item(index) < size:
                    if (offset := self._allocate(aligned(size))) < 0:
                        return None
                    self.offsets[index], self.sizes[index] = offset, aligned(size)
            self._map_ahead()
        offset = self.offsets.item(index)
        return self.arena[offset : offset + size]

    def claim(self, indices: Ints, stamps: Ints, job: Job) -> Claim:
        """Keep entries from other writers until the job releases them. Those good for these stamps may be read."""
        good, writable, written = np.zeros((3, len(indices)), bool)
        if self.usable:
            stamps = stamps << 1 | 1
            with self._block.locked():
                _claim(self._table, indices, stamps, good, writable)
            job.releases.append(partial(self._release, indices, stamps, good | writable, written))
        missing = np.flatnonzero(~good)
        self.count(job, hits=len(indices) - len(missing), misses=len(missing))
        return Claim(missing, writable, written)

    def _release(self, indices: Ints, stamps: Ints, held: Bools, written: Bools) -> None:
        with self._block.locked():
            _release(self._table, indices, stamps, held, written)

    def count(self, job: Job, hits: int, misses: int) -> None:
        job.tally[f"{self.name} hits"] += hits
        job.tally[f"{self.name} misses"] += misses


@quick
def _claim(table: Ints, indices: Ints, stamps: Ints, good: Bools, writable: Bools) -> None:
    for row, index in enumerate(indices):
        good[row] = table[index, _STAMP] == stamps[row]
        writable[row] = not good[row] and table[index, _USERS] == 0
        table[index, _STAMP] *= not writable[row]
        table[index, _USERS] += good[row] or writable[row]


@quick
def _release(table: Ints, indices: Ints, stamps: Ints, held: Bools, written: Bools) -> None:
    for row, index in enumerate(indices):
        table[index, _USERS] -= held[row]
        if written[row]:
            table[index, _STAMP] = stamps[row]


@kernel
def _touch(memory: Bytes) -> None:
    """Map huge pages by a write that changes nothing, as another thread may be writing there already."""
    for offset in range(0, len(memory), _HUGE_PAGE):
        touch(signed(memory.ctypes.data) + offset)


def aligned(size: Size) -> Size:
    return (size + _ALIGNMENT - 1) & -_ALIGNMENT
