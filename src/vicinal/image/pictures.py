"""Where a chunk's pictures lie, as a table that kernels read."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import inline, quick
from vicinal.core.samples import Located, Samples
from vicinal.image.primitives import MAX_PIXELS

# The steps are in bytes. ADDRESS is that of the top left pixel, even if only a region elsewhere is in memory.
HEIGHT, WIDTH, CHANNELS, ROW_STEP, PIXEL_STEP, CHANNEL_STEP, ADDRESS = range(7)
TABLE_WIDTH = 7
BYTE = np.dtype(np.uint8)
_IN_ORDER = np.empty((0, 0), np.int64)


class Pictures(Samples):
    """Pictures whose sizes are known, and whose pixels may not be decoded yet."""

    table: Ints
    dtype: np.dtype[Any] = BYTE
    has_channel_axis = True
    has_usual_channels = True  # one or three

    def __len__(self) -> int:
        return len(self.table)

    @abstractmethod
    def fetch(self, regions: Ints) -> Iterator[tuple[int, int]]:
        """Bring each row's region (top, left, bottom, right) into memory, and complete its row of the table.

        Yields runs of rows, as (start, stop). A run stays in memory until the next one is asked for.
        """

    @abstractmethod
    def load(self) -> None:
        """Bring all of every picture into memory at once, so that `fetch` has nothing left to do."""

    def copy_of(self, row: int) -> Any:
        raise TypeError("Files are read through an ImagePlan")

    def locate(self, dense: bool = False) -> None:
        raise TypeError("Files are read through an ImagePlan")


def picture_table(located: Located | None, planar: bool, user: str, is_mask: bool = False) -> tuple[Ints, bool]:
    """The table for arrays in memory, and whether all have one channel or three. Or an error that names `user`."""
    if located is None:
        raise RowError(
            f"{user} takes an image as an array, a tensor or a PIL image. Read a file with vicinal.image.read."
        )
    strides = _IN_ORDER if located.strides is None else located.strides
    table = np.empty((len(located.addresses), TABLE_WIDTH), np.int64)
    row, usual = _fill_table(table, located.addresses, located.shapes, strides, located.dtype.itemsize, planar, is_mask)
    if row >= 0:
        raise RowError(f"{user} {_what_is_wrong(tuple(located.shapes[row].tolist()), located.tensors, planar)}", row)
    return table, usual


def _what_is_wrong(shape: tuple[int, ...], tensors: bool, planar: bool) -> str:
    axes = "(channels, height, width)" if planar else "(height, width, channels)"
    problem = f"takes {'a tensor' if tensors else 'an array'} of shape {axes} or (height, width), got {shape}."
    if len(shape) == 4:
        return f"{problem} For a stack of images, call op.batch."
    if len(shape) not in (2, 3) or 0 in shape:
        return problem
    if len(shape) == 3 and seems_turned(*(shape[::-1] if planar else shape)):
        return f"{problem} Its channels seem to be {'last' if planar else 'first'}: transpose it."
    return f"takes at most {MAX_PIXELS:,} pixels, got {shape}."


@quick
def seems_turned(far: int, middle: int, channels: int) -> bool:
    """Whether the channels are on the far axis: it is short, and the two others look like a picture's sides."""
    if channels <= 4 or far >= min(middle, channels):
        return False
    return far <= 4 or (2 * far <= middle and channels > 16 and middle * middle > far * channels)


@inline
def _is_picture(entry: Ints, planar: bool, is_mask: bool) -> bool:
    height, width, channels = entry[HEIGHT], entry[WIDTH], entry[CHANNELS]
    turned = seems_turned(width, height, channels) if planar else seems_turned(height, width, channels)
    return bool(0 < height * width <= MAX_PIXELS and channels > 0 and (is_mask or not turned))


@quick
def _fill_table(
    table: Ints, addresses: Ints, shapes: Ints, strides: Ints, depth: int, planar: bool, is_mask: bool
) -> tuple[int, bool]:
    """Returns the first row that is no picture, or -1, and whether all have one channel or three."""
    rank, usual = shapes.shape[1], True
    if rank != 2 and rank != 3:
        return 0, usual
    for row in range(len(table)):
        table[row, CHANNELS], table[row, CHANNEL_STEP], table[row, ADDRESS] = 1, depth, addresses[row]
        step = depth
        for axis in range(rank - 1, -1, -1):
            column = (axis + 2) % 3 if planar and rank == 3 else axis
            table[row, column] = shapes[row, axis]
            table[row, ROW_STEP + column] = strides[row, axis] if len(strides) else step
            step *= shapes[row, axis]
        if not _is_picture(table[row], planar, is_mask):
            return row, usual
        usual &= table[row, CHANNELS] == 1 or table[row, CHANNELS] == 3
    return -1, usual
