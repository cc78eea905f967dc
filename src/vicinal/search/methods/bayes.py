"""Bayesian optimisation, by Optuna's tree-structured Parzen estimator."""

import math
from collections.abc import Sequence

from vicinal.search import library
from vicinal.search.methods.base import Method
from vicinal.search.spaces import Decision, Point


class Bayes(Method):
    def __init__(self, decisions: Sequence[Decision], seed: int) -> None:
        super().__init__(decisions, seed)
        self._distributions = library.distributions(decisions)
        self._study = library.study_in(None, "history")

    def ask(self, number: int) -> Point:
        optuna = library.optuna()
        if len(self._study.get_trials(deepcopy=False)) < 8:
            return self._random_point(number)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=0, seed=int(self._generator("tpe", number).integers(2**31))
        )
        trial = optuna.trial.create_trial(state=optuna.trial.TrialState.RUNNING)
        return tuple(sampler.sample_independent(self._study, trial, *each) for each in self._distributions.items())

    def tell(self, point: Point, score: float) -> None:
        params = dict(zip(self._distributions, point, strict=True))
        value = -math.inf if math.isnan(score) else score
        self._study.add_trial(
            library.optuna().trial.create_trial(params=params, distributions=self._distributions, value=value)
        )
