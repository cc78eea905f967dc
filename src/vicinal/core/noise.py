"""Keyed noise for kernels. It needs no maths library, so every CPU gives the same bits.

Value `i` of a stream depends only on the key and on `i`. A stream repeats after 2**32 values.
"""

import math
from typing import Any

import numpy as np

from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, I32x8, U32x8, cast, lane_numbers, splat, square_root, store, view

BLOCK = 16  # values that `normal_block` gives
_LOG = tuple(np.float32(-4 / power) for power in (9, 7, 5, 3, 1))  # -2 ln m, by the series of atanh
_SINE = tuple(np.float32((-1) ** term / math.factorial(2 * term + 1)) for term in (4, 3, 2, 1, 0))
_COSINE = tuple(np.float32((-1) ** term / math.factorial(2 * term)) for term in (4, 3, 2, 1, 0))
_ROOT_HALF = 0x3F3504F3  # its bits as float32


@inline
def _mixed(bits: Any) -> Any:
    bits = (bits ^ bits >> 16) * 0x21F0AAAD
    return (bits ^ bits >> 15) * 0x735A2D97


@inline
def random_bits(key: int, first: int) -> Any:
    """Values `first` to `first + 7` of a stream of 32-bit words, as a U32x8."""
    bits = _mixed(_mixed(view(lane_numbers() + first, U32x8) ^ key) + (key >> 32))
    return bits ^ bits >> 15


@inline
def uniform_block(key: int, first: int) -> Any:
    """Values `first` to `first + 7` of a stream of numbers in [0, 1), as an F32x8."""
    return cast(view(random_bits(key, first) >> 8, I32x8), F32x8) * 2.0**-24


@inline
def _series(square: Any, terms: Any) -> Any:
    return (((square * terms[0] + terms[1]) * square + terms[2]) * square + terms[3]) * square + terms[4]


@inline
def normal_block(key: int, first: int) -> tuple[Any, Any]:
    """Values `first` to `first + 15` of a standard normal stream, as two F32x8. `first` is a multiple of BLOCK.

    By Box and Muller's method. The tails reach 6.5 deviations.
    """
    bits = view(cast(view(random_bits(key, first) >> 1 | 1, I32x8), F32x8), I32x8) - _ROOT_HALF
    mantissa = view((bits & 0x7FFFFF) + _ROOT_HALF, F32x8)
    ratio = (mantissa - 1) / (mantissa + 1)
    halvings = cast((bits >> 23) - 31, F32x8)
    radius = square_root(max(halvings * (-2 * math.log(2)) + ratio * _series(ratio * ratio, _LOG), 0))
    # An angle within a quarter of the circle. Two more bits choose which quarter.
    turn = view(random_bits(key, first + 8), I32x8)
    angle = cast(turn >> 8, F32x8) * (math.pi / 2**25)
    square = angle * angle
    sine, cosine = view(angle * _series(square, _SINE), I32x8), view(_series(square, _COSINE), I32x8)
    swap, sign = (sine ^ cosine) & (turn << 30 >> 31), turn << 31
    return radius * view(sine ^ swap ^ sign, F32x8), radius * view(cosine ^ swap ^ sign, F32x8)


@routine
def fill_normal(key: int, first: int, count: int, mean: float, sigma: float, out: int) -> None:
    """Write float32 values `first` onwards, a multiple of BLOCK, in whole blocks: up to 15 more than `count`."""
    centre = splat(mean, F32x8)
    for done in range(0, count, BLOCK):
        early, late = normal_block(key, first + done)
        store(out + 4 * done, early * sigma + centre)
        store(out + 4 * done + 32, late * sigma + centre)
