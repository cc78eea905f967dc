"""The formats that libjpeg-turbo doesn't read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, UnidentifiedImageError

from vicinal.core.arrays import Bytes
from vicinal.core.interop import pillow_pixels
from vicinal.image.codec.file import ImageFile, check_size
from vicinal.image.codec.png_transparency import settle_transparency

# Not all of Pillow's: its EPS reader, for one, runs the file as a program.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "ICO", "TGA")
_NOT_IMAGES = {
    b"\x00\x05\x16\x07": "it is macOS metadata, not an image",
    b"<": "it is HTML or XML text, not an image",
    b"version https://git-lfs": "it is a Git LFS pointer, not the image itself",
}


class PillowFile(ImageFile):
    """Decoded as soon as it is opened, because a PNG may keep its orientation after its pixels."""

    def __init__(self, data: bytes) -> None:
        with opened(data) as picture:
            check_size(picture.height, picture.width)
            if picture.format == "PNG":
                settle_transparency(picture, data)
            self._pixels = pillow_pixels(picture)
            # Loading a TIFF turns it upright, and takes the tag away.
            super().__init__(picture.height, picture.width, orientation_of(picture))

    def decode(self, out: Bytes) -> Bytes:
        return self._pixels


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """An image, with whatever Pillow raises for it turned into a ValueError that gives the cause."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            yield picture
    except UnidentifiedImageError as cause:
        raise ValueError(_what_it_is(data)) from cause
    except MemoryError:
        raise
    except Exception as cause:
        raise ValueError(str(cause)) from cause


def orientation_of(picture: Image.Image) -> object:
    try:
        return picture.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # the pixels are whole, whatever is wrong with the tags
        return None


def _what_it_is(data: bytes) -> str:
    if not data:
        return "the file is empty"
    if data[4:11] in (b"ftyphei", b"ftypmif"):
        return "it is a HEIC image, which must be converted first"
    start = data[:256].removeprefix(b"\xef\xbb\xbf").lstrip()
    causes = (cause for signature, cause in _NOT_IMAGES.items() if start.startswith(signature))
    return next(causes, "it is not an image in a supported format, or its header is damaged or truncated")
