import math

import numpy as np
import pytest
from support.searches import OPS

from vicinal import search

pytest.importorskip("scipy")
SPACE = search.WeightSpace(OPS)


def result(score, trials, seed=0, space=SPACE):
    rng = np.random.default_rng(seed)
    points = [tuple(rng.integers(len(decision.values)) for decision in space.decisions) for _ in range(trials)]
    scores = [score(space.policy(space.params(point)).usage, rng) for point in points]
    return search.Result([search.Trial(at, "complete", scores[at], point, space) for at, point in enumerate(points)])


def test_planted_effects_are_found_at_their_size():
    found = result(lambda uses, rng: uses.get("Equalize", 0) - 2 * uses.get("Invert", 0) + rng.normal(0, 0.05), 60)
    usual = np.mean([trial.policy.usage["Invert"] for trial in found.trials if "Invert" in trial.policy.usage])
    effects = found.effects()

    assert [effect.verdict for effect in effects] == ["helped", "unclear", "unclear", "hurt"]
    assert (effects[0].op, effects[-1].op) == ("Equalize", "Invert")
    assert effects[-1].low < -2 * usual < effects[-1].high < -1.8 * usual


def test_noise_seldom_gets_a_verdict_even_where_strong_policies_are_noisier():
    runs = [result(lambda uses, rng: rng.normal(0, 0.1 + sum(uses.values())), 20, seed) for seed in range(60)]
    assert sum(any(effect.verdict != "unclear" for effect in run.effects()) for run in runs) <= 6


def test_equal_scores_get_no_verdict():
    assert {effect.verdict for effect in result(lambda uses, rng: 0.7, 30).effects()} == {"unclear"}


@pytest.mark.parametrize(("trials", "space"), [(7, SPACE), (40, search.RandAugmentSpace(OPS))])
def test_trials_that_are_too_few_or_too_alike_tell_nothing(trials, space):
    assert all(math.isnan(effect.mean) for effect in result(lambda uses, rng: rng.random(), trials, 0, space).effects())
