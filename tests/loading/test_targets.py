"""Targets on their way through a loader."""

import numpy as np
import pytest
import torch
from support.epochs import layers, make
from support.pictures import assert_same, noise

import vicinal as vc
from vicinal import image

NAMES = ("inputs", "masks", "boxes", "box_labels", "keypoints")
RANDOM = [image.RandomAffine(40, (0.3, 0.3)), image.RandomResizedCrop((16, 12)), image.RandomHorizontalFlip()]
SOMETIMES = vc.RandomApply([vc.Lambda(lambda sample, rng: sample, keeps_positions=True)], 0.1)


def annotated(count=40):
    rng = np.random.default_rng(0)
    pictures = [noise(*rng.integers(20, 40, 2), 3, seed=row) for row in range(count)]
    corners = [rng.uniform(1, 10, (row % 4, 2)) for row in range(count)]
    return pictures, {
        "masks": [picture[..., 0].astype(np.uint16) for picture in pictures],
        "boxes": [np.hstack([corner, corner + 9]) for corner in corners],
        "box_labels": [np.arange(len(corner)) for corner in corners],
        "keypoints": [np.stack([corner, corner + 4], axis=1) for corner in corners],
        "keypoint_pairs": [(0, 1)],
    }


def entries(loader):
    return {
        index: [getattr(batch, name)[row].tobytes() for name in NAMES]
        for batch in loader
        for row, index in enumerate(batch.indices.tolist())
    }


def test_targets_are_those_of_a_direct_call_whatever_the_chunks():
    (pictures, targets), op = annotated(), vc.Compose([RANDOM[0], SOMETIMES, *RANDOM])
    direct = op.batch(pictures, 0, **targets)
    expected = {row: [getattr(direct, name)[row].tobytes() for name in NAMES] for row in range(40)}
    for threads, batch_size in [(1, 1), (3, 7)]:
        assert entries(make(vc.Arrays(pictures, **targets), op, threads=threads, batch_size=batch_size)) == expected


def test_refurbish_keeps_targets_with_their_pictures():
    pictures, targets = annotated()
    loader = make(vc.Arrays(pictures, **targets), vc.Compose([vc.Refurbish(RANDOM, 2), image.RandomVerticalFlip(1)]))
    first, second = entries(loader), entries(loader)
    assert entries(make(loader.source, loader.pipeline, threads=1, batch_size=3)) == first
    assert (
        sum(first[row] == second[row] for row in first) == sum(first[row][0] == second[row][0] for row in first) == 20
    )
    assert layers(loader)["refurbish"]["hits"] >= 20
    direct = loader.pipeline.batch(pictures, 0, **targets)
    batch = make(loader.source, loader.pipeline, shuffle=False, batch_size=40).peek()
    assert_same(batch.masks, direct.masks)
    np.testing.assert_allclose(np.concatenate(batch.boxes), np.concatenate(direct.boxes), atol=1e-5)
    np.testing.assert_allclose(np.concatenate(batch.keypoints), np.concatenate(direct.keypoints), atol=1e-5)


def test_pictures_of_different_sizes_come_as_lists_of_tensors():
    pictures, targets = annotated()
    source = vc.Arrays(pictures, np.arange(40), **targets)
    with pytest.raises(vc.SampleError, match="stack=False"):
        make(source, image.RandomHorizontalFlip()).peek()
    batch = make(source, image.ToTensor(), stack=False, device="cpu").peek()
    assert batch.labels.tolist() == batch.indices.tolist()
    for row, index in enumerate(batch.indices):
        assert all(type(getattr(batch, name)[row]) is torch.Tensor for name in NAMES)
        assert batch.inputs[row].shape[1:] == batch.masks[row].shape == pictures[index].shape[:2]


def test_a_bad_target_names_its_sample():
    pictures, targets = annotated()
    targets["masks"][13] = np.zeros((3, 3), np.uint16)
    with pytest.raises(vc.SampleError, match="sample 13: its mask is 3x3"):
        list(make(vc.Arrays(pictures, **targets), RANDOM[1]))
    with pytest.raises(ValueError, match="the length of boxes must be 40"):
        vc.Arrays(pictures, boxes=targets["boxes"][1:])


def test_a_mask_of_another_size_is_refused_with_no_op_too():
    with pytest.raises(vc.SampleError, match="its mask is 9x8"):
        make(vc.Arrays(noise(2, 8, 8, 3), masks=noise(2, 8, 9))).peek()


def test_a_batch_has_no_targets_that_the_source_lacks():
    batch = make(vc.Arrays(noise(2, 8, 8, 3)), RANDOM[0]).peek()
    assert [batch.masks, batch.boxes, batch.box_labels, batch.keypoints, batch.spans, batch.lengths] == [None] * 6
