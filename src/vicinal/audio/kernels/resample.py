"""Playing at another speed, by a windowed sinc. soxr would design a new filter for each clip's ratio."""

import math
from functools import cache

import numpy as np

from vicinal.audio.kernels.basic import copy_padded, floats
from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.arrays import Array
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, float_sum, load, splat

MAX_STEP = 4
_REACH = 32  # samples to each side, at the lower of the two rates
_CUTOFF, _BETA = 0.92, 8.0  # flat up to 84% of the Nyquist frequency, and 80 dB down from there on
_FINENESS = 512  # entries of the curve for each sample
_PHASES = 64
_BLOCK = 1024
_MOST_TAPS = 2 * _REACH * MAX_STEP
_TABLE_BYTES = 4 * (_PHASES + 1) * _MOST_TAPS
WORK_BYTES = _TABLE_BYTES + 4 * (_BLOCK * MAX_STEP + _MOST_TAPS + 2)


@cache
def curve() -> Array:
    """The right half of the filter, and two zeros."""
    places = np.arange(_REACH * _FINENESS) / _FINENESS
    taper = np.i0(_BETA * np.sqrt(1 - (places / _REACH) ** 2)) / np.i0(_BETA)
    return np.append(_CUTOFF * np.sinc(_CUTOFF * places) * taper, [0, 0]).astype(np.float32)


@inline
def _tabulate(table: int, half: int, taps: int, squeeze: float) -> None:
    """The taps for evenly spaced places between two samples. The second half mirrors the first."""
    values, weights, count = floats(half), floats(table), (_PHASES + 1) * taps
    for phase in range(_PHASES // 2 + 1):
        for tap in range(taps):
            place = min(abs(tap - (taps // 2 - 1) - phase / _PHASES) * squeeze, _REACH) * _FINENESS
            at, entry = int(place), phase * taps + tap
            weights[entry] = weights[count - 1 - entry] = squeeze * (
                values[at] + (place - at) * (values[at + 1] - values[at])
            )


@routine
def resample(clip: Clip) -> int:
    """Parameters: the source's samples for each of the result's, and the address of `curve()`."""
    step, block = number(clip, 0), clip.work + _TABLE_BYTES
    taps = 16 * math.ceil(_REACH * max(step, 1.0) / 8)
    _tabulate(clip.work, whole(clip, 1), taps, 1 / max(step, 1.0))
    for channel in range(clip.channels):
        source, target = clip.source + 4 * channel * clip.length, floats(clip.target + 4 * channel * clip.new_length)
        for first in range(0, clip.new_length, _BLOCK):
            stop, origin = min(first + _BLOCK, clip.new_length), int(first * step)
            copy_padded(block, source, clip.length, origin - (taps // 2 - 1), int(stop * step) - origin + taps)
            for at in range(first, stop):
                place = at * step * _PHASES
                fine = int(place)
                samples, weights = block + 4 * (fine // _PHASES - origin), clip.work + 4 * taps * (fine % _PHASES)
                early = late = splat(0, F32x8)
                for offset in range(0, 4 * taps, 64):
                    low, high = load(samples + offset, F32x8), load(samples + offset + 32, F32x8)
                    here, there = weights + offset, weights + offset + 4 * taps
                    early += low * load(here, F32x8) + high * load(here + 32, F32x8)
                    late += low * load(there, F32x8) + high * load(there + 32, F32x8)
                target[at] = float_sum(early + (late - early) * (place - fine))
    return 0
