"""From ops to results. Neighbouring ops of one modality gather in one plan, which then runs in one go."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from vicinal.core.arrays import Array
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.core.sink import Fresh, Sink
from vicinal.core.targets import PLACED

if TYPE_CHECKING:
    from vicinal.core.op import Op


class Plan(ABC):
    """The work still to be done on a chunk. Each modality has its own kind."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples

    @abstractmethod
    def accepts(self, op: "Op", keys: Keys) -> bool:
        """Whether the op can join this plan. If not, this one runs and the op starts another."""

    @abstractmethod
    def add(self, op: Any, keys: Keys) -> None:
        """Take on an op for the rows of `keys`."""

    @abstractmethod
    def write(self, sink: Sink) -> None:
        """Set `sink.settings`, write the inputs, and hand each target to `sink.keep` or `sink.part`."""

    def result(self) -> Samples:
        sink = Fresh()
        self.write(sink)
        return sink.samples()

    def replay(self) -> Callable[[Array], Array] | None:
        """For a plan on a whole stack: a function that does the same to another of its shape, strides and dtype."""
        return None

    def trunk(self) -> Samples:
        """The result, for several plans to start from."""
        return self.result()

    def extended(self, stage: "Op", keys: Keys) -> "Plan":
        """Draw for one stage of a pipeline. Returns the plan that is left to run."""
        if self.samples.targets:
            _check_targets_follow(stage, self.samples)
        plan = self
        for op, op_keys in stage.unfold(keys):
            if not (len(op_keys) or op.changes_every_row):
                continue
            if not plan.accepts(op, op_keys):
                plan = op.plan_type.after(plan)
            plan.add(op, op_keys)
        return plan

    @classmethod
    def after(cls, plan: "Plan") -> "Plan":
        return cls(plan.result())


class EagerPlan(Plan):
    """For ops that run as Python, at once: each has `apply(samples, keys)`, which returns all the rows.

    The targets and settings stay, unless the result has its own.
    """

    def accepts(self, op: "Op", keys: Keys) -> bool:
        return op.plan_type is EagerPlan

    def add(self, op: Any, keys: Keys) -> None:
        given = self.samples
        result = op.apply(given, keys)
        result.targets = result.targets or given.targets
        if given.settings and not result.settings:
            # Users' code may have moved the axes.
            stale = () if type(op).__module__.startswith("vicinal.") and not op.calls_users_code else ("planar",)
            result.settings = {name: value for name, value in given.settings.items() if name not in stale}
        self.samples = result

    def write(self, sink: Sink) -> None:
        sink.put(self.samples)

    def result(self) -> Samples:
        return self.samples


# By a target's name: the plan that checks it and gives it one form, even where no op of its kind is drawn.
CHECKED_BY: dict[str, type[Plan]] = {}


def begin(samples: Samples) -> Plan:
    """The plan that can read these samples."""
    for name in samples.targets:
        if name in CHECKED_BY:
            return CHECKED_BY[name](samples)
    return (samples.plan_type or EagerPlan)(samples)


def extend(plan: Plan, stages: Iterable[tuple[int, "Op"]], keys: Keys) -> Plan:
    """Draw for the numbered stages of a pipeline. Returns the plan that is left to run."""
    for position, stage in stages:
        plan = plan.extended(stage, keys.at(position))
    return plan


def _check_targets_follow(stage: "Op", samples: Samples) -> None:
    """Every op of the stage, drawn or not, so that no run fails only now and then."""
    for name in PLACED:
        for op in stage.walk() if name in samples.targets else ():
            if not (op.keeps_positions or name in op.moves):
                raise RowError(f"{type(op).__name__} can't move {name} with their input. {op.why_not_moved}")
