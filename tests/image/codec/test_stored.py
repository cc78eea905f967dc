"""The numbers that a PNG stores."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image
from support import pngs
from support.annotated import encoded, regions
from support.shared import FORMATS, needs_formats

from vicinal.image.codec.stored import open_stored


def numbers_of(data):
    stored = open_stored(data, is_mask=True)
    return stored, stored.numbers(stored.height, np.empty(0, np.uint8))


@needs_formats
def test_the_png_suite():
    paths = sorted((FORMATS / "png").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        data = path.read_bytes()
        np.testing.assert_array_equal(numbers_of(data)[1], pngs.decode(data)[0], err_msg=path.name)


@needs_formats
def test_the_shared_mask():
    ids, counts = np.unique(numbers_of((FORMATS / "everyday" / "palette_mask.png").read_bytes())[1], return_counts=True)
    assert (ids.tolist(), counts.tolist()) == ([0, 1, 2, 255], [1536, 768, 576, 192])


@pytest.mark.parametrize("width", [1, 7, 8, 9, 64, 203])
def test_rows_that_are_mostly_flat(width):
    rng = np.random.default_rng(width)
    rows = (rng.random((60, 1 + width)) < 0.03) * rng.integers(1, 256, (60, 1 + width))
    rows[:, 0] = rng.integers(0, 5, 60)
    header = pngs.encode(np.zeros((60, width, 1), int), 8, 0)[:33]
    made = header + pngs.chunk(b"IDAT", zlib.compress(rows.astype(np.uint8))) + pngs.chunk(b"IEND", b"")
    for data in (made, encoded(regions(60, width, 0))):
        np.testing.assert_array_equal(numbers_of(data)[1][..., 0], Image.open(io.BytesIO(data)))
