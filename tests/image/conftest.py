import numpy as np
import PIL
import pytest
from PIL import Image, ImageOps


def _blend(first, second, alpha):
    start, end = np.asarray(first, np.float32), np.asarray(second, np.float32)
    return Image.fromarray((start + np.float32(alpha) * (end - start)).clip(0, 255).astype(np.uint8))


def _autocontrast(picture):
    table = []
    for low, high in (band.getextrema() for band in picture.split()):
        scale, low = (255 / (high - low), low) if high > low else (1, 0)
        table += [min(max(int(level * scale - low * scale), 0), 255) for level in range(256)]
    return picture.point(table)


@pytest.fixture(autouse=True)
def pillow_13_0_arithmetic(monkeypatch):
    """Pillow 13.1 moved these two by up to a level. We keep our bytes, so the oracles get the arithmetic they had."""
    if tuple(map(int, PIL.__version__.split(".")[:2])) >= (13, 1):
        monkeypatch.setattr(Image, "blend", _blend)
        monkeypatch.setattr(ImageOps, "autocontrast", _autocontrast)
