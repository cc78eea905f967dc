"""What crops and chance ops draw, read back from their pixels and compared with torchvision's draws."""

import numpy as np
import pytest
import torch
from scipy import stats
from support.pictures import dull
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

UNLIKELY = 1e-4


def coordinates(height, width, copies):
    """Pictures in which each pixel holds its row and its column."""
    y, x = np.indices((height, width), np.uint8)
    return np.broadcast_to(np.stack([y, x, x], axis=-1), (copies, height, width, 3))


def our_boxes(height, width, count, **arguments):
    # Enlarged with nearest, a crop keeps its corners.
    op = image.RandomResizedCrop((height, width), interpolation="nearest", **arguments)
    crops = op.batch(coordinates(height, width, count), 0)
    first, last = crops[:, 0, 0, :2].astype(int), crops[:, -1, -1, :2].astype(int)
    return np.hstack([first, last - first + 1])


def their_boxes(height, width, count, **arguments):
    torch.manual_seed(0)
    op, blank = v2.RandomResizedCrop(8, **arguments), torch.empty(3, height, width)
    drawn = [op.make_params([blank]) for _ in range(count)]
    return np.array([[box[name] for name in ("top", "left", "height", "width")] for box in drawn])


def features(boxes):
    top, left, height, width = boxes.T
    return [top, left, height, width, height * width, width / height, top + height, left + width, top - left]


@pytest.mark.parametrize(
    ("size", "arguments"),
    [((48, 64), {}), ((60, 40), {"scale": (0.3, 0.9), "ratio": (0.4, 2.5)}), ((12, 90), {}), ((3, 4), {})],
    ids=["usual", "custom", "often falls back", "tiny"],
)
def test_resized_crop_boxes(size, arguments):
    ours, theirs = our_boxes(*size, 8000, **arguments), their_boxes(*size, 4000, **arguments)
    for number, (mine, other) in enumerate(zip(features(ours), features(theirs), strict=True)):
        assert stats.ks_2samp(mine, other).pvalue > UNLIKELY, f"feature {number}"


def test_the_comparison_of_boxes_notices_a_slightly_wrong_scale():
    ours, theirs = our_boxes(48, 64, 8000, scale=(0.13, 1)), their_boxes(48, 64, 4000)
    assert stats.ks_2samp(features(ours)[4], features(theirs)[4]).pvalue < UNLIKELY


@pytest.mark.parametrize("size", [(10, 91), (91, 10), (30, 33), (1, 50), (1, 1)])
def test_the_fallback_is_the_same_middle_crop(size):
    assert np.array_equal(our_boxes(*size, 3, scale=(4, 5)), their_boxes(*size, 3, scale=(4, 5)))


def test_it_falls_back_after_ten_tries():
    fallback = their_boxes(12, 90, 1, scale=(4, 5))
    ours, theirs = our_boxes(12, 90, 8000), their_boxes(12, 90, 8000)
    counts = [np.bincount((boxes == fallback).all(axis=1)) for boxes in (ours, theirs)]
    assert stats.chi2_contingency(counts).pvalue > UNLIKELY


def test_random_crop_is_uniform_over_all_places():
    corners = image.RandomCrop((4, 3)).batch(coordinates(10, 11, 8000), 0)[:, 0, 0]
    counts = np.bincount(corners[:, 0] * 9 + corners[:, 1])
    assert len(counts) == 7 * 9
    assert stats.chisquare(counts).pvalue > UNLIKELY


@pytest.mark.parametrize("p", [0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    "build",
    [
        image.RandomHorizontalFlip,
        image.RandomInvert,
        lambda p: image.Rotate((50, 90), p=p),
        lambda p: vc.RandomApply([image.Invert()], p),
    ],
)
def test_an_op_applies_with_chance_p(build, p):
    stack = np.broadcast_to(dull(4, 4), (10_000, 4, 4))
    changed = (build(p=p).batch(stack, 0) != stack).any(axis=(1, 2))
    assert stats.binomtest(int(changed.sum()), len(stack), p).pvalue > UNLIKELY


def test_a_range_of_numbers_is_uniform():
    levels = image.Brightness((0.5, 2)).batch(np.full((10_000, 1, 1), 100, np.uint8), 0).ravel()
    assert (levels.min(), levels.max()) == (50, 199)
    assert stats.chisquare(np.bincount(levels)[50:]).pvalue > UNLIKELY


def test_a_range_of_whole_numbers_includes_both_ends():
    shifted = image.TranslateX((-3, 2)).batch(coordinates(1, 11, 6000), 0)
    shifts, counts = np.unique(5 - shifted[:, 0, 5, 1].astype(int), return_counts=True)
    assert shifts.tolist() == [-3, -2, -1, 0, 1, 2]
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_changing_p_leaves_the_drawn_values_as_they_were():
    stack = np.full((200, 1, 1), 100, np.uint8)
    always, sometimes = (image.Brightness((1.1, 2), p).batch(stack, 0) for p in (1, 0.5))
    applied = sometimes != 100
    assert 60 < applied.sum() < 140
    assert np.array_equal(sometimes[applied], always[applied])
