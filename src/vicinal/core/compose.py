"""Ops made of other ops."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from vicinal.core import checks
from vicinal.core.choice import Choice
from vicinal.core.keys import Keys
from vicinal.core.op import Op

MAX_DEPTH = 50
_MAX_WEIGHT = 1e100  # keeps their sum finite


class Container(Op):
    """An op that only arranges others."""

    must_lead: ClassVar[bool] = False  # only valid as a pipeline's first stage
    keeps_positions = True  # the ops inside it answer for themselves

    @property
    def other_draws(self) -> Sequence[str]:
        return ()

    @cached_property
    def is_random(self) -> bool:
        return super().is_random

    @cached_property
    def mixes(self) -> bool:
        return super().mixes

    @cached_property
    def changes_every_row(self) -> bool:
        return super().changes_every_row

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children if isinstance(child, Container)), default=0)

    def _set_ops(self, ops: Any) -> None:
        # A set's order changes from run to run.
        if not isinstance(ops, Op | Iterable) or isinstance(ops, Set | str):
            checks.refuse(self, "ops", "a list of ops", ops, TypeError)
        self._set(ops=(ops,) if isinstance(ops, Op) else tuple(ops))
        self._check_children()

    def _check_children(self) -> None:
        for child in self.children:
            if not isinstance(child, Op):
                wanted = "a vicinal op (build it, as in image.ToTensor(); wrap a function in vc.Lambda)"
                checks.refuse(self, "each op", wanted, child, TypeError)
        if self.depth > MAX_DEPTH:
            raise ValueError(f"{type(self).__name__}: ops are nested more than {MAX_DEPTH} deep")
        stages = [stage for child in self.children for stage in child.stages]
        for stage in stages[1:] if isinstance(self, Compose) else stages:
            if isinstance(stage, Container) and stage.must_lead:
                raise ValueError(f"{type(self).__name__}: {type(stage).__name__} must be the pipeline's first stage")

    def _check_one_dtype(self) -> None:
        for op in self.walk():
            if op.changes_dtype:
                name, inner = type(self).__name__, type(op).__name__
                raise ValueError(f"{name}: {inner} must apply to every sample. Put it after the {name}.")


def unfold_in_turn(ops: Sequence[Op], keys: Keys) -> Iterator[tuple[Op, Keys]]:
    for position, op in enumerate(ops):
        yield from op.unfold(keys.at(position))


@dataclass(frozen=True)
class Compose(Container):
    """Apply ops one after another."""

    ops: Sequence[Op]

    def __post_init__(self) -> None:
        self._set_ops(self.ops)

    @property
    def children(self) -> Sequence[Op]:
        return self.ops

    @cached_property
    def stages(self) -> Sequence[Op]:
        return tuple(stage for op in self.ops for stage in op.stages)

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        return unfold_in_turn(self.stages, keys)


@dataclass(frozen=True)
class OneOf(Container):
    """Apply one of the ops, with chances in proportion to `weights`. A tiny-batch shares the choice."""

    ops: Sequence[Op]
    weights: Sequence[float] | None = None

    def __post_init__(self) -> None:
        self._set_ops(self.ops)
        self._check_one_dtype()
        if not self.ops:
            checks.refuse(self, "ops", "a list of at least one op", self.ops)
        if self.weights is not None:
            weights = tuple(
                checks.number(self, "each of the weights", w, 0, _MAX_WEIGHT) for w in checks.listed(self.weights)
            )
            if len(weights) != len(self.ops) or not any(weights):
                checks.refuse(self, "weights", f"{len(self.ops)} numbers, one for each op and not all zero", weights)
            self._set(weights=weights)

    @property
    def children(self) -> Sequence[Op]:
        return self.ops

    @cached_property
    def choices(self) -> Sequence[Choice]:
        return (Choice("op", tuple(self.weights or [1.0] * len(self.ops)), shared=True),)

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        chosen = self.choices[0].draw(keys)
        keys.note(self, choice=chosen)
        for position in range(len(self.ops)) if self.changes_every_row else np.unique(chosen).tolist():
            yield from self.ops[position].unfold(keys.take(np.flatnonzero(chosen == position)).at(position))


@dataclass(frozen=True)
class RandomApply(Container):
    """Apply all the ops with chance `p`, else none. Each sample tosses its own coin."""

    ops: Sequence[Op]
    p: float = 0.5

    def __post_init__(self) -> None:
        self._set_ops(self.ops)
        self._check_one_dtype()
        self._set(p=checks.number(self, "p", self.p, 0, 1))

    @property
    def children(self) -> Sequence[Op]:
        return self.ops

    @cached_property
    def choices(self) -> Sequence[Choice]:
        return (Choice.chance(self.p),)

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        applied = self.choices[0].draw(keys) == 1
        keys.note(self, applied=applied)
        if applied.any() or self.changes_every_row:
            yield from unfold_in_turn(self.ops, keys.take(np.flatnonzero(applied)))


@dataclass(frozen=True)
class Sharing(Container):
    """Sets whether a tiny-batch shares the draws inside `op`. The innermost setting wins."""

    op: Op
    shares: ClassVar[bool]

    def __post_init__(self) -> None:
        self._check_children()

    @property
    def children(self) -> Sequence[Op]:
        return (self.op,)

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        return self.op.unfold(replace(keys, sharing=self.shares))


class Shared(Sharing):
    """A tiny-batch shares every draw of `op`, crops and flips too."""

    shares = True


class PerSample(Sharing):
    """Each sample makes every draw of `op` for itself, choices too."""

    shares = False
