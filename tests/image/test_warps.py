"""Rotation, shear and translation against Pillow: exact for nearest, within one level for bilinear."""

import math

import numpy as np
import pytest
from PIL import Image
from support.pictures import assert_same, levels_apart, noise
from torchvision.transforms import v2

from vicinal import image

SHAPES = [(1, 1, 3), (1, 9, 3), (9, 1), (2, 2), (32, 32, 3), (37, 53, 3), (50, 33), (224, 224, 3), (4, 3000, 3)]
WARPS = [("Rotate", degrees) for degrees in (0, 0.3, 9, -30, 45, 60, 90, -135, 180, 270, 361)] + [
    (name, slope) for name in ("ShearX", "ShearY") for slope in (0, 0.09, -0.25, 0.3, 1 / 3, 0.99, -1, 8)
]


def coefficients(name, value, shape):
    """Pillow's affine map, from output points to input points."""
    if name != "Rotate":
        return np.array([1, value, 0, 0, 1, 0] if name == "ShearX" else [1, 0, 0, value, 1, 0], float)
    cos, sin, x, y = math.cos(math.radians(value)), math.sin(math.radians(value)), shape[1] / 2, shape[0] / 2
    return np.array([cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y])


def with_pillow(picture, name, value, method, fill):
    pil, resample = Image.fromarray(picture), Image.Resampling[method.upper()]
    if name == "Rotate":
        return pil.rotate(value, resample, fillcolor=fill)
    data = coefficients(name, value, picture.shape).tolist()
    return pil.transform(pil.size, Image.Transform.AFFINE, data, resample, fillcolor=fill)


def on_the_outline(data, shape):
    """The pixels whose centre lands on the source's outline, where rounding decides between picture and fill."""
    y, x = np.indices(shape[:2]) + 0.5
    across, down = data[0] * x + data[1] * y + data[2], data[3] * x + data[4] * y + data[5]
    return np.abs([across, across - shape[1], down, down - shape[0]]).min(axis=0) < 0.001


def fill_for(shape):
    return (250, 3, 128) if len(shape) == 3 else 99


@pytest.mark.parametrize(("name", "value"), WARPS)
def test_nearest_is_exact(name, value):
    for shape in SHAPES:
        picture, fill = noise(*shape), fill_for(shape)
        actual = getattr(image, name)(value, fill=fill)(picture)
        assert_same(actual, with_pillow(picture, name, value, "nearest", fill), f"{shape}")


@pytest.mark.parametrize(("name", "value"), WARPS)
def test_bilinear_is_within_one_level(name, value):
    for shape in SHAPES:
        fill, undecided = fill_for(shape), on_the_outline(coefficients(name, value, shape), shape)
        assert undecided.sum() <= sum(shape[:2]) * 2
        for picture in (noise(*shape), (noise(*shape) >> 7) * np.uint8(255)):
            actual = getattr(image, name)(value, "bilinear", fill)(picture)
            apart = levels_apart(actual, with_pillow(picture, name, value, "bilinear", fill))
            assert apart[~undecided].max(initial=0) <= 1, shape


@pytest.mark.parametrize(("name", "value"), [("Rotate", 17), ("ShearX", 0.21), ("ShearY", -0.21)])
def test_bilinear_has_no_bias_and_half_a_pixel_would_break_its_bound(name, value):
    picture = noise(80, 90, 3)
    actual = getattr(image, name)(value, "bilinear")(picture)
    for x, y in [(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)]:
        data = coefficients(name, value, picture.shape) + np.array([0, 0, x, 0, 0, y])
        shifted = Image.fromarray(picture).transform((90, 80), Image.Transform.AFFINE, data.tolist(), 2)
        error = (actual - np.asarray(shifted, float))[25:-25, 25:-25]
        if x or y:
            assert np.mean(np.abs(error) > 1) > 0.9
        else:
            assert np.abs(error).max() <= 1
            assert abs(error.mean()) < 0.1


@pytest.mark.parametrize("method", ["nearest", "bilinear"])
@pytest.mark.parametrize("pixels", [0, 1, -1, 13, -36, 37, 53, -1000])
def test_translation_is_exact(pixels, method):
    for shape in SHAPES:
        picture, fill = noise(*shape), fill_for(shape)
        for op, shift in [(image.TranslateX, [pixels, 0]), (image.TranslateY, [0, pixels])]:
            mode = v2.InterpolationMode(method)
            expected = v2.functional.affine(Image.fromarray(picture), 0, shift, 1, [0, 0], mode, fill=fill)
            assert_same(op(pixels, interpolation=mode, fill=fill)(picture), expected)


def test_a_fraction_is_cut_to_whole_pixels_without_losing_one_to_rounding():
    white = np.full((100, 200), 255, np.uint8)
    for percent in range(-100, 101):
        assert (image.TranslateY(fraction=percent / 100)(white)[:, 0] == 0).sum() == abs(percent)
        assert (image.TranslateX(fraction=percent / 300)(white)[0] == 0).sum() == abs(percent) * 2 // 3


def test_a_grey_picture_takes_the_first_level_of_a_colour_fill():
    assert image.Rotate(45, fill=(7, 8, 9))(noise(20, 20))[0, 0] == 7
