"""Blur, noise, JPEG and CLAHE, against the libraries that define them."""

import io
from types import SimpleNamespace

import albumentations
import cv2
import numpy as np
import pytest
import torch
from albumentations.augmentations.blur.functional import create_motion_kernel
from PIL import Image
from scipy import ndimage, stats
from support.colours import SIZES, by_torchvision, results_and_draws, scene
from support.pictures import assert_same, levels_apart, noise
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

import vicinal as vc
from vicinal import image

BLURS = [((1, 1), 1), ((3, 3), 0.1), ((3, 3), 2), ((5, 9), 1.3), ((23, 23), 2), ((49, 49), 30), ((51, 3), 9)]


def exact_blur(picture, sides, sigma):
    radius = (sides[1] // 2, sides[0] // 2)
    return ndimage.gaussian_filter(picture.astype(float), sigma, mode="mirror", radius=radius, axes=(0, 1))


@pytest.mark.parametrize(("sides", "sigma"), BLURS)
def test_gaussian_blur(sides, sigma):
    op, large = image.GaussianBlur(sides, sigma), noise(61, 70, 3)
    assert levels_apart(op(large), by_torchvision(functional.gaussian_blur, large, sides, sigma)).max() <= 1
    for picture in [
        *(noise(*size, channels) for size in SIZES for channels in (1, 3)),
        noise(21, 30, 20),
        (large > 128) * np.uint8(255),
    ]:
        assert np.abs(op(picture) - exact_blur(picture, sides, sigma)).max() < 0.75


@pytest.mark.parametrize(("sides", "sigma"), BLURS)
def test_gaussian_blur_of_floats(sides, sigma):
    for size in SIZES:
        picture = noise(*size, 2).astype(np.float32) - 100
        np.testing.assert_allclose(
            image.GaussianBlur(sides, sigma)(picture), exact_blur(picture, sides, sigma), atol=1e-4
        )


@pytest.mark.parametrize("op", [image.GaussianBlur(49, (0.1, 30)), image.MotionBlur(61, p=1)], ids=str)
def test_a_blur_keeps_every_flat_level(op):
    flat = np.broadcast_to(np.arange(256, dtype=np.uint8), (40, 2, 2, 256))
    assert_same(op.batch(flat, 0), flat)


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (40, 2), (37, 45)])
@pytest.mark.parametrize("lengths", [(3, 9), (41, 61)])
def test_motion_blur_has_albumentations_kernel(size, lengths):
    pictures = noise(25, *size, 3)
    for picture, result, drawn in zip(
        pictures, *results_and_draws(image.MotionBlur(lengths, p=1), pictures), strict=True
    ):
        shifts = iter(np.array(drawn["shift"]) * 2 / (drawn["length"] // 2))
        source = SimpleNamespace(uniform=lambda low, high, shifts=shifts: next(shifts))
        kernel = create_motion_kernel(drawn["length"], drawn["angle"], drawn["direction"], True, source)
        assert levels_apart(result, cv2.filter2D(picture, -1, kernel / kernel.sum())).max() <= 1


def test_motion_blur_spreads_a_dot_as_albumentations_does():
    dot = np.zeros((15, 15, 1), np.float32)
    dot[7, 7] = 1
    theirs = albumentations.MotionBlur(p=1)
    theirs.set_random_seed(0)
    ours = image.MotionBlur(p=1).batch([dot] * 3000, 0)
    expected = np.stack([theirs(image=dot)["image"] for _ in range(3000)])
    np.testing.assert_allclose(ours.mean(axis=0), expected.mean(axis=0), atol=0.015)
    assert (ours > 0).sum() == pytest.approx((expected > 0).sum(), rel=0.03)


@pytest.mark.parametrize("clip", [True, False])
@pytest.mark.parametrize("level", [np.uint8(3), np.uint8(128), np.uint8(250), np.float32(0.9)])
@pytest.mark.parametrize(("mean", "sigma"), [(0, 0.1), (0.02, 0.004)])
def test_noise_has_torchvisions_distribution(level, clip, mean, sigma):
    torch.manual_seed(0)
    flat = np.full((101, 99, 3), level)
    ours, theirs = (
        image.GaussianNoise(mean, sigma, clip)(flat, 0),
        by_torchvision(v2.GaussianNoise(mean, sigma, clip), flat),
    )
    assert ours.dtype == flat.dtype
    assert stats.ks_2samp(ours.ravel(), theirs.ravel(), method="asymp").pvalue > 1e-3


def test_noise_is_independent_between_channels_pixels_and_samples():
    drawn = image.GaussianNoise(clip=False).batch(np.zeros((2, 128, 128, 3), np.float32), 0)
    planes = drawn.transpose(0, 3, 1, 2).reshape(6, -1)
    shifted = [np.roll(planes[0], by) for by in (1, 8, 16, 128, 256)]
    assert np.abs(np.corrcoef([*planes, *shifted]) - np.eye(11)).max() < 0.035


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("clip", [True, False])
def test_noise_after_to_tensor(dtype, clip):
    picture, op = noise(23, 37, 3), image.GaussianNoise(0.1, 0.2, clip)
    floats, normalize = image.ToTensor(dtype), image.Normalize(0.5, 0.25)
    alone = vc.Compose([image.Identity(), image.GaussianNoise(0.1, 0.2, False)])(np.zeros((23, 37, 3), np.float32), 5)
    expected = floats(picture) + alone.transpose(2, 0, 1)
    expected = (expected.clip(0, 1) if clip else expected).astype(dtype)
    assert_same(vc.Compose([floats, op])(picture, 5), expected)
    assert_same(vc.Compose([floats, op, normalize])(picture, 5), normalize(expected))


@pytest.mark.parametrize("quality", [1, 10, 49, 50, 75, 95, 100])
def test_jpeg_gives_the_pixels_of_a_real_file(quality):
    for size in [*SIZES, (9, 3), (9, 5), (8, 8), (10, 18), (31, 32)]:
        for picture in (scene(*size), noise(*size, 3), (noise(*size, 3) > 128) * np.uint8(255), noise(*size, 1)):
            file = io.BytesIO()
            Image.fromarray(picture if picture.shape[2] == 3 else picture[..., 0]).save(file, "JPEG", quality=quality)
            assert_same(image.JPEG(quality)(picture), np.atleast_3d(Image.open(file)), f"{size}")


@pytest.mark.filterwarnings("ignore:The image decoding and encoding capabilities")
def test_jpeg_is_torchvisions():
    pictures = np.stack([scene(37, 45, seed=seed) for seed in range(40)])
    results, draws = results_and_draws(image.JPEG((30, 33)), pictures)
    assert {drawn["quality"] for drawn in draws} == {30, 31, 32, 33}
    for picture, result, drawn in zip(pictures, results, draws, strict=True):
        assert_same(result, by_torchvision(functional.jpeg, picture, drawn["quality"]))


@pytest.mark.parametrize("grid", [(8, 8), (1, 1), (3, 5), (16, 2)])
@pytest.mark.parametrize("limit", [1, 2.5, 40, 1000])
def test_clahe_of_grey_is_opencvs(grid, limit):
    for size in [*SIZES, (200, 300)]:
        for picture in (scene(*size, 1)[..., 0], noise(*size), np.full(size, 77, np.uint8)):
            assert_same(
                image.CLAHE((limit, limit), grid, 1)(picture), cv2.createCLAHE(limit, grid).apply(picture), f"{size}"
            )


@pytest.mark.parametrize("limit", [1, 4])
def test_clahe_of_rgb_is_close_to_albumentations(limit):
    ours, theirs = image.CLAHE((limit, limit), p=1), albumentations.CLAHE((limit, limit), p=1)
    pictures = [picture for size in [*SIZES, (200, 300)] for picture in (scene(*size), noise(*size, 3))]
    apart = np.concatenate([levels_apart(ours(each), theirs(image=each)["image"]).ravel() for each in pictures])
    assert apart.max() <= 5
    assert apart.mean() < 0.05
    assert (apart > 1).mean() < 1e-4


def test_one_number_is_a_range_as_in_albumentations():
    assert image.CLAHE(3).clip_limit == albumentations.CLAHE(3).clip_limit
    assert image.MotionBlur(9).blur_limit == albumentations.MotionBlur(9).blur_limit
