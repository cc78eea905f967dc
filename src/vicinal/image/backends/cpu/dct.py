"""What JPEG does to a block of 8x8 levels, with the 13-bit constants and the rounding of libjpeg's exact transform.

A block is eight I32x8. The transform is Loeffler, Ligtenberg and Moschytz's, along the vectors.
"""

from typing import Any

import numpy as np

from vicinal.core.jit import inline, routine, signed
from vicinal.core.simd import F32x8, I32x8, U8x8, U64x4, cast, lane, load, shuffler, splat, store, view
from vicinal.core.simd_bytes import clamped_bytes
from vicinal.image.backends.cpu.picture import Picture
from vicinal.image.backends.cpu.values import nearest_whole

QUANTISER_SIZE = 2 * 64 * 4  # bytes: each coefficient's step, then the factor that divides by it
# The steps at quality 50 for luminance and chrominance, from Annex K of the JPEG standard.
_STEPS = np.full((2, 8, 8), 99, np.int32)
_STEPS[0] = [
    [16, 11, 10, 16, 24, 40, 51, 61],
    [12, 12, 14, 19, 26, 58, 60, 55],
    [14, 13, 16, 24, 40, 57, 69, 56],
    [14, 17, 22, 29, 51, 87, 80, 62],
    [18, 22, 37, 56, 68, 109, 103, 77],
    [24, 35, 55, 64, 81, 104, 113, 92],
    [49, 64, 78, 87, 103, 121, 120, 101],
    [72, 92, 95, 98, 112, 100, 103, 99],
]
_STEPS[1, :4, :4] = [[17, 18, 24, 47], [18, 21, 26, 66], [24, 26, 56, 99], [47, 66, 99, 99]]

_low_ones, _high_ones = shuffler([0, 8, 1, 9, 4, 12, 5, 13]), shuffler([2, 10, 3, 11, 6, 14, 7, 15])
_low_twos, _high_twos = shuffler([0, 1, 8, 9, 4, 5, 12, 13]), shuffler([2, 3, 10, 11, 6, 7, 14, 15])
_low_fours, _high_fours = shuffler([0, 1, 2, 3, 8, 9, 10, 11]), shuffler([4, 5, 6, 7, 12, 13, 14, 15])


@inline
def make_quantiser(quality: int, is_chroma: int, out: int) -> None:
    percent = 5000 // quality if quality < 50 else 200 - 2 * quality
    for offset in range(0, 256, 32):
        scaled = load(signed(_STEPS.ctypes.data) + 256 * is_chroma + offset, I32x8) * percent + 50
        steps = min(max(cast(cast(scaled, F32x8) / 100, I32x8), 1), 255)
        store(out + offset, steps)
        # Coefficients come 8 times too large. A factor that is a little high sends ties away from zero.
        store(out + 256 + offset, splat((1 + 2.0**-19) / 8, F32x8) / cast(steps, F32x8))


@inline
def _transposed_halves(a: Any, b: Any, c: Any, d: Any) -> Any:
    e, f, g, h = _low_ones(a, b), _low_ones(c, d), _high_ones(a, b), _high_ones(c, d)
    return _low_twos(e, f), _high_twos(e, f), _low_twos(g, h), _high_twos(g, h)


@inline
def _transposed(block: Any) -> Any:
    a, b, c, d = _transposed_halves(block[0], block[1], block[2], block[3])
    e, f, g, h = _transposed_halves(block[4], block[5], block[6], block[7])
    left = _low_fours(a, e), _low_fours(b, f), _low_fours(c, g), _low_fours(d, h)
    return left + (_high_fours(a, e), _high_fours(b, f), _high_fours(c, g), _high_fours(d, h))  # noqa: RUF005


@inline
def _even_part(a: Any, b: Any, half: int) -> Any:
    both = (a + b) * 4433 + half
    return both + a * 6270, both - b * 15137


@inline
def _odd_part(a: Any, b: Any, c: Any, d: Any, half: int) -> Any:
    """It is its own transpose, so it serves both ways."""
    every = (a + b + c + d) * 9633 + half
    ad, bc, bd, ac = (a + d) * -7373, (b + c) * -20995, every - (b + d) * 16069, every - (a + c) * 3196
    return a * 12299 + ad + ac, b * 25172 + bc + bd, c * 16819 + bc + ac, d * 2446 + ad + bd


@inline
def _forward(v: Any, shift: int) -> Any:
    half = 1 << shift - 1
    a, b, c, d = v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]
    zero, four = (a + d + (b + c) << 13) + half, (a + d - (b + c) << 13) + half
    two, six = _even_part(a - d, b - c, half)
    one, three, five, seven = _odd_part(v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4], half)
    low = zero >> shift, one >> shift, two >> shift, three >> shift
    return low + (four >> shift, five >> shift, six >> shift, seven >> shift)  # noqa: RUF005


@inline
def _inverse(v: Any, shift: int, added: int) -> Any:
    outer, inner = _even_part(v[2], v[6], 0)
    start = (2 * added + 1) << shift - 1
    total, difference = (v[0] + v[4] << 13) + start, (v[0] - v[4] << 13) + start
    a, b, c, d = total + outer, difference + inner, difference - inner, total - outer
    e, f, g, h = _odd_part(v[1], v[3], v[5], v[7], 0)
    low = a + e >> shift, b + f >> shift, c + g >> shift, d + h >> shift
    return low + (d - h >> shift, c - g >> shift, b - f >> shift, a - e >> shift)  # noqa: RUF005


@inline
def _quantised(v: Any, first: int, quantiser: int) -> Any:
    """Two of a block's rows."""
    at = quantiser + 32 * first
    upper = nearest_whole(cast(v[0], F32x8) * load(at + 256, F32x8)) * load(at, I32x8)
    return upper, nearest_whole(cast(v[1], F32x8) * load(at + 288, F32x8)) * load(at + 32, I32x8)


@inline
def _load_rows(at: int, line: int) -> Any:
    """Four, with grey at 0."""
    a, b = cast(load(at, U8x8), I32x8), cast(load(at + line, U8x8), I32x8)
    c, d = cast(load(at + 2 * line, U8x8), I32x8), cast(load(at + 3 * line, U8x8), I32x8)
    return a - 128, b - 128, c - 128, d - 128


@inline
def _store_rows(at: int, line: int, rows: Any) -> None:
    levels = view(clamped_bytes(rows[0], rows[1], rows[2], rows[3]), U64x4)
    for row in range(4):
        store(at + row * line, lane(levels, row))


@routine
def quantise_blocks(plane: Picture, quantiser: int) -> None:
    """In place. The plane has room for whole blocks, and its rows already fill them."""
    line = plane.stride
    for y in range(plane.height, (plane.height + 7) & -8):
        for x in range(0, plane.width, 8):
            store(plane.address + y * line + x, load(plane.address + (plane.height - 1) * line + x, U8x8))
    for y in range(0, plane.height, 8):
        for at in range(plane.address + y * line, plane.address + y * line + plane.width, 8):
            v = _transposed(_load_rows(at, line) + _load_rows(at + 4 * line, line))
            v = _forward(_transposed(_forward(v, 11)), 15)
            upper = _quantised(v[:2], 0, quantiser) + _quantised(v[2:4], 2, quantiser)
            v = upper + _quantised(v[4:6], 4, quantiser) + _quantised(v[6:], 6, quantiser)
            v = _transposed(_inverse(_transposed(_inverse(v, 11, 0)), 18, 128))
            _store_rows(at, line, v[:4])
            _store_rows(at + 4 * line, line, v[4:])
