"""The interface of a search method, and the simplest one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from vicinal.core.keys import stream
from vicinal.search.spaces import Decision, Point


class Method(ABC):
    """Proposes points and learns from their scores.

    A proposal depends only on the seed, the trial's number and what was told so far. So a method has no state to
    save: telling it a study's trials again restores all that it had learned.
    """

    def __init__(self, decisions: Sequence[Decision], seed: int) -> None:
        self.decisions, self.seed = decisions, seed
        self.sizes = np.array([len(decision.values) for decision in decisions])

    @abstractmethod
    def ask(self, number: int) -> Point:
        """The point for a trial. Several may be open at once."""

    @abstractmethod
    def tell(self, point: Point, score: float) -> None:
        """Higher is better, and NaN is a failure. The point need not be one that was asked for."""

    def _generator(self, purpose: str, number: int = 0) -> np.random.Generator:
        return np.random.default_rng(stream("search", self.seed, purpose, number))

    def _random_point(self, number: int) -> Point:
        return tuple(self._generator("point", number).integers(self.sizes).tolist())


class Random(Method):
    def ask(self, number: int) -> Point:
        return self._random_point(number)

    def tell(self, point: Point, score: float) -> None:
        pass
