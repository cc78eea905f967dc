"""Sets of policies. To a method, each is only a list of decisions with a few values each."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.search.candidates import Candidate, candidates, described
from vicinal.search.policy import MAGNITUDES, Policy

Point = tuple[int, ...]  # for each decision, the place of its value
Params = Mapping[str, Any]  # the same, as values by name
MAX_DECISIONS = 1000


class Decision(NamedTuple):
    name: str
    values: tuple[Any, ...]
    ordered: bool = True  # neighbouring values do much the same


class Space(ABC):
    decisions: Sequence[Decision]
    starts: Sequence[Params] = ()  # sensible points, which a search tries first

    def __init__(self, ops: Any, strengths: Sequence[float], up_to: bool = False) -> None:
        self.candidates = candidates(self, ops, up_to)
        # Making every op now finds a bad one before any trial has run.
        self._ops = {
            each.name: described([each.step(1, s).op for s in (strengths if each.is_graded else strengths[:1])])
            for each in self.candidates
        }

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.candidates]

    @abstractmethod
    def _build(self, params: Params) -> Policy: ...

    def policy(self, params: Params) -> Policy:
        """The policy for values by name, such as a trial's `params`. Those left out are as in the first start."""
        return self._build(self.params(self.point(params)))

    def sample(self, seed: int) -> Policy:
        """A policy drawn at random."""
        rng = np.random.default_rng(checks.whole_number(self, "seed", seed, low=0))
        return self._build({name: values[rng.integers(len(values))] for name, values, _ in self.decisions})

    def params(self, point: Point) -> dict[str, Any]:
        return {name: values[place] for (name, values, _), place in zip(self.decisions, point, strict=True)}

    def point(self, params: Params) -> Point:
        if not isinstance(params, Mapping):
            checks.refuse(self, "a point", "a dict of values by name, such as a trial's params", params, TypeError)
        known = {decision.name: decision.values for decision in self.decisions}
        given = {**{name: values[0] for name, values in known.items()}, **next(iter(self.starts), {}), **params}
        for name, value in given.items():
            if name not in known:
                checks.refuse(self, "each name", f"that of a decision, such as {self.decisions[-1].name!r}", name)
            if value not in known[name]:
                checks.refuse(self, repr(name), f"one of {known[name]}", value)
        return tuple(values.index(given[name]) for name, values in known.items())

    def description(self) -> dict[str, Any]:
        """What a study keeps, so that it can refuse another space."""
        ops = [[name, _digest(ops)] for name, ops in self._ops.items()]
        shape = _digest([decision[:2] for decision in self.decisions])
        return {"kind": type(self).__name__, "ops": ops, "decisions": [len(self.decisions), shape]}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.decisions)} decisions over {', '.join(self.names)})"


def _digest(data: Any) -> str:
    return hashlib.blake2b(json.dumps(data, sort_keys=True).encode(), digest_size=8).hexdigest()


class AutoAugmentSpace(Space):
    """`sub_policies` of `depth` ops, each with one of 11 probabilities and 10 magnitudes (Cubuk et al. 2019)."""

    _STRENGTHS = tuple(round(level / (MAGNITUDES - 1), 4) for level in range(MAGNITUDES))

    def __init__(self, ops: Any = None, sub_policies: int = 5, depth: int = 2) -> None:
        super().__init__(ops, self._STRENGTHS)
        self.depth = checks.whole_number(self, "depth", depth, 1, 10)
        self.sub_policies = checks.whole_number(self, "sub_policies", sub_policies, 1, MAX_DECISIONS // 3 // self.depth)
        self._by_name = {each.name: each for each in self.candidates}
        self._places = [[f"{sub + 1}.{at + 1}" for at in range(self.depth)] for sub in range(self.sub_policies)]
        magnitudes = range(MAGNITUDES if any(each.is_graded for each in self.candidates) else 1)
        self.decisions = tuple(
            decision
            for places in self._places
            for place in places
            for decision in (
                Decision(f"{place} op", tuple(self.names), ordered=False),
                Decision(f"{place} probability", tuple(tenths / 10 for tenths in range(11))),
                Decision(f"{place} magnitude", tuple(magnitudes)),
            )
        )

    def _build(self, params: Params) -> Policy:
        def step(place: str) -> Any:
            strength = self._STRENGTHS[params[f"{place} magnitude"]]
            return self._by_name[params[f"{place} op"]].step(params[f"{place} probability"], strength)

        return Policy([[step(place) for place in places] for places in self._places])


class RandAugmentSpace(Space):
    """Two numbers: `num_ops` ops, drawn with replacement, at one `magnitude` from 0 to 30 (Cubuk et al. 2020)."""

    def __init__(self, ops: Any = None, max_ops: int = 4) -> None:
        self._strengths = [round(level / 30, 4) for level in range(31)]
        super().__init__(ops, self._strengths)
        most = checks.whole_number(self, "max_ops", max_ops, 1, 20)
        self.decisions = (Decision("num_ops", tuple(range(1, most + 1))), Decision("magnitude", tuple(range(31))))
        self.starts = ({"num_ops": min(2, most), "magnitude": 9},)

    def _build(self, params: Params) -> Policy:
        strength = self._strengths[params["magnitude"]]
        # The empty sub-policy is RandAugment's Identity.
        return Policy([*([each.step(1, strength)] for each in self.candidates), []], turns=params["num_ops"])


class WeightSpace(Space):
    """A weight and a strength for each op, and how many ops a sample gets. Small enough for a few dozen trials.

    It starts from TrivialAugment's way (one op, all equally likely, up to full strength), a mild form of that, and
    no augmentation.
    """

    _AMOUNTS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)
    _WEIGHTS = (0, 1, 2)
    _STRENGTHS = (0.1, 0.25, 0.5, 0.75, 1.0)

    def __init__(self, ops: Any = None) -> None:
        super().__init__(ops, self._STRENGTHS, up_to=True)
        weights = [Decision(f"{name} weight", self._WEIGHTS) for name in self.names]
        strengths = [Decision(f"{each.name} strength", self._STRENGTHS) for each in self.candidates if each.is_graded]
        self.decisions = (Decision("ops per sample", self._AMOUNTS), *weights, *strengths)

        def even(amount: float, weight: int, strength: float) -> Params:
            values = {each.name: weight for each in weights} | {each.name: strength for each in strengths}
            return {"ops per sample": amount, **values}

        self.starts = (even(1, 1, 1.0), even(0.75, 1, 0.25), even(0.25, 0, 0.1))

    def _build(self, params: Params) -> Policy:
        amount = params["ops per sample"]
        turns = math.ceil(amount)
        kept: list[Candidate] = [each for each in self.candidates if params[f"{each.name} weight"]]
        subs = [[each.step(amount / turns, params.get(f"{each.name} strength", 1))] for each in kept]
        return Policy(subs, [params[f"{each.name} weight"] for each in kept], turns)
