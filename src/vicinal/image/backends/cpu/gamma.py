"""Raising levels to a power. It needs no maths library, so every CPU gives the same bits."""

import math
from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, I32x8, U8x8, cast, lane_numbers, load, select, splat, store, view
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.lookup import look_up_alike
from vicinal.image.backends.cpu.picture import Picture, runs
from vicinal.image.backends.cpu.values import nearest_whole, read_floats, white_of, write_floats

_LOG2 = tuple(np.float32(2 / math.log(2) / power) for power in (9, 7, 5, 3, 1))  # by the series of atanh
_EXP2 = tuple(np.float32(math.log(2) ** term / math.factorial(term)) for term in range(7, -1, -1))
_ROOT_HALF = 0x3F3504F3  # its bits as float32
_TINY = np.finfo(np.float32).tiny
_PIECE = 1024


@inline
def _polynomial(values: Any, terms: Any) -> Any:
    total = splat(0, F32x8)
    for term in terms:
        total = total * values + term
    return total


@inline
def _power(sizes: Any, exponent: Any) -> Any:
    """For an F32x8 of finite numbers that are not negative."""
    bits = view(sizes, I32x8) - _ROOT_HALF
    mantissa = view((bits & 0x7FFFFF) + _ROOT_HALF, F32x8)
    ratio = (mantissa - 1) / (mantissa + 1)
    doublings = (cast(bits >> 23, F32x8) + ratio * _polynomial(ratio * ratio, _LOG2)) * exponent
    doublings = min(max(doublings, -127), 128)  # which give 0 and infinity
    whole = nearest_whole(doublings)
    result = _polynomial(doublings - cast(whole, F32x8), _EXP2) * view(whole + 127 << 23, F32x8)
    return select(sizes >= _TINY, result, np.float32(exponent == 0))


@routine
def gamma(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """As torchvision does, it gives each of the 256 levels an equal share of 0..1."""
    exponent, gain = np.float32(step[p.EXPONENT]), np.float32(step[p.GAIN] * 255.999)
    for first in range(0, 256, 8):
        levels = _power(cast(lane_numbers() + first, F32x8) / 255, exponent) * gain
        store(work + first, cast(cast(min(levels, 255), I32x8), U8x8))
    look_up_alike(source, work, out)
    return 0


@routine
def gamma_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """A negative value keeps its sign."""
    (count, pixels), white, exponent = runs(source), white_of(kind), np.float32(step[p.EXPONENT])
    size, gain = pixels * source.channels, np.float32(step[p.GAIN] * white)
    for run in range(count):
        for start in range(0, size, _PIECE):
            piece = min(_PIECE, size - start)
            read_floats(source.address + run * source.stride + start * source.depth, kind, piece, work)
            for at in range(work, work + 4 * piece, 32):
                bits = load(at, I32x8)
                sizes = view(bits & 0x7FFFFFFF, F32x8)
                raised = select(sizes < math.inf, _power(sizes / white, exponent) * gain, sizes)
                store(at, view(raised, I32x8) | bits >> 31 << 31)
            write_floats(work, kind, piece, out + (run * size + start) * source.depth)
    return 0
