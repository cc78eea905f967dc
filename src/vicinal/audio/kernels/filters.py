"""Cascades of second-order sections, in float64, and Butterworth's designs for them."""

import cmath
import math
from typing import Any

import numpy as np

from vicinal.audio.kernels.basic import floats
from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.jit import inline, routine
from vicinal.core.simd import pointer

MAX_ORDER = 16
SECTION = 5  # b0, b1, b2, a1, a2
_BLOCK = 512
_SILENT = 1e-46  # below float32. Left to decay further, a state would reach subnormal numbers, which are slow
CASCADE_BYTES = 8 * (_BLOCK + 3 * (MAX_ORDER + 2))
WORK_BYTES = CASCADE_BYTES + 8 * SECTION * (MAX_ORDER + 2)


@inline
def _section(values: Any, at: int) -> Any:
    return values[at], values[at + 1], values[at + 2], values[at + 3], values[at + 4]


@routine
def cascade(target: int, source: int, count: int, sections: int, pairs: int, work: int, from_rest: bool) -> None:
    """Filter through pairs of sections. Each sample waits for the last, so two sections take as long as one."""
    block, states, table = (
        pointer(work, np.float64),
        pointer(work + 8 * _BLOCK, np.float64),
        pointer(sections, np.float64),
    )
    for at in range(6 * pairs * from_rest):
        states[at] = 0
    for first in range(0, count, _BLOCK):
        size, given, result = min(_BLOCK, count - first), floats(source + 4 * first), floats(target + 4 * first)
        for at in range(size):
            block[at] = given[at]
        for pair in range(pairs):
            b0, b1, b2, a1, a2 = _section(table, 2 * SECTION * pair)
            d0, d1, d2, c1, c2 = _section(table, 2 * SECTION * pair + SECTION)
            x1, x2, y1, y2, z1 = _section(states, 6 * pair)
            z2 = states[6 * pair + 5]
            for at in range(size):
                x = block[at]
                y = b0 * x + b1 * x1 + b2 * x2 - a2 * y2 - a1 * y1
                z = d0 * y + d1 * y1 + d2 * y2 - c2 * z2 - c1 * z1
                x1, x2, y1, y2, z1, z2 = x, x1, y, y1, z, z1
                block[at] = z
            state = (x1, x2, y1, y2, z1, z2)
            if max(abs(x1), abs(x2), abs(y1), abs(y2), abs(z1), abs(z2)) < _SILENT:
                state = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
            for at in range(6):
                states[6 * pair + at] = state[at]
        for at in range(size):
            result[at] = block[at]


@inline
def _put(table: Any, section: int, values: Any) -> None:
    for at in range(SECTION):
        table[SECTION * section + at] = values[at]


@inline
def _digital(n2: float, n1: float, n0: float, d1: float, d0: float) -> Any:
    """(n2 s^2 + n1 s + n0) / (s^2 + d1 s + d0), by the bilinear transform."""
    a0 = 1 + d1 + d0
    return (n2 + n1 + n0) / a0, 2 * (n0 - n2) / a0, (n2 - n1 + n0) / a0, 2 * (d0 - 1) / a0, (1 - d1 + d0) / a0


@routine
def _design(table: Any, order: int, low: float, high: float) -> int:
    """Returns the number of sections. The edges are shares of the rate; 0 and 0.5 leave that side open."""
    lower, upper, count = math.tan(math.pi * low), math.tan(math.pi * min(high, 0.5)), 0
    is_band, passes_low = low > 0 and high < 0.5, low <= 0
    edge, width = upper if passes_low else lower, upper - lower
    for place in range(order // 2):
        angle = math.pi * (2 * place + 1) / (2 * order)
        if is_band:
            half = complex(-math.sin(angle), math.cos(angle)) * (width / 2)
            root = cmath.sqrt(half * half - lower * upper)
            for pole in (half + root, half - root):
                _put(table, count, _digital(0.0, width, 0.0, -2 * pole.real, pole.real**2 + pole.imag**2))
                count += 1
        else:
            n2, n0 = (0.0, edge * edge) if passes_low else (1.0, 0.0)
            _put(table, count, _digital(n2, 0.0, n0, 2 * edge * math.sin(angle), edge * edge))
            count += 1
    if order % 2 and is_band:
        _put(table, count, _digital(0.0, width, 0.0, width, lower * upper))
    elif order % 2:
        gain = (edge if passes_low else 1.0) / (1 + edge)
        _put(table, count, (gain, gain if passes_low else -gain, 0.0, (edge - 1) / (edge + 1), 0.0))
    return count + order % 2


@routine
def butterworth(clip: Clip) -> int:
    """Parameters: the order, and the band's two edges as shares of the rate."""
    sections = clip.work + CASCADE_BYTES
    table, low, high = pointer(sections, np.float64), number(clip, 1), number(clip, 2)
    count = _design(table, whole(clip, 0), low, high) if low > 0 or high < 0.5 else 0
    _put(table, count, (1.0, 0.0, 0.0, 0.0, 0.0))
    for start in range(0, 4 * clip.channels * clip.length, 4 * clip.length):
        cascade(clip.target + start, clip.source + start, clip.length, sections, (count + 1) // 2, clip.work, True)
    return 0
