import numpy as np
import pytest
from scipy import stats
from support.tasks import bars

import vicinal as vc
from vicinal import image
from vicinal.search.scoring import Comparison, Task, compare
from vicinal.search.scoring.intervals import accuracy, interval


@pytest.fixture(scope="module")
def task():
    return Task(bars(60), flips=False)


def test_a_policy_that_undoes_a_shift_is_recommended_and_a_harmful_one_is_not():
    shifted = bars(100, seed=1)
    task = Task(bars(60), test=vc.Arrays(shifted.inputs[:, :, ::-1], shifted.labels), flips=False)
    result = compare(task, {"undo": image.RandomHorizontalFlip(1), "idle": vc.Compose([])}, 2, epochs=4, workers=2)
    assert list(result.outcomes) == ["none", "standard", "TrivialAugment", "undo", "idle"]
    assert [name for name, outcome in result.outcomes.items() if outcome.is_better] == ["undo"] == [result.recommended]
    assert result.outcomes["undo"].accuracy.mean > 0.95
    assert result.outcomes["undo"].right.shape == (2, 100)


def test_finished_trainings_are_kept_and_only_for_the_same_work(task, tmp_path, monkeypatch):
    trained, child, steps = [], Task.child, []
    monkeypatch.setattr(Task, "child", lambda *arguments: trained.append(1) or child(*arguments))

    def new_trainings(task=task, policy=image.Rotate(5), seeds=2, epochs=1):  # noqa: B008
        trained.clear()
        result = compare(task, {"a": policy}, seeds, epochs=epochs, store=tmp_path, progress=lambda *s: steps.append(s))
        return len(trained), result.outcomes["a"].accuracy

    count, first = new_trainings()
    assert steps == [(done, 8) for done in range(1, 9)]
    assert (count, new_trainings()) == (8, (0, first))
    next(tmp_path.iterdir()).write_text("[0, ")
    assert new_trainings() == (1, first)
    assert new_trainings(seeds=3)[0] == 4
    assert new_trainings(policy=image.Rotate(6))[0] == 2
    assert new_trainings(epochs=2)[0] == 8
    assert new_trainings(Task(bars(60, seed=1), flips=False))[0] == 8
    assert [new_trainings(policy=vc.Lambda(lambda picture, rng: picture))[0] for _ in range(2)] == [2, 2]


def test_an_error_ends_the_comparison(task):
    with pytest.raises(vc.SampleError, match="division by zero"):
        compare(task, {"broken": vc.Lambda(lambda picture, rng: 1 / 0)}, 2, epochs=1, workers=2)
    with pytest.raises(ValueError, match="'standard' is the name of a free recipe"):
        compare(task, {"standard": image.Invert()})


def test_of_many_policies_that_are_no_better_one_is_seldom_recommended(task):
    rng = np.random.default_rng(0)
    recipes = {**task.baselines, **dict.fromkeys("abcdefgh", image.Invert())}
    fooled = 0
    for _ in range(100):
        ease = rng.uniform(0.4, 1, 100)
        right = {name: rng.random((3, 100)) < ease * (0.5 if name in ("none", "standard") else 1) for name in recipes}
        fooled += Comparison.of(task, recipes, right, 1).recommended != "TrivialAugment"
    assert fooled <= 5


def test_with_one_source_of_noise_the_interval_is_student_s():
    values = np.random.default_rng(0).normal(size=7)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    for table in (np.tile(values, (3, 1)), np.tile(values, (40, 1)).T):
        assert interval(table, 0.9)[1:] == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("of_seeds", "of_samples"), [(0, 0), (0.3, 0), (0, 1), (0.1, 1)])
def test_intervals_cover_the_truth(of_seeds, of_samples):
    rng = np.random.default_rng(0)
    tables = (
        rng.normal(0, of_seeds, (3, 1)) + rng.normal(0, of_samples, 100) + rng.normal(size=(3, 100)) for _ in range(600)
    )
    assert np.mean([low <= 0 <= high for _, low, high in map(interval, tables)]) > 0.9


def test_a_perfect_score_still_has_doubt():
    expected = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert accuracy(np.ones((3, 20), bool))[1:] == pytest.approx(tuple(expected), abs=1e-4)
