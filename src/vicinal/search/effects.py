"""Which ops helped and which hurt, from a regression of the trials' scores on how much of each op they had."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from vicinal.core.extras import require
from vicinal.search.policy import Policy

if TYPE_CHECKING:
    from vicinal.search.results import Trial

_LEAST_FREEDOM = 4
_TOLERANCE = 1e-8


class Effect(NamedTuple):
    """The change in score from having an op, as much as the trials with it had on average. NaN if they can't tell."""

    op: str
    mean: float
    low: float  # the intervals of all the ops hold at once, with a chance of 95%
    high: float

    @property
    def verdict(self) -> Literal["helped", "hurt", "unclear"]:
        return "helped" if self.low > 0 else "hurt" if self.high < 0 else "unclear"


def effects(trials: Sequence["Trial"]) -> list[Effect]:
    """The most helpful first. Stopped trials count, since without them no op could be seen to hurt."""
    names, scored = trials[0].space.names, [trial for trial in trials if trial.state != "failed"]
    doses = np.array([_doses(trial.policy, names) for trial in scored])
    usual = doses.sum(axis=0) / np.maximum(np.count_nonzero(doses, axis=0), 1)
    design = np.column_stack([doses / np.where(usual, usual, 1), np.ones(len(scored))])
    scores, inverse = np.array([trial.score for trial in scored]), np.linalg.pinv(design, _TOLERANCE)
    means, leverages = inverse @ scores, (design * inverse.T).sum(axis=1)
    residuals, freedom = scores - design @ means, len(scored) - round(leverages.sum())
    if freedom < _LEAST_FREEDOM:
        return [Effect(name, np.nan, np.nan, np.nan) for name in names]
    # The larger of the classical variance and the jackknife's (HC3), as some policies are far noisier than others.
    classical = (inverse**2).sum(axis=1) * (residuals**2).sum() / freedom
    robust = inverse**2 @ (residuals / np.maximum(1 - leverages, _TOLERANCE**0.5)) ** 2
    # Where few trials decide an effect, they alone tell its variance (Satterthwaite's degrees of freedom).
    pulls = inverse**2 + _TOLERANCE**2
    freedoms = np.minimum(pulls.sum(axis=1) ** 2 / (pulls**2).sum(axis=1), freedom)
    reach = require("scipy.special", "search", "An op's effect").stdtrit(freedoms, 1 - 0.025 / len(names))
    halves = reach * np.sqrt(np.maximum(classical, robust)) + _TOLERANCE * np.abs(scores).max()
    means[np.diag(inverse @ design) < 1 - _TOLERANCE**0.5] = np.nan  # it never varied apart from other ops
    found = [
        Effect(name, float(mean), float(mean - half), float(mean + half))
        for name, mean, half in zip(names, means, halves, strict=False)
    ]
    return sorted(found, key=lambda effect: np.nan_to_num(-effect.mean, nan=np.inf))


def _doses(policy: Policy, names: Sequence[str]) -> list[float]:
    """Uses for each sample, times their strength."""
    doses = dict.fromkeys(names, 0.0)
    for step, uses in policy.uses():
        doses[step.name] += uses * (1 if step.strength is None else step.strength)
    return list(doses.values())
