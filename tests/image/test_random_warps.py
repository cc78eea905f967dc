"""Affine, perspective and elastic warps, quarter turns and borders, against torchvision, Pillow and SciPy."""

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage, stats
from support.pictures import assert_same, levels_apart, noise
from support.traces import with_draws
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from vicinal import image

SHAPES = [(1, 1, 3), (2, 9), (9, 3, 3), (37, 53, 3), (50, 33), (70, 300, 3)]
METHODS = ["nearest", "bilinear", "bicubic"]
UNLIKELY = 1e-4


def assert_close(actual, expected, method, share=0.002):
    """Within a level, but for the few pixels that rounding puts on the other side of a boundary."""
    wrong = levels_apart(actual, expected) > (method != "nearest")
    assert wrong.sum() <= share * wrong.size, f"{wrong.sum()} of {wrong.shape}"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("center", [None, (3, 20.5)])
def test_affine(method, center):
    op = image.RandomAffine(170, (0.2, 0.3), (0.5, 2), (-30, 30, -20, 20), method, 99, center)
    pictures = [noise(*shape) for shape in SHAPES if len(shape) == 3] * 3
    for picture, (actual, drawn) in zip(pictures, with_draws(op, pictures), strict=True):
        values = drawn["degrees"], drawn["translate"], drawn["scale"], drawn["shear"], v2.InterpolationMode(method)
        assert_close(actual, functional.affine(Image.fromarray(picture), *values, 99, center), method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("expand", "center"), [(False, None), (True, None), (False, (4, 7)), (True, (4, 7))])
def test_rotation(method, expand, center):
    for shape in SHAPES:
        picture = noise(*shape)
        for degrees in (0, 13.7, 90, -141.3, 180):
            actual = image.RandomRotation((degrees, degrees), method, expand, center, 9)(picture)
            expected = functional.rotate(
                Image.fromarray(picture), degrees, v2.InterpolationMode(method), expand, center, 9
            )
            # A quarter turn between an odd and an even side puts pixels' centres right on the outline.
            assert_close(actual, expected, method, 0.05 if degrees == 90 else 0.002)


@pytest.mark.parametrize("method", METHODS)
def test_perspective(method):
    for shape in SHAPES[3:]:
        picture, (height, width) = noise(*shape), shape[:2]
        corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
        for actual, drawn in with_draws(image.RandomPerspective(0.6, 1, method, 77), [picture] * 4):
            mode = v2.InterpolationMode(method)
            assert_close(
                actual, functional.perspective(Image.fromarray(picture), corners, drawn["corners"], mode, 77), method
            )


def test_perspective_corners_are_drawn_as_in_torchvision():
    ours = [drawn["corners"] for _, drawn in with_draws(image.RandomPerspective(0.5, 1), noise(300, 20, 31))]
    torch.manual_seed(0)
    from torchvision.transforms import RandomPerspective

    theirs = [RandomPerspective.get_params(31, 20, 0.5)[1] for _ in range(300)]
    for mine, other in zip(np.reshape(ours, (300, 8)).T, np.reshape(theirs, (300, 8)).T, strict=True):
        assert set(mine) == set(other)


def test_affine_parameters_are_drawn_as_in_torchvision():
    arguments = 30, (0.1, 0.3), (0.7, 1.2), (-5, 10, 0, 20)
    ours = [drawn for _, drawn in with_draws(image.RandomAffine(*arguments), noise(600, 20, 30))]
    torch.manual_seed(0)
    theirs = [v2.RandomAffine(*arguments).make_params([torch.empty(3, 20, 30)]) for _ in range(2000)]
    mine = np.array([[row["degrees"], row["scale"], *row["shear"], *row["translate"]] for row in ours])
    other = np.array([[row["angle"], row["scale"], *row["shear"], *row["translate"]] for row in theirs])
    assert (stats.ks_2samp(mine, other).pvalue > UNLIKELY).all()


def displacements(op, height, width, seed):
    """The field, in pixels along x and y, read from a picture of coordinates."""
    places = np.stack(np.indices((height, width), np.float32)[::-1], axis=-1)
    return op(places, seed) - places


@pytest.mark.parametrize(("alpha", "sigma"), [(50, 5), ((40, 10), (5.5, 4)), (3, 0.7)])
def test_the_elastic_field_has_torchvisions_size_and_smoothness(alpha, sigma):
    ours = np.array([displacements(image.ElasticTransform(alpha, sigma), 160, 200, seed) for seed in range(12)])
    torch.manual_seed(0)
    op = v2.ElasticTransform(np.array(alpha, float).tolist(), np.array(sigma, float).tolist())
    theirs = np.concatenate([op.make_params([torch.empty(1, 160, 200)])["displacement"] for _ in range(12)]) * (100, 80)

    def moments(fields):
        inner = fields[:, 25:-25, 25:-25]
        return [part.std(axis=(0, 1, 2)) for part in (inner, np.diff(inner, axis=1), np.diff(inner, axis=2))]

    np.testing.assert_allclose(moments(ours), moments(theirs), rtol=0.1)
    assert abs(np.corrcoef(ours[:, 25:-25, 25:-25].reshape(-1, 2).T)[0, 1]) < 0.1


def test_elastic_samples_as_torchvision_does_given_the_field():
    op, picture = image.ElasticTransform(80, 4), noise(60, 90, 3)
    field = torch.tensor(displacements(op, 60, 90, seed=1) / (45, 30), dtype=torch.float32)
    expected = functional.elastic(torch.tensor(picture).permute(2, 0, 1), field[None]).permute(1, 2, 0)
    assert levels_apart(op(picture, 1), expected)[8:-8, 8:-8].max() <= 1


@pytest.mark.parametrize("method", ["nearest", "bilinear"])
@pytest.mark.parametrize(("mode", "scipys"), [("edge", "nearest"), ("reflect", "mirror"), ("symmetric", "reflect")])
def test_borders(method, mode, scipys):
    for shape in [(1, 5), (2, 2), (23, 31)]:
        picture = noise(*shape)
        op = image.RandomAffine((33, 33), scale=(0.21, 0.21), interpolation=method, padding_mode=mode)
        cos, sin, centre = np.cos(np.radians(33)), np.sin(np.radians(33)), (np.array(shape) - 1) / 2
        matrix = np.array([[cos, -sin], [sin, cos]]) / 0.21
        order = int(method == "bilinear")
        expected = ndimage.affine_transform(picture / 1, matrix, centre - matrix @ centre, order=order, mode=scipys)
        assert_close(op(picture), expected.round(), method, 0.005)


@pytest.mark.parametrize("shape", [*SHAPES, (67, 130, 3), (131, 66), (9, 20, 2), (20, 19, 7)])
def test_quarter_turns_and_transposing(shape):
    for picture in (noise(*shape), noise(*shape).astype(np.float32)):
        for turns in range(-2, 5):
            assert_same(image.RandomRotate90(turns)(picture), np.rot90(picture, turns))
        assert_same(image.Transpose(1)(picture), picture.swapaxes(0, 1))
