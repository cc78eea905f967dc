"""Opening image files. Their content decides the format, never their name."""

from os import PathLike
from pathlib import Path

import numpy as np

from vicinal.core.arrays import Bytes
from vicinal.core.errors import DecodeError, cause_in_words
from vicinal.image.codec import png
from vicinal.image.codec.file import ImageFile
from vicinal.image.codec.jpeg.file import JpegFile


def open_image(data: bytes) -> ImageFile:
    if data.startswith(b"\xff\xd8\xff"):
        return JpegFile(data)
    if data.startswith(png.SIGNATURE) and (everyday := png.PngFile.if_everyday(data)):
        return everyday
    from vicinal.image.codec.pillow import PillowFile

    return PillowFile(data)


def read(path: str | PathLike[str]) -> Bytes:
    """A file's upright picture, as RGB of shape (height, width, 3): just what a loader starts from."""
    try:
        return decoded(Path(path).read_bytes())
    except (OSError, ValueError) as cause:
        raise DecodeError(f"Cannot read {path}: {cause_in_words(cause)}. Replace the file.") from cause


def decoded(data: bytes) -> Bytes:
    pixels = open_image(data).decode_upright()
    return np.require(pixels, requirements=["C", "W"]) if pixels.ndim == 3 else np.stack([pixels] * 3, axis=2)
