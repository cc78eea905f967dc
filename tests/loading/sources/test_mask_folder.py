"""Folders of images and masks."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import annotated, folders, jpegs, pngs
from support.annotated import encoded, exif, regions, samples
from support.epochs import layers, make

import vicinal as vc
from vicinal import image

IDS = regions(21, 37, 0)
PALETTE = np.random.default_rng(0).permutation(768).astype(np.uint8).tolist()


def source_of(root, *masks, shape=IDS.shape, orientation=1, **options):
    for number, data in enumerate(masks):
        folders.write(root / "images" / f"{number}.jpg", jpegs.encode(jpegs.scene(*shape, 0), orientation=orientation))
        folders.write(root / "masks" / f"{number}.png", data)
    return vc.MaskFolder(root / "images", root / "masks", **options)


def masks_of(root, *masks, **options):
    return [sample["masks"] for sample in samples(source_of(root, *masks, **options))]


def tiff(array, **options):
    stream = io.BytesIO()
    pytest.importorskip("tifffile").imwrite(stream, array, **options)
    return stream.getvalue()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def touch(root, names):
    for name in names.split():
        folders.write(root / name, encoded(IDS))


LAYOUTS = {
    "other endings": ("i/a.JPG=m/a.png i/b.jpeg=m/B.PNG i/c.d.jpg=m/c.d.tif", "m/unused.png m/._a.png", {}),
    "suffixes": ("i/1.jpg=m/1_mask.gif i/10.jpg=m/10_L.png i/2.jpg=m/2.jpg.png i/img_3.png=m/mask_3.png", "", {}),
    "names that look like suffixes": ("i/a.jpg=m/a.png i/a_L.jpg=m/a_L.png i/a_rgb.jpg=m/a_rgb.png", "", {}),
    "left and right": ("i/a.jpg=m/a_mask.png i/a_L.jpg=m/a_L_mask.png i/b_L.jpg=m/mask_b_L.png", "", {}),
    "nested": ("i/train/1.jpg=m/train/1.png i/val/1.jpg=m/val/1.png", "", {}),
    "nested images": ("i/cat/1.jpg=m/1.png i/dog/2.jpg=m/2.png", "", {}),
    "cityscapes": (
        "i/ulm/ulm_0_19_leftImg8bit.png=m/ulm/ulm_0_19_gtFine_labelIds.png",
        "m/ulm/ulm_0_19_gtFine_color.png m/ulm/ulm_0_19_gtFine_instanceIds.png",
        {"mask_suffix": "_labelIds"},
    ),
    "odd suffixes": ("i/1_a.png=m/1_b.png", "i/1_c.png", {"image_suffix": "_a", "mask_suffix": "_b.png"}),
    "voc": ("i/a.jpg=m/a.png i/c.jpg=m/c.png", "i/b.jpg", {"names": ["c", "a.jpg"]}),
    "one folder": ("i/p/1.tif=i/p/1_mask.tif i/q/2_sat.jpg=i/q/2_mask.png", "", {}),
    "a folder for each case": ("i/p/images/x.png=i/p/masks/x.png i/q/image.png=i/q/mask.png", "", {}),
    "ade20k": ("i/a.jpg=i/a_seg.png", "i/a_parts_1.png", {"image_suffix": ".jpg", "mask_suffix": "_seg"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_masks_are_found_by_name(tmp_path, layout):
    pairs, others, options = LAYOUTS[layout]
    touch(tmp_path, f"{pairs.replace('=', ' ')} {others}")
    source = vc.MaskFolder(tmp_path / "i", tmp_path / pairs.split("=")[1][0], **options)
    found = [f"{picture}={mask}" for picture, mask in zip(source.paths, source.mask_paths, strict=True)]
    assert " ".join(found).replace(f"{tmp_path}/", "") == pairs


def test_masks_inside_the_image_folder_are_not_images(tmp_path):
    touch(tmp_path, "a.png truth/a.png")
    assert vc.MaskFolder(tmp_path, tmp_path / "truth").paths == [str(tmp_path / "a.png")]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("i/a.png i/b.png m/a.png", {}, r"b\.png has no mask.*names="),
        ("i/a.png m/a_x.png", {}, r"a\.png has no mask.*a_x\.png.*mask_suffix="),
        ("i/train/1.png i/val/2.png m/val/1.png m/val/2.png", {}, r"train/1\.png has no mask"),
        ("i/a.png m/a.png m/a_mask.png", {}, r"a\.png has 2 masks: a\.png, a_mask\.png.*mask_suffix="),
        ("i/a.png i/a.jpg m/a.png", {}, r"could be the mask of a\.jpg or of a\.png"),
        ("i/a.png m/a.png", {"names": ["b"]}, "'b', which is no image"),
        ("i/a.png m/a.png", {"mask_suffix": "_x"}, "found no masks whose names end in '_x'"),
        ("i/a.png m/a.png", {"mask_fill": -1, "mask_dtype": "uint8"}, "mask_dtype must be one that holds mask_fill"),
        ("i/a.png m/a.png", {"colors": [(0, 0, 0), 0]}, "come once"),
    ],
)
def test_a_doubtful_pairing_or_option_is_refused(tmp_path, names, options, message):
    touch(tmp_path, names)
    with pytest.raises(ValueError, match=message):
        vc.MaskFolder(tmp_path / "i", tmp_path / "m", **options)


@pytest.mark.parametrize(("depth", "kind"), [*((depth, kind) for depth in (1, 2, 4, 8) for kind in (0, 3)), (16, 0)])
def test_every_png_keeps_its_ids(tmp_path, depth, kind):
    ids = np.random.default_rng(depth).integers(0, 2**depth, IDS.shape)
    extras = [pngs.chunk(b"PLTE", bytes(PALETTE[: 3 << depth])), pngs.chunk(b"tRNS", b"\0")] if kind else []
    (mask,) = masks_of(tmp_path, pngs.encode(ids[..., None], depth, kind, *extras))
    np.testing.assert_array_equal(mask, ids.astype(np.uint16 if depth == 16 else np.uint8), strict=True)


WIDE = IDS.astype(np.uint16) * 257
FORMATS = {
    "grey as RGB": lambda: (encoded(np.dstack([IDS] * 3)), IDS),
    "grey as RGBA": lambda: (encoded(np.dstack([IDS] * 3 + [IDS * 0 + 255])), IDS),
    "GIF": lambda: (encoded(IDS, "GIF", PALETTE, optimize=False), IDS),
    "BMP": lambda: (encoded(IDS, "BMP", PALETTE), IDS),
    "lossless WebP": lambda: (encoded(IDS, "WEBP", lossless=True), IDS),
    "palette TIFF": lambda: (encoded(IDS, "TIFF", PALETTE), IDS),
    "16-bit TIFF": lambda: (encoded(WIDE, "TIFF", compression="tiff_lzw"), WIDE),
    "big-endian TIFF": lambda: (tiff(WIDE, byteorder=">"), WIDE),
    "TIFF with white as 0": lambda: (tiff(IDS, photometric="miniswhite"), IDS),
    "uint32 TIFF": lambda: (tiff(WIDE * np.uint32(65537)), WIDE * np.uint32(65537)),
    "turned TIFF": lambda: (encoded(np.rot90(IDS), "TIFF", exif=exif(6)), IDS),
    "npy": lambda: (npy(np.asfortranarray(IDS.astype(">i8") - 3)), IDS.astype(np.int64) - 3),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_other_formats_keep_their_ids(tmp_path, kind):
    data, expected = FORMATS[kind]()
    np.testing.assert_array_equal(masks_of(tmp_path, data)[0], expected, strict=True)


@pytest.mark.parametrize(
    ("options", "dtype"), [({}, np.uint16), ({"mask_fill": -1}, np.int32), ({"mask_dtype": "int64"}, np.int64)]
)
def test_the_whole_source_has_one_dtype(tmp_path, options, dtype):
    source = source_of(tmp_path, encoded(IDS), encoded(WIDE), **options)
    for part in (source, source.subset([0])):
        mask = samples(part, image.Pad(1), batch_size=1)[0]["masks"]
        expected = np.pad(IDS.astype(dtype), 1, constant_values=options.get("mask_fill", 0))
        np.testing.assert_array_equal(mask, expected, strict=True)


def test_colours_become_ids(tmp_path):
    colours = np.reshape(PALETTE, (256, 3)).astype(np.uint8)
    table = {tuple(colours[id].tolist()): 300 - id for id in np.unique(IDS).tolist()}
    for mask in masks_of(tmp_path, encoded(colours[IDS]), encoded(IDS, palette=PALETTE), colors=table):
        np.testing.assert_array_equal(mask, 300 - IDS.astype(np.uint16), strict=True)
    (mask,) = masks_of(tmp_path / "grey", encoded(IDS), colors=[255, 7, 2, 1, 0])
    np.testing.assert_array_equal(np.array([255, 7, 2, 1, 0])[mask], IDS)


def test_a_lossy_mask_needs_a_threshold(tmp_path):
    shape = (IDS > 2).astype(np.uint8)
    for kind in ("JPEG", "WEBP"):
        with pytest.raises(ValueError, match=r"0\.png: .*lossy.*threshold="):
            source_of(tmp_path, encoded(255 * shape, kind))
        np.testing.assert_array_equal(masks_of(tmp_path, encoded(255 * shape, kind), threshold=128)[0], shape)


ONE_RED_CORNER = np.zeros((*IDS.shape, 3), np.uint8)
ONE_RED_CORNER[-1, -1, 0] = 128


@pytest.mark.parametrize(
    ("mask", "options", "message"),
    [
        (ONE_RED_CORNER, {}, r"colours such as \(128, 0, 0\).*colors="),
        (ONE_RED_CORNER, {"colors": [0]}, r"colour \(128, 0, 0\), which colors= lacks"),
        (np.dstack([IDS * 0, IDS]), {}, "alpha channel"),
        (WIDE, {"mask_dtype": "uint8"}, "which uint8 can't.*mask_dtype"),
        (IDS[1:], {}, "is 37x20, but its picture is 37x21"),
        (IDS, {"orientation": 6}, "is 37x21, but its picture is 21x37.*picture is turned upright by its EXIF"),
    ],
)
def test_an_unfit_mask_is_refused_whatever_the_crop_and_even_when_skipping(tmp_path, mask, options, message):
    with pytest.raises(vc.SampleError, match=r"0\.jpg.*masks/0\.png.*" + message):
        samples(source_of(tmp_path, encoded(mask), **options), image.CenterCrop(2), on_error="skip", cache="none")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mask_is_turned_by_its_own_tag(tmp_path, orientation):
    data = encoded(IDS, exif=exif(orientation))
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    source = source_of(tmp_path, data, orientation=orientation)
    for cache in ("none", "decoded"):
        mask = samples(source, image.CenterCrop(5), cache=cache)[0]["masks"]
        np.testing.assert_array_equal(mask, image.CenterCrop(5)(expected))
    if orientation > 4:
        with pytest.raises(vc.SampleError, match="EXIF orientation of its own"):
            masks_of(tmp_path, data)


@pytest.mark.parametrize("cache", ["none", "decoded"])
def test_unreadable_masks_are_named_or_skipped(tmp_path, cache):
    whole = encoded(IDS)
    short = pngs.encode(IDS[:9, :, None], 8, 0, size=IDS.shape)  # found out only when it is decoded
    source = source_of(tmp_path, whole, whole[:-30], b"", short, whole, whole)
    (tmp_path / "masks" / "4.png").unlink()
    with pytest.raises(vc.DecodeError, match=r"1\.jpg \(sample 1\): its mask .*1\.png: the PNG is truncated"):
        samples(source, shuffle=False, cache=cache)
    batch = make(source, image.CenterCrop(IDS.shape), shuffle=False, on_error="skip", cache=cache).peek()
    assert batch.indices.tolist() == [0, 5]
    np.testing.assert_array_equal(batch.masks, [IDS, IDS])


@pytest.mark.parametrize(
    ("pipeline", "layer"),
    [(None, "decoded masks"), (image.Identity(), "fixed ops"), (vc.Refurbish([image.Identity()], 1000), "refurbish")],
)
def test_a_changed_mask_is_read_again(tmp_path, pipeline, layer):
    loader = make(source_of(tmp_path, encoded(IDS)), pipeline)
    for _ in range(2):
        np.testing.assert_array_equal(next(iter(loader)).masks[0], IDS)
    assert layers(loader)[layer]["hits"] > 0
    folders.write(tmp_path / "masks" / "0.png", encoded(IDS[::-1]))
    np.testing.assert_array_equal(next(iter(loader)).masks[0], IDS[::-1])


def test_masks_share_the_budget(tmp_path):
    annotated.mask_folders(tmp_path, 12)
    source = vc.MaskFolder(tmp_path / "images", tmp_path / "masks")
    loader = make(source, image.RandomCrop(9), cache="decoded", cache_bytes=400_000, threads=1, batch_size=1)
    list(loader)
    assert 0 < layers(loader)["decoded masks"]["samples"] < 12
    assert sum(layer["bytes"] for layer in layers(loader).values()) <= 400_000
