"""Weighted and class-balanced epochs."""

import numpy as np
import pytest
from support.epochs import MODES, TRAINING, Dataset, epochs, make, numbers, rows

import vicinal as vc

NOISE = vc.GaussianNoise(1)


def counts(loader):
    return np.bincount(np.concatenate([batch.indices for batch in loader]), minlength=len(loader.source))


def test_each_sample_comes_as_often_as_it_is_due_rounded_up_or_down():
    weights = np.array([0, 1, 1, 2, 5, 0.25, 30, 0])
    loader, due = make(numbers(8), weights=weights, epoch_size=21, batch_size=32), 21 * weights / weights.sum()
    drawn = np.array([counts(loader) for _ in range(300)])
    assert (drawn.sum(axis=1) == 21).all()
    assert (np.abs(drawn - due) < 1).all()
    assert np.abs(drawn.mean(axis=0) - due).max() < 4 * 0.5 / 300**0.5


def test_balanced_classes_come_equally_often_and_all_their_samples_in_time():
    labels = np.random.default_rng(0).permutation(np.repeat(["a", "b", "c", "d"], [90, 5, 5, 2]))
    loader = make(vc.Arrays(np.zeros(102), labels), weights="balanced", batch_size=50)
    drawn = np.array([counts(loader) for _ in range(40)])
    for label in "abcd":
        assert set(drawn[:, labels == label].sum(axis=1)) == {25, 26}
    assert drawn.sum(axis=0).min() > 0
    assert len(loader) == 3


def test_a_sample_that_comes_again_draws_again_and_its_first_draw_is_the_usual_one():
    loader = make(Dataset(5), NOISE, epoch_size=20)
    found = rows(loader)
    assert len(set(found)) == 20
    assert set(rows(make(Dataset(5), NOISE))) < set(found)
    assert all(label == 10 * index for index, label, _ in found)


def test_explain_tells_the_occurrences_apart():
    source = vc.Arrays(np.broadcast_to(np.arange(256, dtype=np.uint8).reshape(16, 16), (2, 16, 16)))
    loader = make(source, vc.image.RandomCrop(1), weights=[0, 1], epoch_size=3)
    places = [loader.explain(1, 0, occurrence)[0].values for occurrence in range(3)]
    assert sorted(16 * place["top"] + place["left"] for place in places) == sorted(loader.peek().inputs.ravel())
    with pytest.raises(ValueError, match="sample 0 comes 0 times in epoch 0"):
        loader.explain(0, 0)


@pytest.mark.parametrize("pipeline", [TRAINING, vc.Compose([vc.Refurbish([vc.image.RandomResizedCrop(9)], 2)])])
def test_caches_and_threads_change_nothing(train, pipeline):
    source = vc.ImageFolder(train).subset(range(6))
    options = {"weights": [1, 1, 1, 1, 10, 30], "epoch_size": 60}
    expected = epochs(make(source, pipeline, cache="none", threads=1, **options), 3)
    for cache in MODES:
        assert epochs(make(source, pipeline, cache=cache, threads=3, batch_size=5, **options), 3) == expected


def test_a_resume_needs_the_same_weights():
    first, second = (make(numbers(9), NOISE, weights=np.arange(9), epoch_size=30) for _ in range(2))
    expected = rows(second)
    next(iter(first))
    second.load_state_dict(first.state_dict())
    assert rows(second) == expected[8:]
    with pytest.raises(ValueError, match="other weights"):
        make(numbers(9), weights=np.arange(9) + 1, epoch_size=30).load_state_dict(first.state_dict())


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (numbers(3), {"weights": [1, 2]}, "a number for each of the 3 samples"),
        (numbers(3), {"weights": [1, -1, 2]}, "none negative"),
        (numbers(3), {"weights": [1, np.nan, 2]}, "finite"),
        (numbers(3), {"weights": [0, 0, 0]}, "not all zero"),
        (numbers(3), {"weights": "equal"}, "weights must be"),
        (numbers(3), {"epoch_size": 0}, "epoch_size must be"),
        (numbers(3), {"weights": "balanced", "shuffle": False}, "need shuffle=True"),
        (Dataset(3), {"weights": "balanced"}, "a weight for each sample instead"),
        (vc.Arrays(np.zeros(2), [0.5, 1]), {"weights": "balanced"}, "each sample's class"),
    ],
)
def test_bad_weights_are_refused(source, options, message):
    with pytest.raises(ValueError, match=message):
        make(source, **options)
