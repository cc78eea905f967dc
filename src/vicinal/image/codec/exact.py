"""Image files whose numbers must not change: masks, and pictures at their full depth."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array, Bytes, Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import kernel, signed
from vicinal.image.codec.file import ImageFile, Region
from vicinal.image.codec.stored import Stored

_ALL_GREYS = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)


class DeepFile(ImageFile):
    """A picture with all its channels, as `dtype`. A palette's places become its colours."""

    def __init__(self, stored: Stored, dtype: np.dtype[Any]) -> None:
        self._stored, self._dtype = stored, dtype
        self.channels, self.level_bytes = stored.channels if stored.palette is None else 3, dtype.itemsize
        super().__init__(stored.height, stored.width, stored.orientation)

    def decode(self, out: Bytes) -> Array:
        numbers, palette = self._stored.numbers(self.height, out), self._stored.palette
        pixels = numbers if palette is None else palette.take(numbers[:, :, 0], axis=0, mode="clip")
        return _exactly(pixels, self._dtype, "dtype")


class Ids(NamedTuple):
    """How a source's mask files become ids."""

    dtype: np.dtype[Any]
    colours: Mapping[int, int] | None = None  # each id by its colour, as 0xRRGGBB
    threshold: float | None = None

    def check(self, stored: Stored) -> None:
        if stored.lossy and self.threshold is None:
            problem = f"it is a {stored.lossy}, which is lossy and has changed the ids along every edge"
            raise RowError(f"{problem}. Save masks as PNG, or pass threshold=128 if they are black and white.")
        if stored.channels > 4:
            raise RowError(f"it has {stored.channels} channels. A mask file holds one id or colour for each pixel.")


class MaskFile(ImageFile):
    channels = 1

    def __init__(self, stored: Stored, ids: Ids) -> None:
        ids.check(stored)
        self._stored, self._ids, self.level_bytes = stored, ids, ids.dtype.itemsize
        super().__init__(stored.height, stored.width, stored.orientation)

    def decode(self, out: Bytes) -> Array:
        return self._top_rows(self.height, out)

    def decode_part(self, region: Region, out: Bytes, index: Bytes | None) -> tuple[Array, int, int, bool]:
        # Whether a file is refused must not depend on the crop.
        stored, ids = self._stored, self._ids
        is_safe = stored.channels == 1 and ids.colours is None and np.can_cast(stored.dtype, ids.dtype)
        return self._top_rows(region[2] if is_safe else self.height, out), 0, 0, False

    def _top_rows(self, rows: int, out: Bytes) -> Array:
        ids, palette = self._ids, self._stored.palette
        numbers = _without_alpha(self._stored.numbers(rows, out[: self.nbytes]))
        if ids.colours is not None:
            found = _by_colour(numbers, palette, ids.colours, ids.dtype)
        elif ids.threshold is not None:
            shown = numbers if palette is None else palette.max(axis=1).take(numbers, mode="clip")
            found = np.maximum.reduce([shown[:, :, channel] for channel in range(shown.shape[2])]) >= ids.threshold
        else:
            found = _grey(numbers)
        return _exactly(found, ids.dtype, "mask_dtype")


def _exactly(numbers: Array, dtype: np.dtype[Any], argument: str) -> Array:
    """Only floats may be rounded, to other floats."""
    with np.errstate(invalid="ignore", over="ignore"):
        converted = numbers.astype(dtype, copy=False)
    if not (np.can_cast(numbers.dtype, dtype) or numbers.dtype.kind == dtype.kind == "f"):
        lost = converted != numbers
        if lost.any():
            problem = f"it holds the {numbers.dtype} number {numbers[lost][0]}, which {dtype} can't"
            raise RowError(f"{problem}. Pass another {argument}.")
    return converted


def _without_alpha(numbers: Array) -> Array:
    if numbers.shape[2] % 2:
        return numbers
    shown, alpha = numbers[:, :, :-1], numbers[:, :, -1]
    if alpha.min() != alpha.max() and (shown == shown[0, 0]).all():
        raise RowError("it has one colour, and its regions are in its alpha channel. Save that channel as the mask.")
    return shown


def _grey(numbers: Array) -> Array:
    first = numbers[:, :, 0]
    if numbers.shape[2] == 3 and (coloured := (first != numbers[:, :, 1]) | (first != numbers[:, :, 2])).any():
        problem = f"it holds colours such as {tuple(numbers[coloured][0].tolist())}, not ids"
        raise RowError(f"{problem}. Pass colors=, a list with the (red, green, blue) of each id.")
    return first


def _by_colour(numbers: Array, palette: Bytes | None, colours: Mapping[int, int], dtype: np.dtype[Any]) -> Array:
    if numbers.dtype != np.uint8:
        raise RowError(f"it holds {numbers.dtype}, but colors= is for 8-bit colours. Leave that out.")
    if numbers.shape[2] == 1:
        numbers = (_ALL_GREYS if palette is None else palette).take(numbers[:, :, 0], axis=0, mode="clip")
    known, found = sorted(colours), np.empty(numbers.shape[:2], dtype)
    ids = np.array([colours[colour] for colour in known], dtype)
    unknown = _look_up(
        np.require(numbers, requirements=["C", "W"]).reshape(-1), np.array(known), ids, found.reshape(-1)
    )
    if unknown >= 0:
        raise RowError(f"it holds the colour {tuple(unknown.to_bytes(3))}, which colors= lacks. Add it.")
    return found


@kernel
def _look_up(pixels: Bytes, colours: Ints, ids: Array, found: Array) -> int:
    """Returns the first colour that is not among the sorted `colours`, or -1."""
    place = 0
    for at in range(len(found)):
        colour = signed(pixels[3 * at]) << 16 | signed(pixels[3 * at + 1]) << 8 | signed(pixels[3 * at + 2])
        if colour != colours[place]:
            place, high = 0, len(colours) - 1
            while place < high:
                middle = (place + high) // 2
                place, high = (middle + 1, high) if colours[middle] < colour else (place, middle)
            if colour != colours[place]:
                return colour
        found[at] = ids[place]
    return -1
