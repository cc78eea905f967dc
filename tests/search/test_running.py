import math
import threading
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from support.searches import OPS, likes_rotation, small_space, summary

import vicinal as vc
from vicinal import search
from vicinal.search import running

optuna = pytest.importorskip("optuna")


def test_trials_come_in_order_with_their_own_scores():
    seen = []
    result = search.run(likes_rotation, small_space(), "bayes", 15, on_trial=seen.append)

    assert [trial.number for trial in result.trials] == list(range(15))
    assert [trial.score for trial in result.trials] == [likes_rotation(trial.policy) for trial in result.trials]
    assert result.best.score == max(trial.score for trial in result.trials)
    assert result.join(3).steps == tuple(step for trial in result.top(3) for step in trial.policy.steps)
    assert seen == result.trials
    assert summary(result) == summary(search.run(likes_rotation, small_space(), "bayes", 15))


@pytest.mark.parametrize("method", ["bayes", "rl"])
def test_a_users_harmful_op_is_dropped_by_its_outputs_alone(method):
    ops = {
        name: vc.Lambda(lambda x, rng, step=step: x + step) for name, step in {"up": 1, "down": -3, "half": 0.5}.items()
    }
    result = search.run(lambda policy: policy.batch(np.zeros((30, 1)), 0).mean(), search.WeightSpace(ops), method, 40)
    assert "down" not in result.best.policy.usage
    assert result.best.policy.usage["up"] >= 2


def test_a_search_begins_with_the_spaces_starts_or_the_given_ones():
    space = search.WeightSpace(OPS)
    assert [trial.params for trial in search.run(likes_rotation, space, "rl", 3).trials] == list(space.starts)
    first = search.run(likes_rotation, space, "rl", 1, start=[{"Invert weight": 0}]).best
    assert set(first.policy.usage) == set(OPS) - {"Invert"}


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (lambda: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda: np.float32("nan"), "the score is NaN"),
        (lambda: math.inf, "the score is inf"),
        (lambda: None, "must give a number, got None"),
        (lambda: "0.5", "must give a number"),
        (lambda: iter([]), "must give a number"),
        (lambda: (1 / stage for stage in (1, 0)), "ZeroDivisionError"),
    ],
)
def test_a_bad_score_fails_only_its_trial(bad, said):
    calls = count()
    result = search.run(lambda policy: bad() if next(calls) % 2 == 0 else np.array([-1.0]), small_space(), "rl", 6)

    assert [trial.state for trial in result.trials] == ["failed", "complete"] * 3
    assert math.isnan(result.trials[0].score)
    assert said in result.trials[0].error
    assert result.best.score == -1


@pytest.mark.parametrize(("trials", "calls"), [(1000, 12), (3, 3)])
def test_a_search_whose_trials_all_fail_stops_with_the_cause_and_can_be_mended(trials, calls):
    storage = optuna.storages.InMemoryStorage()
    with pytest.raises(search.SearchError, match=f"All {calls} trials failed.*KeyError: 'loss'") as caught:
        search.run(lambda policy: {}["loss"], small_space(), "bayes", trials, storage=storage)
    assert isinstance(caught.value.__cause__, KeyError)

    mended = search.run(likes_rotation, small_space(), "bayes", 3, storage=storage)
    assert [trial.state for trial in mended.trials] == ["failed"] * calls + ["complete"] * 3


def test_weak_trials_are_closed_early_and_never_win():
    closed = []

    def staged(policy):
        try:
            yield from (likes_rotation(policy) - 5 + stage for stage in range(3))
        except GeneratorExit:
            closed.append(policy)
            raise

    result = search.run(staged, small_space(), "random", 30)
    stopped = [trial for trial in result.trials if trial.state == "stopped"]

    assert len(stopped) > 5
    assert closed == [trial.policy for trial in stopped]
    assert all(len(trial.stages) < 3 for trial in stopped)
    assert [trial.score for trial in result.trials] == pytest.approx(
        [likes_rotation(t.policy) - 3 for t in result.trials]
    )
    assert result.best.score == max(trial.score for trial in result.trials)
    unpruned = search.run(staged, small_space(), "random", 30, pruner=optuna.pruners.NopPruner())
    assert {trial.state for trial in unpruned.trials} == {"complete"}


@pytest.mark.parametrize(("seconds", "trials"), [(0, 1), (65, 3), (75, 4), (85, 4)])
def test_a_budget_in_time_cuts_off_the_last_trial_but_never_the_first(seconds, trials, monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(running, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def slow(policy):
        for _ in range(2):
            clock.now += 10
            yield 0

    assert len(search.run(slow, small_space(), "random", seconds=seconds).trials) == trials


def test_workers_run_at_once_and_keep_to_the_budget():
    together = threading.Barrier(3, timeout=200)

    def score(policy):
        together.wait()
        return likes_rotation(policy)

    result = search.run(score, small_space(), "bayes", 12, workers=3)
    assert [(trial.number, trial.state) for trial in result.trials] == [(number, "complete") for number in range(12)]


@pytest.mark.parametrize("workers", [1, 3])
def test_an_interrupt_leaves_no_thread_and_no_trial_behind(workers):
    storage, calls, threads = optuna.storages.InMemoryStorage(), count(), threading.active_count()

    def interrupted(policy):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return likes_rotation(policy)

    with pytest.raises(KeyboardInterrupt):
        search.run(interrupted, small_space(), "random", 10, storage=storage, workers=workers)

    assert threading.active_count() == threads
    resumed = search.run(likes_rotation, small_space(), "random", 10, storage=storage)
    assert summary(resumed) == summary(search.run(likes_rotation, small_space(), "random", 10))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"score": 3}, "score must be"),
        ({"space": search.WeightSpace}, "space must be"),
        ({"method": "grid"}, "one of 'bayes', 'rl', 'random'"),
        ({"trials": None}, "give a budget"),
        ({"trials": 0}, "trials must be"),
        ({"seconds": math.nan}, "seconds must be"),
        ({"workers": 0}, "workers must be"),
        ({"seed": -1}, "seed must be"),
        ({"storage": 3}, "storage must be"),
        ({"start": [3]}, "a dict of values"),
    ],
)
def test_a_bad_argument_is_named(arguments, said):
    with pytest.raises((ValueError, TypeError), match=said):
        search.run(**{"score": likes_rotation, "space": small_space(), "method": "rl", "trials": 2, **arguments})
