"""AugMix against torchvision's ops and weights."""

import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import stats
from support.pictures import levels_apart
from support.policies import drawn_by, parsed, smooth
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

PICTURE = smooth(45, 58)


def replayed(theirs, words, picture, severity=10):
    """torchvision's op, at the one of its magnitudes that has our value."""
    (name, values), (height, width) = parsed(words), PICTURE.shape[:2]
    magnitudes, signed = theirs._AUGMENTATION_SPACE[name]
    value = next(iter(values.values()), 0)
    if values:
        options = [
            sign * each for each in magnitudes(10, height, width).tolist()[:severity] for sign in (1, -1)[: 1 + signed]
        ]
        side = {"TranslateX": width, "TranslateY": height}.get(name, 1)
        wanted = {"factor": value - 1, "threshold": (value - 0.5) / 255}.get(next(iter(values)), value * side)
        value = min(options, key=lambda option: abs(option - wanted))
        assert value == pytest.approx(wanted, abs=0.005), words
    if name == "Posterize" and value == 0:  # which Pillow refuses
        return Image.new("RGB", picture.size)
    return theirs._apply_image_or_video_transform(picture, name, value, theirs.interpolation, theirs._fill)


def mixture(theirs, drawn, start, to_array, severity=10):
    total = drawn["weights"][0] * PICTURE
    for chain, weight in zip(drawn["ops"], drawn["weights"][1:], strict=True):
        picture = start
        for words in chain.split(" > "):
            picture = replayed(theirs, words, picture, severity)
        total += weight * to_array(picture)
    return (total + 1e-4).astype(np.uint8)


@pytest.mark.parametrize(("severity", "width", "depth"), [(3, 3, -1), (10, 1, 1), (10, 2, 4)])
def test_it_is_the_weighted_sum_of_torchvisions_ops_on_pil_images(severity, width, depth):
    theirs, same = v2.AugMix(interpolation="nearest", fill=(9, 8, 7)), []
    op = image.AugMix(severity, width, depth, interpolation="nearest", fill=(9, 8, 7))
    for result, drawn in drawn_by(op, PICTURE, 120):
        apart = levels_apart(result, mixture(theirs, drawn, Image.fromarray(PICTURE), np.asarray, severity))
        assert apart.max() <= 1 or any(name in str(drawn) for name in ("Rotate", "Shear")), drawn
        same.append((apart == 0).mean())
    assert np.mean(same) > 0.99


def test_it_is_near_torchvisions_ops_on_tensors():
    """Which is what torchvision's AugMix runs. Their warps blend the fill into the picture's edge."""
    theirs, tensor = v2.AugMix(), torch.tensor(PICTURE).permute(2, 0, 1)
    means = [
        levels_apart(result, mixture(theirs, drawn, tensor, lambda planes: planes.permute(1, 2, 0).numpy())).mean()
        for result, drawn in drawn_by(image.AugMix(), PICTURE, 60)
    ]
    assert np.mean(means) < 0.25
    assert max(means) < 1


@pytest.mark.parametrize(("all_ops", "alpha"), [(True, 1), (False, 0.3)])
def test_ops_depths_magnitudes_and_weights_have_torchvisions_distributions(all_ops, alpha):
    draws = [drawn for _, drawn in drawn_by(image.AugMix(4, alpha=alpha, all_ops=all_ops), PICTURE[:1, :1], 3000)]
    chains = [chain.split(" > ") for drawn in draws for chain in drawn["ops"]]
    ops = [parsed(words) for words in itertools.chain(*chains)]
    names = Counter(name for name, _ in ops)
    assert names.keys() == (v2.AugMix._AUGMENTATION_SPACE if all_ops else v2.AugMix._PARTIAL_AUGMENTATION_SPACE).keys()
    angles = Counter(abs(values["degrees"]) for name, values in ops if name == "Rotate")
    for counts, kinds in [(names, len(names)), (Counter(map(len, chains)), 3), (angles, 4)]:
        assert len(counts) == kinds
        assert stats.chisquare(list(counts.values())).pvalue > 1e-3
    weights = np.array([drawn["weights"] for drawn in draws])
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert stats.kstest(weights[:, 0], stats.beta(alpha, alpha).cdf).pvalue > 1e-3
    assert stats.kstest(weights[:, 2] / weights[:, 1:].sum(axis=1), stats.beta(alpha, 2 * alpha).cdf).pvalue > 1e-3


@pytest.mark.parametrize("op", [image.AugMix(10), image.TimmAugment("augmix-m9")])
def test_it_fuses_with_its_neighbours_without_changing_a_byte(op):
    before, after = [image.RandomCrop(31), image.RandomVerticalFlip()], [image.CenterCrop(20), image.AugMix()]
    stack, stop = np.stack([PICTURE] * 40), vc.Lambda(lambda picture, rng: picture)
    fused = vc.Compose([*before, image.Identity(), op, image.Identity(), *after])
    np.testing.assert_array_equal(fused.batch(stack, 0), vc.Compose([*before, stop, op, stop, *after]).batch(stack, 0))


@pytest.mark.parametrize("op", [image.AugMix(), image.TimmAugment("augmix")])
def test_targets_are_refused(op):
    for target in ({"mask": PICTURE[..., 0]}, {"boxes": [[1, 1, 5, 5]]}, {"keypoints": [[2, 2]]}):
        with pytest.raises(ValueError, match=r"can't move \w+ with their input. It overlays copies"):
            op(PICTURE, **target)
