import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.shared import needs_formats, readable_images

import vicinal as vc
from vicinal import image

RNG = np.random.default_rng(0)
NOISE = RNG.integers(0, 256, (20, 24, 3), np.uint8)
SMOOTH = np.asarray(Image.fromarray(NOISE[:2, :2]).resize((24, 20), Image.Resampling.BICUBIC))


@pytest.fixture
def flip(vicinal):
    """Runs the command from `in` to `out`, with a pipeline that mirrors every picture."""
    vc.Compose([image.RandomHorizontalFlip(1.0), image.ToTensor()]).save("flip.json")
    Path("in").mkdir()
    return lambda *options: vicinal("augment", "in", "out", "-p", "flip.json", *options)


@pytest.mark.parametrize("crop", [image.RandomResizedCrop(24), vc.Refurbish([image.RandomResizedCrop(24)], 2)])
def test_each_copy_is_what_a_loader_gives_in_that_epoch(vicinal, photos, record, crop):
    for path in photos.glob("*/*.jpg"):
        Image.open(path).save(path.with_suffix(".png"))
        path.unlink()
    (photos / "empty class").mkdir()
    ops = [crop, image.RandAugment()]
    vc.Compose([*ops, image.ToTensor(), image.Normalize(0.5, 0.2)]).save("mine.json")

    assert vicinal("augment", photos, "out", "--copies", 3, "-p", "mine.json", "--seed", 5).exit_code == 0

    source, written = vc.ImageFolder(photos), vc.ImageFolder("out")
    assert (written.classes, written.labels.tolist()) == (source.classes, source.labels.repeat(3).tolist())
    loader = vc.Loader(source, vc.Compose(ops), batch_size=10, shuffle=False, seed=5)
    epochs = [batch.inputs for _ in range(3) for batch in loader]
    lines = record("out/vicinal-record.jsonl")
    assert len(lines) == 30
    for line in lines:
        index, epoch = source.paths.index(str(photos / line["source"])), line["copy"] - 1
        np.testing.assert_array_equal(Image.open(Path("out", line["file"])), epochs[epoch][index])
        explained = [{"op": op, **values} for op, values in loader.explain(index, epoch)]
        assert (line["seed"], line["drawn"]) == (5, json.loads(json.dumps(explained)))


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize(
    ("ending", "options", "tolerance"),
    [
        *((ending, {}, 0) for ending in ("png", "bmp", "tif", "tga", "ppm", "jp2")),
        ("webp", {"lossless": True}, 0),
        *((ending, {}, 2) for ending in ("jpg", "webp", "avif")),
    ],
)
def test_a_file_keeps_its_format_and_its_mode(flip, mode, ending, options, tolerance):
    Image.fromarray(SMOOTH).convert(mode).save(f"in/a.{ending}", **options)

    assert flip().exit_code == 0

    before, after = Image.open(f"in/a.{ending}"), Image.open(f"out/a-1.{ending}")
    assert (after.format, after.mode) == (before.format, before.mode)
    assert np.abs(np.asarray(after, int) - np.asarray(before)[:, ::-1]).mean() <= tolerance


@pytest.mark.parametrize(("dtype", "channels"), [("uint16", 1), ("uint16", 3), ("float32", 1), ("uint8", 6)])
def test_a_tiff_keeps_its_depth_and_bands(flip, dtype, channels):
    tifffile = pytest.importorskip("tifffile")
    pixels = RNG.uniform(0, 255 if dtype == "uint8" else 60000, (20, 24, channels)).astype(dtype).squeeze()
    tifffile.imwrite("in/a.tif", pixels, photometric="rgb" if channels > 1 else None, planarconfig="contig")

    assert flip().exit_code == 0

    np.testing.assert_array_equal(tifffile.imread("out/a-1.tif"), pixels[:, ::-1], strict=True)


@pytest.mark.parametrize(("ending", "channels"), [("png", 1), ("png", 3), ("png", 4), ("pgm", 1)])
def test_sixteen_bits_stay(flip, ending, channels):
    cv2 = pytest.importorskip("cv2")
    pixels = RNG.integers(0, 2**16, (20, 24, channels), np.uint16).squeeze()
    cv2.imwrite(f"in/a.{ending}", pixels)

    assert flip().exit_code == 0

    np.testing.assert_array_equal(cv2.imread(f"out/a-1.{ending}", cv2.IMREAD_UNCHANGED), pixels[:, ::-1], strict=True)


def test_an_op_that_needs_eight_bits_refuses_a_deeper_file(vicinal):
    Image.fromarray(np.full((20, 20), 40000, np.uint16)).save("deep.png")

    result = vicinal("augment", "deep.png", "out")

    assert result.exit_code == 2
    assert "deep.png: RandAugment takes uint8" in result.stderr
    assert not Path("out").exists()


def test_whatever_is_lost_or_left_behind_is_said(flip, record):
    Image.fromarray(NOISE).save("in/a.gif")
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save("in/b.png")
    Path("in/README").write_text("about")

    said = flip().stdout

    assert [line["notes"] for line in record("out/vicinal-record.jsonl")] == [
        ["GIF written as PNG"],
        ["transparency laid on white"],
    ]
    assert all(part in said for part in ("GIF written as PNG", "laid on white", "1 other file, such as README"))
    np.testing.assert_array_equal(Image.open("out/a-1.png"), np.asarray(Image.open("in/a.gif").convert("RGB"))[:, ::-1])


def test_a_turned_photo_is_written_upright(flip):
    tags = Image.Exif()
    tags[274] = 6
    Image.fromarray(SMOOTH).save("in/a.jpg", exif=tags)

    flip()

    assert vc.image.read("out/a-1.jpg").shape == vc.image.read("in/a.jpg").shape == (24, 20, 3)


def test_names_that_would_collide_stay_apart(flip, record):
    names = ["a.gif", "a.png", "A.png", "a~2.png", "\u00e9.png", "e\u0301.png", "x" * 250 + ".png", "x" * 251 + ".png"]
    for level, name in enumerate(names):
        Image.new("L", (4, 4), level).save(Path("in", name))
    present = len(list(Path("in").iterdir()))

    assert flip("--copies", 10, "--keep-originals").exit_code == 0

    lines = record("out/vicinal-record.jsonl")
    assert len({Path(line["file"]).stem.casefold().replace("e\u0301", "\u00e9") for line in lines}) == 11 * present
    for line in lines:
        assert vc.image.read(Path("out", line["file"])).max() == vc.image.read(Path("in", line["source"])).max()
        if line["copy"] == 0:
            assert Path("out", line["file"]).read_bytes() == Path("in", line["source"]).read_bytes()


def test_ops_after_normalize_work_on_floats(vicinal):
    Image.fromarray(np.full((20, 20, 3), 200, np.uint8)).save("a.png")
    vc.Compose([image.ToTensor(), image.Normalize(0.4, 0.2), image.RandomErasing(1.0, value=0)]).save("erase.json")

    vicinal("augment", "a.png", "out", "-p", "erase.json")

    assert np.unique(Image.open("out/a-1.png")).tolist() == [102, 200]  # a normalised 0 is the mean


@pytest.mark.parametrize(("preset", "said"), [("deit", "MixUp mixes"), ("simclr", "Views"), ("speech", "is for audio")])
def test_a_pipeline_whose_results_are_no_images_is_refused(vicinal, photos, preset, said):
    result = vicinal("augment", photos, "out", "-p", preset)

    assert result.exit_code == 2
    assert said in result.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "I;16"])
@pytest.mark.parametrize("arguments", [["in"], ["in/images", "--masks", "in/masks"]])
def test_masks_move_with_their_images(vicinal, mode, arguments):
    ids = RNG.integers(1, 5, (20, 24), np.uint8)
    mask = Image.fromarray(ids.astype(np.uint16) if mode == "I;16" else ids).convert(mode)
    if mode == "P":
        mask.putpalette(NOISE[0].tobytes())
    for name, picture in {"in/images/a.png": Image.fromarray(50 * ids), "in/masks/a_mask.png": mask}.items():
        Path(name).parent.mkdir(parents=True)
        picture.save(name)
    vc.Compose([image.RandomCrop(20, padding=6, fill=250), image.RandomRotate90()]).save("move.json")

    assert vicinal("augment", *arguments, "out", "-p", "move.json", "--copies", 4, "--mask-fill", 5).exit_code == 0

    batch = vc.Loader(vc.MaskFolder("out/images", "out/masks"), batch_size=4, shuffle=False).peek()
    np.testing.assert_array_equal(batch.inputs[..., 0], 50 * batch.masks)
    assert len({picture.tobytes() for picture in batch.inputs}) == 4
    written = Image.open("out/masks/a-1.png")
    assert (written.mode, written.getpalette()) == (mode, mask.getpalette())


@pytest.mark.parametrize(
    ("given", "annotation"),
    [
        ("in", "in/images/_annotations.coco.json"),
        ("in", "in/images/a.xml"),
        ("in", "in/labels/a.txt"),
        ("in/images", "in/labels/a.txt"),
        ("in/images", "in/masks/a.png"),
        ("in/images", "in/images/a_mask.png"),
        ("in/images", "in/annotations/instances_images.json"),
    ],
)
def test_annotations_that_cannot_move_are_refused(flip, vicinal, given, annotation):
    for name in ("in/images/a.png", annotation):
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(NOISE).save(name, "PNG")
    if not annotation.endswith(".png"):
        Path(annotation).write_text('{"images": [{"file_name": "a.png"}]}')

    refused = vicinal("augment", given, "out")

    assert (refused.exit_code, Path("out").exists()) == (2, False)
    assert "seems to annotate" in refused.stderr
    assert vicinal("augment", given, "out", "-p", "flip.json", "--ignore-annotations").exit_code == 0
    assert {path.suffix for path in Path("out").rglob("*.*")} == {".png", ".jsonl"}


def test_classes_called_mask_and_no_mask_are_only_classes(vicinal, photos):
    shutil.move(photos / "cat", photos / "mask")
    shutil.move(photos / "owl", photos / "no_mask")

    vicinal("augment", photos, "out", "-p", "cifar")

    assert vc.ImageFolder("out").labels.tolist() == [0] * 5 + [1] * 5


def test_an_image_without_a_mask_is_named(vicinal, photos):
    shutil.copytree(photos, "masks")
    Path("masks/owl/3.jpg").unlink()

    said = vicinal("augment", photos, "out", "--masks", "masks").stderr

    assert "3.jpg has no mask" in said
    assert "names=" not in said


@needs_formats
def test_every_readable_file_comes_out_as_a_loader_sees_it(flip, record):
    for number, path in enumerate(readable_images()):
        Path("in", f"{number}-{path.name}").symlink_to(path)

    assert flip().exit_code == 0

    for line in record("out/vicinal-record.jsonl"):
        before, after = (vc.image.read(Path(*path)) for path in (("in", line["source"]), ("out", line["file"])))
        is_lossy = Image.open(Path("out", line["file"])).format in ("JPEG", "WEBP")
        assert np.abs(after.astype(int) - before[:, ::-1]).mean() <= (4 if is_lossy else 0), line


def test_a_split_is_taken_alone_even_if_its_training_split_has_other_classes(vicinal, photos):
    shutil.copytree(photos, "data/train")
    shutil.copytree(photos / "owl", "data/val/owl")
    assert vicinal("augment", "data/val", "out", "--copies", 1).exit_code == 0
    assert vicinal("preview", "data/val").exit_code == 0
    assert len(list(Path("out/owl").glob("*.jpg"))) == 5
