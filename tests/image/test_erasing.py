"""Random erasing and Cutout, before and after ToTensor."""

import numpy as np
import pytest
import torch
from scipy import stats
from support.pictures import assert_same, dull
from support.traces import with_draws
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

NAMES = ("top", "left", "height", "width")
PICTURE = dull(23, 37, 3)
FLOATS = [image.ToTensor(), image.Normalize(0.5, 0.2)]


def test_rectangles_are_drawn_as_in_torchvision():
    erased = image.RandomErasing(1).batch(np.ones((4000, 20, 31), np.uint8), 0) == 0
    rows, columns = erased.any(axis=2), erased.any(axis=1)
    ours = np.transpose([rows.argmax(axis=1), columns.argmax(axis=1), rows.sum(axis=1), columns.sum(axis=1)])
    torch.manual_seed(0)
    drawn = [v2.RandomErasing(1).make_params([torch.empty(1, 20, 31)]) for _ in range(2000)]
    assert (stats.ks_2samp(ours, [[box[name] for name in "ijhw"] for box in drawn]).pvalue > 1e-4).all()


@pytest.mark.parametrize("before", [[], FLOATS, [image.ToTensor("float16")], [*FLOATS, vc.Lambda(lambda x, rng: x)]])
def test_only_the_rectangle_changes(before):
    whole = vc.Compose(before)(PICTURE)
    for actual, drawn in with_draws(vc.Compose([*before, image.RandomErasing(1, value=(1, 2, 3))]), [PICTURE] * 5):
        (top, left, height, width), expected = (drawn[name] for name in NAMES), whole.copy()
        (expected.transpose(1, 2, 0) if before else expected)[top : top + height, left : left + width] = 1, 2, 3
        assert_same(actual, expected)


def test_what_follows_sees_the_erased_picture():
    erase = image.RandomErasing(1, value=200)
    for after in (FLOATS, [image.Rotate(20)], [image.RandomVerticalFlip(1)]):
        assert_same(vc.Compose([erase, *after])(PICTURE, 0), vc.Compose(after)(erase(PICTURE, 0)))
    assert_same(
        vc.Compose([FLOATS[0], erase, FLOATS[1]])(PICTURE, 0), FLOATS[1](vc.Compose([FLOATS[0], erase])(PICTURE, 0))
    )


def test_noise_is_the_same_in_any_layout():
    erase, floats = image.RandomErasing(1, value="random"), image.ToTensor()(PICTURE)
    expected = erase(floats, 0)
    assert_same(erase(torch.tensor(floats), 0), expected)
    assert_same(erase(floats.transpose(1, 2, 0).copy(), 0).transpose(2, 0, 1), expected)
    assert_same(erase(floats.astype(np.float16), 0), expected.astype(np.float16))
    assert_same(erase(torch.tensor(PICTURE).permute(2, 0, 1), 0).permute(1, 2, 0), erase(PICTURE, 0))


def test_noise_is_standard_normal_in_floats_and_even_in_levels():
    everything = image.Cutout(1000, fill="random")
    values = everything.batch(np.zeros((2, 300, 301, 3), np.float32), 0)
    assert stats.kstest(values.ravel(), "norm").pvalue > 1e-4
    assert abs(stats.kurtosis(values.ravel())) < 0.03
    for axis in range(4):
        assert abs(np.mean(values * np.roll(values, 1, axis))) < 0.007
    for shift in (8, 16):  # the two values of one draw, and neighbouring blocks
        assert abs(np.mean(values**2 * np.roll(values, shift, 2) ** 2) - 1) < 0.02
    assert stats.chisquare(np.bincount(everything(np.zeros((200, 201, 3), np.uint8), 0).ravel())).pvalue > 1e-4


def test_cutout_is_centred_anywhere_and_cut_at_the_edges():
    erased = image.Cutout(4).batch(np.ones((20_000, 8, 10), np.uint8), 0) == 0
    # A pixel goes when the centre is at most one before it, or two after.
    rows, columns = (np.convolve(np.ones(side), np.ones(4))[2:-1] / side for side in (8, 10))
    np.testing.assert_allclose(erased.mean(axis=0), np.outer(rows, columns), atol=0.012)
