"""Any number of channels, uint16, int16 and float32, through the ops that move pixels."""

import numpy as np
import pytest
import torch
from PIL import Image
from support.pictures import assert_same, noise

import vicinal as vc
from vicinal import image

EXACT = [
    image.RandomHorizontalFlip(1),
    image.RandomCrop(20, 4, fill=3),
    image.RandomResizedCrop((17, 40), interpolation="nearest"),
    image.RandomAffine(50, scale=(0.6, 1.5), fill=9),
    image.RandomPerspective(p=1, interpolation="nearest"),
    image.ElasticTransform(interpolation="nearest", padding_mode="reflect"),
    image.Cutout(9, fill=5),
    vc.Compose([image.Resize((40, 30), "nearest"), image.RandomHorizontalFlip(1), image.CenterCrop((50, 20))]),
]
SMOOTH = [
    op
    for method in ("bilinear", "bicubic")
    for op in (
        vc.Compose([image.RandomResizedCrop((17, 40), interpolation=method), image.RandomHorizontalFlip()]),
        image.RandomAffine(50, scale=(0.6, 1.5), interpolation=method, fill=9),
        image.RandomPerspective(p=1, interpolation=method, padding_mode="edge"),
    )
]
KINDS = [(np.uint8, 2), (np.uint8, 19), (np.uint16, 3), (np.int16, 1), (np.float32, 1), (np.float32, 13)]


@pytest.mark.parametrize(("dtype", "channels"), KINDS)
def test_each_channel_gets_what_a_grey_picture_does(dtype, channels):
    picture = 64 + noise(29, 35, channels) // 2
    for op in EXACT + SMOOTH:
        for seed in range(3):
            actual = op(picture.astype(dtype), seed)
            expected = np.stack([op(picture[..., channel], seed) for channel in range(channels)], axis=-1)
            assert actual.dtype == dtype
            # Grey warps cut the fraction off, as Pillow's do, and grey bicubic resizing rounds twice.
            np.testing.assert_allclose(actual / 1, expected / 1, atol=0 if op in EXACT else 1.2, err_msg=f"{op}")
            assert_same(op(torch.tensor(picture.astype(dtype)).permute(2, 0, 1), seed).permute(1, 2, 0), actual)


@pytest.mark.parametrize("method", ["bilinear", "bicubic"])
def test_floats_agree_with_pillows_and_are_not_clipped(method):
    picture, resample = (
        np.random.default_rng(0).normal(0, 1000, (40, 50)).astype(np.float32),
        Image.Resampling[method.upper()],
    )
    np.testing.assert_allclose(
        image.Resize((23, 71), method)(picture), Image.fromarray(picture).resize((71, 23), resample), atol=0.01
    )
    expected = Image.fromarray(picture).rotate(21, resample, fillcolor=-1000)
    np.testing.assert_allclose(image.Rotate(21, method, fill=-1000)(picture), expected, atol=0.5)


def test_whole_numbers_keep_their_range_where_a_cubic_overshoots():
    picture = (noise(20, 20) >> 7).astype(np.uint16) * 65535
    for op in (image.Resize(47, "bicubic"), image.Rotate(10, "bicubic")):
        assert np.abs(op(picture) - op(picture.astype(np.float32)).clip(0, 65535)).max() <= 0.51


@pytest.mark.parametrize(("dtype", "full_scale"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("floats", ["float32", "float16"])
def test_to_tensor_and_normalize(dtype, full_scale, floats):
    picture = (np.random.default_rng(0).random((9, 11, 5)) * full_scale).astype(dtype)
    mean, std = np.arange(5, dtype=np.float32)[:, None, None] / 9, np.float32(0.3)
    expected = picture.transpose(2, 0, 1).astype(np.float32) / np.float32(full_scale)
    assert_same(image.ToTensor(floats)(picture), expected.astype(floats))
    actual = vc.Compose([image.ToTensor(floats), image.Normalize(mean.ravel(), std)])(picture)
    assert_same(actual, ((expected - mean) / std).astype(floats))


def test_every_float32_becomes_numpys_float16():
    bits = np.random.default_rng(0).integers(0, 2**32, (300, 300), np.uint32)
    bits[:100] &= 0xFFFFF000  # ties
    floats = np.where(np.isnan(bits.view(np.float32)), np.float32("nan"), bits.view(np.float32))
    with np.errstate(over="ignore"):
        assert_same(image.ToTensor("float16")(floats)[0], floats.astype(np.float16))


def test_a_patch_of_many_bands_is_not_taken_for_channels_first():
    for shape in [(9, 9, 200), (9, 11, 200), (145, 200, 220), (1, 1, 6), (64, 64, 13)]:
        assert image.RandomVerticalFlip(1)(np.zeros(shape, np.uint16)).shape == shape


def test_unaligned_numbers():
    picture = np.frombuffer(b"\0" + noise(9, 11, 3).astype(np.float32).tobytes(), np.float32, offset=1).reshape(
        9, 11, 3
    )
    assert_same(image.Resize(5)(picture), image.Resize(5)(picture.copy()))


@pytest.mark.parametrize(("dtype", "grey"), [("uint8", 114), ("uint16", 114 * 257), ("float32", 114 / 255)])
def test_a_letterbox_has_the_same_grey_in_every_type(dtype, grey):
    assert image.Letterbox(8)(np.zeros((2, 8, 3), dtype))[0, 0, 0] == np.array(grey, dtype)
    assert not image.Letterbox(8, fill=0)(np.zeros((2, 8, 3), dtype)).any()


def test_normalize_takes_floats_in_their_own_units():
    op = vc.Compose([image.ToTensor(), image.Normalize(30_000, 20_000)])
    assert (op(np.full((5, 5), 40_000, np.float32)) == 0.5).all()


@pytest.mark.parametrize(
    "op",
    [
        image.Pad(1, (1, 2, 3)),
        image.Mosaic(fill=(1, 2, 3)),
        vc.Compose([image.ToTensor(), image.RandomErasing(value=(1, 2, 3))]),
    ],
)
def test_a_fill_of_three_levels_is_refused_for_four_channels(op):
    with pytest.raises(ValueError, match="three levels, but the picture has 4 channels"):
        op(noise(9, 9, 4))
