"""One chunk, from reading to writing, with its errors put in the user's terms."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.errors import DecodeError, MixedRowsError, RowError, SampleError, UnreadableError, cause_in_words
from vicinal.core.keys import Drawn, Keys
from vicinal.core.mixing import soften_labels
from vicinal.core.op import Op
from vicinal.core.plan import Plan
from vicinal.core.targets import rows_of
from vicinal.loading.job import Job, Reader
from vicinal.loading.order import Order
from vicinal.loading.share import Share
from vicinal.loading.sources.base import Source


class Failure(NamedTuple):
    sample: str
    cause: Exception

    @property
    def is_unreadable(self) -> bool:
        return not isinstance(self.cause, RowError)

    def error(self) -> SampleError:
        if self.is_unreadable:
            problem = f"Cannot read {self.sample}: {cause_in_words(self.cause)}"
            error: SampleError = DecodeError(
                f'{problem}. Replace it, or pass on_error="skip" to leave out unreadable samples.'
            )
            error.__cause__ = self.cause
        else:
            error = SampleError(f"Cannot augment {self.sample}: {self.cause}")
            error.__cause__ = self.cause.__cause__
        return error


@dataclass(frozen=True)
class Work:
    source: Source
    reader: Reader
    stages: Sequence[tuple[int, Op]]  # those that the reader has not done
    order: Order
    epoch: int
    items: Ints  # the whole epoch's
    whole_groups: int  # chunks start and end at multiples of this
    mixing: Op | None  # the pipeline, if it mixes a batch's samples. Each chunk is then one batch

    def indices(self, positions: Ints) -> Ints:
        return self.order.indices_of(self.items[positions])

    def run(
        self, positions: Ints, job: Job, finish: Callable[[Plan, Keys, Ints], None], traced: bool = False
    ) -> dict[int, Failure]:
        """Read and draw for some positions, and hand the plan to `finish`. Returns the positions that failed.

        The others run as if an unreadable sample were not there. An op's error ends the chunk, but the samples before
        it still run, so that the error comes with its own batch however the chunks fall.
        """
        failures: dict[int, Failure] = {}
        while len(positions):
            keys = self.order.keys(self.epoch, self.items[positions], positions)
            if traced:
                keys.trace, keys.chunk = [[] for _ in positions], keys.indices
            try:
                with closing(job):
                    finish(self._plan(keys, job), keys, positions)
                break
            except UnreadableError as error:
                found = self._unreadable(positions, error.causes)
            except RowError as error:
                if isinstance(error, MixedRowsError) and not self.mixing and (halves := self._halves(positions)):
                    early, late = (self.run(half, job, finish, traced) for half in halves)
                    return failures | early | late
                # A damaged file's header can upset an op or a batch before its pixels are looked at.
                damaged = self.source.damaged(keys.indices)
                found = self._unreadable(positions, damaged) or self._refused(positions, error)
            failures |= found
            positions = positions[~np.isin(positions, list(found))]
        return failures

    def _plan(self, keys: Keys, job: Job) -> Plan:
        if self.mixing is None:
            return job.plan(self.reader, self.stages, keys)
        job.enter("read")
        samples, indices = self.reader.read(keys, job), keys.indices
        if self.source.labels is not None:
            samples.targets = {**samples.targets, "labels": rows_of("labels", self.source.labels, indices)}
        elif any(label is not None for label in job.labels.values()):
            samples.targets = {**samples.targets, "labels": rows_of("labels", job.labels, indices)}
        soften_labels(self.mixing, samples)
        return job.draw(samples, self.stages, keys)

    def explain(self, position: int, share: Share) -> list[Drawn]:
        first, stop = share.batch_around(position) if self.mixing else (position, position + 1)
        traces: dict[int, list[Drawn]] = {}

        def record(plan: Plan, keys: Keys, positions: Ints) -> None:
            traces.update(zip(positions.tolist(), keys.trace or (), strict=True))

        group = np.arange(first - first % self.whole_groups, min(stop + -stop % self.whole_groups, len(self.items)))
        failures = self.run(group, Job(), record, traced=True)
        if position in failures:
            raise failures[position].error()
        return traces[position]

    def _unreadable(self, positions: Ints, causes: dict[int, Exception]) -> dict[int, Failure]:
        places = zip(positions.tolist(), self.indices(positions).tolist(), strict=True)
        return {at: Failure(self.source.name(index), causes[index]) for at, index in places if index in causes}

    def _refused(self, positions: Ints, error: RowError) -> dict[int, Failure]:
        culprit = positions.item(error.row)
        failure = Failure(self.source.name(self.indices(positions).item(error.row)), error)
        first = 0 if self.mixing else culprit - culprit % self.whole_groups
        return dict.fromkeys(positions[positions >= first].tolist(), failure)

    def _halves(self, positions: Ints) -> tuple[Ints, Ints] | None:
        groups = positions // self.whole_groups
        early = groups <= (groups[0] + groups[-1]) // 2
        return None if early.all() else (positions[early], positions[~early])
