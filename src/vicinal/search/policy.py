"""What a search finds: an op like any other, whose structure is open to read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.choice import Choice
from vicinal.core.compose import Container
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.search.dispatch import Dispatch

MAX_SUB_POLICIES = 1000
MAX_STEPS = 100  # of a sub-policy, and the most turns
MAGNITUDES = 10


@dataclass(frozen=True)
class Step(Container):
    """Apply `op` with a probability. `strength`, from 0 to 1, records how `op` was graded; a fixed op has none."""

    name: str
    op: Op
    probability: float = 1.0
    strength: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            checks.refuse(self, "name", "a string", self.name, TypeError)
        self._check_children()
        self._check_one_dtype()
        self._set(probability=checks.number(self, "probability", self.probability, 0, 1))
        if self.strength is not None:
            self._set(strength=checks.number(self, "strength", self.strength, 0, 1))

    @property
    def magnitude(self) -> int:
        """The strength on AutoAugment's scale, from 0 to 9. A fixed op has 0."""
        return round((self.strength or 0) * (MAGNITUDES - 1))

    @property
    def children(self) -> Sequence[Op]:
        return (self.op,)

    @property
    def other_draws(self) -> Sequence[str]:
        return ("whether it runs",) * (0 < self.probability < 1)

    @cached_property
    def _alone(self) -> "Policy":
        return Policy([[self]])

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        return self._alone.unfold(keys)

    def __str__(self) -> str:
        strength = "" if self.strength is None else f", strength={self.strength:.2g}"
        return f"{self.name}(p={self.probability:.2g}{strength})"


@dataclass(frozen=True)
class Policy(Container):
    """Pick one of the sub-policies, with chances in proportion to `weights`, and run its steps. Do so `turns` times.

    A tiny-batch shares the picks, whether each step runs, and the value of a picture op that draws just one.
    """

    sub_policies: Sequence[Sequence[Step]]
    weights: Sequence[float] | None = None
    turns: int = 1

    def __post_init__(self) -> None:
        subs = tuple(tuple(checks.listed(steps)) for steps in checks.listed(self.sub_policies))
        fits = len(subs) <= MAX_SUB_POLICIES and all(len(steps) <= MAX_STEPS for steps in subs)
        if not (fits and all(isinstance(step, Step) for steps in subs for step in steps)):
            wanted = f"at most {MAX_SUB_POLICIES} lists, each of at most {MAX_STEPS} search.Step"
            checks.refuse(self, "sub_policies", wanted, self.sub_policies)
        self._set(sub_policies=subs, turns=checks.whole_number(self, "turns", self.turns, 0, MAX_STEPS))
        self._check_children()
        if self.weights is not None:
            weights = tuple(
                checks.number(self, "each of the weights", w, 0, 1e100) for w in checks.listed(self.weights)
            )
            if len(weights) != len(subs) or (subs and not any(weights)):
                checks.refuse(self, "weights", f"{len(subs)} numbers, one for each sub-policy, not all zero", weights)
            self._set(weights=weights)

    @classmethod
    def join(cls, policies: Iterable[Self]) -> Self:
        """All the sub-policies of some policies, which get equal shares of the picks.

        One with fewer turns than another has its probabilities lowered, so that its ops are used as often as before.
        """
        given = list(policies)
        if not given or not all(isinstance(policy, Policy) for policy in given):
            checks.refuse("Policy.join", "policies", "one or more policies", given)
        turns = max(1, *(policy.turns for policy in given))
        subs = [
            [replace(step, probability=step.probability * (policy.turns / turns)) for step in steps]
            for policy in given
            for steps in policy.sub_policies or [()]
        ]
        weights = [share for policy in given for share in policy.shares or [1.0]]
        return cls(subs, weights if len(set(weights)) > 1 else None, turns)

    def without(self, *names: str) -> Self:
        """The policy less the steps with these names. The others run as often as before, and equals are merged."""
        kept = ([step for step in steps if step.name not in names] for steps in self.sub_policies)
        subs, weights = _merged(zip(kept, self.shares, strict=True))
        return replace(self, sub_policies=subs, weights=weights)

    @cached_property
    def steps(self) -> Sequence[Step]:
        """Those of all the sub-policies, end to end."""
        return tuple(step for steps in self.sub_policies for step in steps)

    @cached_property
    def shares(self) -> Sequence[float]:
        """The chance that a turn picks each sub-policy."""
        weights = self.weights or [1.0] * len(self.sub_policies)
        total = sum(weights)
        return tuple(weight / total for weight in weights)

    def uses(self) -> Iterator[tuple[Step, float]]:
        """Each step, and how many times a sample gets it on average."""
        for steps, share in zip(self.sub_policies, self.shares, strict=True):
            yield from ((step, self.turns * share * step.probability) for step in steps)

    @property
    def usage(self) -> dict[str, float]:
        """By an op's name: how many times a sample gets it, on average. An op that never runs is left out."""
        usage: dict[str, float] = {}
        for step, times in self.uses():
            usage[step.name] = usage.get(step.name, 0) + times
        return {name: times for name, times in usage.items() if times}

    @property
    def children(self) -> Sequence[Op]:
        return self.steps

    @cached_property
    def _distinct(self) -> tuple[list[list[Step]], list[float]]:
        """Sub-policies that do the same are one outcome."""
        running = ([step for step in steps if step.probability] for steps in self.sub_policies)
        return _merged(zip(running, self.shares, strict=True))

    @cached_property
    def choices(self) -> Sequence[Choice]:
        shares = tuple(self._distinct[1])
        turns = self.turns if len(shares) > 1 else 0
        return tuple(Choice(f"sub-policy {turn + 1}", shares, shared=True) for turn in range(turns))

    @cached_property
    def _layout(self) -> tuple[Ints, Floats, Dispatch]:
        """By sub-policy and place in it: the op's number, and its probability."""
        subs = self._distinct[0]
        shape = len(subs), max(map(len, subs), default=0)
        numbers, chances, ops = np.zeros(shape, np.int64), np.zeros(shape), list[Op]()
        for sub, steps in enumerate(subs):
            for place, step in enumerate(steps):
                numbers[sub, place], chances[sub, place] = len(ops), step.probability
                ops.append(step.op)
        return numbers, chances, Dispatch(ops)

    def unfold(self, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        numbers, chances, dispatch = self._layout
        depth = numbers.shape[1]
        if not (depth and self.turns):
            keys.note(self)
            return
        coins = keys.uniforms("runs", self.turns * depth, shared=True)
        for turn in range(self.turns):
            picked: Any = self.choices[turn].draw(keys) if self.choices else np.zeros(len(keys), np.int64)
            if keys.trace is not None:
                keys.note(self, picked=[_in_words(self._distinct[0][sub]) for sub in picked])
            for place in range(depth):
                position = turn * depth + place
                runs = coins[:, position] < chances[:, place][picked]
                yield from dispatch.unfold(np.where(runs, numbers[:, place][picked], -1), keys.at(position))

    def __str__(self) -> str:
        if not self.usage:
            return "Policy: change nothing"
        lines = [
            f"  {share:4.0%}  {_in_words(steps)}" for steps, share in zip(self.sub_policies, self.shares, strict=True)
        ]
        return "\n".join(["Policy: one of these" + (f", {self.turns} times over" if self.turns > 1 else ""), *lines])


def _merged(weighted: Iterable[tuple[list[Step], float]]) -> tuple[list[list[Step]], list[float]]:
    """Each sub-policy once, with the sum of its weights. By equality, as a user's op may have no hash."""
    subs: list[list[Step]] = []
    weights: list[float] = []
    for steps, weight in weighted:
        if steps in subs:
            weights[subs.index(steps)] += weight
        elif weight:
            subs.append(steps)
            weights.append(weight)
    return subs, weights


def _in_words(steps: Sequence[Step]) -> str:
    return ", then ".join(map(str, steps)) or "nothing"
