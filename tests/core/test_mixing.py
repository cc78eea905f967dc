"""MixUp, CutMix and Mosaic: each label gets the share that its sample has of the result."""

import numpy as np
import pytest
import torch
from scipy import stats
from support.epochs import Dataset, make
from support.pictures import assert_same, noise

import vicinal as vc
from vicinal import image

CLASSES = 6
LABELS = np.arange(12) % CLASSES
# Each picture has a channel for each class, and its own is lit. So a channel's mean is its class's share.
PICTURES = np.broadcast_to(np.eye(CLASSES, dtype=np.float32)[LABELS, None, None], (12, 21, 30, CLASSES))
EITHER = vc.OneOf([vc.MixUp(0.8, CLASSES), image.CutMix(1, CLASSES)])
MIXERS = [vc.MixUp(0.4, CLASSES), image.CutMix(1, CLASSES), image.Mosaic(num_classes=CLASSES), EITHER]


@pytest.mark.parametrize("op", [*MIXERS, vc.RandomApply([EITHER], 0.3), image.Mosaic((70, 50), (0, 1), CLASSES)])
@pytest.mark.parametrize("planar", [False, True])
def test_labels_match_the_real_shares(op, planar):
    for seed in range(5):
        mixed, labels = vc.Compose([image.ToTensor()] * planar + [op]).batch(PICTURES, seed, labels=LABELS)
        sums = mixed.sum(axis=(2, 3) if planar else (1, 2), dtype=np.float64)
        np.testing.assert_allclose(labels, sums / sums.sum(axis=1, keepdims=True), atol=1e-6)
        assert labels.dtype == np.float32
    assert labels.max(axis=1).min() < 1


def test_alternatives_never_mix_what_is_mixed_already():
    labels = EITHER.batch(PICTURES, 0, labels=LABELS).labels
    assert (labels > 0).sum(axis=1).max() == 2


def test_labels_are_soft_even_when_nothing_is_mixed():
    op = vc.RandomApply([vc.MixUp(1, CLASSES, label_smoothing=0.1)], 0)
    expected = torch.nn.functional.one_hot(torch.tensor(LABELS)) * 0.9 + 0.1 / CLASSES
    np.testing.assert_allclose(op.batch(PICTURES, 0, labels=LABELS).labels, expected, atol=1e-7)


@pytest.mark.parametrize("alpha", [0.01, 0.2, 1, 30])
def test_mixup_shares_follow_the_beta_distribution(alpha):
    shares = vc.MixUp(alpha).batch(np.arange(20_000.0) % 2, 0)[::2]
    # Below this, float64 can no longer tell a share from its limit.
    clipped = np.clip(shares, 1e-12, 1 - 1e-12)
    expected = np.clip(stats.beta(alpha, alpha).rvs(10_000, random_state=0), 1e-12, 1 - 1e-12)
    assert stats.ks_2samp(clipped, expected).pvalue > 1e-4


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "int16"])
def test_mixup_of_any_numbers_and_of_regression_targets(dtype):
    values = np.array([10, 200, 90, 30])
    mixed, targets = vc.MixUp().batch(np.tile(values[:, None], 37).astype(dtype), 0, labels=values / 1)
    assert mixed.dtype == dtype
    np.testing.assert_allclose(
        mixed, np.tile(targets[:, None], 37), atol={"float32": 1e-4, "float64": 1e-4}.get(dtype, 0.501)
    )


def test_cutmix_draws_as_torchvision_does():
    from torchvision.transforms import v2

    torch.manual_seed(0)
    theirs = [v2.CutMix(alpha=0.7).make_params([torch.empty(2, 1, 20, 31)])["lam_adjusted"] for _ in range(1500)]
    ours = image.CutMix(0.7, 2).batch(np.zeros((3000, 20, 31), np.uint8), 0, labels=np.arange(3000) % 2).labels
    assert stats.ks_2samp(ours[::2, 0].astype(float).round(5), np.round(theirs, 5)).pvalue > 1e-4


@pytest.mark.parametrize("op", [image.CutMix(), image.Mosaic(50, fill=255, mask_fill=255)])
def test_masks_are_pasted_with_their_pictures(op):
    pictures = noise(5, 20, 30, 3)
    mixed, masks = op.batch(pictures, 0, masks=pictures[..., 1].astype(np.int64))
    assert_same(masks, mixed[..., 1].astype(np.int64))
    tensors = op.batch(torch.tensor(pictures).permute(0, 3, 1, 2), 0, masks=torch.tensor(pictures[..., 1]))
    assert_same(tensors.inputs.permute(0, 2, 3, 1), mixed)
    assert_same(tensors.masks, mixed[..., 1])


def test_mosaic_moves_boxes_and_keypoints_of_pictures_of_any_size():
    rng, pictures, boxes = np.random.default_rng(0), [], []
    for number in range(1, 9):
        pictures.append(np.zeros(rng.integers(20, 50, 2), np.uint8))
        left, top = rng.integers(0, 10, 2)
        pictures[-1][top : top + 9, left : left + 10] = number
        boxes.append([[left, top, left + 10, top + 9]])
    targets = {"boxes": boxes, "box_labels": np.arange(1, 9)[:, None], "keypoints": np.array(boxes)[:, :, None, :2]}
    for seed in range(10):
        for picture, found, labels, points in zip(
            *image.Mosaic(60, (0, 1)).batch(pictures, seed, **targets), strict=True
        ):
            assert set(labels) == set(np.unique(picture)) - {0}
            for box, label, ((x, y, visible),) in zip(found.tolist(), labels, points.astype(int), strict=True):
                rows, columns = np.nonzero(picture == label)
                assert box == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
                assert not visible or (x, y) == tuple(box[:2])


@pytest.mark.parametrize("source", [vc.Arrays(PICTURES, LABELS), Dataset(12, lambda row: (PICTURES[row], LABELS[row]))])
def test_a_loader_mixes_within_each_batch_whatever_the_threads(source):
    op = vc.Compose([image.RandomHorizontalFlip(), EITHER, image.RandomVerticalFlip()])
    runs = [list(make(source, op, batch_size=5, threads=threads)) for threads in (1, 3)]
    for batch, twin in zip(*runs, strict=True):
        assert_same(batch.inputs, twin.inputs)
        np.testing.assert_allclose(batch.labels, batch.inputs.mean(axis=(1, 2), dtype=np.float64), atol=1e-6)
        assert set(np.nonzero(batch.labels)[1]) <= set(LABELS[batch.indices])
    first = runs[0][0].indices
    assert make(source, op, batch_size=5).explain(first[0], 0)[2].values["partner"] == first[-1]


def test_a_skipped_sample_is_never_a_partner_and_a_resumed_epoch_mixes_alike():
    def row(index):
        assert index != 3
        return PICTURES[index], LABELS[index]

    loader, resumed = (make(Dataset(12, row), EITHER, batch_size=4, shuffle=False, on_error="skip") for _ in range(2))
    batches = iter(loader)
    assert not next(batches).labels[:, 3].any()
    resumed.load_state_dict(loader.state_dict())
    for batch, twin in zip(batches, resumed, strict=True):
        assert_same(batch.inputs, twin.inputs)


@pytest.mark.parametrize(
    ("op", "samples", "labels", "message"),
    [
        (vc.MixUp(), PICTURES, LABELS, "needs num_classes"),
        (vc.MixUp(1, 3), PICTURES, LABELS, "num_classes=3, but the label is 3"),
        (vc.MixUp(1, 9), PICTURES, LABELS - 1, "the label is -1"),
        (vc.MixUp(1, 3), PICTURES, np.eye(12), r"each label has the shape \(12,\)"),
        (vc.MixUp(1, 3), PICTURES, ["cat"] * 12, "takes class numbers"),
        (vc.MixUp(), np.arange(12), None, "Convert them to floats"),
        (vc.MixUp(), ["a", "b"], None, "arrays of numbers"),
        (image.CutMix(), [noise(8, 8), noise(8, 9)], None, "one shape.*Crop or resize first"),
        (vc.OneOf([vc.MixUp(1, 6), image.CutMix(1, 7)]), PICTURES, LABELS, "the same num_classes"),
    ],
)
def test_what_cannot_be_mixed_is_named(op, samples, labels, message):
    with pytest.raises(ValueError, match=message):
        op.batch(samples, 0, labels=labels)


def test_mixing_cannot_be_kept():
    with pytest.raises(ValueError, match="Put mixing ops and Views after it"):
        vc.Refurbish([EITHER], 2)
