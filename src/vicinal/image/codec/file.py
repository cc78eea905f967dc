"""An image file whose size is known and whose pixels can be asked for."""

from abc import ABC, abstractmethod

import numpy as np

from vicinal.core.arrays import Bytes
from vicinal.image.primitives import MAX_PIXELS

Region = tuple[int, int, int, int]  # top, left, bottom, right

# By EXIF orientation: whether the upright picture swaps the stored axes, and reverses stored rows and columns.
_TURNS = {
    1: (0, 0, 0),
    2: (0, 0, 1),
    3: (0, 1, 1),
    4: (0, 1, 0),
    5: (1, 0, 0),
    6: (1, 1, 0),
    7: (1, 1, 1),
    8: (1, 0, 1),
}


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise ValueError(f"its header claims {width}x{height} pixels, more than the limit of {MAX_PIXELS:,}")


class ImageFile(ABC):
    """`height`, `width`, regions and pixels are as stored, unless they are called upright."""

    index_bytes = 0  # of a seek index, if the file can have one
    channels, level_bytes = 3, 1

    def __init__(self, height: int, width: int, orientation: object) -> None:
        check_size(height, width)
        self.height, self.width = height, width
        self._swapped, self._rows_reversed, self._columns_reversed = _TURNS.get(orientation, _TURNS[1])  # type: ignore[call-overload]
        self.nbytes = height * width * self.channels * self.level_bytes

    @abstractmethod
    def decode(self, out: Bytes) -> Bytes:
        """All the pixels, with their `channels` or as grey. `out` has `nbytes`, and may be used to hold them."""

    def decode_part(self, region: Region, out: Bytes, index: Bytes | None) -> tuple[Bytes, int, int, bool]:
        """Pixels that cover a region, their top and left, and whether `index` was good. If not, it is built."""
        return self.decode(out), 0, 0, False

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.width, self.height) if self._swapped else (self.height, self.width)

    @property
    def is_turned(self) -> bool:
        """Whether its EXIF orientation swaps its sides."""
        return bool(self._swapped)

    def stored_region(self, upright: Region) -> Region:
        top, left, bottom, right = upright
        if self._swapped:
            top, left, bottom, right = left, top, right, bottom
        if self._rows_reversed:
            top, bottom = self.height - bottom, self.height - top
        if self._columns_reversed:
            left, right = self.width - right, self.width - left
        return top, left, bottom, right

    def table_row(self, pixels: Bytes, top: int = 0, left: int = 0) -> tuple[int, ...]:
        """The upright picture's row in a table of pictures, given the pixels from `top` and `left` on."""
        row_step, pixel_step, channel_step = (*pixels.strides, 0)[:3]
        corner = pixels.ctypes.data - top * row_step - left * pixel_step
        if self._rows_reversed:
            corner, row_step = corner + (self.height - 1) * row_step, -row_step
        if self._columns_reversed:
            corner, pixel_step = corner + (self.width - 1) * pixel_step, -pixel_step
        steps = (pixel_step, row_step) if self._swapped else (row_step, pixel_step)
        return (*self.upright_size, self.channels, *steps, channel_step, corner)

    def decode_upright(self) -> Bytes:
        """All the pixels, with any strides."""
        pixels = self.decode(np.empty(self.nbytes, np.uint8))
        pixels = pixels[:: -1 if self._rows_reversed else 1, :: -1 if self._columns_reversed else 1]
        return pixels.swapaxes(0, 1) if self._swapped else pixels
