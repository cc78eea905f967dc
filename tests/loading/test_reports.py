"""explain and stats."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from support import jpegs
from support.epochs import TRAINING, by_index, epochs, make, numbers

import vicinal as vc
from vicinal import image

PICTURES = np.stack([jpegs.scene(20, 24, seed) for seed in range(30)])
LAST = [image.RandomHorizontalFlip(), vc.OneOf([image.Identity(), image.Invert()])]


@pytest.mark.parametrize("group_size", [1, 4])
@pytest.mark.parametrize("first", [image.RandomCrop(9), vc.Refurbish([image.RandomCrop(9)], 2)])
def test_explain_tells_enough_to_make_the_sample_again(first, group_size):
    loader = make(vc.Arrays(PICTURES), vc.Compose([first, *LAST]), group_size=group_size)
    for epoch in range(3):
        for index, pixels in by_index(loader).items():
            drawn = dict(loader.explain(index, epoch))
            top, left = drawn["RandomCrop"]["top"], drawn["RandomCrop"]["left"]
            crop = PICTURES[index, top : top + 9, left : left + 9]
            crop = crop[:, ::-1] if drawn["RandomHorizontalFlip"]["applied"] else crop
            np.testing.assert_array_equal(pixels, 255 - crop if "Invert" in drawn else crop)


def test_explain_is_the_same_before_and_after_and_moves_nothing(train):
    loader = make(vc.ImageFolder(train), TRAINING)
    state, before = loader.state_dict(), loader.explain(5, 1)
    assert (loader.state_dict(), loader.stats()["samples"]) == (state, 0)
    epochs(loader, 2)
    assert loader.explain(5, 1) == before != loader.explain(5, 0)
    assert str(before[0]).startswith("RandomResizedCrop(top=")
    assert before[-1].op == "Normalize"


def test_explain_takes_any_callable_inside_refurbish():
    @dataclass
    class Unhashable:
        def __call__(self, sample, rng):
            return sample

    loader = make(numbers(9), vc.Refurbish([vc.Lambda(Unhashable())], 2))
    assert [drawn.op for drawn in loader.explain(0, 0)] == ["Refurbish", "Lambda"]


@pytest.mark.parametrize(("index", "epoch", "name"), [(9, 0, "index"), (-1, 0, "index"), (0, -1, "epoch")])
def test_explain_refuses_what_is_out_of_range(index, epoch, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        make(numbers(9)).explain(index, epoch)


def test_explain_names_an_unreadable_file(tmp_path):
    (tmp_path / "a.jpg").touch()
    with pytest.raises(vc.DecodeError, match=r"a\.jpg.*empty"):
        make(vc.ImageFolder(tmp_path), TRAINING).explain(0, 0)


def test_explain_names_a_sample_that_an_op_cannot_take():
    with pytest.raises(vc.SampleError, match="sample 3: RandomCrop"):
        make(vc.Arrays(PICTURES), image.RandomCrop(99)).explain(3, 0)


def test_stats_count_and_time_each_stage(train):
    loader = make(vc.ImageFolder(train), TRAINING, cache="decoded", cache_bytes=10**7, threads=3)
    assert not any(loader.stats()["seconds"].values())
    epochs(loader, 3)
    stats = json.loads(json.dumps(loader.stats()))
    seconds, decoded = stats.pop("seconds"), stats["cache"]["layers"]["decoded"].pop("bytes")
    assert stats == {
        "samples": 210,
        "batches": 27,
        "skipped": 0,
        "skipped_samples": {},
        "threads": 3,
        "cache": {
            "mode": "decoded",
            "budget_bytes": 10**7,
            "shared": False,
            "layers": {"decoded": {"samples": 70, "hits": 140, "misses": 70}},
        },
    }
    assert list(seconds) == ["read", "draw", "decode", "augment", "wait"]
    assert min(seconds.values()) > 0
    assert decoded == pytest.approx(sum(image.read(path).nbytes for path in loader.source.paths), rel=0.01)
