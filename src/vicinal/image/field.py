"""The elastic displacement: uniform noise in -1..1, blurred by a Gaussian, times `alpha / 2` pixels.

The noise lies on a grid as coarse as the blur, which gives the same covariance as noise at every pixel. So the field
is cheap, and can be asked for at any one point.
"""

import math
from typing import Any

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.noise import uniform_block
from vicinal.core.simd import F32x8, float_sum, lane, lane_numbers, select, splat
from vicinal.image import primitives as p

TAPS = 8  # grid points on each axis that a position depends on
_NARROWEST = 0.2  # a blur that leaves whole pixels as they are


@inline
def spacing(sigma: float) -> float:
    return max(sigma, 1.0)


@inline
def weights(position: float, sigma: float) -> tuple[int, Any]:
    """The first grid point under a pixel's position, and the weights of it and the next seven."""
    gap, sigma = spacing(sigma), max(sigma, _NARROWEST)
    first = math.floor(position / gap)
    distance, stride = (first - 3 - position / gap) * gap / sigma, gap / sigma
    # Each weight follows from the last, so three exponentials serve all eight.
    weight, ratio = math.exp(-distance * distance / 2), math.exp(-stride * (distance + stride / 2))
    decay, total, found = math.exp(-stride * stride), 0.0, splat(0, F32x8)
    for tap in range(TAPS):
        found = select(lane_numbers() < tap, found, weight if weight > 1e-12 else 0.0)
        total, weight, ratio = total + weight, weight * ratio, ratio * decay
    return first, found * (1 / (total * math.sqrt(gap)))


@inline
def noise(step: Floats, axis: int, row: int, column: int) -> Any:
    """Eight grid points from `column` on, in pixels along an axis: 0 is x, and 1 is y."""
    line = int(step[p.COLUMNS]) + 3 * TAPS
    return (uniform_block(int(step[p.KEY]), (2 * row + axis) * line + column) - 0.5) * step[p.ALPHA_X + axis]


@routine
def displacement(step: Floats, axis: int, x: float, y: float) -> float:
    """Along one axis, from the output at (x, y) to the input that it shows. Whole numbers are pixels' centres."""
    x, y = min(max(x, 0.0), step[p.COLUMNS] - 1), min(max(y, 0.0), step[p.ROWS] - 1)
    (column, across), (row, down) = weights(x, step[p.SIGMA_X]), weights(y, step[p.SIGMA_Y])
    total = splat(0, F32x8)
    for tap in range(TAPS):
        total += noise(step, axis, row + tap, column) * lane(down, tap)
    return float(float_sum(total * across))
