"""Splitting an epoch over ranks that are given, so that one process can play them all."""

import itertools
from collections import Counter

import numpy as np
import pytest
from support.epochs import Dataset, make, numbers, rows

import vicinal as vc
from vicinal import image

NOISE = vc.GaussianNoise(1)


def ranks(count, source, pipeline=NOISE, **options):
    return [make(source, pipeline, rank=rank, world_size=count, threads=1, **options) for rank in range(count)]


def in_step(loaders):
    """All batches, step by step."""
    return [batch for step in zip(*loaders, strict=True) for batch in step]


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("batch_size", [1, 2, 4])
def test_the_ranks_together_give_the_epoch_of_one_process_or_refuse(count, batch_size):
    for samples in range(1, 2 * count * batch_size + 4):
        steps = -(-samples // (count * batch_size))
        if samples < steps * count:  # too few for a sample in every batch
            with pytest.raises(ValueError, match=f"can't give each of {count} ranks"):
                ranks(count, numbers(samples), batch_size=batch_size)
            continue
        loaders = ranks(count, numbers(samples), batch_size=batch_size)
        batches = in_step(loaders)
        assert rows(batches) == rows(make(numbers(samples), NOISE))
        assert {len(loader) for loader in loaders} == {steps} == {len(batches) / count}
        assert all(1 <= len(batch.indices) <= batch_size for batch in batches)


def test_drop_last_gives_full_batches_only():
    batches = in_step(ranks(3, numbers(35), batch_size=4, drop_last=True))
    assert rows(batches) == rows(make(numbers(35), NOISE))[:24]
    with pytest.raises(ValueError, match="would drop all 11 samples"):
        ranks(3, numbers(11), batch_size=4, drop_last=True)


@pytest.mark.parametrize("samples", [1, 2, 7, 13, 24])
@pytest.mark.parametrize("batch_size", [1, 4])
def test_without_shuffling_each_sample_comes_once_over_all_ranks(samples, batch_size):
    loaders = ranks(3, numbers(samples), None, shuffle=False, seed=None, batch_size=batch_size)
    batches = [list(loader) for loader in loaders]
    assert [len(mine) for mine in batches] == [len(loader) for loader in loaders]
    assert sorted(rows(itertools.chain(*batches))) == rows(make(numbers(samples), shuffle=False))


def test_without_shuffling_a_rank_that_runs_out_first_saves_the_same_state():
    loaders = ranks(3, numbers(7), None, shuffle=False, batch_size=1)
    for loader in loaders:
        list(itertools.islice(loader, 2))
    assert [loader.state_dict()["position"] for loader in loaders] == [6] * 3


@pytest.mark.parametrize("group_size", [3, 16])
@pytest.mark.parametrize("kind", ["arrays", "texts"])
def test_a_tiny_batch_that_spans_ranks_is_still_whole(group_size, kind):
    if kind == "texts":
        source, op = vc.Arrays(list("abcdefghijklmnopqrstuvwxyz")), lambda texts, _: ["".join(texts)] * len(texts)
    else:
        source, op = numbers(41), lambda group, rng: group + group.sum() + rng.random()
    options = {"pipeline": vc.Lambda(op, batched=True), "group_size": group_size, "batch_size": 4}
    together = [row for batch in in_step(ranks(3, source, **options)) for row in batch.inputs]
    assert together == [row for batch in make(source, **options) for row in batch.inputs]


def test_a_resume_on_other_ranks_and_batch_sizes_loses_and_repeats_nothing():
    expected, rng = rows(make(numbers(200), NOISE, group_size=4)), np.random.default_rng(0)
    for _ in range(10):
        found, state = [], None
        for steps in (*rng.integers(0, 4, 3), None):
            loaders = ranks(rng.integers(1, 5), numbers(200), batch_size=rng.integers(2, 6), group_size=4)
            for loader in loaders if state else ():
                loader.load_state_dict(state)
            found += [batch for step in itertools.islice(zip(*loaders, strict=True), steps) for batch in step]
            state = loaders[0].state_dict()
            assert all(loader.state_dict() == state for loader in loaders)
        assert (rows(found), state["epoch"], state["position"]) == (expected, 1, 0)


def failing(count, bad):
    return Dataset(count, lambda index: (np.array([1 / (index not in bad)]), index))


def test_ranks_keep_in_step_when_whole_batches_are_skipped():
    order, rng = [index for index, _, _ in rows(make(numbers(50)))], np.random.default_rng(0)
    runs = [order[:4], order[4:8] + order[16:20], order[-6:], order[-9:-4], order[20:44]]
    for bad in [*runs, *(rng.choice(50, 15, replace=False).tolist() for _ in range(10))]:
        loaders = ranks(3, failing(50, bad), batch_size=4, on_error="skip")
        batches = in_step(loaders)
        assert len(batches) == 3 * len(loaders[0])
        assert all(1 <= len(batch.indices) <= 4 for batch in batches)
        assert sorted(rows(batches)) == sorted(rows(make(failing(50, bad), NOISE, on_error="skip")))


def test_a_rank_with_too_few_readable_samples_says_so():
    with pytest.raises(vc.DecodeError, match="as many steps as the others"):
        list(ranks(2, failing(16, range(1, 16)), batch_size=4, on_error="skip")[0])
    with pytest.raises(ValueError, match="batch_size is above 1"):
        ranks(2, numbers(16), batch_size=1, on_error="skip")


def test_without_a_process_group_a_seed_is_required_unless_a_state_gives_it():
    loader = ranks(2, numbers(16), seed=None)[1]
    with pytest.raises(ValueError, match="Pass the same seed"):
        iter(loader)
    loader.load_state_dict(make(numbers(16), seed=5).state_dict())
    assert rows(loader) == rows(make(numbers(16), NOISE, seed=5))[8:]


def test_explain_names_the_partner_in_another_ranks_batch():
    loaders = ranks(2, numbers(11), vc.MixUp(1.0, 200), batch_size=4)
    for batch in in_step(loaders):
        assert loaders[0].explain(batch.indices[0], 0)[0].values["partner"] == batch.indices[-1]


def test_weights_are_split_over_ranks_too():
    options = {"weights": np.arange(20), "epoch_size": 45, "batch_size": 4}
    batches = in_step(ranks(3, numbers(20), **options))
    assert rows(batches) == rows(make(numbers(20), NOISE, **options))
    assert max(Counter(np.concatenate([batch.indices for batch in batches]).tolist()).values()) > 1


@pytest.mark.parametrize(
    ("layer", "pipeline"),
    [
        ("decoded", image.RandomResizedCrop(16)),
        ("fixed ops", image.Resize((16, 16))),
        ("refurbish", vc.Refurbish([image.RandomResizedCrop(16)], 1000)),
    ],
)
def test_ranks_share_one_cache_and_one_budget(train, layer, pipeline):
    source = vc.ImageFolder(train)
    alone, loaders = make(source, pipeline), ranks(2, source, pipeline, batch_size=4)
    for _ in range(3):
        assert rows(in_step(loaders)) == rows(alone)
    [single], shared = ([loader.stats()["cache"]["layers"][layer] for loader in team] for team in ([alone], loaders))
    assert [cache["bytes"] for cache in shared] == [single["bytes"]] * 2
    assert sum(cache["misses"] for cache in shared) <= single["misses"] + 2

    tight = ranks(2, source, image.RandomCrop(1), cache_bytes=200_000)
    in_step(tight)
    assert 150_000 < sum(cache["bytes"] for cache in tight[1].stats()["cache"]["layers"].values()) <= 200_000


def test_a_rank_can_start_on_a_cache_that_another_has_filled(train):
    source, pipeline = vc.ImageFolder(train), image.Resize((8, 8))
    first, late = (make(source, pipeline, rank=0, world_size=2) for _ in range(2))
    assert rows(first) == rows(late)
    assert late.stats()["cache"]["layers"]["fixed ops"]["misses"] == 0


def test_loaders_that_would_keep_other_bytes_do_not_share_them(train):
    source = vc.ImageFolder(train)
    crop = vc.Refurbish([image.RandomResizedCrop(8)], 9)
    variants = [(image.Resize((8, 8)), 0), (image.Resize((8, 8), "nearest"), 0), (crop, 0), (crop, 1)]
    teams = [ranks(2, source, pipeline, seed=seed) for pipeline, seed in variants]
    for team, (pipeline, seed) in zip(teams, variants, strict=True):
        assert rows(in_step(team)) == rows(make(source, pipeline, seed=seed, cache="none"))
