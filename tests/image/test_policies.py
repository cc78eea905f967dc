"""The policies against torchvision's. A picture's bytes tell which ops it drew, so we list what torchvision can give,
with each outcome's chance, and require the same outcomes at the same rates."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from support.pictures import dull, levels_apart
from torchvision.transforms import v2

from vicinal import image


def picture(height, width):
    """Holds every level but the two ends, so that any threshold shows and AutoContrast has work to do."""
    pixels = dull(height, width, 3)
    pixels.reshape(-1)[:254] = np.arange(1, 255)
    return pixels


def applied(policy, pil, name, level, bins):
    """What torchvision makes of a picture with one op at one magnitude: a picture for each sign."""
    magnitudes, signed = policy._AUGMENTATION_SPACE[name]
    table = magnitudes(bins, pil.height, pil.width)
    value = 0.0 if table is None else float(table[level])
    return [
        policy._apply_image_or_video_transform(pil, name, sign * value, policy.interpolation, policy._fill)
        for sign in ((1, -1) if signed else (1,))
    ]


def one_op(policy, pil, levels, bins):
    """(picture, chance) for a uniform choice of op, magnitude and sign."""
    for name, level in itertools.product(policy._AUGMENTATION_SPACE, levels):
        results = applied(policy, pil, name, level, bins)
        for result in results:
            yield result, 1 / (len(policy._AUGMENTATION_SPACE) * len(levels) * len(results))


def assert_distributed_as(op, pixels, outcomes, draws, seed=0):
    chances, seen = Counter(), Counter()
    for result, chance in outcomes:
        chances[result.tobytes()] += chance
    chances = +chances
    assert math.isclose(chances.total(), 1)
    assert len(chances) > 2
    for part in range(0, draws, 500):
        stack = np.broadcast_to(pixels, (min(500, draws - part), *pixels.shape))
        seen.update(row.tobytes() for row in op.batch(stack, seed + part))
    assert (len(seen.keys() - chances.keys()), len(chances.keys() - seen.keys())) == (0, 0), f"strange, missing: {op}"
    expected = [chance * draws for chance in chances.values()]
    assert stats.chisquare([seen[key] for key in chances], expected).pvalue > 1e-5, op


@pytest.mark.parametrize(
    ("bins", "size", "fill"), [(31, (41, 53), None), (31, (331, 6), 128), (9, (32, 32), (1, 2, 3))]
)
def test_randaugment_at_every_magnitude(bins, size, fill):
    pixels = picture(*size)
    for level in range(bins):
        outcomes = one_op(v2.RandAugment(fill=fill), Image.fromarray(pixels), [level], bins)
        assert_distributed_as(image.RandAugment(1, level, bins, fill=fill), pixels, outcomes, 500, seed=level)


def test_randaugment_draws_its_two_ops_and_signs_independently():
    pixels, theirs = picture(19, 23), v2.RandAugment()
    outcomes = [
        (second, chance * other)
        for first, chance in one_op(theirs, Image.fromarray(pixels), [9], 31)
        for second, other in one_op(theirs, first, [9], 31)
    ]
    assert_distributed_as(image.RandAugment(), pixels, outcomes, 20_000)


def test_randaugment_of_no_ops_changes_nothing():
    assert np.array_equal(image.RandAugment(num_ops=0)(picture(19, 23), 0), picture(19, 23))


@pytest.mark.parametrize("bins", [31, 2, 13])
def test_trivialaugment_at_every_magnitude(bins):
    pixels = picture(35, 38)
    outcomes = one_op(v2.TrivialAugmentWide(), Image.fromarray(pixels), range(bins), bins)
    assert_distributed_as(image.TrivialAugmentWide(bins), pixels, outcomes, 600 * bins)


def sub_policies(policy, pil):
    for pair in policy._policies:
        outcomes = [(pil, 1 / len(policy._policies))]
        for name, coin, level in pair:
            before, outcomes = outcomes, []
            for start, chance in before:
                results = applied(policy, start, name, level, 10)
                outcomes += [(start, chance * (1 - coin))] + [(one, chance * coin / len(results)) for one in results]
        yield from outcomes


@pytest.mark.parametrize("policy", v2.AutoAugmentPolicy)
def test_autoaugment_has_torchvisions_pairs_coins_and_magnitudes(policy):
    pixels = picture(19, 23)
    outcomes = sub_policies(v2.AutoAugment(policy), Image.fromarray(pixels))
    # 4,000 draws of each pair: one coin that is off by a tenth moves its count by ten deviations.
    assert_distributed_as(image.AutoAugment(policy), pixels, outcomes, 100_000)
    assert image.AutoAugment(image.AutoAugmentPolicy[policy.name]) == image.AutoAugment(policy)


def test_a_policy_passes_bilinear_on_to_its_warps():
    pixels, mode = picture(41, 53), v2.InterpolationMode.BILINEAR
    theirs = [pil for pil, _ in one_op(v2.RandAugment(interpolation=mode), Image.fromarray(pixels), [9], 31)]
    ours = {row.tobytes(): row for row in image.RandAugment(1, interpolation=mode).batch([pixels] * 400, 0)}
    apart = np.array([[levels_apart(row, pil).max() for pil in theirs] for row in ours.values()])
    assert apart.min(axis=0).max() <= 1
    assert apart.min(axis=1).max() <= 1
