"""Sequence, choice, chance, and which draws a tiny-batch shares."""

import numpy as np
import pytest
from scipy import stats
from support.pictures import assert_same, dull

import vicinal as vc
from vicinal import image

UNLIKELY = 1e-4


def add(amount):
    return vc.Lambda(lambda sample, rng: sample + amount)


def test_compose_applies_its_ops_in_order():
    assert vc.Compose([add("a"), vc.Compose([add("b"), add("c")]), add("d")])("") == "abcd"


def test_an_empty_compose_copies():
    picture = dull(4, 5, 3)
    assert_same(vc.Compose([])(picture), picture)
    assert not np.shares_memory(vc.Compose([])(picture), picture)


def test_nesting_composes_changes_no_draw():
    crop, flip, policy = image.RandomResizedCrop(9), image.RandomHorizontalFlip(), image.RandAugment()
    stack = dull(20, 16, 16, 3)
    nested = vc.Compose([vc.Compose([crop]), vc.Compose([]), vc.Compose([flip, policy])])
    assert_same(nested.batch(stack, 0), vc.Compose([crop, flip, policy]).batch(stack, 0))
    assert_same(vc.Compose([crop]).batch(stack, 0), crop.batch(stack, 0))


def test_a_list_that_changes_later_does_not_change_the_op():
    ops = [add("a")]
    pipeline = vc.Compose(ops)
    ops.append(add("b"))
    assert pipeline("") == "a"


@pytest.mark.parametrize("weights", [None, (1, 2, 5), (1e-300, 1e-300, 2e-300), (1e100, 1e100, 1e100)])
def test_one_of_follows_its_weights(weights):
    counts = np.bincount(vc.OneOf([add(0), add(1), add(2)], weights).batch(np.zeros(3000, int), 0))
    chances = np.array(weights or (1, 1, 1))
    assert stats.chisquare(counts, chances / chances.sum() * 3000).pvalue > UNLIKELY


def test_a_weight_of_zero_is_never_chosen():
    op = vc.OneOf([add(number) for number in range(5)], [0, 1, 0, 1, 0])
    assert set(op.batch(np.zeros(500, int), 0)) == {1, 3}


@pytest.mark.parametrize(("p", "results"), [(0, {""}), (0.5, {"", "ab"}), (1, {"ab"})])
def test_random_apply_is_all_or_nothing(p, results):
    assert set(vc.RandomApply([add("a"), add("b")], p).batch([""] * 100, 0)) == results


def test_the_same_op_draws_afresh_in_each_place():
    coin = vc.RandomApply([add(1)])
    sums = vc.Compose([coin, vc.RandomApply([coin, coin], 1), vc.Shared(coin)]).batch(np.zeros(3000, int), 0)
    assert stats.chisquare(np.bincount(sums), stats.binom.pmf(range(5), 4, 0.5) * 3000).pvalue > UNLIKELY


def test_branches_may_give_different_sizes():
    results = vc.OneOf([image.Resize((4, 5)), image.CenterCrop(3)]).batch(dull(20, 9, 9, 3), 0)
    assert isinstance(results, list)
    assert {result.shape for result in results} == {(4, 5, 3), (3, 3, 3)}


CHOICE = vc.OneOf([image.Invert(), image.Equalize(), image.Rotate(30)])
CROP = image.RandomResizedCrop(12)


@pytest.mark.parametrize(
    ("op", "is_shared"),
    [
        (CHOICE, True),
        (image.RandAugment(), True),
        (image.AutoAugment(), True),
        (image.TrivialAugmentWide(), True),
        (CROP, False),
        (image.RandomCrop(8), False),
        (image.RandomHorizontalFlip(), False),
        (image.Rotate((-30, 30)), False),
        (vc.RandomApply([image.Invert()]), False),
        (vc.OneOf([CROP, CROP]), False),
        (vc.Shared(vc.Compose([CROP, image.RandomHorizontalFlip()])), True),
        (vc.PerSample(CHOICE), False),
        (vc.PerSample(image.RandAugment()), False),
        (vc.Shared(vc.PerSample(CROP)), False),
        (vc.PerSample(vc.Shared(CROP)), True),
        (vc.Refurbish([vc.Shared(CHOICE)], reuse=2), False),
    ],
)
def test_what_a_tiny_batch_shares(op, is_shared):
    source = vc.Arrays(np.stack([dull(16, 16, 3)] * 96))
    groups = vc.Loader(source, op, batch_size=96, shuffle=True, seed=0, group_size=8).peek().inputs.reshape(12, 8, -1)
    assert (groups == groups[:, :1]).all() == is_shared
    assert not (groups == groups[:1]).all()
