"""Flips and crops against torchvision. All are exact."""

import itertools

import numpy as np
import pytest
import torch
from PIL import Image
from support.pictures import assert_same, noise
from torchvision.transforms import v2

from vicinal import image

MODES = ["constant", "edge", "reflect", "symmetric"]


@pytest.mark.parametrize("name", ["RandomHorizontalFlip", "RandomVerticalFlip"])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_flips(name, channels):
    for width in range(1, 50):
        picture = noise(3, width, *channels)
        assert_same(getattr(image, name)(p=1)(picture), getattr(v2, name)(p=1)(Image.fromarray(picture)))


@pytest.mark.parametrize("channels", [(), (3,)])
def test_centre_crop_rounds_and_pads_as_torchvision(channels):
    for height, width, size in itertools.product(range(1, 13), (1, 6, 7, 8, 41), [1, 5, (4, 9), (7, 44), [6]]):
        picture = noise(height, width, *channels) | 1
        assert_same(image.CenterCrop(size)(picture), v2.CenterCrop(size)(Image.fromarray(picture)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("shape", "arguments"),
    [
        ((6, 7, 3), {"size": 4}),
        ((6, 7, 3), {"size": (6, 7), "padding": 2, "fill": (9, 8, 7)}),
        ((6, 7), {"size": 6, "padding": (2, 1), "fill": 200}),
        ((6, 40, 3), {"size": (5, 42), "padding": (1, 0, 4, 3), "fill": 5}),
        ((6, 7, 3), {"size": (9, 5), "pad_if_needed": True}),
        ((6, 7, 3), {"size": (10, 12), "padding": [1], "pad_if_needed": True}),
        ((3, 3, 3), {"size": 1, "padding": 1, "fill": 3}),
    ],
)
def test_random_crop_gives_the_same_set_of_crops(shape, arguments, mode):
    picture = noise(*shape)
    theirs, pil = v2.RandomCrop(**arguments, padding_mode=mode), Image.fromarray(picture)
    torch.manual_seed(0)
    # At most 25 places, so 300 draws reach them all.
    expected = {theirs.transform(pil, theirs.make_params([pil])).tobytes() for _ in range(300)}

    crops = image.RandomCrop(**arguments, padding_mode=mode).batch([picture] * 600, 0)

    assert len(expected) > 1
    assert {crop.tobytes() for crop in crops} == expected


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3, 3), (5, 1, 1), (4, 4, 1)])
def test_padding_wider_than_the_picture_folds_again(shape, mode):
    picture = noise(*shape)
    expected = np.pad(picture, ((11, 13), (20, 37), (0, 0)), mode)
    assert_same(image.RandomCrop(expected.shape[:2], (20, 11, 37, 13), padding_mode=mode)(picture, 0), expected)
