"""The honest end of a search: policies beside the free recipes, on fresh seeds and unseen samples."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Bools
from vicinal.core.keys import stream
from vicinal.core.op import Op
from vicinal.search.candidates import described
from vicinal.search.scoring.intervals import Interval, accuracy, interval
from vicinal.search.scoring.store import remembered
from vicinal.search.scoring.task import Task


@dataclass(frozen=True, eq=False)
class Outcome:
    recipe: Op  # all the augmentation that it was trained with
    is_free: bool
    right: Bools  # for each seed and each test sample
    accuracy: Interval
    gain: Interval  # over the best free recipe. Wider with more policies, as one of many may be lucky

    @property
    def is_better(self) -> bool:
        """Whether it beats the best free recipe by more than chance would."""
        return not self.is_free and self.gain.low > 0


@dataclass(frozen=True)
class Comparison:
    outcomes: dict[str, Outcome]  # the free ones first
    best_free: str
    epochs: int
    seeds: int

    @property
    def recommended(self) -> str:
        """The most accurate of the policies that are really better, or else the best free recipe."""
        better = {name: outcome.accuracy.mean for name, outcome in self.outcomes.items() if outcome.is_better}
        return max(better, key=better.__getitem__, default=self.best_free)

    def gain(self, name: str, over: str) -> Interval:
        """One recipe's accuracy less another's, with its 95% interval."""
        return interval(self.outcomes[name].right.astype(float) - self.outcomes[over].right)

    @classmethod
    def of(cls, task: Task, recipes: Mapping[str, Op], right: Mapping[str, Bools], epochs: int) -> "Comparison":
        free = task.baselines
        best = max(free, key=lambda name: right[name].mean())
        confidence = 1 - 0.05 / max(1, len(recipes) - len(free))
        outcomes = {
            name: Outcome(
                recipe,
                name in free,
                right[name],
                accuracy(right[name]),
                interval(right[name].astype(float) - right[best], confidence),
            )
            for name, recipe in recipes.items()
        }
        return cls(outcomes, best, epochs, len(right[best]))


def compare(
    task: Task,
    policies: Mapping[str, Op],
    seeds: int = 3,
    *,
    epochs: int = 100,
    workers: int = 1,
    store: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Train on `task.final` with each policy and each of `task.baselines`, and test.

    `workers` trainings run at once. Finished ones are kept in the folder `store`, unless their policy has a `Lambda`.
    `progress` gets the trainings done and their total.
    """
    seeds = checks.whole_number("compare", "seeds", seeds, low=2)
    epochs = checks.whole_number("compare", "epochs", epochs, low=1)
    workers = checks.whole_number("compare", "workers", workers, 1, 4096)
    if not isinstance(policies, Mapping):
        checks.refuse("compare", "policies", "a dict from names to ops", policies, TypeError)
    if taken := [name for name in policies if name in task.baselines]:
        raise ValueError(f"compare: {taken[0]!r} is the name of a free recipe, which is always compared. Rename yours.")
    if len(task.test) < 2:
        raise ValueError("compare: the task's test part needs two samples or more")
    recipes: dict[str, Op] = {**task.baselines, **{name: task.recipe(policy) for name, policy in policies.items()}}
    part, stopped = task.final, threading.Event()

    def train(recipe: Op, seed: int) -> list[int]:
        child = task.child(recipe, epochs, stream("comparison", task.seed, seed), part)
        for epoch in range(epochs):
            if stopped.is_set():
                raise CancelledError
            child.train(until=epoch + 1)
        return [int(label) for label in child.logits(task.test).argmax(axis=1)]

    def answers(recipe: Op, seed: int) -> list[int]:
        if store is None or recipe.calls_users_code:
            return train(recipe, seed)
        identity = [part.digest, task.test.digest, repr(task.form), described(recipe), epochs, task.seed, seed]
        return list(remembered(store, identity, lambda: train(recipe, seed)))

    with ThreadPoolExecutor(workers) as pool:
        jobs = {name: [pool.submit(answers, recipe, seed) for seed in range(seeds)] for name, recipe in recipes.items()}
        try:
            for done, job in enumerate(as_completed(job for row in jobs.values() for job in row), 1):
                job.result()
                if progress is not None:
                    progress(done, len(recipes) * seeds)
        finally:
            stopped.set()
    right = {name: np.array([job.result() for job in row]) == task.test.labels for name, row in jobs.items()}
    return Comparison.of(task, recipes, right, epochs)
