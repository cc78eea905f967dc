"""The weights of a resize along one axis, as Pillow defines them."""

import numpy as np

from vicinal.core.jit import inline, routine, signed
from vicinal.core.simd import load, store
from vicinal.image import primitives as p
from vicinal.image.fusion import support, taps

ONE = 1 << 14  # the sum of a pixel's 16-bit weights


@inline
def pitch_of(source: int, resized: int, method: int, floats: bool) -> int:
    """Bytes for one pixel's entry in a table: first tap, number of taps, then 16-bit or float32 weights."""
    pairs = 1 if method == p.NEAREST else min(int(support(source, resized, method)), source) + 2
    return 8 + (8 if floats else 4) * pairs


@inline
def _weight(distance: float, method: int) -> float:
    """`distance` is 1 at the end of the support."""
    if method == p.BILINEAR or method == p.BILINEAR_ALIASED:
        return max(1 - distance, 0.0)
    a, x = -0.5 if method == p.BICUBIC else -0.75, min(2 * distance, 2.0)
    return ((a + 2) * x - (a + 3)) * x * x + 1 if x < 1 else (((x - 5) * x + 8) * x - 4) * a


@routine
def weigh_axis(
    table: int, source: int, resized: int, first: int, count: int, method: int, floats: bool
) -> tuple[int, int, int]:
    """Fill the table for resized pixels `first` onwards. Returns the range of all taps, and the most for one pixel."""
    pitch, scale, most = pitch_of(source, resized, method, floats), source / resized, 1
    slope = 1 / support(source, resized, method)
    nearest = scale / 2
    if method == p.NEAREST:
        for _ in range(first):  # Pillow adds the steps up, and its rounding decides ties
            nearest += scale
    stop = 0
    for number in range(count):
        entry = table + number * pitch
        if method == p.NEAREST:
            start = min(int(nearest), source - 1)
            stop, nearest = start + 1, nearest + scale
        else:
            for offset in range(8, pitch, 4):
                store(entry + offset, np.int32(0))
            start, stop = taps(first + number, source, resized, method)
            centre, total = (first + number + 0.5) * scale - 0.5, 0.0
            for tap in range(start, stop):
                total += _weight(abs(tap - centre) * slope, method)
            # Rounding the running sum makes the weights add up exactly, however many there are.
            unit, running, given = ONE / total, 0.0, 0
            for tap in range(start, stop):
                weight = _weight(abs(tap - centre) * slope, method)
                running += weight
                rounded = int(running * unit + (ONE + 0.5)) - ONE
                if floats:
                    store(entry + 8 + 4 * (tap - start), np.float32(weight / total))
                else:
                    store(entry + 8 + 2 * (tap - start), np.int16(rounded - given))
                given = rounded
        store(entry, np.int32(start))
        store(entry + 4, np.int32(stop - start))
        most = max(most, stop - start)
    return signed(load(table, np.int32)), stop, most
