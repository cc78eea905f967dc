"""Padding, bicubic resizing, and the ops that draw a size."""

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import stats
from support.pictures import assert_same, levels_apart, noise
from support.traces import with_draws
from torchvision.transforms import v2

from vicinal import image

UNLIKELY = 1e-4


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 5), (23, 37, 3), (9, 700, 3), (8, 9, 5)])
def test_pad_is_numpys(mode, shape):
    for picture in (noise(*shape), noise(*shape).astype(np.uint16) * 257):
        for left, top, right, bottom in [(1, 2, 3, 4), (0, 0, 19, 0), (60, 50, 0, 1)]:
            widths = [(top, bottom), (left, right), (0, 0)][: len(shape)]
            expected = np.pad(picture, widths, mode, **({"constant_values": 7} if mode == "constant" else {}))
            assert_same(image.Pad((left, top, right, bottom), 7, mode)(picture), expected)


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 2), (37, 53, 3), (50, 33), (375, 500, 3)])
@pytest.mark.parametrize("size", [(1, 1), (5, 70), (37, 20), (224, 224), (101, 53)])
def test_bicubic_resizing_is_pillows_across_and_then_down(shape, size):
    # Black and white overshoots most, which shows the order of the two axes.
    for picture in (noise(*shape), (noise(*shape) >> 7) * np.uint8(255)):
        across = Image.fromarray(picture).resize((size[1], shape[0]), 3)
        apart = levels_apart(image.Resize(size, "bicubic")(picture), across.resize(size[::-1], 3))
        assert apart.max() <= 2
        assert apart.size < 1000 or (apart.mean() < 0.03 and np.mean(apart > 1) < 1e-3)


def test_bicubic_without_antialiasing_is_torchs_away_from_the_edges():
    picture = 64 + noise(60, 90, 3) // 2
    expected = v2.Resize((41, 130), v2.InterpolationMode.BICUBIC, antialias=False)(
        torch.tensor(picture).permute(2, 0, 1) / 1
    )
    actual = image.Resize((41, 130), "bicubic", antialias=False)(picture)
    assert levels_apart(actual, expected.permute(1, 2, 0).round())[3:-3, 3:-3].max() <= 1


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("ScaleJitter", [(50, 30), (0.3, 2)]),
        ("RandomResize", [10, 20]),
        ("RandomShortestSize", [[11, 17, 40], 50]),
        ("RandomZoomOut", [0, (1, 3), 0.7]),
    ],
)
def test_sizes_are_drawn_as_in_torchvision(name, arguments):
    torch.manual_seed(0)
    theirs, picture = getattr(v2, name)(*arguments), torch.ones(1, 21, 34, dtype=torch.uint8)
    results = (
        getattr(image, name)(*arguments).batch(picture.expand(3000, -1, -1, -1), 0),
        [theirs(picture) for _ in range(800)],
    )
    mine, other = (np.array([[*row.shape[1:], *np.argwhere(row.numpy())[0, 1:]] for row in rows]) for rows in results)
    assert (stats.ks_2samp(mine, other).pvalue > UNLIKELY).all()
    assert name == "RandomZoomOut" or np.abs(mine.max(axis=0) - other.max(axis=0)).max() <= 1


@pytest.mark.parametrize(("shape", "inner", "corner"), [((30, 60), (20, 40), (14, 0)), ((100, 33), (48, 16), (0, 12))])
def test_letterbox_keeps_the_shape_and_centres(shape, inner, corner):
    picture, expected = noise(*shape, 3), np.full((48, 40, 3), 114, np.uint8)
    expected[corner[0] :, corner[1] :][: inner[0], : inner[1]] = Image.fromarray(picture).resize(inner[::-1], 2)
    assert levels_apart(image.Letterbox((48, 40))(picture), expected).max() <= 1


def test_zoom_out_leaves_the_picture_whole():
    picture = noise(9, 13, 3)
    for canvas, drawn in with_draws(image.RandomZoomOut((1, 2, 3), p=1), [picture] * 5):
        inner = canvas[-drawn["top"] :, -drawn["left"] :][:9, :13]
        assert_same(inner, picture)
        inner[:] = 1, 2, 3
        assert (canvas == (1, 2, 3)).all()
