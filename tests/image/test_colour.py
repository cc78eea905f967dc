"""Ops that change levels, against Pillow and torchvision. All are exact."""

import itertools

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageOps
from support.pictures import assert_same, dull, levels_apart, noise
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

EVERY_LEVEL = np.resize(np.arange(256, dtype=np.uint8), (9, 37, 3))
PICTURES = [
    EVERY_LEVEL,
    noise(61, 47, 3),
    noise(33, 130),
    dull(200, 301, 3),
    dull(40, 41),
    np.full((20, 20, 3), (0, 77, 255), np.uint8),
    (noise(30, 30, 3) > 250) * np.uint8(90),
    *(dull(height, width, 3) for height, width in [(1, 1), (1, 40), (40, 1), (2, 2), (3, 3), (16, 16), (5, 7)]),
]
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def assert_matches(op, reference):
    for picture in PICTURES:
        assert_same(op(picture), reference(Image.fromarray(picture)), f"{op} on {picture.shape}")


@pytest.mark.parametrize("name", ["Brightness", "Color", "Contrast", "Sharpness"])
def test_blends(name):
    for factor in [0, 0.01, 0.1, 1 / 3, 0.5, 0.73, 1, 1.27, 1.6, 1.99, 7.3, 1000]:
        assert_matches(getattr(image, name)(factor), lambda pil, f=factor: getattr(ImageEnhance, name)(pil).enhance(f))


@pytest.mark.parametrize("name", ["Invert", "AutoContrast", "Equalize"])
def test_plain_lookups(name):
    assert_matches(getattr(image, name)(), getattr(ImageOps, name.lower()))


def test_the_installed_pillow_is_at_most_a_level_away(monkeypatch):
    monkeypatch.undo()
    for picture in PICTURES:
        pil = Image.fromarray(picture)
        assert levels_apart(image.AutoContrast()(picture), ImageOps.autocontrast(pil)).max() <= 1
        for name, factor in itertools.product(["Brightness", "Color", "Contrast", "Sharpness"], [0.1, 0.73, 1.6]):
            theirs = getattr(ImageEnhance, name)(pil).enhance(factor)
            assert levels_apart(getattr(image, name)(factor)(picture), theirs).max() <= 1


@pytest.mark.parametrize("bits", range(9))
def test_posterize(bits):
    assert_matches(image.Posterize(bits), lambda pil: ImageOps.posterize(pil, bits) if bits else np.zeros_like(pil))


@pytest.mark.parametrize("threshold", [0, 1, 127, 127.5, 128, 255, 255.5, 256])
def test_solarize(threshold):
    assert_matches(image.Solarize(threshold), lambda pil: ImageOps.solarize(pil, threshold))


@pytest.mark.parametrize("threshold", [0, 1, 128, 200, 256])
@pytest.mark.parametrize("amount", [-255, -40, 0, 1, 110, 255])
def test_solarize_add(amount, threshold):
    table = [min(max(level + amount, 0), 255) if level < threshold else level for level in range(256)]
    assert_matches(image.SolarizeAdd(amount, threshold), lambda pil: pil.point(table * len(pil.getbands())))


def test_autocontrast_over_many_ranges():
    for darkest in range(0, 255, 11):
        for lightest in range(darkest, 256, 7):
            ramp = np.arange(darkest, lightest + 1, dtype=np.uint8)[None]
            assert_same(image.AutoContrast()(ramp), ImageOps.autocontrast(Image.fromarray(ramp)))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RandomAdjustSharpness", {"sharpness_factor": 1.7}),
        ("RandomAutocontrast", {}),
        ("RandomEqualize", {}),
        ("RandomInvert", {}),
        ("RandomPosterize", {"bits": 3}),
        ("RandomSolarize", {"threshold": 99}),
    ],
)
@pytest.mark.parametrize("p", [0, 1])
def test_ops_under_torchvisions_names(name, arguments, p):
    assert_matches(getattr(image, name)(**arguments, p=p), getattr(v2, name)(**arguments, p=p))


def as_floats(picture):
    return torch.tensor(np.atleast_3d(picture)).permute(2, 0, 1).float().div(255)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_to_tensor(dtype):
    assert_matches(image.ToTensor(dtype), lambda pil: as_floats(np.asarray(pil)).to(dtype))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
@pytest.mark.parametrize(("mean", "std", "channels"), [(MEAN, STD, 3), ([0.5], [0.25], 3), ([0.1307], [0.3081], 1)])
def test_normalize_fused_and_alone(dtype, mean, std, channels):
    picture = np.stack([np.resize(np.arange(256, dtype=np.uint8), (9, 37))] * channels, axis=-1)
    floats = as_floats(picture).to(dtype)
    expected, normalize = v2.Normalize(mean, std)(floats), image.Normalize(mean, std, inplace=True)

    assert_same(vc.Compose([image.ToTensor(dtype), normalize])(picture), expected)
    assert_same(normalize(floats), expected)
    assert_same(normalize.batch(torch.stack([floats, floats]))[1], expected)
    assert_same(floats, as_floats(picture).to(dtype))


def test_normalize_on_some_rows_only():
    pipeline = vc.Compose([image.ToTensor(), vc.RandomApply([image.Normalize(MEAN, STD)])])
    plain = as_floats(EVERY_LEVEL)
    expected = {plain.numpy().tobytes(), v2.Normalize(MEAN, STD)(plain).numpy().tobytes()}
    assert {row.tobytes() for row in pipeline.batch([EVERY_LEVEL] * 20, 0)} == expected
