"""The recipes against those that their authors' libraries build."""

import math

import numpy as np
import pytest
from PIL import Image
from support.policies import smooth
from timm.data import create_transform
from torchvision.models import ResNet50_Weights

import vicinal as vc
from vicinal import image
from vicinal.image import presets

PHOTO = smooth(300, 410)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (presets.imagenet_eval(), ResNet50_Weights.IMAGENET1K_V1.transforms()),
        (presets.imagenet_eval(160, 0.95, "bicubic"), create_transform(160, crop_pct=0.95, interpolation="bicubic")),
    ],
)
def test_evaluation_gives_the_peers_floats(ours, theirs):
    np.testing.assert_allclose(ours(PHOTO), theirs(Image.fromarray(PHOTO)), atol=1.01 / 255 / 0.224)


def test_deit_has_the_stages_that_timm_builds_from_its_arguments():
    arguments = {
        "auto_augment": "rand-m9-mstd0.5-inc1",
        "interpolation": "bicubic",
        "re_prob": 0.25,
        "re_mode": "pixel",
    }
    crop, flip, policy, _, normalize, erasing = create_transform(192, True, color_jitter=0.4, **arguments).transforms
    assert list(presets.deit(192).ops[:-1]) == [
        image.RandomResizedCrop(crop.size, crop.scale, crop.ratio, crop.interpolation),
        image.RandomHorizontalFlip(flip.p),
        image.TimmAugment(arguments["auto_augment"], int(policy.ops[0].kwargs["resample"])),
        image.ToTensor(),
        image.Normalize(normalize.mean.double().round(decimals=6), normalize.std.double().round(decimals=6)),
        image.RandomErasing(erasing.probability, (erasing.min_area, erasing.max_area), (0.3, 1 / 0.3), "random"),
    ]
    assert erasing.log_aspect_ratio == (math.log(0.3), math.log(1 / 0.3))


def test_deit_gives_smoothed_and_mixed_labels():
    source = vc.Arrays([PHOTO[:40, :50]] * 40, np.arange(40) % 5)
    loader = vc.Loader(source, presets.deit(16, num_classes=5), batch_size=40, shuffle=False, seed=0)
    inputs, labels = loader.peek()
    assert (inputs.shape, inputs.dtype, labels.shape) == ((40, 3, 16, 16), np.float32, (40, 5))
    np.testing.assert_allclose(labels.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(np.sort(labels)[:, :3], 0.1 / 5, atol=1e-6)
    assert {loader.explain(index, 0)[-1].op for index in range(12)} == {"MixUp", "CutMix"}


def test_simclr_gives_two_unrelated_views_a_fifth_of_them_grey():
    first, second = presets.simclr(20).batch([PHOTO[::6, ::6]] * 500, seed=0)
    assert first.shape == second.shape == (500, 3, 20, 20)
    assert 0 <= first.min() < first.max() <= 1
    grey = [(view == view[:, :1]).all(axis=(1, 2, 3)) for view in (first, second)]
    assert np.mean(grey) == pytest.approx(0.2, abs=0.04)
    assert np.mean(grey[0] & grey[1]) == pytest.approx(0.04, abs=0.03)
    assert presets.simclr().ops[0].ops[0].ops[-1].kernel_size == (23, 23)


@pytest.mark.parametrize("name", presets.PRESETS)
def test_a_preset_survives_saving(name, tmp_path):
    presets.PRESETS[name].save(tmp_path / "preset.json")
    assert vc.load(tmp_path / "preset.json") == presets.PRESETS[name]
