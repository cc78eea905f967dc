"""What holds for every method. One joins by being in METHODS."""

import math

import numpy as np
import pytest

from vicinal.search.methods import METHODS, bayes, ppo
from vicinal.search.methods.controller import Controller
from vicinal.search.spaces import Decision

pytest.importorskip("optuna")

DECISIONS = [
    *(Decision(f"op {place}", tuple("abcdef"), ordered=False) for place in range(4)),
    *(Decision(f"level {place}", tuple(range(9))) for place in range(4)),
    Decision("settled", (0,)),
]
BEST = (5, 0, 2, 2, 8, 0, 3, 6, 0)
LEARNERS = [name for name in METHODS if name != "random"]
each_method = pytest.mark.parametrize("name", METHODS)


def nearness(point):
    gaps = np.abs(np.subtract(point, BEST))
    return -float((gaps[:4] > 0).sum() + gaps[4:].sum() / 4)


def played(name, trials, score=nearness, seed=0, decisions=DECISIONS):
    method, points = METHODS[name](decisions, seed), []
    for number in range(trials):
        points.append(method.ask(number))
        method.tell(points[-1], score(points[-1]))
    return points


@each_method
def test_points_lie_in_the_space_and_follow_the_seed(name):
    points = played(name, 20)
    assert all(type(place) is int for point in points for place in point)
    assert (np.array(points) < [len(decision.values) for decision in DECISIONS]).all()
    assert np.min(points) == 0
    assert points == played(name, 20) != played(name, 20, seed=1)


@each_method
def test_telling_the_trials_again_restores_a_method(name, monkeypatch):
    for constant, value in (("_MOST_KEPT", 15), ("_BEST_KEPT", 3), ("_LATEST_KEPT", 8)):
        monkeypatch.setattr(bayes, constant, value)
    *earlier, last = played(name, 24)
    method = METHODS[name](DECISIONS, 0)
    for point in earlier:
        method.tell(point, nearness(point))
    assert method.ask(23) == last


@each_method
def test_open_trials_differ(name):
    method = METHODS[name](DECISIONS, 0)
    for point in played(name, 12):
        method.tell(point, nearness(point))
    assert len({method.ask(number) for number in range(12, 18)}) == 6


@each_method
def test_the_scale_of_the_scores_does_not_matter(name):
    scaled = (lambda point: 1e250 * nearness(point), lambda point: 0.9 + 2**-30 * nearness(point))
    assert played(name, 20) == played(name, 20, scaled[0]) == played(name, 20, scaled[1])


@each_method
@pytest.mark.parametrize("score", [0.0, math.nan])
def test_scores_that_say_nothing_keep_it_exploring(name, score):
    assert len(set(played(name, 25, lambda point: score))) == 25


@each_method
def test_a_space_may_have_one_point(name):
    assert set(played(name, 12, sum, decisions=DECISIONS[-1:])) == {(0,)}


@pytest.mark.parametrize("name", LEARNERS)
def test_it_beats_twice_as_many_random_trials_despite_noise(name):
    rng = np.random.default_rng(0)
    late = played(name, 100, lambda point: nearness(point) + rng.normal(0, 0.3))[-20:]
    assert np.quantile([nearness(point) for point in late], 0.8) > max(map(nearness, played("random", 200)))


@pytest.mark.parametrize("name", LEARNERS)
def test_it_learns_to_avoid_failures(name):
    points = played(name, 60, lambda point: math.nan if point[0] < 4 else nearness(point))
    assert sum(point[0] < 4 for point in points[30:]) < 10  # of 20 by chance


def test_the_controller_learns_what_depends_on_an_earlier_decision():
    """Independent decisions could only settle on one pair. Here the first is forced, so the second must look at it."""
    decisions = [Decision("first", (0, 1), ordered=False), Decision("second", ("x", "y"), ordered=False)]
    method, rng = METHODS["rl"](decisions, 0), np.random.default_rng(0)
    for first, second in rng.integers(2, size=(300, 2)).tolist():
        method.tell((first, second), float(first == second))
    chances = np.exp(method.controller.forward(np.array([[0, 1], [0, 0]]))[0][1])
    assert min(chances[0, 0], chances[1, 1]) > 0.8


def test_the_controller_samples_with_the_chances_that_it_learns_from():
    rng = np.random.default_rng(0)
    controller = Controller([Decision("a", (0, 1, 2), ordered=False), Decision("b", (0, 1))], rng)
    for weights in controller.weights.values():
        weights += rng.normal(size=weights.shape)
    points, counts = np.unique([controller.sample(rng) for _ in range(3000)], axis=0, return_counts=True)
    logs = np.take_along_axis(controller.forward(points.T)[0], points.T[..., None], axis=2)
    np.testing.assert_allclose(counts / 3000, np.exp(logs.sum(axis=0)[:, 0]), atol=0.03)


def test_the_gradient_is_that_of_the_clipped_objective_with_its_entropy_bonus():
    rng = np.random.default_rng(0)
    controller = Controller(DECISIONS, rng)
    points, advantages = np.array([controller.sample(rng) for _ in range(5)]).T, rng.normal(size=5)
    before = controller.forward(points)[0]
    for weights in controller.weights.values():
        weights += rng.normal(0, 0.3, weights.shape)

    def objective():
        logs = controller.forward(points)[0]
        ratios = np.exp(np.take_along_axis(logs - before, points[..., None], axis=2)[..., 0])
        clipped = ratios.clip(1 - ppo._CLIP, 1 + ppo._CLIP)
        assert 0 < (clipped != ratios).mean() < 1
        gain = np.minimum(ratios * advantages, clipped * advantages).sum()
        return (gain - ppo._ENTROPY * (np.exp(logs) * logs).sum()) / 5

    logs, backward = controller.forward(points)
    gradients = backward(ppo.objective_gradient(logs, before, points, advantages))
    for name, weights in controller.weights.items():
        step = rng.normal(0, 1e-6, weights.shape)
        weights += step
        above = objective()
        weights -= 2 * step
        assert (above - objective()) / 2 == pytest.approx((gradients[name] * step).sum(), rel=1e-4), name
        weights += step
