"""The ways in which policies pick their ops. Each gives, for every row, the number of its op in each turn."""

import itertools
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.core.choice import Choice
from vicinal.core.keys import Keys
from vicinal.image import primitives
from vicinal.image.ops.graded import NO_OP

MAX_TURNS = 1000
_MOST_LISTED = 3  # turns whose every sequence is an outcome of one choice


class Picking:
    choices: Sequence[Choice]
    turns: int

    def draw(self, keys: Keys) -> Ints:
        picks = np.empty((len(keys), self.turns), np.int64)
        for turn, choice in enumerate(self.choices):
            picks[:, turn] = choice.draw(keys)
        return picks


class Uniform(Picking):
    """With replacement."""

    def __init__(self, ops: int, turns: int) -> None:
        self.turns = turns
        self.choices = tuple(Choice(f"op {turn + 1}", (1,) * ops, shared=True) for turn in range(turns))


class Weighted(Picking):
    """Without replacement. Only the first turns are a declared choice: the sequences soon grow too many."""

    def __init__(self, weights: Sequence[float], turns: int) -> None:
        self.turns, self._weights = turns, np.array(weights) / sum(weights)
        self._sequences = np.array(list(itertools.permutations(range(len(weights)), min(turns, _MOST_LISTED))), int)
        shares = self._weights[self._sequences]
        chances = (shares / (1 - shares.cumsum(axis=1) + shares)).prod(axis=1)
        self.choices = (Choice("ops", tuple(chances.tolist()), shared=True),) if turns else ()

    def draw(self, keys: Keys) -> Ints:
        picks: Ints = self._sequences[self.choices[0].draw(keys) if self.turns else np.zeros(len(keys), int)]
        if self.turns <= _MOST_LISTED:
            return picks
        # The order in which exponential clocks ring is that of drawing by weight, one by one.
        times = -np.log1p(-keys.uniforms("later ops", len(self._weights), shared=True)) / self._weights
        np.put_along_axis(times, picks, np.inf, axis=1)
        return np.concatenate([picks, times.argsort(axis=1)[:, : self.turns - _MOST_LISTED]], axis=1)


class SubPolicies(Picking):
    """One of some sequences of one length. `entries` holds those that differ, end to end."""

    def __init__(self, sequences: Sequence[tuple[Hashable, ...]]) -> None:
        counts, self.turns = Counter(sequences), len(sequences[0])
        self.entries: list[Any] = [entry for sequence in counts for entry in sequence]
        self.choices = (Choice("sub-policy", tuple(counts.values()), shared=True),)
        self._sequences = np.arange(len(self.entries)).reshape(-1, self.turns)

    def draw(self, keys: Keys) -> Ints:
        return self._sequences[self.choices[0].draw(keys)]


class Chains(Picking):
    """AugMix's weighted sum of `width` chains. Each has `depth` ops, or one to three if that is not positive."""

    def __init__(self, ops: int, width: int, depth: int, alpha: float) -> None:
        self._width, self._alpha, self._depth = width, alpha, depth if depth > 0 else 3
        self.turns, self._sequences = width * self._depth, None
        if depth > 0:
            self.choices = Uniform(ops, self.turns).choices
            return
        chains = [chain for length in (1, 2, 3) for chain in itertools.product(range(ops), repeat=length)]
        self._sequences = np.array([(*chain, NO_OP, NO_OP)[:3] for chain in chains])
        weights = tuple(ops ** (3 - len(chain)) for chain in chains)
        self.choices = tuple(Choice(f"chain {chain + 1}", weights, shared=True) for chain in range(width))

    def draw(self, keys: Keys) -> Ints:
        if self._sequences is None:
            return super().draw(keys)
        return np.concatenate([self._sequences[choice.draw(keys)] for choice in self.choices], axis=1)

    def mixed(
        self, op: object, keys: Keys, steps: Sequence[Floats] | Floats, words: list[list[str]], **drawn: Any
    ) -> list[Floats]:
        """The steps of all the turns, as branches. The first weight is the original's."""
        rows, depth, shares = len(keys), self._depth, keys.dirichlet("original's share", self._alpha, 2)
        weights = keys.dirichlet("weights", self._alpha, self._width) * shares[:, 1:]
        mixed = [primitives.fork(rows, shares[:, 0])]
        for chain in range(self._width):
            mixed += [*steps[chain * depth : (chain + 1) * depth]]
            mixed.append(primitives.join(rows, weights[:, chain], chain == self._width - 1))
        if keys.trace is not None:
            starts = range(0, self.turns, depth)
            chains = [[" > ".join(filter(None, row[at : at + depth])) for at in starts] for row in words]
            keys.note(op, ops=chains, weights=np.column_stack([shares[:, 0], weights]), **drawn)
        return mixed
