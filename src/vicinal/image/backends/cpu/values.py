"""Numbers of any type, worked on as float32."""

from typing import Any

import numpy as np

from vicinal.core.jit import inline
from vicinal.core.simd import I32x8, is_float, pointer, range_of, view
from vicinal.image.backends.cpu.picture import nearest_level

_ROUNDER = np.float32(3 << 22)  # adding it leaves no bits for a fraction
_RED, _GREEN, _BLUE = np.float32(0.299), np.float32(0.587), np.float32(0.114)


@inline
def white_of(kind: Any) -> Any:
    """The value that ToTensor turns into 1."""
    return np.float32(1 if is_float(kind) else range_of(kind)[1])


@inline
def grey_at(values: Any, first: int) -> Any:
    """Of the RGB pixel at `values[first]`."""
    red, green, blue = np.float32(values[first]), np.float32(values[first + 1]), np.float32(values[first + 2])
    return red * _RED + green * _GREEN + blue * _BLUE


@inline
def nearest_whole(values: Any) -> Any:
    """An F32x8 of less than 2**22 in size as an I32x8. Ties go to the even number."""
    return view(values + _ROUNDER, I32x8) - 0x4B400000


@inline
def read_floats(address: int, kind: Any, count: int, out: int) -> None:
    for number in range(count):
        pointer(out, np.float32)[number] = np.float32(pointer(address, kind)[number])


@inline
def write_floats(floats: int, kind: Any, count: int, out: int) -> None:
    for number in range(count):
        pointer(out, kind)[number] = nearest_level(pointer(floats, np.float32)[number], kind)
