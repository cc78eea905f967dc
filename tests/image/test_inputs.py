"""What image ops refuse, and how they read PIL's modes."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from support.pictures import assert_same, noise

import vicinal as vc
from vicinal import image

RGB = noise(8, 9, 3)
BAD = {
    "float": (RGB / 255, "takes uint8.* pixels, got float64. Put it before ToTensor"),
    "bool": (RGB > 9, "takes uint8.* pixels, got bool"),
    "array, channels first": (RGB.transpose(2, 0, 1), "channels seem to be first"),
    "tensor, channels last": (torch.tensor(RGB), "channels seem to be last"),
    "stack": (RGB[None], "call op.batch"),
    "one axis": (noise(8), r"got \(8,\)"),
    "no rows": (RGB[:0], r"got \(0, 9, 3\)"),
    "no columns": (RGB[:, :0, 0], r"got \(8, 0\)"),
    "empty PIL image": (Image.new("I", (0, 0)), r"got \(0, 0\)"),
    "too large": (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "at most 250,000,000 pixels"),
    "str": ("cat.jpg", "vicinal.image.read"),
    "path": (Path("cat.jpg"), "vicinal.image.read"),
    "bytes": (b"\xff\xd8", "vicinal.image.read"),
    "None": (None, "an array, a tensor or a PIL image"),
    "dict": ({"image": RGB}, "Targets are keywords"),
    "bfloat16": (torch.zeros(3, 8, 9, dtype=torch.bfloat16), "tensor of torch.bfloat16. Convert it"),
    "another device": (torch.zeros(3, 8, 9, device="meta"), r"Pass tensor.cpu\(\)"),
    "floats of unknown scale": (Image.new("F", (2, 2), 7), "scale is unknown"),
}


@pytest.mark.parametrize("op", [image.RandomResizedCrop(4), image.Invert(p=0), image.RandAugment(), image.ToTensor()])
@pytest.mark.parametrize("case", BAD)
def test_what_is_no_picture_is_refused(op, case):
    sample, message = BAD[case]
    with pytest.raises(ValueError, match=message):
        op(sample, 0)
    with pytest.raises(ValueError, match=message):
        op.batch([sample, sample], 0)


@pytest.mark.parametrize("other", [RGB[..., 0], RGB / 255, torch.tensor(RGB).permute(2, 0, 1)])
def test_a_batch_of_mixed_kinds_is_refused(other):
    with pytest.raises(ValueError, match="one kind"):
        image.Invert().batch([RGB, other])


@pytest.mark.parametrize(
    ("ops", "sample", "message"),
    [
        ([image.RandomCrop((4, 12), padding=1)], RGB, "12x4 is larger than the 9x8 picture.*pad_if_needed=True"),
        ([image.Resize(10_000)], noise(1, 100), "1000000x10000, more than the limit.*max_size"),
        ([image.ToTensor(), image.Invert()], RGB, "Invert takes pixels as they were read.*before ToTensor"),
        ([image.ToTensor(), image.Resize(4)], RGB, "Resize takes pixels as they were read.*before ToTensor"),
        ([image.RandAugment()], RGB.astype(np.uint16), "RandAugment takes uint8 pixels, got uint16"),
        ([image.RandAugment()], RGB.astype(np.float32), "RandAugment takes uint8 pixels, got float32"),
        ([image.RandAugment()], noise(8, 9, 4), "only for grey or RGB, but the picture has 4 channels"),
        ([image.Rotate(10, fill=256)], RGB, "fill must be from 0 to 255 for uint8"),
        ([image.Resize(4)], noise(13, 64, 64), "channels seem to be first"),
        ([image.Normalize(0.5, 0.5)], RGB, "Put ToTensor before it"),
        ([image.Invert(), image.Normalize(0.5, 0.5)], RGB, "Put ToTensor before it"),
        ([image.Normalize((1, 2, 3), 1)], RGB / 255, "3 means, but the picture has 8 channels"),
        ([image.ToTensor(), image.Normalize((1, 2, 3), 1)], RGB[..., 0], "3 means, but the picture has 1 channel"),
    ],
)
def test_an_op_that_does_not_fit_says_what_to_do(ops, sample, message):
    with pytest.raises(ValueError, match=message):
        vc.Compose(ops)(sample, 0)


@pytest.mark.parametrize(
    ("mode", "colour", "expected"),
    [
        ("1", 1, 255),
        ("RGBA", (10, 20, 30, 255), (10, 20, 30)),
        ("RGBA", (10, 20, 30, 0), (255, 255, 255)),
        ("RGBA", (0, 0, 0, 51), (204, 204, 204)),
        ("LA", (0, 51), 204),
        ("La", (0, 51), 204),
        ("P", (10, 20, 30), (10, 20, 30)),
        ("CMYK", (255, 0, 0, 0), (0, 255, 255)),
        ("I;16", 257 * 100, 100),
        ("F", 0.2, 51),
    ],
)
def test_pil_modes_become_grey_or_rgb(mode, colour, expected):
    pixels = np.full((2, 5, *np.shape(expected)), expected, np.uint8)
    assert_same(image.Identity()(Image.new(mode, (5, 2), colour)), pixels)
