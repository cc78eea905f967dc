"""Separable, antialiased resizing of everyday pictures, within one level of Pillow's.

Weighing whole rows vectorises well, and weighing neighbours within a row does not. So each band of 16 output rows is
resized down its columns, transposed, resized down its columns again, and transposed back. Between the two, bilinear
levels keep 7 bits of fraction.
"""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import (
    SLACK,
    I16x8,
    I16x16,
    I32x8,
    U8x16,
    U16x16,
    cast,
    join,
    load,
    lower_half,
    multiply_pairs,
    narrow_halves,
    prefetch,
    shuffler,
    splat,
    store,
    upper_half,
    view,
)
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.halve import halve, is_halving
from vicinal.image.backends.cpu.picture import Picture
from vicinal.image.backends.cpu.weights import pitch_of, weigh_axis
from vicinal.image.fusion import support

_BAND = 16
_ROWS_AHEAD = 4  # a crop's rows are too short and far apart for the CPU to see them coming
_WHOLE = 14  # the bits to drop for whole levels from whole levels


def _zipper(run: int, high: bool) -> Any:
    """Interleaves runs of lanes from the low or high part of each half, as one instruction does."""
    starts = [half + 4 * high + offset for half in (0, 8) for offset in range(0, 4, run)]
    return shuffler([vector + start + lane for start in starts for vector in (0, 16) for lane in range(run)])


_low1, _high1, _low2, _high2, _low4, _high4 = (_zipper(run, high) for run in (1, 2, 4) for high in (False, True))


@inline
def _transpose(v: Any) -> Any:
    """Transposes the 8x8 block in each half of eight vectors."""
    a = _low1(v[0], v[1]), _low1(v[2], v[3]), _low1(v[4], v[5]), _low1(v[6], v[7])
    b = _high1(v[0], v[1]), _high1(v[2], v[3]), _high1(v[4], v[5]), _high1(v[6], v[7])
    c = _low2(a[0], a[1]), _high2(a[0], a[1]), _low2(b[0], b[1]), _high2(b[0], b[1])
    d = _low2(a[2], a[3]), _high2(a[2], a[3]), _low2(b[2], b[3]), _high2(b[2], b[3])
    first = _low4(c[0], d[0]), _high4(c[0], d[0]), _low4(c[1], d[1]), _high4(c[1], d[1])
    return first + (_low4(c[2], d[2]), _high4(c[2], d[2]), _low4(c[3], d[3]), _high4(c[3], d[3]))  # noqa: RUF005


@inline
def _line_bytes(width: int, channels: int) -> int:
    return (2 * width * channels + SLACK + 63) & -64


@inline
def _weigh(sums: Any, first: Any, second: Any, weights: Any) -> Any:
    return sums[0] + multiply_pairs(_low1(first, second), weights), sums[1] + multiply_pairs(
        _high1(first, second), weights
    )


@inline
def _rounding(bits: int) -> Any:
    return splat(1 << (bits - 1), I32x8), splat(1 << (bits - 1), I32x8)


@inline
def _rounded(sums: Any, bits: int) -> Any:
    levels = narrow_halves(sums[0] >> bits, sums[1] >> bits)
    return min(max(levels, 0), 255) if bits == _WHOLE else levels


@inline
def _weight_pair(entry: int, tap: int) -> Any:
    return view(splat(load(entry + 8 + 2 * tap, np.int32), I32x8), I16x16)


@inline
def _levels(address: int) -> Any:
    return cast(load(address, U8x16), I16x16)


@inline
def _weigh_rows(address: int, stride: int, entry: int, size: int, bits: int, line: int) -> None:
    count = load(entry + 4, np.int32)
    for offset in range(0, size, 48):
        a = b = c = _rounding(bits)
        row = address + load(entry, np.int32) * stride + offset
        prefetch(row + (count + _ROWS_AHEAD) * stride)
        prefetch(row + (count + _ROWS_AHEAD + 1) * stride)
        for tap in range(0, count, 2):
            # An odd last tap pairs with itself at weight 0, as there may be no next row.
            weights, below = _weight_pair(entry, tap), row + stride if tap + 1 < count else row
            a = _weigh(a, _levels(row), _levels(below), weights)
            b = _weigh(b, _levels(row + 16), _levels(below + 16), weights)
            c = _weigh(c, _levels(row + 32), _levels(below + 32), weights)
            row += 2 * stride
        for part, levels in ((0, _rounded(a, bits)), (16, _rounded(b, bits)), (32, _rounded(c, bits))):
            if bits == _WHOLE:
                store(line + offset + part, cast(levels, U8x16))
            else:
                store(line + 2 * (offset + part), levels)


@inline
def _two_rows(address: int, line: int, row: int) -> Any:
    return join(load(address + row * line, I16x8), load(address + (row + 8) * line, I16x8))


@inline
def _rows_to_columns(band: int, line: int, size: int, columns: int) -> None:
    for offset in range(0, size, 8):
        at = band + 2 * offset
        upper = _two_rows(at, line, 0), _two_rows(at, line, 1), _two_rows(at, line, 2), _two_rows(at, line, 3)
        lower = _two_rows(at, line, 4), _two_rows(at, line, 5), _two_rows(at, line, 6), _two_rows(at, line, 7)
        turned = _transpose(upper + lower)
        for number in range(8):
            store(columns + 32 * (offset + number), turned[number])


@inline
def _weigh_columns(columns: int, entry: int, count: int, channels: int, bits: int, target: int) -> None:
    at, step = columns + 32 * channels * load(entry, np.int32), 32 * channels
    a = b = c = _rounding(bits)
    for tap in range(0, count, 2):
        weights = _weight_pair(entry, tap)
        a = _weigh(a, load(at, I16x16), load(at + step, I16x16), weights)
        if channels == 3:
            b = _weigh(b, load(at + 32, I16x16), load(at + 128, I16x16), weights)
            c = _weigh(c, load(at + 64, I16x16), load(at + 160, I16x16), weights)
        at += 2 * step
    store(target, _rounded(a, bits))
    if channels == 3:
        store(target + 32, _rounded(b, bits))
        store(target + 64, _rounded(c, bits))


@inline
def _two_columns(address: int, pair: int) -> Any:
    return load(address + 64 * pair, I16x16) | load(address + 64 * pair + 32, I16x16) << 8


@inline
def _columns_to_rows(columns: int, size: int, rows: int, out: int) -> None:
    # Right to left and top to bottom, so that whatever spills into the next row is written over.
    for offset in range((size - 1) & -16, -1, -16):
        at = columns + 32 * offset
        left = _two_columns(at, 0), _two_columns(at, 1), _two_columns(at, 2), _two_columns(at, 3)
        right = _two_columns(at, 4), _two_columns(at, 5), _two_columns(at, 6), _two_columns(at, 7)
        turned = _transpose(left + right)
        for row in range(8):
            if row < rows:
                store(out + row * size + offset, lower_half(turned[row], turned[row]))
        for row in range(8):
            if row + 8 < rows:
                store(out + (row + 8) * size + offset, upper_half(turned[row], turned[row]))


@inline
def _layout(source: Picture, step: Floats, work: int) -> tuple[int, int, int, int, int, int, int]:
    """The rows' pitch, the columns' table and pitch, then the band, the results, the columns, and their end."""
    method, width, channels = int(step[p.MODE]), int(step[p.COLUMNS]), source.channels
    y_pitch = pitch_of(source.height, int(step[p.RESIZED_ROWS]), method, False)
    x_pitch = pitch_of(source.width, int(step[p.RESIZED_COLUMNS]), method, False)
    x_table = work + int(step[p.ROWS]) * y_pitch
    band = (x_table + width * x_pitch + 63) & -64
    results = band + _BAND * _line_bytes(source.width, channels)
    columns = results + _BAND * _line_bytes(width, channels)
    # The zero weights that pad an entry reach past the last column.
    end = columns + _BAND * (_line_bytes(source.width, channels) + x_pitch * channels)
    return y_pitch, x_table, x_pitch, band, results, columns, end


@inline
def _weigh_axes(source: Picture, step: Floats, y_table: int, x_table: int) -> tuple[Any, Any]:
    method, height, width = int(step[p.MODE]), int(step[p.ROWS]), int(step[p.COLUMNS])
    down = weigh_axis(y_table, source.height, int(step[p.RESIZED_ROWS]), int(step[p.TOP]), height, method, False)
    return down, weigh_axis(
        x_table, source.width, int(step[p.RESIZED_COLUMNS]), int(step[p.LEFT]), width, method, False
    )


@inline
def _across(
    step: Floats, table: int, pitch: int, taps: int, channels: int, columns: int, bits: int, results: int
) -> None:
    width = int(step[p.COLUMNS])
    first, pitch = (table + (width - 1) * pitch, -pitch) if step[p.MIRRORED] else (table, pitch)
    for x in range(width):
        _weigh_columns(columns, first + x * pitch, taps, channels, bits, results + 32 * channels * x)


@routine
def resample(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    height, width, channels = int(step[p.ROWS]), int(step[p.COLUMNS]), source.channels
    y_pitch, x_table, x_pitch, band, results, columns, end = _layout(source, step, work)
    if end - work > room:
        return end - work
    if is_halving(source, step):
        halve(source, step, work, out)
        return 0
    left, right, taps = _weigh_axes(source, step, work, x_table)[1]
    corner, size, line = (
        source.address + left * channels,
        (right - left) * channels,
        _line_bytes(right - left, channels),
    )
    for top in range(0, height, _BAND):
        rows = min(_BAND, height - top)
        for row in range(rows):
            _weigh_rows(corner, source.stride, work + (top + row) * y_pitch, size, 7, band + row * line)
        _rows_to_columns(band, line, size, columns)
        _across(step, x_table, x_pitch, taps, channels, columns - 32 * channels * left, 21, results)
        _columns_to_rows(results, width * channels, rows, out + top * width * channels)
    return 0


@inline
def _byte_rows(address: int, stride: int, last: int, row: int) -> Any:
    return join(load(address + min(row, last) * stride, I16x8), load(address + min(row + 8, last) * stride, I16x8))


@inline
def _bytes_to_columns(address: int, stride: int, last: int, size: int, columns: int) -> None:
    """Transposes pairs of bytes, and then takes them apart."""
    for offset in range(0, size, 16):
        at = address + offset
        if offset & 63 == 0:
            for row in range(_BAND):
                prefetch(at + (_BAND + row) * stride)
        a, b = _byte_rows(at, stride, last, 0), _byte_rows(at, stride, last, 1)
        c, d = _byte_rows(at, stride, last, 2), _byte_rows(at, stride, last, 3)
        e, f = _byte_rows(at, stride, last, 4), _byte_rows(at, stride, last, 5)
        turned = _transpose((a, b, c, d, e, f, _byte_rows(at, stride, last, 6), _byte_rows(at, stride, last, 7)))
        for number in range(8):
            store(columns + 32 * (offset + 2 * number), turned[number] & 255)
            store(columns + 32 * (offset + 2 * number + 1), view(turned[number], U16x16) >> 8)


@routine
def resample_cubic(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Across first, into whole levels, as in Pillow: where a cubic overshoots, the order of the clipping shows."""
    channels, size = source.channels, int(step[p.COLUMNS]) * source.channels
    y_pitch, x_table, x_pitch, _, results, columns, narrowed = _layout(source, step, work)
    scale, reach = source.height / step[p.RESIZED_ROWS], support(source.height, int(step[p.RESIZED_ROWS]), p.BICUBIC)
    needed = narrowed - work + int(min(step[p.ROWS] * scale + 2 * reach + 2, source.height)) * size + SLACK
    if needed > room:
        return needed
    (first, stop, _), (left, right, taps) = _weigh_axes(source, step, work, x_table)
    for top in range(first, stop, _BAND):
        rows, corner = min(_BAND, stop - top), source.address + top * source.stride + left * channels
        _bytes_to_columns(corner, source.stride, rows - 1, (right - left) * channels, columns)
        _across(step, x_table, x_pitch, taps, channels, columns - 32 * channels * left, _WHOLE, results)
        _columns_to_rows(results, size, rows, narrowed + (top - first) * size)
    for y in range(int(step[p.ROWS])):
        _weigh_rows(narrowed - first * size, size, work + y * y_pitch, size, _WHOLE, out + y * size)
    return 0
