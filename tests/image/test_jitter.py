"""Hue, gamma, grey, channel orders and the ops that combine them, against torchvision."""

import colorsys
import itertools
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from support.colours import SIZES, by_torchvision, results_and_draws, scene
from support.pictures import assert_same, levels_apart, noise
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

import vicinal as vc
from vicinal import image

PICTURES = [noise(*size, 3) for size in SIZES]
SINGLE_OPS = {"brightness": image.Brightness, "contrast": image.Contrast, "saturation": image.Color, "hue": image.Hue}


def is_uniform(values, low, high):
    return stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 1e-3


def is_even(values, outcomes):
    counts = Counter(values)
    return len(counts) == outcomes and stats.chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize("turns", [-0.5, -0.31, -1e-9, 0, 0.004, 0.1, 1 / 3, 0.5])
def test_hue_is_the_nearest_level_and_within_one_of_torchvisions(turns):
    for picture in PICTURES:
        assert levels_apart(image.Hue(turns)(picture), by_torchvision(functional.adjust_hue, picture, turns)).max() <= 1
    corners = np.array(list(itertools.product([0, 1, 128, 254, 255], repeat=3)), np.uint8)
    pixels = np.concatenate([corners, noise(500, 3)])
    hsv = [colorsys.rgb_to_hsv(*pixel) for pixel in pixels.tolist()]
    exact = [colorsys.hsv_to_rgb((hue + turns) % 1, saturation, value) for hue, saturation, value in hsv]
    assert np.abs(image.Hue(turns)(pixels[None])[0] - exact).max() <= 0.55


@pytest.mark.parametrize("gain", [0, 0.6, 1, 1.7])
def test_gamma(gain):
    ramp, apart = np.resize(np.arange(256, dtype=np.uint8), (9, 37, 3)), []
    for gamma in [0, 0.01, 0.45, 0.8, 1, 1.2, 2.2, 9, 100]:
        apart.append(
            levels_apart(image.Gamma(gamma, gain)(ramp), functional.adjust_gamma(Image.fromarray(ramp), gamma, gain))
        )
    assert np.max(apart) <= 1
    assert np.mean(apart) < 0.001
    assert_same(image.Gamma(1)(ramp), ramp)


@pytest.mark.parametrize("count", [1, 3])
def test_grey_is_pillows(count):
    for picture in PICTURES:
        grey = np.asarray(Image.fromarray(picture).convert("L"))[..., None]
        assert_same(image.Grayscale(count)(picture), grey.repeat(count, axis=2))
        assert_same(image.Grayscale(count)(grey), grey.repeat(count, axis=2))
        assert_same(image.RandomGrayscale(1)(picture), v2.RandomGrayscale(1)(Image.fromarray(picture)))


def test_rgb_lets_grey_and_colour_share_a_batch():
    colour, grey = noise(9, 40, 3), noise(9, 40, 1)
    pipeline = vc.Compose([image.RGB(), image.ToTensor(), image.Normalize((0.1, 0.2, 0.3), (1, 2, 3))])
    assert_same(image.RGB().batch([colour, grey]), np.stack([colour, grey.repeat(3, axis=2)]))
    assert_same(image.RGB()(grey[..., 0]), grey.repeat(3, axis=2))
    assert_same(pipeline.batch([colour, grey])[1], pipeline(grey.repeat(3, axis=2)))


def test_a_mask_keeps_its_channels():
    mask = noise(9, 40)
    pipeline = vc.Compose([image.Grayscale(), image.RandomHorizontalFlip(1), image.GaussianNoise(), image.RGB()])
    picture, moved = pipeline(noise(9, 40, 3), mask=mask)
    assert picture.shape == (9, 40, 3)
    assert_same(moved, mask[:, ::-1])


def test_every_channel_order_is_as_likely():
    pixels = np.broadcast_to(np.arange(3, dtype=np.uint8), (3000, 1, 1, 3))
    assert is_even(map(bytes, image.RandomChannelPermutation().batch(pixels, 0)), 6)


@pytest.mark.parametrize(("channels", "dtype"), [(3, "u1"), (5, "u1"), (16, "u1"), (17, "u1"), (3, "u2"), (9, "f4")])
def test_a_channel_permutation_is_the_one_explained(channels, dtype):
    pictures = (noise(8, 19, 23, channels) * 257.0).astype("u2").astype(dtype)
    for picture, result, drawn in zip(
        pictures, *results_and_draws(image.RandomChannelPermutation(), pictures), strict=True
    ):
        assert_same(result, picture[..., drawn["channels"]])


@pytest.mark.parametrize(
    "arguments", [(), (0.4, 0.4, 0.4, 0.1), (1.5, 0, (1, 1), (0, 0)), ((0.2, 0.3), None, [2, 2], (-0.5, -0.1))]
)
def test_jitter_reads_its_arguments_as_torchvision_does(arguments):
    ours, theirs = image.ColorJitter(*arguments), v2.ColorJitter(*arguments)
    assert [getattr(ours, name) for name in SINGLE_OPS] == [getattr(theirs, name) for name in SINGLE_OPS]


def test_jitter_without_arguments_changes_nothing():
    assert_same(image.ColorJitter()(PICTURES[-1]), PICTURES[-1])
    assert not image.ColorJitter().is_random


def test_jitter_is_torchvisions_changes_in_a_random_order():
    pictures = np.stack([scene(6, 9, seed=seed) for seed in range(400)])
    results, draws = results_and_draws(image.ColorJitter(0.4, 0.3, 0.2, 0.1), pictures)
    for picture, result, drawn in zip(pictures[:40], results, draws, strict=False):
        assert_same(result, vc.Compose([SINGLE_OPS[name](drawn[name]) for name in drawn["order"]])(picture))
        expected = picture
        for name in drawn["order"]:
            expected = by_torchvision(getattr(functional, f"adjust_{name}"), expected, drawn[name])
        assert levels_apart(result, expected).max() <= 6
    assert is_even((tuple(drawn["order"]) for drawn in draws), 24)
    for name, ends in {
        "brightness": (0.6, 1.4),
        "contrast": (0.7, 1.3),
        "saturation": (0.8, 1.2),
        "hue": (-0.1, 0.1),
    }.items():
        assert is_uniform([drawn[name] for drawn in draws], *ends)


def test_photometric_distortion_has_torchvisions_order_and_chances():
    pictures, op = np.stack([scene(6, 9, seed=seed) for seed in range(400)]), image.RandomPhotometricDistort()
    results, draws = results_and_draws(op, pictures)
    for picture, result, drawn in zip(pictures[:40], results, draws, strict=False):
        names = ["brightness", "saturation", "hue"]
        names.insert(1 if drawn["contrast_first"] else 3, "contrast")
        assert_same(
            result, vc.Compose([SINGLE_OPS[name](drawn[name]) for name in names])(picture)[..., drawn["channels"]]
        )
    applied = [tuple(drawn[name] != (name != "hue") for name in SINGLE_OPS) for drawn in draws]
    assert is_even([(*four, drawn["contrast_first"]) for four, drawn in zip(applied, draws, strict=True)], 32)
    assert np.mean([drawn["channels"] != [0, 1, 2] for drawn in draws]) == pytest.approx(5 / 12, abs=0.08)
    for name in SINGLE_OPS:
        values = [drawn[name] for drawn in draws if drawn[name] != (name != "hue")]
        assert is_uniform(values, *getattr(v2.RandomPhotometricDistort(), name))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: image.ColorJitter(hue=0.6), "hue must be a finite number from 0 to 0.5"),
        (lambda: image.ColorJitter(-0.1), "brightness must be a finite number from 0"),
        (lambda: image.ColorJitter(contrast=(2, 1)), "low <= high"),
        (lambda: image.Grayscale(2), "1 or 3"),
        (lambda: image.Hue(20), "from -0.5 to 0.5"),
        (lambda: image.Gamma((80, 120)), "from 0 to 100"),
        (lambda: image.GaussianBlur(4), "kernel_size must be odd"),
        (lambda: image.GaussianBlur(3, 0), "sigma must be"),
        (lambda: image.MotionBlur(1), "blur_limit must be a whole number from 3"),
        (lambda: image.CLAHE(tile_grid_size=8), "two numbers"),
        (lambda: image.JPEG(0), "from 1 to 100"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()
