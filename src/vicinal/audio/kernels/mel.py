"""From samples to mel bands in decibels, eight frames at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from vicinal.audio.kernels import fft
from vicinal.audio.kernels.basic import copy_padded, floats
from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.arrays import Array
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, I32x8, cast, lane, load, pointer, shuffler, splat, store, view

FLOOR = 1e-10  # of the power, so silence is -100 dB
_ROOT_HALF = 0x3F3504F3  # its bits as float32
_DB_PER_OCTAVE, _DB_PER_NEPER = 10 * math.log10(2), 20 / math.log(10)
_low_ones, _high_ones = shuffler([0, 8, 1, 9, 4, 12, 5, 13]), shuffler([2, 10, 3, 11, 6, 14, 7, 15])
_low_twos, _high_twos = shuffler([0, 1, 8, 9, 4, 5, 12, 13]), shuffler([2, 3, 10, 11, 6, 7, 14, 15])
_low_fours, _high_fours = shuffler([0, 1, 2, 3, 8, 9, 10, 11]), shuffler([4, 5, 6, 7, 12, 13, 14, 15])


class Tables(NamedTuple):
    """A real transform is done as a complex one of half its size, and then untangled."""

    window: Array
    half_roots: Array
    roots: Array
    places: Array  # in bytes
    extents: Array  # each band's first bin, and how many it has
    weights: Array

    @classmethod
    def of(cls, window: Array, bands: list[tuple[int, Array]]) -> "Tables":
        """`bands` has each band's first bin, and its weights."""
        size = len(window)
        halved = np.append(window / 2, np.zeros(-size % 8)).astype(np.float32)  # untangling doubles
        places = np.append(fft.places(size // 2), 0) * fft.ELEMENT
        extents = np.array([(first, len(weights)) for first, weights in bands], np.int64)
        weights = np.concatenate([weights for _, weights in bands]).astype(np.float32)
        return cls(halved, fft.roots(size // 2), fft.roots(size), places, extents, weights)


def work_bytes(size: int, hop: int) -> int:
    return 32 * (size + 8) + 32 * (size // 2 + 1) + fft.ELEMENT * fft.MAX_RADIX + 4 * (7 * hop + size + 8)


@inline
def _four_frames(at: int, gap: int, window: Any) -> Any:
    a, b = load(at, F32x8) * window, load(at + gap, F32x8) * window
    c, d = load(at + 2 * gap, F32x8) * window, load(at + 3 * gap, F32x8) * window
    p, q, r, s = _low_ones(a, b), _high_ones(a, b), _low_ones(c, d), _high_ones(c, d)
    return _low_twos(p, r), _high_twos(p, r), _low_twos(q, s), _high_twos(q, s)


@inline
def _into_lanes(data: int, samples: int, hop: int, window: int, size: int) -> None:
    for first in range(0, size, 8):
        weights, at = load(window + 4 * first, F32x8), samples + 4 * first
        early, late = _four_frames(at, 4 * hop, weights), _four_frames(at + 16 * hop, 4 * hop, weights)
        for offset in range(4):
            store(data + 32 * (first + offset), _low_fours(early[offset], late[offset]))
            store(data + 32 * (first + offset + 4), _high_fours(early[offset], late[offset]))


@inline
def _untangle(powers: int, data: int, half: int, roots: int, places: Any) -> None:
    for low in range(half // 2 + 1):
        (ar, ai), (br, bi) = fft.element(data + places[low]), fft.element(data + places[half - low])
        even_real, even_imaginary = ar + br, ai - bi
        odd_real, odd_imaginary = fft.turned(ai + bi, br - ar, fft.root(roots, low))
        real, imaginary = even_real + odd_real, even_imaginary + odd_imaginary
        store(powers + 32 * low, real * real + imaginary * imaginary)
        real, imaginary = even_real - odd_real, even_imaginary - odd_imaginary
        store(powers + 32 * (half - low), real * real + imaginary * imaginary)


@inline
def _decibels(power: Any) -> Any:
    bits = view(max(power, FLOOR), I32x8) - _ROOT_HALF
    mantissa = view((bits & 0x7FFFFF) + _ROOT_HALF, F32x8)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    atanh = ratio * (((square * (1 / 7) + 1 / 5) * square + 1 / 3) * square + 1)
    # The last term keeps a NaN from passing for silence.
    return cast(bits >> 23, F32x8) * _DB_PER_OCTAVE + atanh * _DB_PER_NEPER + power * 0


@inline
def _raise_floor(address: int, count: int, top_db: float) -> None:
    values, loudest = floats(address), np.float32(-np.inf)
    for at in range(count):
        loudest = values[at] if values[at] > loudest else loudest
    floor = np.float32(loudest - top_db)
    for at in range(count):
        values[at] = floor if values[at] < floor else values[at]


@routine
def log_mel(clip: Clip) -> int:
    """Parameters: the transform's size, the hop, the bands, the range in dB, and the addresses of the `Tables`."""
    size, hop, bands, frames = whole(clip, 0), whole(clip, 1), whole(clip, 2), clip.new_length
    places, extents = pointer(whole(clip, 7), np.int64), pointer(whole(clip, 8), np.int64)
    data, weights, needed = clip.work, floats(whole(clip, 9)), 7 * hop + size + 8
    powers = data + 32 * (size + 8)
    spare = powers + 32 * (size // 2 + 1)
    padded = spare + fft.ELEMENT * fft.MAX_RADIX
    for channel in range(clip.channels):
        source = clip.source + 4 * channel * clip.length
        for frame in range(0, frames, 8):
            first = frame * hop - size // 2
            samples = source + 4 * first
            if first < 0 or first + needed > clip.length:
                copy_padded(padded, source, clip.length, first, needed)
                samples = padded
            _into_lanes(data, samples, hop, whole(clip, 4), size)
            fft.transform(data, size // 2, whole(clip, 5), spare)
            _untangle(powers, data, size // 2, whole(clip, 6), places)
            used = 0
            for band in range(bands):
                power, bins = splat(0, F32x8), powers + 32 * extents[2 * band]
                for offset in range(extents[2 * band + 1]):
                    power += load(bins + 32 * offset, F32x8) * weights[used + offset]
                used += extents[2 * band + 1]
                levels, target = _decibels(power), clip.target + 4 * ((channel * bands + band) * frames + frame)
                if frame + 8 <= frames:
                    store(target, levels)
                else:
                    for offset in range(frames - frame):
                        store(target + 4 * offset, lane(levels, offset))
    if number(clip, 3) < math.inf:
        _raise_floor(clip.target, clip.channels * bands * frames, number(clip, 3))
    return 0
