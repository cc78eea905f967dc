"""The interface of a search method, and the simplest one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from vicinal.core.keys import stream
from vicinal.search.spaces import Decision, Point

_TRIES = 4


class Method(ABC):
    """Proposes points and learns from their scores.

    A proposal depends only on the seed, the trial's number and what was told so far. So a method has no state to
    save: telling it a study's trials again restores all that it had learned.
    """

    def __init__(self, decisions: Sequence[Decision], seed: int) -> None:
        self.decisions, self.seed = decisions, seed
        self._sizes = np.array([len(decision.values) for decision in decisions])
        self._known: set[Point] = set()

    def ask(self, number: int) -> Point:
        """The point for a trial. Several trials may be open at once."""
        rng = self._generator("trial", number)
        point = list(self._propose(rng))
        # A point that was scored before teaches little, so try one nearby.
        for decision in rng.integers(len(point), size=_TRIES):
            if tuple(point) in self._known:
                point[decision] = int(rng.integers(self._sizes[decision]))
        return tuple(point)

    def tell(self, point: Point, score: float) -> None:
        """Higher is better, and NaN is a failure. The point need not be one that was asked for."""
        self._known.add(point)
        self._learn(point, -math.inf if math.isnan(score) else score)

    def _propose(self, rng: np.random.Generator) -> Point:
        return tuple(rng.integers(self._sizes).tolist())

    @abstractmethod
    def _learn(self, point: Point, score: float) -> None: ...

    def _generator(self, purpose: str, number: int = 0) -> np.random.Generator:
        return np.random.default_rng(stream("search", self.seed, purpose, number))


class Random(Method):
    def _learn(self, point: Point, score: float) -> None:
        pass
