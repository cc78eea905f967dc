"""Decoding each sample as a loader would, and noting its form."""

import io
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from vicinal.audio.codec import reading
from vicinal.core.errors import DecodeError, cause_in_words
from vicinal.image.codec.reading import open_image
from vicinal.loading.job import Job
from vicinal.loading.sources.files import FileSource

_CHUNK = 32
_COLOURS = {"1": "black and white", "L": "grey", "LA": "grey", "P": "palette", "RGBA": "RGB", "F": "floats"}


class Seen(NamedTuple):
    form: str = ""
    size: float = 0  # the shorter side in pixels, seconds, or characters
    oddities: tuple[str, ...] = ()  # each follows a count and a noun
    fault: str | None = None  # why it can't be read


def all_seen(source: Any, modality: str, threads: int) -> Iterator[Seen]:
    """In index order."""
    chunks = (range(start, min(start + _CHUNK, len(source))) for start in range(0, len(source), _CHUNK))
    pool = ThreadPoolExecutor(threads)
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's, about what the report says anyway
            for seen in pool.map(partial(_chunk, source, modality), chunks):
                yield from seen
    finally:
        pool.shutdown(cancel_futures=True)


def _chunk(source: Any, modality: str, indices: range) -> list[Seen]:
    file_bytes = source.reading(np.array(indices), Job()) if isinstance(source, FileSource) else None

    def seen(index: int) -> Seen:
        try:
            if file_bytes is None:
                return _text(source[index] if source.labels is None else source[index][0])
            if modality == "text":
                return _text(source.text(file_bytes(index), index))
            return (_image if modality == "image" else _clip)(file_bytes(index), source.paths.on_disk(index))
        except (OSError, ValueError) as cause:
            return Seen(fault=cause_in_words(cause.__cause__ or cause if isinstance(cause, DecodeError) else cause))

    return list(map(seen, indices))


def _image(data: bytes, path: str | None) -> Seen:
    file = open_image(data)
    pixels, form = file.decode_upright(), "another format"
    odd = {"of one colour all over": (pixels[-1] == pixels[0, 0]).all() and (pixels == pixels[0, 0]).all()}
    with suppress(Exception), Image.open(io.BytesIO(data)) as picture:
        format = "JPEG" if picture.format == "MPO" else picture.format
        form = f"{format} ({'16-bit grey' if picture.mode[0] == 'I' else _COLOURS.get(picture.mode, picture.mode)})"
        named = Image.registered_extensions().get(Path(path or "").suffix.lower(), format)
        odd[f"in {format} with the name of a {named} file"] = named != format
        odd["with transparency, which goes on white"] = picture.has_transparency_data
        odd["with several frames, of which the first is used"] = getattr(picture, "is_animated", False)
        odd["with an EXIF orientation, which is applied"] = picture.getexif().get(0x0112, 1) in range(2, 9)
    return Seen(form, min(file.upright_size), _those(odd))


def _clip(data: bytes, path: str | None) -> Seen:
    clip, rate = reading.decode(data, path)
    form = f"{rate:,} Hz ({ {1: 'mono', 2: 'stereo'}.get(len(clip), f'{len(clip)} channels') })"
    peak = np.abs(clip).max()
    return Seen(form, clip.shape[1] / rate, _those({"with only silence": peak == 0, "beyond full scale": peak > 1}))


def _text(text: str) -> Seen:
    odd = {"with no characters but spaces": not text.strip(), "with U+FFFD, from a wrong encoding": "\ufffd" in text}
    return Seen("", len(text), _those(odd))


def _those(oddities: dict[str, Any]) -> tuple[str, ...]:
    return tuple(words for words, holds in oddities.items() if holds)
