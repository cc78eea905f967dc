"""Targets as users of other libraries give them, in a call and in vc.Arrays."""

import numpy as np
import pytest
import torch
from PIL import Image
from support.epochs import make
from support.pictures import noise
from torchvision import tv_tensors

import vicinal as vc
from vicinal import image

PICTURE = noise(20, 30, 3)
TENSOR = torch.tensor(PICTURE).permute(2, 0, 1)
BOXES = np.array([[1, 2, 4, 6], [10, 5, 20, 15], [15, 8, 25, 12]])
MASKS = np.zeros((3, 20, 30), np.uint8)
MASKS[0, 2:6, 1:4], MASKS[1, 5:15, 10:20], MASKS[2, 8:12, 15:25] = 1, 1, 255
FLIP = image.RandomHorizontalFlip(1)
CROP = vc.Compose([image.CenterCrop((20, 16)), FLIP])  # loses the first box
CROPPED = MASKS[:, :, 22:6:-1]
FORMS = [np.array, torch.tensor, tv_tensors.Mask, list, lambda masks: list(map(Image.fromarray, masks))]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [3, 2, 0])
@pytest.mark.parametrize(("keyword", "picture"), [("mask", PICTURE), ("mask", TENSOR), ("masks", TENSOR)])
def test_each_mask_leaves_with_its_box(form, count, keyword, picture):
    result = CROP(picture, **{keyword: form(MASKS[:count])}, boxes=BOXES[:count], box_labels=list("abc")[:count])
    assert result[1] is getattr(result, keyword)
    assert type(result[1]) is type(picture)
    np.testing.assert_array_equal(np.asarray(result[1]), CROPPED[1:count], strict=True)
    assert (len(result.boxes), result.box_labels.tolist()) == (len(result[1]), list("abc")[1:count])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("op", [CROP, vc.Views([FLIP, CROP]), vc.Compose([vc.Refurbish([CROP], 2)])])
def test_batches_and_arrays_drop_masks_with_their_boxes(form, op):
    counts = (1, 3, 0, 2)
    targets = {"masks": [form(MASKS[:count]) for count in counts], "boxes": [BOXES[:count] for count in counts]}
    batch = make(vc.Arrays([PICTURE] * 4, **targets), op, shuffle=False).peek()
    assert batch.box_labels in (None, [None, None])
    for result in (op.batch([PICTURE] * 4, **targets), batch):
        for masks, count in zip(result.masks[1] if isinstance(op, vc.Views) else result.masks, counts, strict=True):
            np.testing.assert_array_equal(masks, CROPPED[1:count], strict=True)


@pytest.mark.parametrize(("mask", "count"), [(torch.tensor(MASKS[:1]), 1), (MASKS.transpose(1, 2, 0), 3)])
def test_a_shape_with_two_readings_needs_the_setting(mask, count):
    with pytest.raises(ValueError, match=r"one for each box, or one mask with channels.*mask_per_box"):
        CROP(PICTURE, mask=mask, boxes=BOXES[:count])
    with pytest.raises(ValueError, match=r"Arrays: .*mask_per_box"):
        vc.Arrays([PICTURE], masks=[mask], boxes=[BOXES[:count]])
    assert CROP(PICTURE, mask=mask, boxes=BOXES[:count], mask_per_box=False).mask.size == count * 20 * 16
    assert CROP(PICTURE, mask=mask, boxes=BOXES[:2]).mask.size == count * 20 * 16


def test_the_setting_or_the_plural_ties_a_single_mask_to_its_box():
    mask = torch.tensor(MASKS[:1])
    assert CROP(TENSOR, masks=mask, boxes=BOXES[:1]).masks.shape == (0, 20, 16)
    source = vc.Arrays([TENSOR], masks=[mask], boxes=[BOXES[:1]], mask_per_box=True)
    assert make(source, CROP).peek().masks[0].shape == (0, 20, 16)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"mask": torch.tensor(MASKS[:2])}, "3 boxes, but its masks.*mask_per_box"),
        ({"mask": MASKS[:0]}, "3 boxes, but its masks"),
        ({"masks": MASKS[0]}, "3 boxes, but its masks"),
        ({"mask": MASKS[:, 1:]}, "its mask is 30x19"),
        ({"masks": [MASKS[0], MASKS[1], MASKS[2].T]}, "must all have its picture's size"),
        ({"masks": MASKS + 7}, "0 and one other level"),
        ({"masks": MASKS > 0, "mask_fill": 255}, "mask_fill=255 does not fit a mask of bool"),
        ({"masks": MASKS, "box_labels": [1]}, "3 boxes, but their labels"),
    ],
)
def test_bad_masks_for_boxes_are_named(targets, message):
    with pytest.raises(ValueError, match=message):
        image.Pad(1)(PICTURE, boxes=BOXES, **targets)


def test_a_data_set_must_say_by_its_key_that_each_box_has_a_mask():
    boxes = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=(20, 30))
    with pytest.raises(vc.SampleError, match='under the key "masks"'):
        make([(TENSOR, tv_tensors.Mask(MASKS), boxes)], CROP).peek()


def test_a_mosaic_refuses_a_mask_for_each_box():
    with pytest.raises(ValueError, match="each box has a mask of its own"):
        image.Mosaic()(PICTURE, masks=MASKS, boxes=BOXES)


@pytest.mark.parametrize("label", [MASKS[0], Image.fromarray(MASKS[0]), BOXES, {"boxes": BOXES}])
@pytest.mark.parametrize("picture", [PICTURE, TENSOR])
def test_a_label_that_names_places_is_never_left_behind(picture, label):
    with pytest.raises(ValueError, match=r"left behind\. Pass them as mask="):
        FLIP(picture, label=label)
    with pytest.raises(ValueError, match=r"left behind\. Pass them as masks="):
        FLIP.batch([picture] * 2, labels=[label] * 2)
    assert len(image.Invert()(picture, label=label)) == 2


def test_labels_are_looked_at_in_a_stack_and_past_an_empty_one():
    for labels in (MASKS, [[], [], BOXES.tolist()]):
        with pytest.raises(ValueError, match="left behind"):
            FLIP.batch(np.stack([PICTURE] * 3), labels=labels)
    np.testing.assert_array_equal(FLIP.batch([PICTURE] * 3, labels=np.eye(3)).labels, np.eye(3))


def stated(box, box_format="XYWH", canvas_size=(20, 30)):
    return tv_tensors.BoundingBoxes([box], format=box_format, canvas_size=canvas_size)


@pytest.mark.parametrize(
    "boxes", [stated([3, 4, 9, 14], "XYXY"), stated([3, 4, 6, 10]), stated([6, 9, 6, 10], "CXCYWH")]
)
@pytest.mark.parametrize("box_format", [None, "xywh"])
def test_torchvisions_boxes_are_read_in_their_own_format(boxes, box_format):
    assert FLIP(TENSOR, boxes=boxes, box_format=box_format).boxes.tolist() == [[21, 4, 27, 14]]
    targets = {"boxes": [[], boxes], "box_format": box_format}
    batch = make(vc.Arrays([PICTURE] * 2, **targets), FLIP, shuffle=False).peek()
    for result in (FLIP.batch([PICTURE] * 2, **targets), batch):
        assert [each.tolist() for each in result.boxes] == [[], [[21, 4, 27, 14]]]


def test_formats_are_never_taken_for_each_other():
    boxes = [stated([3, 4, 6, 10]), [[3, 4, 9, 14]]]
    with pytest.raises(ValueError, match="are xyxy, but another sample's are xywh"):
        FLIP.batch([PICTURE] * 2, boxes=boxes)
    assert np.array(make(vc.Arrays([PICTURE] * 2, boxes=boxes)).peek().boxes).tolist() == [[[3, 4, 9, 14]]] * 2


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("boxes", stated([1, 2, 3, 4], canvas_size=(30, 20)), "20x30, but it is 30x20.*EXIF"),
        ("keypoints", tv_tensors.KeyPoints([[1, 2]], canvas_size=(40, 60)), "canvas_size"),
        ("boxes", stated([1.0, 2, 3, 4, 5], "XYWHR"), "rotated boxes"),
    ],
)
def test_a_tv_tensor_for_another_frame_is_refused(name, value, message):
    with pytest.raises(ValueError, match=message):
        FLIP(TENSOR, **{name: value})
    with pytest.raises(vc.SampleError, match=f"sample 1.*{message}"):
        make(vc.Arrays([PICTURE] * 2, **{name: [[], value]}), shuffle=False).peek()


@pytest.mark.parametrize("op", [FLIP, image.RandomCrop(8), vc.Compose([FLIP, vc.Lambda(lambda sample, rng: sample)])])
@pytest.mark.parametrize("picture", [PICTURE, TENSOR, Image.fromarray(PICTURE)])
def test_other_libraries_calls_are_shown_the_right_one(op, picture):
    mask, target = MASKS[0], {"boxes": BOXES}
    for arguments in [(picture, mask), (picture, target), (picture, mask, BOXES), [(picture, 3)], [{"image": picture}]]:
        with pytest.raises(ValueError, match=r"Targets are keywords.* op\(image, mask=mask\)"):
            op(*arguments)
    with pytest.raises(ValueError, match=r"got image=, mask=. Targets are keywords.* op\(image, mask=mask\)"):
        op(image=picture, mask=mask)
    stack = np.stack([PICTURE] * 3)
    for arguments in [([picture], [mask]), [[(picture, mask)]], [{"image": [picture]}], [(stack, MASKS)], ()]:
        with pytest.raises(ValueError, match=r"Targets are keywords.* op.batch\(images, masks=masks\)"):
            op.batch(*arguments)


def test_mixing_is_shown_the_call_with_labels():
    with pytest.raises(ValueError, match=r"op.batch\(images, labels=labels\)"):
        image.MixUp(num_classes=2)(torch.zeros(2, 3, 4, 4), torch.arange(2))


def test_a_users_function_still_gets_a_pair():
    op = vc.Compose([vc.Lambda(lambda pair, rng: pair[0]), FLIP])
    np.testing.assert_array_equal(op((PICTURE, 3)), PICTURE[:, ::-1])
