"""Masks, boxes and keypoints stay with what they mark."""

import pickle
from collections import defaultdict

import numpy as np
import pytest
import torch
from examples import FOR_PICTURES
from PIL import Image
from scipy import ndimage, stats
from support.epochs import make
from support.pictures import assert_same, noise
from torchvision import tv_tensors
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image

PICTURE, MASK, BOXES = noise(20, 30, 3), noise(20, 30), np.array([[2, 3, 12, 9], [20, 10, 29, 19]])
STILL = vc.Lambda(lambda sample, rng: sample, keeps_positions=True)
MOVING = [
    image.RandomHorizontalFlip(),
    image.RandomVerticalFlip(),
    image.Transpose(),
    image.RandomRotate90(),
    image.RandomResizedCrop((150, 170), scale=(0.5, 1)),
    image.RandomCrop((130, 160), padding=10, pad_if_needed=True),
    image.CenterCrop(140),
    image.Pad((3, 9, 20, 0)),
    image.PadIfNeeded(190, 150, 16, 16, "random"),
    image.RandomScale(0.3),
    image.BBoxSafeRandomCrop(),
    image.RandomZoomOut(side_range=(1, 1.4)),
    image.Letterbox((170, 150), fill=0),
    image.ScaleJitter(170, (0.8, 1.3), "bicubic"),
    image.RandomAffine(180, (0.2, 0.2), (0.8, 1.3), 15, "bilinear"),
    image.RandomRotation(60, "bicubic", expand=True),
    image.RandomPerspective(0.3, 1),
    image.ShearX((-0.3, 0.3), "bilinear"),
    image.TranslateY((-40, 40)),
]


def scene(rng):
    """A red rectangle with its mask and box, and a green dot in it with its keypoint."""
    picture, mask = np.zeros((160, 180, 3), np.uint8), np.zeros((160, 180), np.uint16)
    (left, top), (width, height) = rng.integers(15, 80, 2), rng.integers(40, 70, 2)
    picture[top : top + height, left : left + width, 0], mask[top : top + height, left : left + width] = 255, 40_000
    x, y = left + rng.integers(10, width - 10), top + rng.integers(10, height - 10)
    picture[y - 3 : y + 4, x - 3 : x + 4, 1] = 255
    return picture, {"mask": mask, "boxes": [[left, top, left + width, top + height]], "keypoints": [[x, y]]}


def check_scene(picture, mask, boxes, keypoints, note, slack=2.5):
    """Returns how many of the checks applied."""
    red, marked = picture[..., 0] > 127, mask == 40_000
    assert set(np.unique(mask)) <= {0, 40_000}
    edge = ndimage.binary_dilation(red, iterations=3) & ~ndimage.binary_erosion(red, iterations=3)
    assert (red == marked)[~edge].all() or red.sum() < 50, note
    if red.sum() < 200:
        return 0
    rows, columns = np.nonzero(red)
    seen = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    # The tip of a corner is thinner than a pixel, so the box may reach a little further than the paint.
    beyond = (boxes[0] - seen) * (-1, -1, 1, 1)
    assert -1.5 <= beyond.min() <= beyond.max() <= 2 * slack, note
    green, (x, y, visible) = picture[..., 1].astype(float), keypoints[0]
    around = picture[max(round(y) - 9, 0) : round(y) + 10, max(round(x) - 9, 0) : round(x) + 10, 0]
    if visible and around.shape == (19, 19) and ndimage.binary_erosion(around > 127, iterations=8).any():
        np.testing.assert_allclose(ndimage.center_of_mass(green), (y, x), atol=slack / 5, err_msg=note)
        return 2
    assert visible or green.max() < 250 or green.sum() < 255 * 45, note
    return 1


@pytest.mark.parametrize("seed", range(6))
def test_a_shape_and_its_targets_coincide_after_random_chains(seed):
    rng, checks = np.random.default_rng(seed), 0
    for turn in range(40):
        ops = [MOVING[number] for number in rng.integers(len(MOVING), size=rng.integers(1, 5))]
        picture, targets = scene(rng)
        checks += check_scene(*vc.Compose(ops)(picture, turn, **targets), f"{ops}")
    assert checks > 55


def test_they_coincide_after_an_elastic_warp():
    rng = np.random.default_rng(0)
    for seed in range(15):
        picture, targets = scene(rng)
        result = image.ElasticTransform(400, 12)(picture, seed, **targets)
        assert check_scene(*result, f"seed {seed}", slack=3) >= 1
        assert np.abs(result.boxes - targets["boxes"]).max() > 0.5


def test_the_check_notices_a_keypoint_that_is_one_pixel_off():
    picture, targets = scene(np.random.default_rng(0))
    result = image.Identity()(picture, **targets)
    with pytest.raises(AssertionError):
        check_scene(*result[:3], result.keypoints + np.float32([1, 0, 0]), "")


@pytest.mark.parametrize("name", [name for name, op in FOR_PICTURES.items() if not op.calls_users_code])
def test_every_op_moves_a_mask_like_its_picture_or_refuses(name):
    op, ids = FOR_PICTURES[name], np.arange(1, 601, dtype=np.int32).reshape(20, 30)
    for seed in range(5):
        if not all(inner.keeps_positions or "masks" in inner.moves for inner in op.walk()):
            with pytest.raises(ValueError, match="can't move masks"):
                op(PICTURE, seed, mask=ids)
            continue
        picture, mask, points = op(PICTURE, seed, mask=ids, keypoints=np.argwhere(ids)[:, ::-1])
        assert_same(picture, op(PICTURE, seed))
        assert mask.shape == (picture.shape[-2:] if picture.dtype.kind == "f" else picture.shape[:2])
        # Under each keypoint that is left, the mask shows the id from which it started, or a neighbour's.
        x, y, _ = np.rint(points[points[:, 2] > 0].T).astype(int)
        found, own = mask[y.clip(0, len(mask) - 1), x.clip(0, mask.shape[1] - 1)], ids.ravel()[points[:, 2] > 0]
        apart = np.abs(np.subtract(np.divmod(found - 1, 30), np.divmod(own - 1, 30))).max(axis=0)
        assert np.mean(apart <= 2) > 0.85


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "int32", "int64", "float32"])
def test_a_mask_keeps_its_ids_and_type(dtype):
    ids = np.random.default_rng(0).integers(1, 2**62, (20, 30, 2)).astype(dtype)
    op = vc.Compose([image.Resize(47, "bicubic"), image.Rotate(30, "bilinear", 9), image.Pad(2)])
    mask = op(PICTURE, mask=ids).mask
    assert mask.dtype == dtype
    assert set(np.unique(mask)) <= {0, *np.unique(ids)}
    assert not mask[2, 2].any()
    assert_same(op(PICTURE, mask=ids[..., 1]).mask, mask[..., 1])


@pytest.mark.parametrize("mode", ["P", "I;16"])
def test_a_pil_mask_gives_its_ids(mode):
    ids = MASK if mode == "P" else MASK.astype(np.uint16) * 200
    mask = Image.fromarray(ids)
    if mode == "P":
        mask.putpalette(noise(768).tobytes())
    assert_same(image.RandomHorizontalFlip(1)(PICTURE, mask=mask).mask, ids[:, ::-1])


def test_an_ops_mask_fill_comes_before_the_sources():
    op = vc.Compose([image.Pad(1, mask_fill=7), image.Pad(1), image.TranslateX(1)])
    assert op(PICTURE, mask=MASK, mask_fill=255).mask[5, :3].tolist() == [255, 255, 7]
    assert op(PICTURE, mask=MASK).mask[5, :3].tolist() == [0, 0, 7]
    assert op(PICTURE, mask=MASK.astype(np.int64), mask_fill=-100).mask[0, 0] == -100
    masks = image.RandAugment(mask_fill=255).batch([PICTURE] * 30, 0, masks=[MASK // 2] * 30).masks
    assert (masks == 255).any()


def test_boxes_agree_with_torchvision_while_they_stay_inside():
    boxes = tv_tensors.BoundingBoxes([[12.0, 8, 17, 12]], format="XYXY", canvas_size=(20, 30))
    for name, arguments in [("RandomRotation", [(30, 30)]), ("Resize", [(33, 17)]), ("RandomHorizontalFlip", [1])]:
        picture = torch.tensor(PICTURE).permute(2, 0, 1)
        actual = getattr(image, name)(*arguments)(picture, boxes=boxes).boxes
        torch.testing.assert_close(actual, getattr(v2, name)(*arguments)(picture, boxes)[1].as_subclass(torch.Tensor))


def test_turning_there_and_back_does_not_grow_a_box_wherever_plans_end():
    for between in ([], [STILL]):
        op = vc.Compose([image.Rotate(30), *between, image.Rotate(-30)])
        np.testing.assert_allclose(op(PICTURE, boxes=[[12, 8, 17, 12]]).boxes, [[12, 8, 17, 12]], atol=1e-5)


def test_a_box_that_leaves_takes_its_label_and_its_keypoints():
    points = np.array([[[3, 4], [11, 8]], [[21, 11], [22, 12]]])
    op = vc.Compose([image.TranslateX(-5), image.CenterCrop((20, 10)), image.Pad(20)])
    _, labels, boxes, keypoints = op(PICTURE, box_labels=["a", "b"], boxes=BOXES, keypoints=points)
    assert (labels.tolist(), boxes.tolist()) == (["b"], [[25, 30, 30, 39]])
    assert keypoints.tolist() == [[[26, 31, 1], [27, 32, 1]]]


def test_a_keypoint_that_was_cut_off_stays_hidden_and_others_keep_their_visibility():
    points = [[1, 10, 2], [15, 10, 2], [15, 11, 1], [15, 12, 0], [np.nan, 3, 2], [99, 3, 2]]
    moved = vc.Compose([image.CenterCrop(10), image.Pad(90)])(PICTURE, keypoints=points).keypoints
    assert moved[:, 2].tolist() == [0, 2, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("ops", "swapped"),
    [
        ([image.RandomHorizontalFlip(1)], True),
        ([image.RandomVerticalFlip(1)], True),
        ([image.Transpose(1), STILL, image.Invert()], True),
        ([image.RandomHorizontalFlip(1), STILL, image.RandomVerticalFlip(1)], False),
        *(([image.RandomRotate90(turns)], False) for turns in range(4)),
    ],
)
def test_left_and_right_swap_in_a_mirror_image(ops, swapped):
    points = [[5, 5, 1], [3, 4, 2], [7, 4, 3]]
    moved = vc.Compose(ops)(PICTURE, keypoints=points, keypoint_pairs=[(1, 2)]).keypoints
    assert moved[:, 2].tolist() == ([1, 3, 2] if swapped else [1, 2, 3])


def test_a_flipped_keypoint_is_where_the_peers_put_it():
    assert image.RandomHorizontalFlip(1)(PICTURE, keypoints=[[0, 4]]).keypoints.tolist() == [[29, 4, 1]]


@pytest.mark.parametrize("nothing", [[], None, np.empty((0, 4)), torch.empty(0, 4)])
def test_a_picture_with_no_boxes_is_ordinary(nothing):
    op = vc.Compose([image.RandomIoUCrop(), image.SanitizeBoundingBoxes(), image.Resize((8, 8)), image.Mosaic()])
    for given in ([nothing, BOXES], [nothing, nothing]):
        labels = [[], [1, 2] if given[1] is BOXES else []]
        result = op.batch([PICTURE] * 2, 0, boxes=given, box_labels=labels)
        assert all(boxes.shape == (len(labels), 4) for boxes, labels in zip(*result[1:], strict=True))
        assert all(labels.dtype == np.int64 for labels in result.box_labels)


@pytest.mark.parametrize(
    ("box_format", "box"), [("xywh", [3, 4, 6, 10]), ("cxcywh", [6, 9, 6, 10]), ("yolo", [0.2, 0.45, 0.2, 0.5])]
)
def test_other_formats_come_out_as_corners(box_format, box):
    for op in (None, vc.Compose([STILL, image.Invert(), STILL, image.Invert()])):
        source = vc.Arrays([PICTURE], boxes=[[box]], box_format=box_format)
        assert make(source, op).peek().boxes[0].tolist() == [[3, 4, 9, 14]]


def test_iou_crops_are_drawn_as_in_torchvision():
    torch.manual_seed(0)
    picture, theirs = (
        torch.zeros(1, 20, 30, dtype=torch.uint8),
        v2.Compose([v2.RandomIoUCrop(trials=5), v2.SanitizeBoundingBoxes(labels_getter=None)]),
    )
    boxes = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=(20, 30))
    ours = image.RandomIoUCrop(trials=5).batch([picture] * 2000, 0, boxes=[BOXES] * 2000)
    mine, other = (
        [[*crop.shape[1:], len(left), float(left[0, 0]), float(left[0, 3])] for crop, left in pairs]
        for pairs in (zip(*ours, strict=True), (theirs(picture, boxes) for _ in range(400)))
    )
    assert (stats.ks_2samp(mine, other).pvalue > 1e-4).all()


@pytest.mark.parametrize("between", [[], [STILL], [image.Resize((7, 90)), image.RandomRotate90()]])
def test_visibility_is_the_share_that_all_earlier_ops_have_left(between):
    boxes = [[0, 2, 20, 8], [4, 2, 14, 8], [12, 2, 20, 8]]  # of which 1/2, 2/5 and all stay
    cuts = [image.TranslateX(-5), image.TranslateX(-5), *between, image.ToTensor()]
    for least, kept in [(0.39, [0, 1, 2]), (0.41, [0, 2]), (0.51, [2]), (1, [2])]:
        op = vc.Compose([*cuts, image.SanitizeBoundingBoxes(0, 0, min_visibility=least)])
        assert op(PICTURE, 0, boxes=boxes, box_labels=[0, 1, 2]).box_labels.tolist() == kept


def test_a_mosaic_drops_what_it_shows_too_little_of():
    ops = [image.Mosaic(center=(0.5, 0.5), min_visibility=least) for least in (0.24, 0.26)]
    assert [len(op(PICTURE, 0, boxes=[[0, 0, 30, 20]]).boxes) for op in ops] == [4, 0]


def test_a_mosaic_keeps_left_and_right_of_every_object():
    op, points = vc.Compose([image.Mosaic(99, (0.5, 0.5)), image.RandomHorizontalFlip(1)]), [[5, 5, 1], [9, 5, 2]]
    assert op(PICTURE, 0, keypoints=[points], keypoint_pairs=[(0, 1)]).keypoints[..., 2].tolist() == [[2, 1]] * 4
    with pytest.raises(ValueError, match=r"the shape \(objects, keypoints"):
        op(PICTURE, 0, keypoints=points, keypoint_pairs=[(0, 1)])
    with pytest.raises(ValueError, match="joins keypoints whose entries have one shape"):
        op.batch([PICTURE] * 2, 0, keypoints=[[points], [points[:1]]])


def test_torchvisions_fills_by_type():
    assert image.Pad(1, {tv_tensors.Mask: 255, "others": 7}) == image.Pad(1, 7, mask_fill=255)
    assert image.RandomZoomOut({tv_tensors.Image: (1, 2, 3), "others": 0}) == image.RandomZoomOut(
        (1, 2, 3), mask_fill=0
    )
    assert image.Pad(1, defaultdict(lambda: (1, 2, 3), {tv_tensors.Mask: 9})) == image.Pad(1, (1, 2, 3), mask_fill=9)
    assert image.RandAugment(fill={Image.Image: 9}) == image.RandAugment(fill=9)


def test_sanitizing_drops_small_boxes():
    boxes = [[1, 1, 1.5, 9], [1, 1, 3, 3], [1, 1, 9, 9]]
    result = image.SanitizeBoundingBoxes(min_area=5)(PICTURE, boxes=boxes, box_labels=[7, 8, 9])
    assert result.box_labels.tolist() == [9]


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"mask": MASK[1:]}, "its mask is 30x19, but its picture is 30x20"),
        ({"mask": MASK.T}, "EXIF orientation"),
        ({"mask": np.stack([MASK] * 2)}, "several masks go on the last axis"),
        ({"mask": MASK, "mask_fill": -1}, "mask_fill=-1 does not fit a mask of uint8"),
        ({"boxes": [[20, 10, 5, 5]]}, "ends before it starts.*xywh"),
        ({"boxes": [[0.1, 0.2, 0.5, 0.6]]}, "shares of the picture's sides.*yolo"),
        ({"boxes": [[0.5, 0.5, 12, 9]], "box_format": "yolo"}, "seems to be in pixels"),
        ({"boxes": [[22, 15, 28, 19]], "box_format": "xywh"}, "seems to hold two corners"),
        ({"keypoints": [[0.2, 0.3], [0.5, 1]]}, "keypoints seem to be in shares"),
        ({"mask": "mask.png"}, "its mask must be an array"),
        ({"boxes": BOXES, "box_labels": [[1], [2, 3]]}, "box_labels must all have one shape"),
        ({"boxes": [[5, 25, 9, 29]]}, "outside its picture.*EXIF"),
        ({"boxes": [[1, 2, np.nan, 4]]}, "not finite"),
        ({"boxes": [[1, 2, 3, 4, 0]]}, "Labels go in box_labels"),
        ({"boxes": [[1, 2, 3, 4], [1]]}, "must be an array of numbers"),
        ({"boxes": BOXES, "box_labels": [1]}, "2 boxes, but its box_labels"),
        ({"box_labels": [1]}, "boxes must be given with box_labels"),
        ({"keypoints": [1, 2]}, "keypoints must have the shape"),
        ({"keypoints": np.ones((3, 5, 2)), "boxes": BOXES}, "2 boxes, but keypoints for 3"),
        ({"keypoints": [[1, 2]], "keypoint_pairs": [(0, 1)]}, "names keypoint 1"),
        ({"bboxes": BOXES}, "each keyword must be one of boxes"),
    ],
)
def test_bad_targets_are_named(targets, message):
    with pytest.raises((ValueError, TypeError), match=message):
        image.RandomHorizontalFlip()(PICTURE, 0, **targets)


@pytest.mark.parametrize(
    "op", [vc.RandomApply([vc.Lambda(lambda sample, rng: sample)], 0.001), vc.MixUp(), image.CutMix()]
)
def test_an_op_that_cannot_move_a_target_refuses_whether_or_not_it_is_drawn(op):
    with pytest.raises(ValueError, match="can't move boxes"):
        op(PICTURE, 0, boxes=BOXES)


def test_a_function_that_claims_to_move_nothing_must_keep_the_shape():
    with pytest.raises(ValueError, match="changed a sample's size"):
        vc.Lambda(lambda sample, rng: sample[2:], keeps_positions=True)(PICTURE, boxes=BOXES)


def test_results_are_the_callers_own_and_can_be_pickled():
    mask, boxes = MASK.copy(), BOXES.astype(np.float32)
    for op in (image.Invert(), STILL):
        result = pickle.loads(pickle.dumps(made := op(PICTURE, 0, boxes=boxes, mask=mask)))
        assert (result.input is result[0], result.boxes is result[1], result.mask is result[2]) == (True,) * 3
        assert not np.shares_memory(made.mask, mask)
        assert not np.shares_memory(made.boxes, boxes)
