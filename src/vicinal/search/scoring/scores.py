"""Scores for `vicinal.search.run`. Both are the likelihood of the validation labels, from 0 to 1."""

import math
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING, Self

import numpy as np

from vicinal.core import checks
from vicinal.core.compose import Compose
from vicinal.core.op import Op
from vicinal.search.scoring.measures import likelihood
from vicinal.search.scoring.task import Task

if TYPE_CHECKING:
    from vicinal.search.scoring.models.child import Child

_STAGES = (0.5, 0.75, 1.0)  # shares of a training. Earlier than that, weak policies are always ahead
_EPOCHS, _SAMPLES, _LEAST_EPOCHS, _LEAST_PER_CLASS = 100, 1000, 5, 10
_LEAST_DRAWS = 2000


class ChildScore:
    """Trains a child with the task's recipe around the policy, and yields its score at each of `stages`.

    Short trainings favour weak policies, so a child sees few samples many times. All trials start from the same
    weights and see the same order and crops, which takes that noise out of their differences.
    """

    stages = len(_STAGES)

    def __init__(self, task: Task, epochs: int = _EPOCHS, samples: int = _SAMPLES, seed: int = 0) -> None:
        self.task = task
        self.epochs = checks.whole_number(self, "epochs", epochs, low=self.stages + 1)
        self.samples = checks.whole_number(self, "samples", samples, low=1)
        self.seed = checks.whole_number(self, "seed", seed, low=0)
        self._part = task.some(self.samples)
        task.recipe()  # settles the flips before any thread asks

    @classmethod
    def within(cls, task: Task, seconds: float, seed: int = 0) -> Self:
        """Sized so that a whole trial takes about `seconds`. To resume, keep its `epochs` and `samples`."""
        affordable = task.epochs_within(seconds, samples=1) - len(task.validation)  # the stages' scores cost as much
        samples = min(len(task.train), max(affordable // _EPOCHS, _LEAST_PER_CLASS * len(task.classes)))
        return cls(task, min(max(affordable // samples, _LEAST_EPOCHS), _EPOCHS), samples, seed)

    def __call__(self, policy: Op) -> Generator[float, None, None]:
        child = self.task.child(self.task.recipe(policy), self.epochs, self.seed, self._part)
        for share in _STAGES:
            child.train(until=int(share * self.epochs))
            yield likelihood(child.logits(self.task.validation), self.task.validation.labels)


class DensityScore:
    """Fast AutoAugment's density matching (Lim et al. 2019): how well one child does on augmented validation samples.

    The child trains once, on first use, without any policy. The score shows which ops keep a label, and not which
    teach anything: doing nothing scores about best. So search only among policies that are of like strength.
    """

    def __init__(self, task: Task, epochs: int = 30, seed: int = 0) -> None:
        self.task = task
        self.epochs = checks.whole_number(self, "epochs", epochs, low=1)
        self.seed = checks.whole_number(self, "seed", seed, low=0)
        rows = np.arange(len(task.validation))
        self._repeated = task.validation.take(np.tile(rows, math.ceil(_LEAST_DRAWS / len(rows))))
        self._child: Child | None = None
        self._lock = threading.Lock()

    def __call__(self, policy: Op) -> float:
        with self._lock:
            if self._child is None:
                child = self.task.child(self.task.recipe(), self.epochs, self.seed)
                child.train()
                self._child = child
        return likelihood(self._child.logits(self._repeated, Compose([policy])), self._repeated.labels)
