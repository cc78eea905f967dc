"""Resizing against Pillow and torchvision: exact for nearest, within one level for bilinear."""

import itertools

import numpy as np
import pytest
import torch
from PIL import Image
from support.pictures import assert_same, levels_apart, noise
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

RANDOM = [tuple(sides) for sides in np.random.default_rng(0).integers(1, 90, (60, 4)).tolist()]
EXTREME = [
    (375, 500, 224, 224),
    (64, 64, 32, 32),
    (30, 40, 30, 17),
    (30, 40, 71, 40),
    (1, 1, 40, 50),
    (2, 2, 300, 401),
    (700, 900, 1, 1),
    (700, 900, 2, 3),
    (16, 5000, 16, 1),
    (5000, 16, 1, 16),
    (1, 3000, 300, 2),
    (3000, 1, 2, 300),
    (3, 2, 2, 5000),
]


def pictures_and_sizes(sizes, channels):
    for seed, (height, width, *size) in enumerate(sizes):
        picture = noise(height, width, *channels, seed=seed)
        yield picture, size
        yield (picture >> 7) * np.uint8(255), size  # the most contrast shows the most error


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize(("method", "bound"), [("nearest", 0), ("bilinear", 1)])
def test_resize_matches_pillow(method, bound, channels):
    for picture, size in pictures_and_sizes(RANDOM + EXTREME, channels):
        expected = Image.fromarray(picture).resize(size[::-1], Image.Resampling[method.upper()])
        assert levels_apart(image.Resize(size, method)(picture), expected).max() <= bound, (picture.shape, size)


@pytest.mark.parametrize("size", [(31, 45), (150, 200)])
def test_bilinear_has_no_bias_and_half_a_pixel_would_break_its_bound(size):
    picture = noise(90, 120, 3)
    actual = image.Resize(size)(picture)
    assert abs(np.mean(actual - np.asarray(Image.fromarray(picture).resize(size[::-1], 2), float))) < 0.05
    padded = Image.fromarray(np.pad(picture, ((0, 1), (0, 1), (0, 0)), "edge"))
    for x, y in [(0, 0), (0.5, 0), (0, 0.5)]:
        shifted = padded.resize(size[::-1], Image.Resampling.BILINEAR, box=(x, y, 120 + x, 90 + y))
        assert (levels_apart(actual, shifted)[:-3, :-3].max() > 1) == bool(x or y)


def test_a_flat_picture_stays_flat():
    for (height, width, *size), level in itertools.product(EXTREME, (1, 255)):
        assert (image.Resize(size)(np.full((height, width), level, np.uint8)) == level).all()


@pytest.mark.parametrize("antialias", [True, False])
def test_resize_matches_torchvision_on_tensors(antialias):
    for picture, size in pictures_and_sizes(RANDOM, (3,)):
        tensor = torch.from_numpy(picture).permute(2, 0, 1)
        expected = v2.Resize(size, antialias=antialias)(tensor.float()).round()
        assert levels_apart(image.Resize(size, antialias=antialias)(tensor), expected).max() <= 1


@pytest.mark.parametrize(
    "arguments", [{"size": 20}, {"size": [33]}, {"size": 20, "max_size": 27}, {"size": None, "max_size": 50}]
)
def test_the_shape_is_kept_as_in_torchvision(arguments):
    for height, width in itertools.product((7, 20, 27, 33, 50, 101), repeat=2):
        picture = noise(height, width)
        expected = v2.Resize(**arguments, interpolation=v2.InterpolationMode.NEAREST)(Image.fromarray(picture))
        assert_same(image.Resize(**arguments, interpolation=v2.InterpolationMode.NEAREST)(picture), expected)


def test_a_side_never_shrinks_to_nothing():
    assert image.Resize(4, max_size=5)(noise(1, 100)).shape == (1, 5)


@pytest.mark.parametrize(("method", "bound"), [("nearest", 0), ("bilinear", 1)])
def test_random_resized_crop_shows_the_box_that_it_drew(method, bound):
    pictures = noise(30, 57, 83, 3)
    loader = vc.Loader(
        vc.Arrays(pictures),
        image.RandomResizedCrop((24, 40), interpolation=method),
        batch_size=30,
        shuffle=False,
        seed=0,
    )
    for index, actual in enumerate(loader.peek().inputs):
        box = loader.explain(index, 0)[0].values
        expected = v2.functional.resized_crop(
            Image.fromarray(pictures[index]), **box, size=[24, 40], interpolation=v2.InterpolationMode(method)
        )
        assert levels_apart(actual, expected).max() <= bound


@pytest.mark.parametrize(("height", "width"), [(2, 96), (3, 97), (50, 98), (101, 333)])
def test_halving_has_a_path_of_its_own_with_the_same_bytes(height, width):
    picture, halve = noise(2 * height, 2 * width, 3), image.Resize((height, width))
    expected = np.stack([halve(picture[..., channel]) for channel in range(3)], axis=-1)  # grey takes the general path
    assert_same(halve(picture), expected)
    for seed in range(8):
        crop = image.RandomCrop((height - 1, 96))
        assert_same(
            vc.Compose([halve, crop])(picture, seed), vc.Compose([vc.Lambda(lambda *_: expected), crop])(picture, seed)
        )
