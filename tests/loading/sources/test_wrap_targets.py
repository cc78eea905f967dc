"""Targets in the rows of users' own data sets."""

import json

import numpy as np
import pytest
from PIL import Image
from support.annotated import regions
from support.epochs import make

import vicinal as vc
from vicinal import image

PICTURE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
MASK, BOXES, FLIPPED = regions(20, 30, 0), [[1, 2, 4, 6], [10, 5, 20, 15]], [[26, 2, 29, 6], [10, 5, 20, 15]]
PALETTE_MASK = Image.fromarray(MASK)
PALETTE_MASK.putpalette(list(range(255, -1, -1)) * 3)
FLIP = image.RandomHorizontalFlip(1)


def batch_of(row, pipeline=FLIP, **options):
    return make(vc.Wrap([row, row], **options), pipeline).peek()


@pytest.mark.parametrize(
    ("row", "options", "label"),
    [
        ({"image": PICTURE, "mask": MASK, "path": "a.jpg"}, {}, None),
        ({"image": PICTURE, "masks": MASK, "label": 7}, {}, 7),
        ({"image": PICTURE, "annotation": PALETTE_MASK}, {}, None),
        ({"pixel_values": PICTURE, "label": PALETTE_MASK}, {}, MASK[:, ::-1]),
        ((Image.fromarray(PICTURE), PALETTE_MASK), {}, MASK[:, ::-1]),
        ((PICTURE, MASK), {"targets": {"masks": 1}}, MASK[:, ::-1]),
        ((PICTURE, MASK, 7), {"targets": {"masks": 1}}, 7),
    ],
)
def test_masks_move(row, options, label):
    batch = batch_of(row, **options)
    np.testing.assert_array_equal(batch.inputs[1], PICTURE[:, ::-1])
    np.testing.assert_array_equal(batch.masks[1], MASK[:, ::-1])
    np.testing.assert_array_equal(batch.labels, None if label is None else [label, label])


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ({"image": PICTURE, "boxes": BOXES, "box_labels": [3, 4], "label": 7}, {}),
        ({"image": PICTURE, "bboxes": BOXES, "labels": [3, 4]}, {}),
        ({"image": PICTURE, "target": {"boxes": BOXES, "labels": [3, 4]}}, {}),
        ((PICTURE, BOXES, [3, 4]), {"targets": {"boxes": 1, "box_labels": 2}}),
        (
            {"image": PICTURE, "objects": {"bbox": [[1, 2, 3, 4], [10, 5, 10, 10]], "category": [3, 4]}},
            {"label": "objects", "targets": {"boxes": "bbox", "box_labels": "category"}, "box_format": "xywh"},
        ),
    ],
)
def test_boxes_move(row, options):
    batch = batch_of(row, **options)
    assert (batch.boxes[1].tolist(), batch.box_labels[1].tolist()) == (FLIPPED, [3, 4])


def test_settings():
    row = {"image": PICTURE, "mask": MASK, "keypoints": [[1, 2], [3, 4]]}
    batch = batch_of(row, vc.Compose([FLIP, image.Pad(1)]), mask_fill=9, keypoint_pairs=[(0, 1)])
    assert (batch.masks[0, 0, 0], batch.keypoints[0].tolist()) == (9, [[27, 5, 1], [29, 3, 1]])
    assert batch_of((np.zeros((2, 50), np.float32), 7), None, sample_rate=8000).lengths.tolist() == [50, 50]


@pytest.mark.parametrize("views", [False, True])
def test_torchvisions_target_comes_back_moved_and_without_the_lost_objects(views):
    torch, tv = pytest.importorskip("torch"), pytest.importorskip("torchvision.tv_tensors")
    masks = np.zeros((3, 20, 30), np.uint8)
    masks[0, 2:6, 1:4], masks[1, 5:15, 10:20], masks[2, 8:12, 15:25] = 1, 1, 255
    boxes = tv.BoundingBoxes([[1, 2, 3, 4], [10, 5, 10, 10], [15, 8, 10, 4]], format="XYWH", canvas_size=(20, 30))
    rows = [
        (
            tv.Image(PICTURE.transpose(2, 0, 1)),
            {
                "boxes": tv.wrap(boxes[:count], like=boxes),
                "masks": tv.Mask(masks[:count]),
                "labels": torch.arange(count) + 5,
                "iscrowd": torch.arange(count) // 2,
                "image_id": count,
            },
        )
        for count in (3, 1, 0)
    ]
    crop = vc.Compose([image.CenterCrop((20, 16)), FLIP])
    _, targets = make(rows, vc.Views([FLIP, crop]) if views else crop, shuffle=False, device="cpu").peek()
    first, *others = targets[1] if views else targets
    assert first["boxes"].tolist() == [[3, 5, 13, 15], [0, 8, 8, 12]]
    assert (first["labels"].tolist(), first["iscrowd"].tolist(), first["image_id"]) == ([6, 7], [0, 1], 3)
    assert torch.equal(first["masks"], torch.from_numpy(masks[1:, :, 7:23]).flip(2))
    assert [(other["boxes"].shape, other["masks"].shape) for other in others] == [((0, 4), (0, 20, 16))] * 2
    with pytest.raises(vc.SampleError, match="each box has a mask of its own"):
        make(rows, image.Mosaic()).peek()
    batch = batch_of((rows[0][0], tv.Mask(MASK), boxes, torch.tensor([5, 6, 7])))
    assert (batch.boxes[0][:2].tolist(), batch.box_labels[0].tolist()) == (FLIPPED, [5, 6, 7])
    np.testing.assert_array_equal(batch.masks[0], MASK[:, ::-1])


def test_a_mosaic_fills_the_targets_dict():
    batch = batch_of((PICTURE, {"boxes": [[0, 0, 30, 20]], "labels": [3], "area": [600]}), image.Mosaic())
    assert [batch.labels[0][key].tolist() for key in ("labels", "area")] == [[3] * 4, [600] * 4]


@pytest.mark.parametrize(
    "label",
    [
        MASK,
        PICTURE / 255,
        BOXES,
        np.array(BOXES),
        [{"bbox": [1, 2, 3, 4], "category_id": 3}],
        {"annotation": {"object": [{"bndbox": {"xmin": "1"}}]}},
        {"depth": MASK / 7},
    ],
)
def test_a_label_with_places_is_never_left_behind(label):
    with pytest.raises(vc.SampleError, match=r"RandomHorizontalFlip moves pixels.*label of sample \d.*targets="):
        batch_of((PICTURE, label))
    np.testing.assert_equal(batch_of((PICTURE, label), vc.Compose([image.Invert(), image.ToTensor()])).labels[0], label)
    np.testing.assert_equal(batch_of((PICTURE, label), targets={}).labels[0], label)


def test_a_texts_mask_is_no_target():
    batch = batch_of({"text": "a b", "mask": [1, 1], "label": 7}, None)
    assert (batch.inputs, batch.labels.tolist(), batch.masks) == (["a b"] * 2, [7, 7], None)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"image": PICTURE, "boxes": BOXES}, {"image": PICTURE}], {}, "the same targets"),
        ([{"image": PICTURE, "boxes": BOXES, "bboxes": BOXES}], {}, "Both 'boxes' and 'bboxes'"),
        ([(PICTURE, {"boxes": BOXES, "area": [1]})], {}, "2 boxes, but its 'area' has 1"),
        ([{"image": PICTURE, "mask": None}], {}, "mask is None"),
        ([{"image": PICTURE, "mask": MASK.T}], {}, "EXIF"),
        ([{"image": PICTURE, "label": 7}], {"targets": {"masks": "truth"}}, "names 'truth'"),
    ],
)
def test_faulty_rows_are_refused_even_when_skipping(rows, options, message):
    with pytest.raises(vc.SampleError, match=message):
        list(make(vc.Wrap(rows, **options), FLIP, on_error="skip"))


def test_all_that_belongs_to_a_box_leaves_with_it():
    crop = image.CenterCrop((20, 16))
    assert batch_of({"image": PICTURE, "bboxes": BOXES, "class_labels": [5, 6]}, crop).box_labels[0].tolist() == [6]
    objects = {"bbox": BOXES, "category": [5, 6], "id": [8, 9], "scores": [1, 0.5], "orig_size": [20, 30]}
    options = {"label": "objects", "targets": {"boxes": "bbox", "box_labels": "category"}}
    label = batch_of({"image": PICTURE, "objects": objects}, crop, **options).labels[0]
    assert [list(label[key]) for key in ("category", "id", "scores", "orig_size")] == [[6], [9], [0.5], [20, 30]]


@pytest.mark.parametrize(("canvas", "message"), [((30, 20), "20x30, but it is 30x20.*EXIF"), ((40, 60), "canvas_size")])
def test_a_stated_canvas_must_be_the_pictures(canvas, message):
    boxes = pytest.importorskip("torchvision.tv_tensors").BoundingBoxes(BOXES, format="XYXY", canvas_size=canvas)
    with pytest.raises(vc.SampleError, match=message):
        batch_of({"image": PICTURE, "boxes": boxes})


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
@pytest.mark.parametrize("keys", [None, ["boxes", "labels", "masks", "area", "iscrowd"]])
def test_torchvisions_coco_wrapper_with_a_picture_that_has_no_objects(tmp_path, keys):
    datasets = pytest.importorskip("torchvision.datasets")
    for number, picture in enumerate([PICTURE[:9], PICTURE, PICTURE]):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    cat = {"id": 1, "image_id": 1, "category_id": 4, "bbox": [1, 2, 3, 4], "area": 12, "iscrowd": 0}
    listing = {
        "images": [{"id": number, "file_name": f"{number}.png"} for number in range(3)],
        "annotations": [cat | {"segmentation": [[1, 2, 4, 2, 4, 6, 1, 6]]}],
        "categories": [{"id": 4, "name": "cat"}],
    }
    (tmp_path / "all.json").write_text(json.dumps(listing))
    rows = datasets.wrap_dataset_for_transforms_v2(datasets.CocoDetection(tmp_path, tmp_path / "all.json"), keys)
    for batch_size in (1, 3):
        batches = make(rows, FLIP, batch_size=batch_size, shuffle=False, stack=False)
        labels = [label for batch in batches for label in batch.labels]
        assert [label["boxes"].tolist() for label in labels] == [[], FLIPPED[:1], []]
        assert [label["labels"].tolist() for label in labels] == [[], [4], []]
        assert not keys or [label["masks"].shape for label in labels] == [(0, 9, 30), (1, 20, 30), (0, 20, 30)]
