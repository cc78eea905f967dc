"""The policies move targets, share their choices within a tiny-batch, and count them for the diversity analysis."""

import numpy as np
import pytest
from scipy import ndimage
from support.policies import drawn_by, smooth

import vicinal as vc
from vicinal import image

MOVING = [
    image.TimmAugment("rand-n1-p1-mstd101", "nearest", fill=0, mask_fill=255),
    image.TimmAugment("rand-n1-p1-m6-tweights", fill=0, mask_fill=255),
    image.TFRandAugment(1, 7.3, translate_const=20, fill=0, mask_fill=255),
]


@pytest.mark.parametrize("op", MOVING)
def test_a_square_its_mask_its_box_and_its_centre_coincide(op):
    mask, count = np.zeros((80, 96), np.uint8), 150
    mask[36:46, 42:56] = 7
    picture, targets = 30 * mask, {"boxes": [[[42, 36, 56, 46]]] * count, "keypoints": [[[49, 41]]] * count}
    results, moved = op.batch([picture] * count, 0, masks=[mask] * count, **targets), 0
    for (_, drawn), (result, ids, boxes, points) in zip(
        drawn_by(op, picture, count), zip(*results, strict=True), strict=True
    ):
        if not drawn["ops"][0].startswith(("Rotate", "Shear", "Translate")):
            np.testing.assert_array_equal(ids, mask)
            continue
        moved += 255 in ids
        assert set(np.unique(ids)) <= {0, 7, 255}
        ((rows, columns),) = ndimage.find_objects(1 * (ids == 7))
        np.testing.assert_allclose(boxes[0], [columns.start, rows.start, columns.stop, rows.stop], atol=1.01)
        for shape in (ids == 7, result):
            np.testing.assert_allclose(np.add(ndimage.center_of_mass(shape)[::-1], 0.5), points[0, :2], atol=0.55)
    assert moved > 25


@pytest.mark.parametrize(
    "op", [image.TimmAugment(), image.TimmAugment("rand-n5-t3aw-mstd1"), image.TimmAugment("v0"), image.AugMix()]
)
def test_a_tiny_batch_shares_its_ops_and_their_values(op):
    loader = vc.Loader(vc.Arrays([smooth(4, 4)] * 24), op, batch_size=24, shuffle=True, group_size=4, seed=0)
    ops = [str(loader.explain(index, 0)[0].values["ops"]) for index in loader.peek().indices]
    assert all(len(set(ops[start : start + 4])) == 1 for start in range(0, 24, 4))
    assert len(set(ops)) > 2


@pytest.mark.parametrize(
    ("op", "outcomes"),
    [
        (image.TimmAugment(), 15**2),
        (image.TimmAugment("rand-tweights"), 15 * 14),
        (image.TimmAugment("original"), 20),
        (image.TimmAugment("v0"), 25),
        (image.TFRandAugment(3), 16**3),
        (image.AugMix(mixture_width=2, all_ops=False), (9 + 9**2 + 9**3) ** 2),
        (image.TimmAugment("augmix-w2-d2"), 13**4),
    ],
)
def test_the_diversity_analysis_counts_the_sequences_of_ops(op, outcomes):
    assert vc.diversity.analyze(100, op, 10).outcomes == outcomes
