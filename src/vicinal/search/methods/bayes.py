"""Bayesian optimisation, by Optuna's tree-structured Parzen estimator (TPE), in a region around the best trials.

Left to choose all of 30 decisions at once, TPE spoils a good point faster than it mends one. So a proposal starts as
a mix of the best points, and TPE chooses a few of its decisions anew.
"""

import heapq
from collections.abc import Sequence
from typing import Any

import numpy as np

from vicinal.search import library
from vicinal.search.methods.base import Method
from vicinal.search.spaces import Decision, Point

_RANDOM_TRIALS = 8
_PARENTS = 3
_ANEW = 5  # decisions, or a third of a small space's
_CANDIDATES = 4  # for each of them. More would always pick the same
_MOST_KEPT, _BEST_KEPT, _LATEST_KEPT = 300, 30, 170  # TPE's time grows with its history


class Bayes(Method):
    def __init__(self, decisions: Sequence[Decision], seed: int) -> None:
        super().__init__(decisions, seed)
        self._distributions = library.distributions(decisions)
        self._open = np.flatnonzero(self._sizes > 1)
        self._history: list[Any] = []  # as Optuna's trials
        self._storage: Any = None
        self._stored = 0

    def _propose(self, rng: np.random.Generator) -> Point:
        if len(self._history) < _RANDOM_TRIALS:
            return super()._propose(rng)
        parents = [list(trial.params.values()) for trial in self._best(_PARENTS)]
        point = [parents[parent][place] for place, parent in enumerate(rng.integers(_PARENTS, size=len(self._sizes)))]
        seed, study = int(rng.integers(2**31)), self._study()
        sampler = library.optuna().samplers.TPESampler(
            n_startup_trials=0, n_ei_candidates=_CANDIDATES, seed=seed, multivariate=False, constant_liar=False
        )
        for place in rng.permutation(self._open)[: min(_ANEW, max(2, len(self._open) // 3))]:
            name = self.decisions[place].name
            point[place] = sampler.sample_independent(study, self._history[-1], name, self._distributions[name])
        return tuple(point)

    def _learn(self, point: Point, score: float) -> None:
        params = dict(zip(self._distributions, point, strict=True))
        self._history.append(
            library.optuna().trial.create_trial(params=params, distributions=self._distributions, value=score)
        )
        if len(self._history) > _MOST_KEPT:
            kept = set(map(id, self._best(_BEST_KEPT) + self._history[-_LATEST_KEPT:]))
            self._history, self._storage = [trial for trial in self._history if id(trial) in kept], None

    def _best(self, count: int) -> list[Any]:
        """Of equals the latest, so that the search drifts along a plateau."""
        return heapq.nlargest(count, reversed(self._history), key=lambda trial: trial.value)

    def _study(self) -> Any:
        """The history, through a fresh handle: a sampler sees only the trials that a handle had when first read."""
        if self._storage is None:
            self._storage, self._stored = library.optuna().storages.InMemoryStorage(), 0
        study = library.study_in(self._storage, "history")
        study.add_trials(self._history[self._stored :])
        self._stored = len(self._history)
        return study
