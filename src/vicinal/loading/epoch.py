"""One pass over the data: chunks go out to threads, and batches come back in order."""

import copy
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.buffers import Buffers
from vicinal.core.errors import cause_in_words
from vicinal.core.interop import to_array
from vicinal.loading.assembly import Assembly, BatchRows
from vicinal.loading.batch import Batch
from vicinal.loading.cache.layers import Layers
from vicinal.loading.job import Job
from vicinal.loading.pace import Pace
from vicinal.loading.stats import Stats
from vicinal.loading.work import Failure, Work
from vicinal.loading.workers import Pending, Workers

_BATCHES_AHEAD = 2


class _Finished(NamedTuple):
    job: Job
    failures: dict[int, Failure]
    cost: tuple[int, float, int]  # samples, seconds, and bytes for each


@dataclass
class Epoch:
    """Positions `start` to `stop` of the order. A chunk is only a unit of work: no result depends on its size."""

    work: Work
    start: int
    stop: int
    batch_size: int
    threads: int
    skips: bool
    stacks: bool
    layers: Layers
    buffers: Buffers
    pace: Pace
    stats: Stats
    _failures: dict[int, Failure] = field(default_factory=dict)
    _labels: dict[int, Any] = field(default_factory=dict)

    def batches(self) -> Generator[tuple[Batch, int], None, None]:
        """Each batch, and the position after it."""
        self._assembly = Assembly(self.start, self.batch_size, self.buffers, self.stacks)
        self._pending: deque[tuple[int, Pending[_Finished]]] = deque()
        self._submitted = ready = self.start - self.start % self.work.whole_groups
        self._workers = Workers(self.threads)
        try:
            for start in range(self.start, self.stop, self.batch_size):
                stop = min(start + self.batch_size, self.stop)
                began = perf_counter()
                self._submit_beyond(stop)
                while ready < stop:
                    ready, chunk = self._pending.popleft()
                    self._collect(chunk.result())
                    self._submit_beyond(stop)
                self.stats.add({"wait": perf_counter() - began})
                yield from self._batch(start, stop)
        finally:
            self._workers.stop()
            self._pending.clear()
            del self._assembly

    def _submit_beyond(self, position: int) -> None:
        ahead = max(_BATCHES_AHEAD * self.batch_size, 2 * self.threads * self.pace.size)
        if self.work.mixing:
            ahead = max(_BATCHES_AHEAD, self.threads + 1) * self.batch_size
        while self._submitted < min(position + ahead, self.stop):
            if self.work.mixing:
                stop = min(self._submitted + self.batch_size, self.stop)
            elif self.pace.settled or len(self._pending) < 2 * self.threads:
                stop = self._submitted + self.pace.next_size(self.stop - self._submitted, self.threads)
            else:
                break
            stop = min(stop + -stop % self.work.whole_groups, len(self.work.indices))
            task = partial(self._run, np.arange(self._submitted, stop), self._assembly)
            self._pending.append((stop, self._workers.submit(task)))
            self._submitted = stop

    def _run(self, positions: Ints, assembly: Assembly) -> _Finished:
        job, began, sinks = Job(), perf_counter(), []

        def write(plan: Any, keys: Any, readable: Ints) -> None:
            sinks.append(BatchRows(assembly, readable))
            plan.write(sinks[-1])

        with self.layers.using(self.work.indices[positions]):
            failures = self.work.run(positions, job, write)
        job.enter("augment")
        return _Finished(
            job, failures, (len(positions), perf_counter() - began, sinks[-1].all_row_bytes if sinks else 0)
        )

    def _collect(self, finished: _Finished) -> None:
        self.pace.observe(*finished.cost)
        self._failures |= finished.failures
        self._labels |= finished.job.labels
        self.stats.add(finished.job.tally)

    def _batch(self, start: int, stop: int) -> Generator[tuple[Batch, int], None, None]:
        """The batch, unless none of it could be read."""
        failed = sorted(position for position in self._failures if start <= position < stop)
        for position in failed:
            failure = self._failures.pop(position)
            if not (self.skips and failure.is_unreadable):
                raise failure.error()
            self.stats.skip(failure.sample, cause_in_words(failure.cause))
        rows = np.delete(np.arange(stop - start), np.array(failed) - start) if failed else np.arange(stop - start)
        parts, indices = self._assembly.take(start, rows), self.work.indices[start + rows]
        if len(rows) == 0:
            return
        self.stats.add({"samples": len(indices), "batches": 1})
        yield Batch(**{"labels": self._labels_of(indices), "indices": indices} | self.work.source.finished(parts)), stop

    def _labels_of(self, indices: Ints) -> Any:
        if self.work.source.labels is not None:
            known = self.work.source.labels[indices]
            return copy.deepcopy(known) if known.dtype.hasobject else known
        if not self._labels:
            return None
        labels = [to_array(self._labels.pop(index)) for index in indices.tolist()]
        if all(label is None for label in labels):
            return None
        stackable = all(isinstance(label, int | float | str | np.generic | np.ndarray) for label in labels)
        return (
            np.array(labels) if stackable and len({np.shape(label) for label in labels}) == 1 else copy.deepcopy(labels)
        )
