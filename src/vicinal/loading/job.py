"""What one chunk of work carries along, and the interface through which it gets its samples."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Protocol

from vicinal.core.arrays import Ints
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.plan import Plan, begin
from vicinal.core.samples import Samples
from vicinal.loading.storage.requests import Requests


@dataclass
class Job:
    """Belongs to one thread, so it needs no lock."""

    tally: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # seconds and counts
    # By index, what a user's data set gave: a chunk that starts again without a bad sample doesn't ask twice.
    inputs: dict[int, Any] = field(default_factory=dict)
    labels: dict[int, Any] = field(default_factory=dict)
    releases: list[Callable[[], None]] = field(default_factory=list)  # of the cache entries that it holds
    requests: Requests = field(default_factory=Requests)
    _stage: str = "augment"
    _since: float = field(default_factory=perf_counter)

    def enter(self, stage: str) -> str:
        """Count the time from now on under a stage. Returns the stage that ends."""
        now, ended = perf_counter(), self._stage
        self.tally[ended] += now - self._since
        self._stage, self._since = stage, now
        return ended

    def close(self) -> None:
        """The samples that it has read are no longer needed."""
        while self.releases:
            self.releases.pop()()

    def plan(self, reader: "Reader", stages: Iterable[tuple[int, Op]], keys: Keys) -> Plan:
        """Read samples and draw for them."""
        self.enter("read")
        return self.draw(reader.read(keys, self), stages, keys)

    def draw(self, samples: Samples, stages: Iterable[tuple[int, Op]], keys: Keys) -> Plan:
        plan = begin(samples)
        for position, stage in stages:
            self.enter("augment" if stage.calls_users_code else "draw")
            plan = plan.extended(stage, keys.at(position))
        self.enter("augment")
        return plan


class Reader(Protocol):
    def read(self, keys: Keys, job: Job) -> Samples:
        """The samples at `keys.indices`, with their targets. Raises UnreadableError, now or when they are fetched."""

    def request(self, indices: Ints, requests: Requests) -> None:
        """Begin to read those of a remote source's samples that no cache holds."""

    def stamps(self, indices: Ints) -> Ints:
        """For each sample, a number that changes when the sample does."""
