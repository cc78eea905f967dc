"""Where a chunk's pictures lie, as a table that kernels read."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import inline, quick
from vicinal.core.samples import Located, Samples, Stacked
from vicinal.image.primitives import MAX_PIXELS

# The steps are in bytes. ADDRESS is that of the top left pixel, even if only a region elsewhere is in memory.
HEIGHT, WIDTH, CHANNELS, ROW_STEP, PIXEL_STEP, CHANNEL_STEP, ADDRESS = range(7)
TABLE_WIDTH = 7
BYTE = np.dtype(np.uint8)
_IN_ORDER = np.empty((1, 0), np.int64)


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


def picture_table(found: Stacked | Located, planar: bool, user: str, is_mask: bool = False) -> tuple[Ints, bool]:
    """The table for arrays in memory, and whether all have one channel or three. Or an error that names `user`."""
    if isinstance(found, Stacked):
        array, row = found.array, 0
        if array.ndim in (3, 4):
            table, row, usual = _of_stack(
                array.ctypes.data, found.picks, array.shape, array.strides, array.itemsize, planar, is_mask
            )
    else:
        strides = _IN_ORDER if found.strides is None else found.strides
        table, row, usual = _of_rows(found.addresses, found.shapes, strides, found.dtype.itemsize, planar, is_mask)
    if row >= 0:
        shape = found.array.shape[1:] if isinstance(found, Stacked) else tuple(found.shapes[row].tolist())
        raise RowError(f"{user} {_what_is_wrong(shape, found.tensors, planar)}", row)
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
def _describe(entry: Ints, shape: Any, strides: Any, depth: int, planar: bool, is_mask: bool) -> bool:
    """Fill in all but the address. Returns whether it is a picture."""
    entry[CHANNELS], entry[CHANNEL_STEP], step = 1, depth, depth
    for axis in range(len(shape) - 1, -1, -1):
        column = (axis + 2) % 3 if planar and len(shape) == 3 else axis
        entry[column], entry[ROW_STEP + column] = shape[axis], strides[axis] if len(strides) else step
        step *= shape[axis]
    height, width, channels = entry[HEIGHT], entry[WIDTH], entry[CHANNELS]
    turned = seems_turned(width, height, channels) if planar else seems_turned(height, width, channels)
    return bool(0 < height * width <= MAX_PIXELS and channels > 0 and (is_mask or not turned))


@quick
def _of_rows(
    addresses: Ints, shapes: Ints, strides: Ints, depth: int, planar: bool, is_mask: bool
) -> tuple[Ints, int, bool]:
    """The table, the first row that is no picture or -1, and whether all have one channel or three."""
    table, usual = np.empty((len(addresses), TABLE_WIDTH), np.int64), True
    for row in range(len(table)):
        steps = strides[min(row, len(strides) - 1)]
        if not (2 <= shapes.shape[1] <= 3 and _describe(table[row], shapes[row], steps, depth, planar, is_mask)):
            return table, row, usual
        table[row, ADDRESS] = addresses[row]
        usual &= table[row, CHANNELS] == 1 or table[row, CHANNELS] == 3
    return table, -1, usual


@quick
def _of_stack(
    address: int, picks: Ints, shape: Any, strides: Any, depth: int, planar: bool, is_mask: bool
) -> tuple[Ints, int, bool]:
    table = np.empty((len(picks), TABLE_WIDTH), np.int64)
    is_picture = _describe(table[0], shape[1:], strides[1:], depth, planar, is_mask)
    for row, pick in enumerate(picks):
        for column in range(ADDRESS):
            table[row, column] = table[0, column]
        table[row, ADDRESS] = address + pick * strides[0]
    return table, -1 if is_picture else 0, table[0, CHANNELS] == 1 or table[0, CHANNELS] == 3
