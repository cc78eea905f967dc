"""Eight Fourier transforms at once, one in each lane, so that no step has to shuffle.

An element is a vector of real parts and one of imaginary parts. The transform works in place, by decimation in
frequency, and leaves its results out of order.
"""

from typing import Any

import numpy as np

from vicinal.audio.kernels.basic import floats
from vicinal.core.arrays import Array, Ints
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, copy_bytes, load, store

ELEMENT = 64  # bytes
MAX_RADIX = 127
_CACHED = 256  # elements


def largest_factor(size: int) -> int:
    return max(_radices(size), default=1)


def _radices(size: int) -> list[int]:
    found = []
    while size > 1:
        found.append(4 if size % 4 == 0 else next(factor for factor in range(2, size + 1) if size % factor == 0))
        size //= found[-1]
    return found


def places(size: int) -> Ints:
    """The element in which `transform` leaves each frequency."""
    digits, found = np.arange(size), np.zeros(size, np.int64)
    for radix in _radices(size):
        size //= radix
        found, digits = found + digits % radix * size, digits // radix
    return found


def roots(size: int) -> Array:
    return np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)


@inline
def element(address: int) -> tuple[Any, Any]:
    return load(address, F32x8), load(address + 32, F32x8)


@inline
def root(table: int, power: int) -> tuple[Any, Any]:
    values = floats(table + 8 * power)
    return values[0], values[1]


@inline
def turned(real: Any, imaginary: Any, by: tuple[Any, Any]) -> tuple[Any, Any]:
    return real * by[0] - imaginary * by[1], real * by[1] + imaginary * by[0]


@inline
def _put(address: int, value: tuple[Any, Any]) -> None:
    store(address, value[0])
    store(address + 32, value[1])


@inline
def _by_four(at: int, gap: int) -> Any:
    (ar, ai), (br, bi), (cr, ci), (dr, di) = (
        element(at),
        element(at + gap),
        element(at + 2 * gap),
        element(at + 3 * gap),
    )
    pr, pi, qr, qi = ar + cr, ai + ci, ar - cr, ai - ci
    sr, si, tr, ti = br + dr, bi + di, br - dr, bi - di
    _put(at, (pr + sr, pi + si))
    return (qr + ti, qi - tr), (pr - sr, pi - si), (qr - ti, qi + tr)


@inline
def _by_any(at: int, gap: int, radix: int, table: int, size: int, twist: int, spare: int) -> None:
    for term in range(radix):
        copy_bytes(spare + ELEMENT * term, at + gap * term, ELEMENT)
    turn = size // radix
    for result in range(radix):
        (real, imaginary), power = element(spare), 0
        for term in range(1, radix):
            power += result * turn
            power -= size * (power >= size)
            given = element(spare + ELEMENT * term)
            product = turned(given[0], given[1], root(table, power))
            real, imaginary = real + product[0], imaginary + product[1]
        _put(at + gap * result, turned(real, imaginary, root(table, result * twist)))


@routine
def _split(data: int, count: int, span: int, size: int, table: int, spare: int) -> int:
    """Turn the transforms of `span` among `count` elements into shorter ones. Returns their span."""
    radix = 4 if span % 4 == 0 else 2
    while span % radix:
        radix += 1
    part, spacing, end = span // radix, size // span, data + ELEMENT * count
    gap = ELEMENT * part
    for offset in range(part):
        at, twist = data + ELEMENT * offset, offset * spacing
        if radix == 4 and offset == 0:
            while at < end:
                one, two, three = _by_four(at, gap)
                _put(at + gap, one)
                _put(at + 2 * gap, two)
                _put(at + 3 * gap, three)
                at += 4 * gap
        elif radix == 4:
            once, twice, thrice = root(table, twist), root(table, 2 * twist), root(table, 3 * twist)
            while at < end:
                one, two, three = _by_four(at, gap)
                _put(at + gap, turned(one[0], one[1], once))
                _put(at + 2 * gap, turned(two[0], two[1], twice))
                _put(at + 3 * gap, turned(three[0], three[1], thrice))
                at += 4 * gap
        elif radix == 2:
            while at < end:
                (ar, ai), (br, bi) = element(at), element(at + gap)
                _put(at, (ar + br, ai + bi))
                _put(at + gap, turned(ar - br, ai - bi, root(table, twist)))
                at += 2 * gap
        else:
            while at < end:
                _by_any(at, gap, radix, table, size, twist, spare)
                at += radix * gap
    return part


@routine
def transform(data: int, size: int, table: int, spare: int) -> None:
    """`table` holds `roots(size)`, and `spare` has room for MAX_RADIX elements."""
    # Depth first, so that each piece is finished while it is in the cache.
    piece = size
    while piece > _CACHED and piece % 4 == 0:
        piece //= 4
    for first in range(0, size, piece):
        span = size
        while span > 1:
            count = max(span, piece)
            span = span // 4 if first % count else _split(data + ELEMENT * first, count, span, size, table, spare)
