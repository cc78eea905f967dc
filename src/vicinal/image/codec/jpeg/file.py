"""Decoding a JPEG, whole or in part, with the same pixels and the same refusals either way."""

from contextlib import suppress

import numpy as np
import simplejpeg

from vicinal.core.arrays import Bytes
from vicinal.core.interop import pillow_pixels
from vicinal.core.scratch import Scratch
from vicinal.image.codec.file import ImageFile, Region
from vicinal.image.codec.jpeg import flaws
from vicinal.image.codec.jpeg import header as h
from vicinal.image.codec.jpeg.index import index_bytes
from vicinal.image.codec.jpeg.splice import covering, splice, work_bytes

_SMALLEST_SPLICE = 6000  # file bytes; below this, preparing costs more than it saves
_WORTH_A_SCAN = 0.75  # the largest share of a picture for which checking the rest beats decoding it
_work, _passing_index = Scratch(), Scratch()


class JpegFile(ImageFile):
    def __init__(self, data: bytes) -> None:
        self._data, self._bytes = data, np.frombuffer(data, np.uint8)
        self._header = h.read_header(self._bytes)
        fields = self._header.tolist()
        if fields[h.SCAN_START] == 0:
            raise ValueError("the JPEG is truncated or damaged: it ends before its pixels start")
        if fields[h.HEIGHT] * fields[h.WIDTH] == 0:
            raise ValueError("the JPEG's header gives no size")
        super().__init__(fields[h.HEIGHT], fields[h.WIDTH], fields[h.ORIENTATION])
        self.is_grey = fields[h.COMPONENTS] == 1
        if fields[h.SPLICEABLE] and len(data) - fields[h.SCAN_START] >= _SMALLEST_SPLICE:
            self.index_bytes = index_bytes(self._header, len(data))

    def decode(self, out: Bytes) -> Bytes:
        header = self._header
        sequential = bool(header[h.FRAME_MARKER] <= h.SOF1)
        if sequential and not header[h.SPLICEABLE] and flaws.scanned_components(self._data) < header[h.COMPONENTS]:
            raise ValueError("the JPEG is truncated or damaged: it lacks a colour component")
        with suppress(ValueError, KeyError):
            return self._checked(_decode_strictly(self._data, out))
        # libjpeg-turbo stops at its first warning, so a harmless one could hide damage further on.
        for tidied in flaws.tidied(self._data, sequential):
            try:
                return self._checked(_decode_strictly(tidied, out))
            except (ValueError, KeyError) as error:
                warning = str(error)
        if "premature end" in warning.lower():
            raise ValueError(f"the JPEG is truncated or damaged ({warning})")
        if "corrupt" in warning.lower():
            raise ValueError(f"the JPEG is damaged ({warning})")
        return self._checked(_decode_rare(tidied))

    def decode_part(self, region: Region, out: Bytes, index: Bytes | None) -> tuple[Bytes, int, int, bool]:
        if self.index_bytes:
            part = top, left, bottom, right = covering(self._header, region)
            kept = index is not None
            if kept or (bottom - top) * (right - left) < _WORTH_A_SCAN * self.height * self.width:
                index = _passing_index.at_least(self.index_bytes) if index is None else index
                work = _work.at_least(work_bytes(self._header, len(self._data)))
                start, stop, was_good = splice(
                    self._bytes, self._header, part, index[: self.index_bytes].view(np.uint16), kept, work
                )
                with suppress(ValueError, KeyError):
                    if stop:
                        return _decode_strictly(work[start:stop], out), top, left, was_good
        return super().decode_part(region, out, index)

    def _checked(self, pixels: Bytes) -> Bytes:
        if pixels.shape[:2] != (self.height, self.width):
            raise ValueError("the JPEG is damaged: its header gives two sizes")
        return pixels


def _decode_strictly(data: bytes | Bytes, out: Bytes) -> Bytes:
    pixels: Bytes = simplejpeg.decode_jpeg(data, "RGB", buffer=out, strict=True)
    return pixels


def _decode_rare(data: bytes) -> Bytes:
    """Odd subsampling and lossless files, which simplejpeg refuses."""
    from vicinal.image.codec.pillow import opened

    with opened(data) as picture:
        pixels = pillow_pixels(picture)
    # Pillow fills in for missing data without a word. A whole file's pixels don't depend on what comes after them.
    with opened(data[:-2] + b"\xa5\x3c" * 64 + data[-2:]) as picture:
        if not np.array_equal(pixels, pillow_pixels(picture)):
            raise ValueError("the JPEG is truncated")
    return pixels
