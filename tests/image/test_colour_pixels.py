"""The ops that move nothing, on 16-bit and float pixels and on any number of channels."""

from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from support.colours import by_torchvision
from support.pictures import assert_same, dull, noise
from torchvision.transforms.v2 import functional

import vicinal as vc
from vicinal import image

WHITES = {"uint16": 65535, "float32": 1}
# Each with what torchvision does to floats in 0..1.
AS_IN_TORCHVISION = [
    (image.Brightness(0.7), partial(functional.adjust_brightness, brightness_factor=0.7)),
    (image.Contrast(0.6), partial(functional.adjust_contrast, contrast_factor=0.6)),
    (image.Color(0.3), partial(functional.adjust_saturation, saturation_factor=0.3)),
    (image.Sharpness(0.2), partial(functional.adjust_sharpness, sharpness_factor=0.2)),
    (image.Hue(-0.23), partial(functional.adjust_hue, hue_factor=-0.23)),
    (image.Gamma(0.6, 0.9), partial(functional.adjust_gamma, gamma=0.6, gain=0.9)),
    (image.AutoContrast(), functional.autocontrast),
    (image.Grayscale(), functional.rgb_to_grayscale),
    (image.RGB(), functional.grayscale_to_rgb),
]
BY_CHANNEL = [
    image.Brightness(1.3),
    image.Sharpness(1.7),
    image.Gamma(1.4),
    image.Invert(),
    image.AutoContrast(),
    image.Equalize(),
    image.Posterize(3),
    image.Solarize(99),
    image.SolarizeAdd(40),
    image.MotionBlur(p=1),
]


def name_of(value):
    return type(value).__name__ if isinstance(value, vc.Op) else ""


@pytest.mark.parametrize("dtype", WHITES)
@pytest.mark.parametrize(("op", "theirs"), AS_IN_TORCHVISION, ids=name_of)
def test_other_types_get_what_torchvision_gives_floats(op, theirs, dtype):
    white = WHITES[dtype]
    for shape in [(1, 1, 3), (2, 9, 1), (23, 47, 3), (23, 47, 1)]:
        whole = (np.random.default_rng(0).random((shape[0], shape[1] + 2, shape[2])) * white).astype(dtype)
        for picture in (whole, whole[:, 2:]):
            result, expected = op(picture), by_torchvision(theirs, (picture / white).astype(np.float32))
            assert (result.dtype, result.shape) == (picture.dtype, expected.shape)
            # torchvision's weights for grey add up to 0.9999.
            np.testing.assert_allclose(result / white, expected, atol=1.2e-4)


@pytest.mark.parametrize("channels", [2, 5, 40])
@pytest.mark.parametrize("op", BY_CHANNEL, ids=name_of)
def test_each_of_many_channels_is_treated_as_a_grey_picture(op, channels):
    whole = dull(41, 45, channels) - np.arange(channels, dtype=np.uint8) % 30
    for dtype in {"uint8", "float32"} & set(op.dtypes):
        for picture in (whole.astype(dtype), whole.astype(dtype)[::-1, 3:]):
            assert_same(op(picture, 0), np.stack([op(plane, 0) for plane in picture.transpose(2, 0, 1)], axis=-1))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_contrast_of_many_channels_turns_on_their_mean(dtype):
    picture = dull(9, 13, 5).astype(dtype)
    mean = picture.mean().round() if dtype == "uint8" else picture.mean()
    np.testing.assert_allclose(image.Contrast(0)(picture), mean, rtol=1e-6)
    assert image.ColorJitter(0.2, 0.2)(picture, 0).shape == picture.shape


def test_floats_are_not_clipped():
    values = (noise(9, 13, 3).astype(np.float32) - 99.5) * 40
    grey = values @ [0.299, 0.587, 0.114]
    for op, expected in [
        (image.Brightness(3), values * 3),
        (image.Contrast(2), 2 * values - grey.mean()),
        (image.Color(2), 2 * values - grey[..., None]),
        (image.Hue(1 / 3), np.roll(values, 1, axis=2)),
        (image.Invert(), 1 - values),
        (image.GaussianNoise(2, 0, clip=False), values + 2),
    ]:
        np.testing.assert_allclose(op(values), expected, atol=0.005)
    assert_same(image.GaussianNoise(0, 0)(values), values.clip(0, 1))


@pytest.mark.parametrize("gamma", [0.1, 0.5, 1, 2.2, 7])
def test_gamma_of_floats_of_any_size_and_sign(gamma):
    sizes = np.geomspace(1e-5, 1e5, 3001)
    values = np.concatenate([sizes, -sizes, [0, np.inf, -np.inf, np.nan]]).astype(np.float32)[None]
    np.testing.assert_allclose(image.Gamma(gamma)(values), np.sign(values) * np.abs(values) ** gamma, rtol=2e-5)


@pytest.mark.parametrize("dtype", ["uint16", "int16"])
def test_whole_numbers_stay_within_their_type(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = np.arange(low, high + 1).reshape(256, 256)
    picture = values.astype(dtype)
    assert_same(image.Brightness(3)(picture), (values * 3).clip(low, high).astype(dtype))
    assert_same(image.Invert()(picture), ~picture)
    assert_same(image.Gamma(1)(picture), picture)
    assert_same(image.GaussianNoise(0.5, 0)(picture), (values + high // 2).clip(low, high).astype(dtype))
    assert_same(image.GaussianNoise(1e9, 0)(picture), np.full_like(picture, high))
    blurred = ndimage.gaussian_filter(values.astype(float), 2, mode="mirror", radius=4)
    np.testing.assert_allclose(image.GaussianBlur(9, 2)(picture), blurred, atol=0.52)


def test_nan_stays_where_it_is():
    values = dull(9, 13, 1) / np.float32(255)
    values[4, 5] = np.nan
    for op in (image.Brightness(2), image.AutoContrast(), image.Gamma(2), image.GaussianNoise(), image.Invert()):
        assert_same(np.isnan(op(values)), np.isnan(values))


@pytest.mark.parametrize(
    ("op", "channels", "dtype", "message"),
    [
        *((op, 5, "uint8", "only for grey or RGB") for op in (image.Hue(0.1), image.Color(2), image.JPEG(50))),
        *((op, 4, "uint8", "has 4 channels") for op in (image.ColorJitter(hue=0.1), image.RGB(), image.CLAHE())),
        *((op, 3, "uint16", "takes uint8 pixels") for op in (image.Equalize(), image.Posterize(3), image.CLAHE())),
        *((op, 3, "float32", "takes uint8 pixels") for op in (image.Solarize(9), image.SolarizeAdd(9), image.JPEG(9))),
        (image.GaussianBlur(3), 3, "float64", "got float64"),
        (vc.Compose([image.ToTensor(), image.ColorJitter(0.2)]), 3, "uint8", "Put it before ToTensor"),
    ],
    ids=name_of,
)
def test_an_op_without_a_meaning_says_so(op, channels, dtype, message):
    with pytest.raises(ValueError, match=message):
        op(dull(9, 13, channels).astype(dtype), 0)
