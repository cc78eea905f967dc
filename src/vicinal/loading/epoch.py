"""One pass over the data: chunks go out to threads, and batches come back in order."""

import copy
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.buffers import Buffers
from vicinal.core.errors import DecodeError, cause_in_words
from vicinal.core.interop import to_array
from vicinal.loading.assembly import Assembly, BatchRows
from vicinal.loading.batch import Batch
from vicinal.loading.job import Job
from vicinal.loading.pace import Pace
from vicinal.loading.share import Share
from vicinal.loading.stats import Stats
from vicinal.loading.storage.remote import IN_FLIGHT
from vicinal.loading.storage.requests import Requests
from vicinal.loading.work import Failure, Work
from vicinal.loading.workers import Pending, Workers

_BATCHES_AHEAD = 2
_LAST_BATCHES = 8  # of a rank that must make up for lost batches: none of them goes out before all are known


class _Finished(NamedTuple):
    tally: Mapping[str, float]
    failures: dict[int, Failure]
    labels: dict[int, Any]  # by position, if reading gave them
    cost: tuple[int, float, int]  # samples, seconds, and bytes for each


@dataclass
class Epoch:
    """A rank's share of the order. A chunk is only a unit of work: no result depends on its size."""

    work: Work
    share: Share
    threads: int
    skips: bool
    stacks: bool
    buffers: Buffers
    pace: Pace
    stats: Stats
    _failures: dict[int, Failure] = field(default_factory=dict)
    _labels: dict[int, Any] = field(default_factory=dict)
    _requests: WeakSet[Requests] = field(default_factory=WeakSet)

    def batches(self) -> Generator[tuple[Batch, int], None, None]:
        """Each batch, and how many of the share's steps are then done."""
        self._assembly = Assembly(self.share, self.buffers, self.stacks)
        self._positions = self.share.positions(self.work.whole_groups)
        self._ends = self._positions.searchsorted(self.share.stops)  # for each batch, how many of those it takes
        self._pending: deque[tuple[int, Pending[_Finished]]] = deque()
        self._submitted = self._ready = 0
        self._workers, owed = Workers(self.threads), len(self.share)
        try:
            for number in range(len(self.share)):
                self._wait_for(number)
                rows = self._readable_rows(number)
                steps = min(self._steps_for(number, owed), len(rows))
                for batch in self._batches(number, np.array_split(rows, steps) if steps > 1 else [rows][:steps]):
                    owed -= 1
                    yield batch, len(self.share) - owed if self._keeps_step else number + 1
        finally:
            for requests in list(self._requests):
                requests.cancel()
            self._workers.stop()
            self._pending.clear()
            del self._assembly
        if owed and self._keeps_step and self.work.order.shuffle:
            raise DecodeError(
                f"Rank {self.share.rank} can read too few of its last samples to take as many steps as the others. "
                "stats() names the unreadable ones: replace or remove them."
            )

    @property
    def _keeps_step(self) -> bool:
        return self.skips and self.share.ranks > 1

    def _steps_for(self, number: int, owed: int) -> int:
        """A batch is split to make up for those of which nothing could be read, so that no rank takes fewer steps."""
        if not self._keeps_step:
            return 1
        later = len(self.share) - number - 1
        if 0 < later < _LAST_BATCHES:
            self._wait_for(number + later)
            samples = (self.share.stops - self.share.starts)[-later:].sum()
            later = min(later, samples - sum(len(self._failed(other)) for other in range(-later, 0)))
        return max(owed - later, 1)

    def _wait_for(self, number: int) -> None:
        began, end = perf_counter(), self._ends.item(number)
        self._submit_beyond(end)
        while self._ready < end:
            self._ready, chunk = self._pending.popleft()
            self._collect(chunk.result())
            self._submit_beyond(end)
        self.stats.add({"wait": perf_counter() - began})

    def _submit_beyond(self, end: int) -> None:
        ahead, total = max(_BATCHES_AHEAD * self.share.batch_size, 2 * self.threads * self.pace.size), self._ends[-1]
        ahead = max(ahead, IN_FLIGHT * self.work.source.is_remote)
        if self.work.mixing:
            ahead = max(_BATCHES_AHEAD, self.threads + 1) * self.share.batch_size
        while self._submitted < min(end + ahead, total):
            if self.work.mixing:
                stop = self._ends.item(self._ends.searchsorted(self._submitted, "right"))
            elif self.pace.settled or self.work.source.is_remote or len(self._pending) < 2 * self.threads:
                stop = self._submitted + self.pace.next_size(int(total) - self._submitted, self.threads)
            else:
                break
            stop += -stop % self.work.whole_groups
            positions, requests = self._positions[self._submitted : stop], Requests()
            if self.work.source.is_remote:  # so that the bytes arrive while earlier chunks are worked on
                self._requests.add(requests)
                self.work.reader.request(self.work.indices(positions), requests)
            task = partial(_run, positions, self.work, self._assembly, requests)
            self._pending.append((stop, self._workers.submit(task)))
            self._submitted = stop

    def _collect(self, finished: _Finished) -> None:
        self.pace.observe(*finished.cost)
        self._failures |= finished.failures
        self._labels |= finished.labels
        self.stats.add(finished.tally)

    def _failed(self, number: int) -> list[int]:
        start, stop = self.share.starts.item(number), self.share.stops.item(number)
        return sorted(position for position in self._failures if start <= position < stop)

    def _readable_rows(self, number: int) -> Ints:
        start, failed = self.share.starts.item(number), self._failed(number)
        for position in failed:
            failure = self._failures.pop(position)
            if not (self.skips and failure.is_unreadable):
                raise failure.error()
            self.stats.skip(failure.sample, cause_in_words(failure.cause))
        rows = np.arange(self.share.stops.item(number) - start)
        return np.delete(rows, np.array(failed) - start) if failed else rows

    def _batches(self, number: int, pieces: list[Ints]) -> Iterator[Batch]:
        for rows, parts in zip(pieces, self._assembly.take(number, pieces), strict=True):
            positions = self.share.starts[number] + rows
            self.stats.add({"samples": len(rows), "batches": 1})
            known = {"labels": self._labels_at(positions), "indices": self.work.indices(positions)}
            yield Batch(**known | self.work.source.finished(parts))

    def _labels_at(self, positions: Ints) -> Any:
        if self.work.source.labels is not None:
            known = self.work.source.labels[self.work.indices(positions)]
            return copy.deepcopy(known) if known.dtype.hasobject else known
        if not self._labels:
            return None
        labels = [to_array(self._labels.pop(position)) for position in positions.tolist()]
        if all(label is None for label in labels):
            return None
        stackable = all(isinstance(label, int | float | str | np.generic | np.ndarray) for label in labels)
        return (
            np.array(labels) if stackable and len({np.shape(label) for label in labels}) == 1 else copy.deepcopy(labels)
        )


def _run(positions: Ints, work: Work, assembly: Assembly, requests: Requests) -> _Finished:
    job, began, sinks = Job(requests=requests), perf_counter(), []

    def write(plan: Any, keys: Any, readable: Ints) -> None:
        sinks.append(BatchRows(assembly, readable))
        plan.write(sinks[-1])

    failures = work.run(positions, job, write)
    job.enter("augment")
    places = zip(positions.tolist(), work.indices(positions).tolist(), strict=True) if job.labels else ()
    labels = {position: job.labels[index] for position, index in places if index in job.labels}
    cost = len(positions), perf_counter() - began, sinks[-1].all_row_bytes if sinks else 0
    return _Finished(job.tally, failures, labels, cost)
