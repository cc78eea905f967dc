"""Keeping the first ops' output for several epochs."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support.epochs import MODES, Dataset, by_index, epochs, layers, make, numbers, rows

import vicinal as vc
from vicinal import image


def append_a_draw(sample, rng):
    return np.append(sample, rng.random())


DRAW = vc.Lambda(append_a_draw)


def history(loader, count):
    """Each epoch's order, and each sample's kept draw in it."""
    orders, draws = np.empty((2, count, loader.order.samples))
    for epoch in range(count):
        inputs = np.concatenate([batch.inputs for batch in loader])
        orders[epoch], draws[epoch, inputs[:, 0].astype(int)] = inputs[:, 0], inputs[:, 1]
    return orders.astype(int), draws


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(("count", "reuse"), [(60, 1), (60, 3), (101, 4), (3, 5)])
def test_an_equal_share_is_refreshed_and_each_output_lasts_its_epochs(count, reuse, shuffle):
    _, draws = history(make(numbers(count), vc.Refurbish([DRAW], reuse), shuffle=shuffle), 2 * reuse + 1)
    fresh = draws[1:] != draws[:-1]
    assert set(fresh.sum(axis=1)) <= {count // reuse, -(-count // reuse)}
    assert (fresh[:reuse].sum(axis=0) == 1).all()
    assert (fresh[:reuse] == fresh[reuse:]).all()
    assert len(np.unique(draws)) == 3 * count


def test_the_last_ops_draw_afresh_every_epoch():
    loader = make(numbers(30), vc.Compose([vc.Refurbish([DRAW], 3), DRAW]))
    assert len({sample[2] for _ in range(4) for sample in by_index(loader).values()}) == 120


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(("count", "reuse"), [(300, 3), (301, 4), (299, 7)])
def test_any_batch_gets_its_share_of_the_misses(count, reuse, shuffle):
    orders, draws = history(make(numbers(count), vc.Refurbish([DRAW], reuse), shuffle=shuffle), 5)
    for order, fresh in zip(orders[1:], draws[1:] != draws[:-1], strict=True):
        for batch_size in (5, 16, 64):
            misses = np.convolve(fresh[order], np.ones(batch_size), "valid")
            assert abs(misses - batch_size * fresh.mean()).max() < (1 if shuffle else 2)


def test_the_order_is_still_random():
    order = make(numbers(13), vc.Refurbish([DRAW], 3)).order
    orders = np.array([order.indices(epoch) for epoch in range(3900)])
    assert (np.sort(orders) == np.arange(13)).all()
    assert len(np.unique(orders, axis=0)) > 3890
    for sample in (0, 5, 12):
        assert stats.chisquare((orders == sample).sum(axis=0)).pvalue > 0.001
    neighbours = Counter(map(frozenset, zip(orders[:, :-1].flat, orders[:, 1:].flat, strict=True)))
    assert len(neighbours) == 13 * 12 // 2
    # Two samples that are refreshed together are kept apart in that epoch, and only in that one.
    assert min(neighbours.values()) > np.mean(list(neighbours.values())) / 3


@pytest.mark.parametrize("threads", [1, 7])
def test_the_kept_ops_and_the_data_set_are_called_only_for_misses(threads):
    calls, source = [], Dataset(90)
    count = vc.Lambda(lambda sample, rng: calls.append(sample[0]) or sample)
    loader, totals = make(source, vc.Refurbish([count], 3), threads=threads), []
    for _ in range(5):
        assert sorted(rows(loader)) == rows(make(numbers(90), shuffle=False))
        totals.append((len(calls), len(source.asked)))
    assert totals == [(total, total) for total in (90, 120, 150, 180, 210)]
    assert layers(loader)["refurbish"]["samples"] == 90


PIPELINE = vc.Compose(
    [vc.Refurbish([image.RandomResizedCrop(24), image.RandAugment()], 3), image.RandomCrop(20), image.ToTensor()]
)


@pytest.mark.parametrize("cache", MODES)
def test_a_miss_gives_the_bytes_that_a_hit_would(train, cache):
    source = vc.ImageFolder(train)
    expected, jumping = epochs(make(source, PIPELINE, cache="none"), 6), make(source, PIPELINE, cache=cache)
    for epoch in (4, 0, 5, 5, 1, 3):
        jumping.set_epoch(epoch)
        assert rows([jumping.peek()]) == expected[epoch][:8]
        assert rows(jumping) == expected[epoch]
    assert {label for _, label, _ in expected[5]} == {0, 1, 2}


def test_a_state_with_another_seed_drops_what_was_kept():
    pipeline = vc.Refurbish([DRAW], 3)
    saved, loader = make(Dataset(30), pipeline, seed=5), make(Dataset(30), pipeline, seed=None)
    epochs(saved, 1), epochs(loader, 1)
    loader.load_state_dict(saved.state_dict())
    assert epochs(loader, 2) == epochs(saved, 2)


def test_outputs_that_outgrow_the_budget_are_computed_again():
    # Sample 1 is not among those from which the size is estimated.
    grow = vc.Lambda(lambda sample, rng: rng.random(5000 if sample[0] == 1 else 10))
    pipeline = vc.Compose([vc.Refurbish([grow], 3), vc.Lambda(lambda sample, rng: sample[-2:])])
    tight = make(numbers(100), pipeline, cache_bytes=20_000, shuffle=False)
    assert epochs(tight, 4) == epochs(make(numbers(100), pipeline, shuffle=False), 4)
    assert layers(tight)["refurbish"]["samples"] == 99
    assert layers(tight)["refurbish"]["bytes"] <= 20_000


@pytest.mark.parametrize("cache", MODES)
@pytest.mark.parametrize("budget", [0, 100_000])
def test_it_refuses_to_start_if_its_outputs_cannot_be_kept(train, cache, budget):
    with pytest.raises(ValueError, match=r"Refurbish needs about 0\.1 MB.*Raise cache_bytes"):
        iter(make(vc.ImageFolder(train), PIPELINE, cache=cache, cache_bytes=budget))


def test_it_comes_before_the_other_caches(train):
    loader = make(vc.ImageFolder(train), PIPELINE, cache_bytes=130_000)
    epochs(loader, 2)
    assert layers(loader)["refurbish"]["samples"] == 70


def test_outputs_that_are_neither_arrays_nor_texts_are_refused():
    with pytest.raises(vc.SampleError, match="only keep texts, or arrays"):
        list(make(vc.Arrays([{"a": 1}, {"b": 2}]), vc.Refurbish([], 2)))


@pytest.mark.parametrize("reuse", [0, 1.5, None])
def test_a_bad_reuse_is_refused(reuse):
    with pytest.raises(ValueError, match="reuse must be a whole number"):
        vc.Refurbish([DRAW], reuse)


@pytest.mark.parametrize("build", [lambda op: vc.Compose([DRAW, op]), vc.Shared, lambda op: vc.Refurbish([op], 2)])
def test_it_must_come_first(build):
    with pytest.raises(ValueError, match="must be the pipeline's first stage"):
        build(vc.Refurbish([DRAW], 2))
