"""What a search gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from vicinal.core import checks
from vicinal.search.effects import Effect, effects
from vicinal.search.policy import Policy
from vicinal.search.spaces import Point, Space


class SearchError(RuntimeError):
    """No trial gave a score. The message has the cause."""


@dataclass(frozen=True)
class Trial:
    """One policy and its score.

    A "failed" trial has the score NaN and an `error`. One that was "stopped" early has the score that it was
    heading for: its last, plus what complete trials went on to gain from that stage.
    """

    number: int
    state: Literal["complete", "stopped", "failed"]
    score: float
    point: Point = field(repr=False)
    space: Space = field(repr=False, compare=False)
    stages: tuple[float, ...] = ()  # the scores that a generator yielded
    error: str | None = None
    seconds: float = field(default=0.0, compare=False)

    @property
    def params(self) -> dict[str, Any]:
        return self.space.params(self.point)

    @cached_property
    def policy(self) -> Policy:
        return self.space.policy(self.params)


@dataclass(frozen=True)
class Result:
    trials: Sequence[Trial]  # in order, with those of earlier runs and other processes

    @property
    def best(self) -> Trial:
        return self.top(1)[0]

    def top(self, count: int) -> list[Trial]:
        """The best complete trials, best first, with no point twice."""
        count = checks.whole_number("top", "count", count, low=1)
        complete = [trial for trial in self.trials if trial.state == "complete"]
        firsts: dict[Point, Trial] = {}
        for trial in sorted(complete, key=lambda trial: -trial.score):
            firsts.setdefault(trial.point, trial)
        return list(firsts.values())[:count]

    def join(self, count: int = 5) -> Policy:
        """The sub-policies of the best trials as one policy, as AutoAugment makes its 25."""
        return Policy.join(trial.policy for trial in self.top(count))

    def effects(self) -> list[Effect]:
        """What each op did to the score, with an interval. The most helpful comes first."""
        return effects(self.trials)

    def __repr__(self) -> str:
        return f"Result({len(self.trials)} trials, best={next(iter(self.top(1)), None)})"
