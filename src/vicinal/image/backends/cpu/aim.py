"""Where each pixel of a line of a warp looks, for any kind of warp and any border.

A spot is whole pixels and a 16-bit fraction on each axis. The whole part names the pixel that the spot lies in.
"""

import math
from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine, signed
from vicinal.core.simd import F32x8, I32x8, cast, float_sum, lane, lane_numbers, load, select, splat, store
from vicinal.image import field
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture

COLUMN, ACROSS, ROW, DOWN, SPOTS = 0, 32, 64, 96, 128  # in the bytes for eight pixels
_FAR = 2.0**30


@inline
def _fixed(value: float, bits: int) -> int:
    """A number with 32 bits of fraction, of which only `bits` are kept."""
    return math.floor(value * (1 << bits) + 0.5) << (32 - bits)


@inline
def affine_axis(per_x: float, per_y: float, shift: float, nearest: bool) -> tuple[int, int, int, Any]:
    """In fixed point: the first pixel's coordinate, its change along and between lines, and eight short steps."""
    bits = 16 if nearest else 32  # Pillow's nearest works in 16, and ties must fall the same way
    along = _fixed(per_x, bits)
    return (
        _fixed(shift + (per_x + per_y) / 2, bits),
        along,
        _fixed(per_y, bits),
        lane_numbers() * ((along + 0x8000) >> 16),
    )


@inline
def split(first: int, steps: Any) -> Any:
    """Whole pixels and 16-bit fractions of eight coordinates."""
    sums = steps + ((first >> 16) & 0xFFFF)
    return (sums >> 16) + (first >> 32), sums & 0xFFFF


@inline
def _floor(values: Any) -> Any:
    whole = cast(values, I32x8)
    return select(values < cast(whole, F32x8), whole - 1, whole)


@inline
def _store_floats(at: int, values: Any, origin: Any) -> None:
    values = min(max(values, -_FAR), _FAR)
    whole = _floor(values)
    store(at, whole + origin)
    store(at + ACROSS, min(cast((values - cast(whole, F32x8)) * 65536, I32x8), 0xFFFF))


@inline
def _padded(step: Floats) -> int:
    return (int(step[p.COLUMNS]) + 7) & -8


@inline
def _pitch(step: Floats) -> int:
    return 4 * (_padded(step) + 32)


@inline
def work_bytes(step: Floats) -> int:
    """The spots. For a field, also each pixel's weights and first grid point, noise, and 8 lines for each axis."""
    return _padded(step) * SPOTS // 8 + (_pitch(step) * (2 + 3 * field.TAPS) if step[p.KIND] == p.ELASTIC else 0)


@inline
def _displace(step: Floats, line: int, work: int, memory: int) -> None:
    """Lines of the grid, stretched to the picture's width, are kept from one line of pixels to the next."""
    width, pitch = _padded(step), _pitch(step)
    firsts, points = memory + field.TAPS * pitch, memory + (field.TAPS + 1) * pitch
    for x in range(width if line == 0 else 0):
        first, across = field.weights(float(x), step[p.SIGMA_X])
        store(memory + 32 * x, across)
        store(firsts + 4 * x, np.int32(4 * first))
    first, down = field.weights(float(line), step[p.SIGMA_Y])
    known = math.floor((line - 1) / field.spacing(step[p.SIGMA_Y])) + field.TAPS if line else 0
    for axis in range(2):
        lines = points + (1 + axis * field.TAPS) * pitch
        for row in range(known, first + field.TAPS):
            for column in range(0, int(width / field.spacing(step[p.SIGMA_X])) + field.TAPS + 1, 8):
                store(points + 4 * column, field.noise(step, axis, row, column))
            for x in range(width):
                near = load(points + load(firsts + 4 * x, np.int32), F32x8)
                store(lines + row % field.TAPS * pitch + 4 * x, float_sum(near * load(memory + 32 * x, F32x8)))
        for x in range(0, width, 8):
            offset = splat(0.5, F32x8)
            for tap in range(field.TAPS):
                offset += load(lines + ((first + tap) & 7) * pitch + 4 * x, F32x8) * lane(down, tap)
            _store_floats(
                work + axis * ROW + x * SPOTS // 8, offset, splat(line, I32x8) if axis else lane_numbers() + x
            )


@inline
def _fold(at: int, size: int, border: int) -> None:
    """Move spots outside the picture to the place in it that the border shows there."""
    whole, fraction = load(at, I32x8), load(at + ACROSS, I32x8)
    if border == p.EDGE or size == 1:
        fraction = select(whole >= 0, select(whole < size, fraction, 0xFFFF), 0)
    else:
        # The mirrors stand on the outer pixels' centres, or on their outer edges.
        inset = 0x8000 if border == p.REFLECT else 0
        half = size - 1 if border == p.REFLECT else size
        whole, fraction = whole + ((fraction - inset) >> 16), (fraction - inset) & 0xFFFF
        whole -= _floor((cast(whole, F32x8) + 0.5) * (0.5 / half)) * (2 * half)
        whole, fraction = (
            select(whole < half, whole, splat(2 * half - 1, I32x8) - whole),
            select(whole < half, fraction, fraction ^ 0xFFFF) + inset,
        )
        whole, fraction = whole + (fraction >> 16), fraction & 0xFFFF
    store(at, min(max(whole, 0), size - 1))
    store(at + ACROSS, fraction)


@routine
def aim_line(source: Picture, step: Floats, line: int, work: int) -> None:
    """Lines must come in order, with `work` left alone between them."""
    end = work + _padded(step) * SPOTS // 8
    if step[p.KIND] == p.ELASTIC:
        _displace(step, line, work, end)
    for axis in range(2):
        spots = work + axis * ROW
        per_x, per_y, shift = step[p.XX + 2 * axis], step[p.XY + 2 * axis], step[p.SHIFT_X + axis]
        if step[p.KIND] == p.WARP:
            first, along, between, steps = affine_axis(per_x, per_y, shift, step[p.MODE] == p.NEAREST)
            first += line * between
            for at in range(spots, end, SPOTS):
                whole, fraction = split(first, steps)
                store(at, whole)
                store(at + ACROSS, fraction)
                first += 8 * along
        elif step[p.KIND] == p.PERSPECTIVE:
            x, slope = cast(lane_numbers(), F32x8) + 0.5, step[p.DEPTH_X]
            start, first_depth = per_y * (line + 0.5) + shift, step[p.DEPTH_Y] * (line + 0.5) + step[p.DEPTH]
            for at in range(spots, end, SPOTS):
                depth = x * slope + first_depth
                _store_floats(at, select(depth >= 1e-30, (x * per_x + start) / depth, -_FAR), 0)
                x += 8
        for at in range(spots, end if step[p.BORDER] != p.CONSTANT else 0, SPOTS):
            _fold(at, source.height if axis else source.width, int(step[p.BORDER]))


@inline
def lowest_row(step: Floats, work: int) -> int:
    """Roughly, of those that the line's spots lie in."""
    last = work + (_padded(step) - 8) * SPOTS // 8
    return max(signed(load(work + ROW, np.int32)), signed(load(last + ROW, np.int32)), 0)
