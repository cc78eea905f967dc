"""What holds for every op that takes a picture, beyond tests/core/test_contract.py."""

import numpy as np
import pytest
import torch
from examples import FOR_PICTURES
from PIL import Image
from support.pictures import assert_same, dull

SEEDS = range(6)
PICTURE = dull(23, 37, 3)
# They give each channel its own noise, set the number of channels, or take colour through CIELAB.
TELL_GREY_FROM_RGB = ("GaussianNoise", "Grayscale", "RGB", "CLAHE")


@pytest.fixture(params=sorted(FOR_PICTURES))
def op(request):
    return FOR_PICTURES[request.param]


def gives_floats(op):
    return op(PICTURE, 0).dtype.kind == "f"


def assert_rows_same(actual, expected, note=""):
    for actual_row, expected_row in zip(actual, expected, strict=True):
        assert_same(actual_row, expected_row, note)


@pytest.mark.parametrize("name", sorted(set(FOR_PICTURES) - set(TELL_GREY_FROM_RGB)))
def test_grey_is_like_three_equal_channels_at_any_size(name):
    op = FOR_PICTURES[name]
    floats = gives_floats(op)
    for size in [(1, 1), (1, 9), (9, 1), (2, 2), (3, 5), (17, 33), (31, 7)]:
        grey = dull(*size)
        for seed in SEEDS:
            rgb = op(np.stack([grey] * 3, axis=-1), seed)
            assert rgb.shape[0 if floats else 2] == 3
            assert_same(op(grey, seed), rgb[:1] if floats else rgb[..., 0], f"{size}")
            assert_same(op(grey[..., None], seed), rgb[:1] if floats else rgb[..., :1], f"{size}")


def test_the_layout_in_memory_does_not_matter(op):
    base = dull(46, 50, 4)
    rgb = base[..., :3].copy()
    views = [
        rgb[3:-4, 5:-6],
        rgb[::2, ::3],
        rgb[::-1],
        rgb[:, ::-1],
        rgb[..., ::-1],
        rgb[::-1, ::-1, ::-1],
        rgb[..., 1],
        base[..., :3],
        np.rot90(rgb),
        rgb.swapaxes(0, 1),
        np.asfortranarray(rgb),
        np.broadcast_to(rgb[:1], rgb.shape),
        np.broadcast_to(rgb[:, :1], rgb.shape),
        np.broadcast_to(rgb[..., :1], rgb.shape),
        np.frombuffer(rgb.tobytes(), np.uint8).reshape(rgb.shape),
    ]
    for number, view in enumerate(views):
        expected = op.batch(np.array([view] * 4, order="C"), 0)
        assert_rows_same(op.batch([view] * 4, 0), expected, f"view {number}")
        assert_rows_same(op.batch(np.broadcast_to(view, (4, *view.shape)), 0), expected, f"view {number}")
    backwards = dull(8, 9, 11, 3)[::-2]
    assert_rows_same(op.batch(backwards, 0), op.batch(backwards.copy(), 0))


@pytest.mark.parametrize("pixels", [PICTURE, PICTURE[..., 0]], ids=["RGB", "L"])
def test_a_pil_image_gives_an_array(op, pixels):
    assert type(op(Image.fromarray(pixels), 0)) is np.ndarray
    for seed in SEEDS:
        assert_same(op(Image.fromarray(pixels), seed), op(pixels, seed))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=["planar", "interleaved"])
def test_a_tensor_gives_a_tensor_with_channels_first(op, channels, layout):
    stack = dull(6, 23, 37, channels)
    tensor = torch.tensor(stack).permute(0, 3, 1, 2).contiguous(memory_format=layout)
    expected = [row if gives_floats(op) else row.transpose(2, 0, 1) for row in op.batch(stack, 1)]
    results = [op.batch(tensor, 1), op.batch(list(tensor), 1), op(tensor[0], 1)[None]]
    for result in results:
        assert all(type(row) is torch.Tensor for row in result)
        assert_rows_same(result, expected[: len(result)])
    assert_same(tensor.permute(0, 2, 3, 1), stack)
