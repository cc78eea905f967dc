"""TFRandAugment against the published definitions of its ops, written out with NumPy, SciPy and Pillow."""

import math
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from scipy import ndimage, stats
from support.pictures import levels_apart
from support.policies import drawn_by, parsed, smooth

from vicinal import image

PICTURE = smooth(127, 190)


def moved(matrix, offset):
    """As TensorFlow's transform: whole coordinates are pixels' centres, here as (row, column)."""
    planes = [
        ndimage.affine_transform(plane, matrix, offset, order=0, mode="grid-constant", cval=128)
        for plane in PICTURE.transpose(2, 0, 1)
    ]
    return np.stack(planes, axis=-1)


def expected(name, values, magnitude):
    pil, level, sign = (
        Image.fromarray(PICTURE),
        magnitude / 10,
        np.sign(values.get("slope", values.get("degrees", values.get("pixels", 1)))),
    )
    factor, centre = 0.1 + 1.8 * level, (np.array(PICTURE.shape[:2]) - 1) / 2
    cos, sin = math.cos(math.radians(30 * level)), sign * math.sin(math.radians(30 * level))
    turn, grey = np.array([[cos, sin], [-sin, cos]]), np.float32(127 * 190 // 256)
    if name == "Cutout":
        top, left, height, width = values["box"]
        assert values["reach"] == int(40 * level)
        for start, side, limit in [(top, height, 127), (left, width, 190)]:
            assert side == 2 * values["reach"] or start == 0 or start + side == limit
        erased = PICTURE.copy()
        erased[top : top + height, left : left + width] = 128
        return erased
    if name in ("AutoContrast", "Equalize"):
        return getattr(ImageOps, name.lower())(pil)
    if name in ("Color", "Brightness", "Sharpness"):
        return getattr(ImageEnhance, name)(pil).enhance(factor)
    return {
        "Invert": lambda: 255 - PICTURE,
        "Posterize": lambda: PICTURE >> max(8 - int(4 * level), 0) << max(8 - int(4 * level), 0),
        "Solarize": lambda: np.where(PICTURE.astype(int) < int(256 * level), PICTURE, 255 - PICTURE),
        "SolarizeAdd": lambda: np.where(
            PICTURE < 128, np.minimum(PICTURE.astype(int) + int(110 * level), 255), PICTURE
        ),
        "Contrast": lambda: np.clip(grey + np.float32(factor) * (PICTURE - grey), 0, 255),
        "Rotate": lambda: moved(turn, centre - turn @ centre),
        "ShearX": lambda: moved([[1, 0], [sign * 0.3 * level, 1]], 0),
        "ShearY": lambda: moved([[1, sign * 0.3 * level], [0, 1]], 0),
        "TranslateX": lambda: moved(np.eye(2), (0, -sign * 100 * level)),
        "TranslateY": lambda: moved(np.eye(2), (-sign * 100 * level, 0)),
    }[name]().astype(np.uint8)


@pytest.mark.parametrize("magnitude", [0, 4.37, 9.01, 17.03, 28.01])
def test_each_op_is_as_published(magnitude):
    results = {drawn["ops"][0]: result for result, drawn in drawn_by(image.TFRandAugment(1, magnitude), PICTURE, 150)}
    assert len({parsed(words)[0] for words in results}) == 16
    for words, result in results.items():
        apart = levels_apart(result, expected(*parsed(words), magnitude))
        assert (apart > 0).mean() <= (0.005 if words.startswith(("Rotate", "Shear")) else 0), words


def test_every_op_runs_and_is_drawn_uniformly_with_replacement():
    draws = [
        list(map(parsed, drawn["ops"]))
        for _, drawn in drawn_by(image.TFRandAugment(cutout_const=1), PICTURE[:4, :5], 6000)
    ]
    pairs = Counter((first, second) for (first, _), (second, _) in draws)
    assert len(pairs) == 16 * 16
    assert stats.chisquare(list(pairs.values())).pvalue > 1e-3
    squares = Counter(tuple(values["box"]) for ops in draws for name, values in ops if name == "Cutout")
    assert len(squares) == 4 * 5
    assert stats.chisquare(list(squares.values())).pvalue > 1e-3
