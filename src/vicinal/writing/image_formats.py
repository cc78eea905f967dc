"""Reading an image file with all its depth, and writing another like it."""

import io
import struct
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import simplejpeg
from PIL import Image

from vicinal.core.arrays import Array, Bytes
from vicinal.core.extras import require
from vicinal.image.codec import png
from vicinal.image.codec.exact import DeepFile
from vicinal.image.codec.jpeg.file import JpegFile
from vicinal.image.codec.pillow import opened
from vicinal.image.codec.reading import open_image
from vicinal.image.codec.stored import open_stored
from vicinal.writing.files import Encoded

QUALITY = 95
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_BITS, _SAMPLES = 258, 277  # TIFF tags
_DEPTH_BOXES = {"AVIF": (b"pixi", 9, 0), "JPEG2000": (b"ihdr", 14, 1)}  # each one's name, the depth's place, its bias
_PNG_KINDS = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels
_PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    **{name: {} for name in ("BMP", "PPM", "TGA", "JPEG2000")},
    "AVIF": {"quality": QUALITY, "subsampling": "4:4:4", "max_threads": 1},
    "TIFF": {},
    "WEBP": {"quality": QUALITY},
}


class Form(NamedTuple):
    format: str  # by Pillow's name
    is_exact: bool = False  # its numbers and channels are as stored, and not 8-bit RGB
    is_grey: bool = False
    is_lossless_webp: bool = False
    palette: Bytes | None = None
    notes: tuple[str, ...] = ()


def read_picture(data: bytes) -> tuple[Array, Form]:
    """Upright, and as `ImageFolder` gives it unless that would lose bits or bands."""
    if data.startswith(b"\xff\xd8\xff"):
        file = JpegFile(data)
        pixels, form = file.decode_upright(), Form("JPEG", is_grey=file.is_grey)
    elif (form := _form(data)).is_exact:
        stored = open_stored(data, is_mask=False)
        # Pillow widens a 16-bit PGM.
        return DeepFile(
            stored, np.dtype("u2") if form.format == "PPM" and stored.dtype.kind == "i" else stored.dtype
        ).decode_upright(), form
    else:
        pixels = open_image(data).decode_upright()
    return pixels if pixels.ndim == 3 else np.stack([pixels] * 3, axis=2), form


def read_mask(data: bytes) -> tuple[Array, Form]:
    """Its numbers as they are, be they ids, places in a palette or colours."""
    stored = open_stored(data, is_mask=True)
    name = "NPY" if data.startswith(b"\x93NUMPY") else _form(data).format
    form = Form(name, is_exact=True, palette=stored.palette)
    return DeepFile(replace(stored, palette=None), stored.dtype).decode_upright(), form


def _form(data: bytes) -> Form:
    if data.startswith(png.SIGNATURE) and data[24:25] == b"\x10":
        return Form("PNG", is_exact=True)
    try:
        with opened(data) as picture:
            name, is_animated = str(picture.format), getattr(picture, "is_animated", False)
            if _has_more_than_rgb(picture, data):
                return Form(name, is_exact=True)
            losses = {"transparency laid on white": picture.has_transparency_data, "first frame only": is_animated}
            notes = tuple(note for note, applies in losses.items() if applies)
            is_lossless_webp = name == "WEBP" and not open_stored(data, is_mask=False).lossy
            return Form(name, False, picture.mode in ("1", "L", "LA"), is_lossless_webp, notes=notes)
    except ValueError:
        # Of any other file, the reader says better what is wrong.
        return Form("TIFF", is_exact=True) if data.startswith(_TIFF) else Form("PNG")


def _has_more_than_rgb(picture: Any, data: bytes) -> bool:
    if picture.format == "TIFF":
        has_bands = picture.tag_v2.get(_SAMPLES, 1) > 3 and picture.mode not in ("RGBA", "CMYK")
        return bool(max(picture.tag_v2.get(_BITS, (1,))) > 8 or has_bands or picture.is_animated)
    if picture.format == "PPM":
        decoder, *_, arguments = picture.tile[0]
        return picture.mode in ("I", "F") or (picture.mode == "RGB" and decoder != "raw" and arguments[-1] > 255)
    box, place, bias = _DEPTH_BOXES.get(picture.format, (b"", 0, 0))
    at = data.find(box, 0, 4096)
    return at > 0 and (data[at + place] & 127) + bias > 8


def encoded(pixels: Array, form: Form) -> Encoded:
    """From (height, width, channels). A format that would spoil the pixels, as GIF would, gives way to PNG."""
    if form.is_grey and (pixels == pixels[:, :, :1]).all():
        pixels = pixels[:, :, :1]
    pixels, stream = np.ascontiguousarray(pixels), io.BytesIO()
    flat = pixels[:, :, 0] if pixels.shape[2] == 1 else pixels
    if form.format == "JPEG" and not form.is_exact:
        stream.write(simplejpeg.encode_jpeg(pixels, QUALITY, "GRAY" if flat.ndim == 2 else "RGB", "444"))
    elif form.format == "NPY":
        np.save(stream, flat)
    elif form.format == "TIFF" and form.is_exact and form.palette is None:
        options: dict[str, Any] = {
            "photometric": "rgb" if pixels.shape[2] == 3 else "minisblack",
            "compression": "zlib",
        }
        tifffile = require("tifffile", "tiff", "Writing a TIFF at its full depth")
        tifffile.imwrite(stream, flat, planarconfig="contig" if flat.ndim == 3 else None, metadata=None, **options)
    elif form.format in _PILLOW_OPTIONS and (not form.is_exact or form.format == "PPM"):
        options = {"lossless": True} if form.is_lossless_webp else _PILLOW_OPTIONS[form.format]
        grey = {"subsampling": "4:0:0"} if form.format == "AVIF" and flat.ndim == 2 else {}
        Image.fromarray(flat).save(stream, form.format, **options | grey)
    elif form.format == "PNG":
        stream.write(_png(pixels, form.palette))
    else:
        return Encoded(_png(pixels, form.palette), ".png", (*form.notes, f"{form.format} written as PNG"))
    return Encoded(stream.getvalue(), None, form.notes)


def _png(pixels: Array, palette: Bytes | None) -> bytes:
    """Pillow writes no colours of 16 bits, and takes several times as long for files of about this size."""
    height, width, channels = pixels.shape
    rows = pixels.astype(pixels.dtype.newbyteorder(">"), copy=False).reshape(height, -1).view(np.uint8)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[:, 1:] = 2, rows  # each row as its difference from the one above
    filtered[1:, 1:] -= rows[:-1]
    packer, kind = zlib.compressobj(strategy=zlib.Z_RLE), _PNG_KINDS[channels] if palette is None else 3
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, kind),
        *([] if palette is None else [b"PLTE" + palette.tobytes()]),
        b"IDAT" + packer.compress(filtered.data) + packer.flush(),
        b"IEND",
    ]
    return png.SIGNATURE + b"".join(
        (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4) for body in chunks
    )
