"""COCO files, with pycocotools as the oracle for masks."""

import json

import numpy as np
import pytest
from support import annotated, folders, jpegs
from support.annotated import samples

import vicinal as vc
from vicinal import image

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
HEIGHT, WIDTH = 31, 45


def one_image(root, *annotations, picture=(), categories=None, orientation=1, **options):
    folders.write(root / "a.jpg", jpegs.encode(jpegs.scene(HEIGHT, WIDTH, 0), orientation=orientation))
    usual = {"id": 4, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4]}
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "height": HEIGHT, "width": WIDTH} | dict(picture)],
        "annotations": [usual | annotation for annotation in annotations],
        "categories": categories or [{"id": 3, "name": "owl"}, {"id": 8, "name": "cat"}],
    }
    (root / "coco.json").write_text(json.dumps(document))
    return vc.Coco(root, root / "coco.json", **options)


def square(left, top, side, **more):
    corners = [left, top, left + side, top, left + side, top + side, left, top + side]
    return {"bbox": [left, top, side, side], "segmentation": [corners], **more}


def test_boxes_labels_and_keypoints_are_the_files(tmp_path):
    document = annotated.coco(tmp_path, 9)
    source = vc.Coco(tmp_path / "images", tmp_path / "coco.json")
    assert (source.classes, source.category_ids) == (["bee", "cat", "owl"], [90, 5, 1])
    for sample, image_id in zip(samples(source), source.image_ids, strict=True):
        own = [entry for entry in document["annotations"] if entry["image_id"] == image_id]
        corners = [[x, y, x + width, y + height] for x, y, width, height in (entry["bbox"] for entry in own)]
        np.testing.assert_allclose(sample["boxes"], np.reshape(corners, (-1, 4)), atol=1e-4)
        assert [source.category_ids[label] for label in sample["box_labels"]] == [entry["category_id"] for entry in own]
        np.testing.assert_array_equal(sample["keypoints"], np.reshape([e["keypoints"] for e in own], (-1, 3, 3)))


def test_masks_are_pycocotools_to_the_pixel(tmp_path):
    oracle, rng = pytest.importorskip("pycocotools.mask"), np.random.default_rng(0)
    one_image(tmp_path)
    outlines, expected = [], []
    for number in range(600):
        corners = [rng.uniform(-9, 55, 2 * rng.integers(3, 9)).round(number % 3) for _ in range(1 + number % 2)]
        polygons = [polygon.tolist() for polygon in corners]
        runs = oracle.merge(oracle.frPyObjects(polygons, HEIGHT, WIDTH))
        expected.append(oracle.decode(runs))
        edges = np.flatnonzero(np.diff(expected[-1].T.reshape(-1), prepend=0, append=2))
        plain = {"size": runs["size"], "counts": np.diff(edges, prepend=0).tolist()}
        outlines.append({0: plain, 1: runs | {"counts": runs["counts"].decode()}}.get(number % 7, polygons))
    document = {
        "images": [{"id": number, "file_name": "a.jpg"} for number in range(600)],
        "annotations": [
            {"image_id": number, "category_id": 0, "bbox": [0, 0, 9, 9], "segmentation": outline}
            for number, outline in enumerate(outlines)
        ],
        "categories": [{"id": 0, "name": "thing"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(document))
    found = samples(vc.Coco(tmp_path, tmp_path / "coco.json", masks=True))
    np.testing.assert_array_equal([sample["masks"] for sample in found], expected, strict=True)


def test_small_objects_lie_on_large_ones_and_crowds_have_no_boxes(tmp_path):
    objects = [square(4, 4, 2, category_id=8), square(2, 2, 10), square(10, 10, 5, iscrowd=1, category_id=8)]
    expected = np.zeros((HEIGHT, WIDTH), int)
    expected[10:15, 10:15], expected[2:12, 2:12], expected[4:6, 4:6] = 3, 2, 1
    for options, values, labels in [
        ({"masks": "classes"}, [0, 1, 2, 1], [0, 1]),
        ({"masks": "instances", "mask_fill": -1}, [0, 1, 2, -1], [[0, 1], [1, 2]]),
        ({"masks": "instances", "keep_crowds": True}, [0, 1, 2, 3], [[0, 1], [1, 2], [0, 3]]),
    ]:
        (sample,) = samples(one_image(tmp_path, *objects, **options))
        np.testing.assert_array_equal(sample["masks"], np.take(values, expected))
        assert sample["box_labels"].tolist() == labels


def test_classes(tmp_path):
    categories = [{"id": id, "name": name} for id, name in [(0, "10"), (3, "10"), (8, 9)]]
    source = one_image(tmp_path, {}, categories=categories)
    assert (source.classes, source.category_ids) == (["9", "10"], [8, 3])
    source = one_image(tmp_path, {"image_id": "1", "category_id": 3.0}, classes=["ant", "bee", "owl"])
    assert (source[0]["box_labels"].tolist(), source.category_ids) == ([2], [None, None, 3])
    with pytest.raises(ValueError, match="classes= lacks: 'owl'"):
        one_image(tmp_path, {}, classes=["cat"])


def test_left_and_right_swap_in_every_category(tmp_path):
    categories = [
        {"id": 3, "name": "owl", "keypoints": ["tail", "LWing", "RWing"]},
        {"id": 8, "name": "cat", "keypoints": ["Right Ear", "Left Ear", "tail"]},
    ]
    points = {"keypoints": [1, 1, 2, 2, 2, 1, 3, 3, 2]}
    source = one_image(tmp_path, points, points | {"category_id": 8}, {}, categories=categories)
    assert source.keypoint_names == ["tail", "LWing", "RWing", "Right Ear", "Left Ear"]
    found = samples(source, image.RandomHorizontalFlip(1))[0]["keypoints"]
    assert found[0, :3].tolist() == [[43, 1, 2], [41, 3, 2], [42, 2, 1]]
    assert found[1, [0, 3, 4]].tolist() == [[41, 3, 2], [42, 2, 1], [43, 1, 2]]
    assert np.count_nonzero(found[..., 2]) == 6


def test_a_stated_size_must_be_the_upright_pictures(tmp_path):
    with pytest.raises(vc.SampleError, match=r"a\.jpg.*45x31, but it is 31x45.*EXIF"):
        samples(one_image(tmp_path, {}, orientation=6))
    with pytest.raises(vc.SampleError, match=r"31x45, but it is 45x31\. Use the picture"):
        samples(one_image(tmp_path, {}, picture={"height": WIDTH, "width": HEIGHT}))
    runs = {"segmentation": {"size": [50, 50], "counts": [0, 2500]}}
    with pytest.raises(vc.SampleError, match="50x50, but it is 45x31"):
        samples(one_image(tmp_path, runs, picture={"height": None, "width": 0}, masks=True))


@pytest.mark.parametrize(
    ("annotation", "options", "message"),
    [
        ({"image_id": 2}, {}, "image_id 2, which its images lack"),
        ({"category_id": 2}, {}, "category_id 2, which its categories lack"),
        ({"bbox": [1, 2, 3]}, {}, r"id 4, of image 1, has the bbox \[1, 2, 3\]"),
        ({"bbox": [1, 2, -3, 4]}, {}, "no side below 0"),
        ({"bbox": [float("nan"), 2, 3, 4]}, {}, "has the bbox"),
        ({"keypoints": [1, 2]}, {}, "a visibility for each"),
        ({}, {"keypoints": True}, "has no keypoints"),
        ({"keypoints": [1, 2, 2]}, {"categories": [{"id": 3, "name": "o", "keypoints": ["a", "b"]}]}, "'o' has 2"),
        ({"segmentation": []}, {"masks": True}, "needs an outline"),
        ({"segmentation": [[1, 2, 3]]}, {"masks": True}, "x and y for each corner"),
        ({"segmentation": {"size": [HEIGHT, WIDTH], "counts": [5, 9999]}}, {"masks": True}, "don't add up"),
        ({"segmentation": {"size": [HEIGHT, WIDTH], "counts": "o" * 30}}, {"masks": True}, "don't add up"),
        ({"segmentation": {"size": [WIDTH, HEIGHT], "counts": [1395]}}, {"masks": True}, "are for 31x45"),
        ({}, {"categories": [{"id": 3, "name": "a"}, {"id": "3", "name": "b"}]}, "two of its categories have the id 3"),
        ({}, {"picture": {"file_name": None}}, "an image needs"),
        *(
            ({}, {"picture": {"file_name": name}}, "is not inside")
            for name in ("../a.jpg", "x\\..\\..\\a", "C:\\a", "")
        ),
    ],
)
def test_a_faulty_file_is_refused_at_once(tmp_path, annotation, options, message):
    with pytest.raises(ValueError, match=r"coco\.json.*" + message):
        one_image(tmp_path, annotation, **options)


def test_names_encodings_and_other_json(tmp_path):
    for name in ("./a.jpg", "x\\..\\a.jpg", str(tmp_path / "a.jpg")):
        assert one_image(tmp_path, {}, picture={"file_name": name}).paths == [str(tmp_path / "a.jpg")]
    path = tmp_path / "coco.json"
    text = path.read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(text, encoding)
        assert vc.Coco(tmp_path, path)[0]["boxes"].tolist() == [[1, 2, 4, 6]]
    for other, message in [
        (text[:-9], "not valid JSON.*line 1"),
        ("[" * 10**5, "not valid JSON"),
        ("[]", "not a COCO"),
    ]:
        path.write_text(other)
        with pytest.raises(ValueError, match=message):
            vc.Coco(tmp_path, path)


def test_a_stray_box_goes_but_many_are_refused_at_once(tmp_path):
    stray = {"bbox": [WIDTH + 2, 2, 3, 4]}
    assert samples(one_image(tmp_path, stray, *[{}] * 100))[0]["boxes"].tolist() == [[1, 2, 4, 6]] * 100
    with pytest.raises(ValueError, match=r"1 of 11 boxes lie outside their pictures, as in a\.jpg"):
        one_image(tmp_path, stray, *[{}] * 10)
    with pytest.raises(ValueError, match="in shares of the sides"):
        one_image(tmp_path, {"bbox": [0.1, 0.2, 0.3, 0.4]})
