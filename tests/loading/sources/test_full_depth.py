"""Pictures with all their channels and the numbers that they store."""

import io

import numpy as np
import pytest
from support import folders, pngs
from support.annotated import encoded, regions, samples
from support.epochs import MODES

import vicinal as vc
from vicinal import image
from vicinal.image.codec.stored import open_stored

BANDS = np.random.default_rng(0).integers(0, 65536, (20, 30, 13)).astype(np.uint16)


def test_every_format_keeps_its_numbers_in_every_cache_mode(tmp_path):
    tifffile = pytest.importorskip("tifffile")
    grey = {"photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "a.tif", BANDS, planarconfig="contig", compression="lzw", **grey)
    tifffile.imwrite(tmp_path / "b.tif", BANDS.transpose(2, 0, 1), planarconfig="separate", byteorder=">", **grey)
    tifffile.imwrite(tmp_path / "c.tif", BANDS.transpose(2, 0, 1), **grey)
    np.save(tmp_path / "d.npy", BANDS)
    folders.write(tmp_path / "e.png", pngs.encode(BANDS[..., :4], 16, 6))
    folders.write(tmp_path / "f.png", encoded(BANDS[..., 0]))
    for dtype in ("uint16", "float32"):
        for mode in MODES:
            found = samples(vc.ImageFolder(tmp_path, dtype=dtype), image.RandomHorizontalFlip(1), cache=mode)
            for sample, channels in zip(found, (13, 13, 13, 13, 4, 1), strict=True):
                np.testing.assert_array_equal(sample["inputs"], BANDS[:, ::-1, :channels].astype(dtype), strict=True)
    np.testing.assert_array_equal(vc.ImageFolder(tmp_path, dtype="uint16")[3], BANDS)


def test_bands_with_masks(tmp_path):
    np.save(tmp_path / "a.npy", BANDS / 7)
    folders.write(tmp_path / "a_mask.png", encoded(regions(20, 30, 0)))
    (sample,) = samples(vc.MaskFolder(tmp_path, tmp_path, dtype=np.float32), image.RandomVerticalFlip(1))
    np.testing.assert_array_equal(sample["inputs"], (BANDS / 7).astype(np.float32)[::-1])
    np.testing.assert_array_equal(sample["masks"], regions(20, 30, 0)[::-1])


@pytest.mark.parametrize(
    ("array", "dtype", "message"),
    [
        (BANDS, "int16", "which int16 can't. Pass another dtype"),
        (BANDS / 7, "uint16", "which uint16 can't"),
        (np.zeros((3, 40, 40), np.uint8), "uint8", "channels seem to be first"),
        (np.zeros((40, 40, 4), np.uint8), "uint8", "Color has a meaning only for grey or RGB"),
        (np.full((2, 2), print), "uint8", "holds object"),
    ],
)
def test_nothing_is_changed_silently(tmp_path, array, dtype, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(vc.SampleError, match=r"a\.npy.*" + message):
        samples(vc.ImageFolder(tmp_path, dtype=dtype), image.Color(2) if dtype == "uint8" else None)


def test_a_damaged_file_only_ever_raises_value_errors():
    rng, stream, other = np.random.default_rng(0), io.BytesIO(), io.BytesIO()
    np.save(stream, BANDS[:4, :4, :2])
    pytest.importorskip("tifffile").imwrite(other, BANDS[:4, :4, :3])
    refused = 0
    for whole in (stream.getvalue(), other.getvalue(), encoded(BANDS[:4, :4, 0]), encoded(regions(9, 9, 0), "GIF")):
        for _ in range(60):
            data = bytearray(whole[: rng.integers(len(whole) // 2, 2 * len(whole))])
            data[rng.integers(len(data))] = rng.integers(256)
            try:
                stored = open_stored(bytes(data), is_mask=False)
                numbers = stored.numbers(stored.height, np.empty(0, np.uint8))
            except ValueError:
                refused += 1
            else:
                assert numbers.shape == (stored.height, stored.width, stored.channels)
    assert 50 < refused < 240
