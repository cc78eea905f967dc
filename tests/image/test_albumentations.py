"""The ops that Albumentations defines."""

import albumentations as peer
import numpy as np
import pytest
from scipy import stats
from support.pictures import assert_same, levels_apart, noise

from vicinal import image

PICTURE, MASK = noise(21, 34, 3), noise(21, 34)
UNLIKELY = 1e-4


@pytest.mark.parametrize("position", ["center", "top_left", "top_right", "bottom_left", "bottom_right"])
@pytest.mark.parametrize("sizes", [(30, 37), (5, 41), (5, 5), (None, None, 8, 17), (26, None, None, 32)])
def test_padding_if_needed(sizes, position):
    expected = peer.PadIfNeeded(*sizes, position=position, fill=(7, 7, 7), fill_mask=255)(image=PICTURE, mask=MASK)
    actual = image.PadIfNeeded(*sizes, position=position, fill=7, mask_fill=255)(PICTURE, mask=MASK)
    assert_same(actual.input, expected["image"])
    assert_same(actual.mask, expected["mask"])


def test_a_random_position_takes_every_place_and_a_divisor_rounds_the_least_size_up():
    padded = image.PadIfNeeded(3, 2, 2, position="random").batch(np.ones((200, 1, 1), np.uint8), 0)
    assert padded.shape == (200, 4, 2)
    assert (padded.sum(axis=(1, 2)) == 1).all()
    assert stats.chisquare(padded.sum(axis=0).ravel()).pvalue > UNLIKELY


@pytest.mark.parametrize("change", [-0.63, 0, 0.1, 1.5])
def test_a_scale_gives_the_peers_size(change):
    expected = peer.RandomScale((change, change), p=1)(image=PICTURE)["image"]
    assert_same(image.RandomScale((change, change), p=1)(PICTURE), image.Resize(expected.shape[:2])(PICTURE))


@pytest.mark.parametrize("contrast", [-1, -0.3, 0, 0.001, 0.2, 0.99])
@pytest.mark.parametrize("brightness", [-1, -0.31, 0, 0.2, 1])
def test_brightness_and_contrast(brightness, contrast):
    ours, theirs = (kind.RandomBrightnessContrast((brightness,) * 2, (contrast,) * 2, p=1) for kind in (image, peer))
    assert levels_apart(ours(PICTURE), theirs(image=PICTURE)["image"]).max() <= 1
    exact = noise(9, 9, 5) / 255 * (1 + contrast) + brightness
    np.testing.assert_allclose(ours(noise(9, 9, 5) / np.float32(255)), exact, atol=1e-6)
    np.testing.assert_allclose(ours(noise(9, 9, 5) * np.uint16(257)), exact.clip(0, 1) * 65535, atol=3)


@pytest.mark.parametrize("erosion", [0, 0.4])
@pytest.mark.parametrize("boxes", [[], [[100, 40, 180, 90]], [[100, 40, 180, 90], [150, 70, 260, 170]]])
def test_safe_crops_are_drawn_alike_and_hold_every_box(boxes, erosion):
    places = np.stack(np.indices((200, 300), np.float32), axis=-1)
    theirs = peer.Compose([peer.BBoxSafeRandomCrop(erosion)], peer.BboxParams("pascal_voc"), seed=0)
    ours = image.BBoxSafeRandomCrop(erosion).batch([places] * 300, 0, boxes=[boxes] * 300)
    mine, other = (
        [[*crop[0, 0], *crop[-1, -1]] for crop in crops]
        for crops in (ours.inputs, [theirs(image=places, bboxes=boxes)["image"] for _ in range(300)])
    )
    assert (stats.ks_2samp(mine, other, method="asymp").pvalue > UNLIKELY).all()
    for corners, moved in zip(mine, ours.boxes, strict=True):
        assert erosion or (moved + np.tile(corners[1::-1], 2)).tolist() == boxes


def test_a_flat_gaussian_is_the_peers_box_blur():
    assert levels_apart(image.GaussianBlur(5, 1e6)(PICTURE), peer.Blur((5, 5), p=1)(image=PICTURE)["image"]).max() <= 1
