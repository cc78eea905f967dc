"""Bad arguments are refused when an op is built, by a message that names the op and the argument."""

import functools
import inspect

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

INVERT = image.Invert()
KEPT = vc.Refurbish([INVERT], reuse=2)
BAD = [
    (lambda: image.RandomHorizontalFlip(1.5), "RandomHorizontalFlip: p must be a finite number from 0 to 1, got 1.5"),
    (lambda: image.RandomInvert(True), "RandomInvert: p must be"),
    (lambda: image.Brightness(-0.1), "Brightness: factor must be"),
    (lambda: image.Brightness((2, 1)), "low <= high"),
    (lambda: image.Brightness((1, 2, 3)), "a number, or a range"),
    (lambda: image.Posterize(9), "bits must be a whole number from 0 to 8"),
    (lambda: image.Posterize(2.5), "bits must be a whole number"),
    (lambda: image.Solarize(257), "threshold must be"),
    (lambda: image.Rotate(10**400), "degrees must be"),
    (lambda: image.RandAugment(fill=256), "fill must be"),
    (lambda: image.Rotate(10, fill=(1, 2)), "one level or three"),
    (lambda: image.Rotate(10, "lanczos"), "interpolation must be one of 'nearest'"),
    (lambda: image.Rotate(10, False), "interpolation must be"),
    (lambda: image.ShearX(9), "slope must be"),
    (lambda: image.TranslateX(), "exactly one of pixels and fraction"),
    (lambda: image.TranslateX(1, 0.1), "exactly one of pixels and fraction"),
    (lambda: image.TranslateY(0.3), "pixels must be a whole number"),
    (lambda: image.TranslateY(fraction=2), "fraction must be"),
    (lambda: image.CenterCrop(0), "size must be a whole number of 1 or more"),
    (lambda: image.CenterCrop((1, 2, 3)), r"a side or \(height, width\)"),
    (lambda: image.CenterCrop(20_000), "at most 250,000,000 pixels"),
    (lambda: image.RandomCrop(8, padding=-1), "padding must be"),
    (lambda: image.RandomCrop(8, padding=(1, 2, 3)), "1, 2 or 4 whole numbers"),
    (lambda: image.RandomCrop(8, padding_mode="wrap"), "'constant', 'edge', 'reflect', 'symmetric'"),
    (lambda: image.Resize(8, v2.InterpolationMode.BOX), "interpolation must be"),
    (lambda: image.Resize(8, Image.Resampling.LANCZOS), "interpolation must be"),
    (lambda: image.Resize(None), "max_size must be"),
    (lambda: image.Resize(8, max_size=8), "max_size must be a whole number from 9"),
    (lambda: image.Resize((8, 8), max_size=9), "None when size gives both sides"),
    (lambda: image.RandomResizedCrop(8, scale=(1, 0.5)), "scale must be"),
    (lambda: image.RandomResizedCrop(224, 224), "two sides go in size"),
    (lambda: image.PadIfNeeded(), "at least one of min_height"),
    (lambda: image.RandomScale(1.5), "scale_limit must be"),
    (lambda: image.RandomResizedCrop(8, ratio=(0, 1)), "ratio must be"),
    (lambda: image.RandAugment(magnitude=31), "magnitude must be a whole number from 0 to 30"),
    (lambda: image.RandAugment(num_ops=-1), "num_ops must be"),
    (lambda: image.TrivialAugmentWide(1), "num_magnitude_bins must be"),
    (lambda: image.AutoAugment("mnist"), "'imagenet', 'cifar10', 'svhn'"),
    (lambda: image.ToTensor(torch.int8), "'float32', 'float16'"),
    (lambda: image.Normalize(0, 0), "std must be"),
    (lambda: image.Normalize((0, 0), (1, 1, 1)), "one for each channel"),
    (lambda: vc.Compose([image.ToTensor]), "build it"),
    (lambda: vc.Compose([v2.RandomInvert()]), "wrap a function in vc.Lambda"),
    (lambda: vc.Compose({INVERT, image.Equalize()}), "ops must be a list of ops"),
    (lambda: vc.Compose([INVERT, KEPT]), "Refurbish must be the pipeline's first stage"),
    (lambda: vc.RandomApply([KEPT]), "Refurbish must be the pipeline's first stage"),
    (lambda: vc.RandomApply([vc.Compose([image.ToTensor()])]), "ToTensor must apply to every sample"),
    (lambda: vc.OneOf([INVERT, image.ToTensor()]), "ToTensor must apply to every sample"),
    (lambda: vc.OneOf([]), "at least one op"),
    (lambda: vc.OneOf([INVERT], [1, 2]), "one for each op"),
    (lambda: vc.OneOf([INVERT], [0]), "not all zero"),
    (lambda: vc.OneOf([INVERT] * 2, [1e308] * 2), "each of the weights must be"),
    (lambda: vc.Refurbish([INVERT], 0), "reuse must be"),
    (lambda: vc.Lambda(lambda sample: sample), r"fn\(sample, rng\)"),
    (lambda: functools.reduce(lambda op, _: vc.Shared(op), range(51), INVERT), "nested more than 50 deep"),
]


@pytest.mark.parametrize(("build", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_argument_is_refused(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


@pytest.mark.parametrize("name", sorted(set(image.__all__) & set(dir(v2)) - {"AutoAugmentPolicy"}))
def test_names_order_and_defaults_are_torchvisions(name):
    def arguments(kind):
        given = list(inspect.signature(kind.__init__).parameters.values())[1:]
        return [(argument.name, getattr(argument.default, "value", argument.default)) for argument in given]

    # Labels are a keyword of the call, so no op has to be told where to find them.
    theirs = [argument for argument in arguments(getattr(v2, name)) if argument[0] != "labels_getter"]
    assert arguments(getattr(image, name))[: len(theirs)] == theirs


def test_other_libraries_values_are_stored_as_plain_ones():
    plain = image.Resize((8, 9), "nearest")
    assert image.Resize(np.array([8, 9]), v2.InterpolationMode.NEAREST_EXACT) == plain
    assert image.Resize(torch.Size([8, 9]), Image.Resampling.NEAREST, antialias=np.True_) == plain
    assert image.Normalize(torch.tensor([0.5]), np.float32(0.25)) == image.Normalize(0.5, 0.25)
    assert image.ToTensor(np.float16) == image.ToTensor(torch.float16) == image.ToTensor(np.dtype("f2"))
