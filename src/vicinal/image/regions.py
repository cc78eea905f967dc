"""Painting COCO's polygons and run lengths into masks. Which pixels a polygon covers is as pycocotools has it."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Bytes, Floats, Ints
from vicinal.core.jit import inline, kernel, quick, routine, signed

FINENESS = 5  # COCO traces outlines on a grid of this many steps to a pixel
POLYGON, RUNS = range(2)
KIND, START, STOP, OBJECT = range(4)  # a region's row. Its numbers lie from START to STOP among those of its kind
_CENTRE = FINENESS // 2  # a pixel's centre lies between this step and the next


def on_grid(coordinates: Floats) -> Array:
    return np.asarray(coordinates.clip(-1e8, 1e8) * FINENESS + 0.5, np.int32)


@quick
def unpacked_runs(text: Bytes) -> Ints:
    """Compressed run lengths. Text that is none gives a length of -1.

    A number takes five bits of each character, lowest first, and the sixth bit says that more follow. It is signed,
    and from the fourth on it is the difference from the last but one.
    """
    runs, count, number, shift = np.empty(len(text) + 1, np.int64), 0, 0, 0
    for character in text:
        bits = signed(character) - 48
        if not 0 <= bits < 64 or shift > 40:
            shift = 1
            break
        number, shift = number | (bits & 31) << shift, shift + 5
        if bits < 32:
            runs[count] = number - ((bits >> 4) << shift) + (runs[count - 2] if count > 2 else 0)
            count, number, shift = count + 1, 0, 0
    runs[count] = -1
    return runs[: count + (shift > 0)]


@inline
def _along(start: int, slope: float, steps: int) -> int:
    return int(start + slope * steps + 0.5)


@inline
def _crossing(x0: int, y0: int, x1: int, y1: int, x: int) -> int:
    """The grid's upper row at which an edge goes from column `x` to the next. It starts at the left, or the top."""
    if abs(x1 - x0) >= abs(y1 - y0):
        slope = (y1 - y0) / (x1 - x0)
        return min(_along(y0, slope, x - x0), _along(y0, slope, x + 1 - x0))
    slope, low, high = (x1 - x0) / (y1 - y0), 0, y1 - y0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if (_along(x0, slope, middle) <= x) == (x0 < x1) else (low, middle)
    return y0 + low


@routine
def _paint_polygon(corners: Array, value: Any, mask: Array, turns: Bytes) -> None:
    """Each edge marks where it crosses the centres of the columns. Going down a column, every mark turns in or out."""
    height, width = mask.shape
    top, left, bottom, right = height, width, 0, 0
    for at in range(0, len(corners), 2):
        after = (at + 2) % len(corners)
        x0, y0, x1, y1 = (
            signed(corners[at]),
            signed(corners[at + 1]),
            signed(corners[after]),
            signed(corners[after + 1]),
        )
        if x0 > x1 if abs(x1 - x0) >= abs(y1 - y0) else y0 > y1:
            x0, y0, x1, y1 = x1, y1, x0, y0
        first, last = (min(x0, x1) + _CENTRE) // FINENESS, (max(x0, x1) + _CENTRE) // FINENESS
        for x in range(max(first, 0), min(last, width)):
            y = min(max((_crossing(x0, y0, x1, y1, x * FINENESS + _CENTRE) + _CENTRE) // FINENESS, 0), height)
            turns[y, x] ^= 1
            top, left, bottom, right = min(top, y), min(left, x), max(bottom, y), max(right, x + 1)
    for y in range(top, bottom):
        inside, below, row = turns[y, left:right], turns[y + 1, left:right], mask[y, left:right]
        for x in range(len(row)):
            below[x] ^= inside[x]
        for x in range(len(row)):
            row[x] = value if inside[x] else row[x]
        for x in range(len(row)):
            inside[x] = 0


@routine
def _paint_runs(runs: Array, value: Any, mask: Array) -> None:
    """They go down the columns, and take turns to be outside and inside."""
    height, at = len(mask), 0
    for number in range(len(runs)):
        x, y = at // height, at % height
        for _ in range(runs[number] if number % 2 else 0):
            mask[y, x] = value
            x, y = (x + 1, 0) if y + 1 == height else (x, y + 1)
        at += runs[number]


@kernel
def paint(regions: Array, values: Array, corners: Array, runs: Array, mask: Array, turns: Bytes) -> None:
    """In order, on a mask of zeros. Runs must add up to its size. `turns` has one row more, and is and stays zero."""
    for number in range(len(regions)):
        start, stop, value = regions[number, START], regions[number, STOP], values[regions[number, OBJECT]]
        if regions[number, KIND] == POLYGON:
            _paint_polygon(corners[start:stop], value, mask, turns)
        else:
            _paint_runs(runs[start:stop], value, mask)
