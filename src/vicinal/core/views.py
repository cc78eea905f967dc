"""Several augmented views of each sample, for self-supervised learning."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vicinal.core import checks
from vicinal.core.compose import Container
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.plan import Plan, begin, extend
from vicinal.core.samples import Samples
from vicinal.core.sink import Sink

MAX_VIEWS = 1000


class ViewsPlan(Plan):
    """A plan for each view, all on the same samples."""

    @classmethod
    def after(cls, plan: Plan) -> Plan:
        return cls(plan.trunk())

    def accepts(self, op: Op, keys: Keys) -> bool:
        return isinstance(op, Views)

    def add(self, op: Any, keys: Keys) -> None:
        shared = copy.copy(self.samples)
        shared.targets = {name: rows for name, rows in self.samples.targets.items() if name != "labels"}
        self.plans = []
        for number, view in enumerate(op.each):
            keys.note(op, view=number)
            self.plans.append(extend(begin(shared), enumerate(view.stages), keys.at(number)))

    def extended(self, stage: Op, keys: Keys) -> Plan:
        _check_fits_in_a_view(stage, RowError)
        self.plans = [plan.extended(stage, keys.at(number)) for number, plan in enumerate(self.plans)]
        return self

    def write(self, sink: Sink) -> None:
        for number, plan in enumerate(self.plans):
            plan.write(sink.part(number))
        if "labels" in self.samples.targets:
            sink.keep("labels", self.samples.targets["labels"])

    def result(self) -> Samples:
        raise RowError("Views gives several results for each sample, so it can't be part of another op")


@dataclass(frozen=True)
class Views(Container):
    """Give a list of results for each sample: one from each of `ops`, or `count` from each. It is read only once.

    Every view has its own draws, in `ops` and in the stages that follow.
    """

    ops: Sequence[Op]
    count: int | Sequence[int] = 1
    plan_type = ViewsPlan
    changes_dtype = True

    def __post_init__(self) -> None:
        self._set_ops(self.ops)
        counts = tuple(checks.whole_number(self, "count", each, 1, MAX_VIEWS) for each in checks.listed(self.count))
        if not self.ops or len(counts) not in (1, len(self.ops)):
            checks.refuse(self, "count", f"a number, or one for each of at least one op ({len(self.ops)})", self.count)
        self._set(count=counts * (len(self.ops) // len(counts)))
        if len(self.each) > MAX_VIEWS:
            checks.refuse(self, "the number of views", f"at most {MAX_VIEWS}", len(self.each))
        for op in self.ops:
            _check_fits_in_a_view(op, ValueError)

    @property
    def children(self) -> Sequence[Op]:
        return self.ops

    @property
    def each(self: Any) -> Sequence[Op]:
        return [op for op, count in zip(self.ops, self.count, strict=True) for _ in range(count)]

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        yield self, keys


def _check_fits_in_a_view(stage: Op, error: type[ValueError]) -> None:
    for op in stage.walk():
        if isinstance(op, Views):
            raise error("A pipeline can have only one Views. Give it all the views.")
        if op.mixes and not op.children:
            raise error(f"{type(op).__name__} would give each view other labels. Put it before Views.")
