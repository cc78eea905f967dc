"""Changing the tempo and not the pitch, by joining pieces where their waveforms agree.

The method is WSOLA (Verhelst and Roelands, ICASSP 1993).
"""

import math

import numpy as np

from vicinal.audio.kernels.basic import copy_padded, fill, floats
from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, load, pointer, store

_HOP_SECONDS = 0.016
_SEARCH_SECONDS = 0.02  # a whole period of 50 Hz
_USUAL_RATE = 16_000  # above it, a comparison skips samples


def sizes(rate: int) -> tuple[int, int, int]:
    """In samples: from one join to the next, the stretch that is searched, and the spacing of those compared."""
    return max(round(_HOP_SECONDS * rate), 8), 32 * math.ceil(_SEARCH_SECONDS * rate / 32), max(rate // _USUAL_RATE, 1)


def work_bytes(hop: int, lags: int) -> int:
    return 4 * (3 * hop + 2 * lags) + 8 * (hop + lags)


@inline
def _correlate(products: int, piece: int, region: int, hop: int, lags: int, spacing: int) -> None:
    weights = floats(piece)
    for lag in range(0, 4 * lags, 128):
        sums = products + lag
        a, b, c, d = load(sums, F32x8), load(sums + 32, F32x8), load(sums + 64, F32x8), load(sums + 96, F32x8)
        for term in range(hop // spacing):
            at, weight = region + lag + 4 * term * spacing, weights[term * spacing]
            a, b = a + load(at, F32x8) * weight, b + load(at + 32, F32x8) * weight
            c, d = c + load(at + 64, F32x8) * weight, d + load(at + 96, F32x8) * weight
        store(sums, a)
        store(sums + 32, b)
        store(sums + 64, c)
        store(sums + 96, d)


@routine
def _best_join(clip: Clip, playing: int, due: int, work: int) -> int:
    """The place near `due` whose next samples are most like those at `playing`."""
    hop, lags, spacing = whole(clip, 1), whole(clip, 2), whole(clip, 3)
    piece, region, products = work, work + 4 * hop, work + 4 * (2 * hop + lags)
    squares, values = pointer(products + 4 * lags, np.float64), floats(region)
    # Within the clip, or its end would fade.
    first = max(min(due - lags // 2, clip.length - 2 * hop - lags), 0)
    fill(products, lags, 0.0)
    for at in range(hop + lags):
        squares[at] = 0
    for channel in range(clip.channels):
        source = clip.source + 4 * channel * clip.length
        copy_padded(piece, source, clip.length, playing, hop)
        copy_padded(region, source, clip.length, first, hop + lags)
        _correlate(products, piece, region, hop, lags, spacing)
        for at in range(hop + lags):
            squares[at] += np.float64(values[at]) ** 2
    power = 0.0
    for at in range(hop):
        power += squares[at]
    best, best_score, agreement = min(max(due - first, 0), lags - 1), 0.0, floats(products)
    for lag in range(lags):
        score = np.float64(agreement[lag]) * abs(agreement[lag])
        if power > 0 and score > best_score * power:
            best, best_score = lag, score / power
        power += squares[lag + hop] - squares[lag]
    return first + best


@routine
def stretch(clip: Clip) -> int:
    """Parameters: the source's samples for each of the result's, and the three `sizes`."""
    step, hop = number(clip, 0), whole(clip, 1)
    work, fade = clip.work + 4 * hop, floats(clip.work)
    for at in range(hop):
        share = (at + 0.5) / hop
        fade[at] = share * share * (3 - 2 * share)
    playing, old, new = 0, floats(work), floats(work + 4 * hop)
    for first in range(0, clip.new_length, hop):
        joined = _best_join(clip, playing, int((first + hop) * step) - hop, work)
        for channel in range(clip.channels):
            source = clip.source + 4 * channel * clip.length
            copy_padded(work, source, clip.length, playing, hop)
            copy_padded(work + 4 * hop, source, clip.length, joined, hop)
            target = floats(clip.target + 4 * (channel * clip.new_length + first))
            for at in range(min(hop, clip.new_length - first)):
                target[at] = old[at] + (new[at] - old[at]) * fade[at]
        playing = joined + hop
    return 0
