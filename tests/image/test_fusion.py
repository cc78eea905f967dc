"""Fusing ops saves passes and changes no byte."""

import numpy as np
import pytest
from examples import FOR_PICTURES
from support.pictures import assert_same, dull

import vicinal as vc
from vicinal import image
from vicinal.image import fusion, primitives
from vicinal.image.backends.cpu import run as running


def fixed_op(rng):
    """An op that draws nothing, so that it does the same alone as in a chain. Those that fuse come most often."""
    size, method = rng.integers(1, 60, 2).tolist(), str(rng.choice(["nearest", "bilinear", "bicubic"]))
    resize = image.Resize(size, method, antialias=bool(rng.integers(4)))
    fusing = [resize, resize, image.CenterCrop(size), image.CenterCrop(size[0] // 3 + 1), image.RandomHorizontalFlip(1)]
    others = [
        image.RandomVerticalFlip(1),
        image.Resize(size[0], max_size=70),
        image.Rotate(rng.choice([0, 90, rng.uniform(-180, 180)]), method, 50),
        image.ShearX(rng.uniform(-1, 1), method),
        image.TranslateX(int(rng.integers(-9, 9)), fill=(1, 2, 3)),
        image.TranslateY(fraction=rng.uniform(-0.5, 0.5)),
        *(kind(rng.choice([1, 0.6, 1.5])) for kind in (image.Brightness, image.Color, image.Contrast, image.Sharpness)),
        image.Posterize(int(rng.integers(3, 9))),
        image.Solarize(int(rng.integers(257))),
        image.Invert(),
        image.Pad(rng.integers(0, 9, 4), 7, str(rng.choice(["constant", "edge", "reflect", "symmetric"]))),
        image.RandomRotate90(int(rng.integers(4))),
        image.Equalize(),
        image.AutoContrast(),
    ]
    ops = fusing if rng.random() < 0.55 else others
    return ops[rng.integers(len(ops))]


@pytest.mark.parametrize("seed", range(10))
def test_a_chain_equals_its_ops_one_by_one(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        ops = [fixed_op(rng) for _ in range(rng.integers(2, 7))]
        ops += [image.ToTensor(), image.Normalize(0.4, 0.2)][: rng.integers(3)]
        expected = picture = dull(*rng.integers(1, 80, 2), rng.choice([1, 3]), seed=seed)
        for op in ops:
            expected = op(expected)
        assert_same(vc.Compose(ops)(picture), expected, f"{ops} on {picture.shape}")


@pytest.mark.parametrize("seed", range(10))
def test_a_random_chain_equals_itself_with_fusion_blocked(seed):
    # Both fillers take one place in the pipeline, so the other ops draw the same. Nothing fuses across a Lambda.
    free, blocked = image.Identity(), vc.Lambda(lambda sample, rng: sample)
    rng = np.random.default_rng(seed)
    pool = [op for name, op in FOR_PICTURES.items() if name not in ("Normalize", "ToTensor", "Refurbish")]
    fusing = [
        image.RandomResizedCrop((31, 45)),
        image.RandomResizedCrop(28, interpolation="nearest"),
        image.RandomCrop((14, 20), pad_if_needed=True),
        image.RandomCrop(9, padding=2, pad_if_needed=True),
        image.RandomHorizontalFlip(),
        vc.RandomApply([image.Resize((40, 33))]),
    ]
    for _ in range(15):
        ops = [rng.choice(fusing if rng.random() < 0.65 else pool) for _ in range(rng.integers(2, 7))]
        pictures = [dull(*rng.integers(1, 80, 2), 3, seed=row) for row in range(8)]
        fused, apart = (
            vc.Compose([stage for op in ops for stage in (op, filler)]).batch(pictures, seed)
            for filler in (free, blocked)
        )
        for actual, expected in zip(fused, apart, strict=True):
            assert_same(actual, expected, f"{ops}")


@pytest.fixture
def passes_of(monkeypatch):
    """The kinds of pass that each of 16 pictures takes. A window inside its picture is only a view."""
    backend, plans = running.Backend.run, []
    monkeypatch.setattr(running.Backend, "run", lambda *arguments: plans.append(arguments[2:4]) or backend(*arguments))

    def run(*ops):
        vc.Compose(ops).batch(dull(16, 60, 80, 3), 0)
        ((passes, states),) = plans  # the whole chain is one plan
        counts = states[:, fusion.PASSES]
        return {tuple(row[:count, primitives.KIND].tolist()) for row, count in zip(passes, counts, strict=True)}

    return run


def test_crop_resize_and_flip_are_a_view_and_one_pass(passes_of):
    ops = image.RandomResizedCrop(32, scale=(0.1, 0.8)), image.RandomHorizontalFlip()
    assert passes_of(*ops, image.ToTensor(), image.Normalize(0.5, 0.5)) == {(primitives.WINDOW, primitives.RESAMPLE)}


def test_resize_and_crop_are_one_pass(passes_of):
    assert passes_of(image.Resize(40), image.CenterCrop(32)) == {(primitives.RESAMPLE,)}


def test_ops_that_change_nothing_take_no_pass(passes_of):
    ops = image.Resize(60), image.Rotate(0), image.Brightness(1), image.Posterize(8), image.Invert(p=0)
    assert passes_of(*ops) == {()}
