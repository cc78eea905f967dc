"""Hiding bands and frames of a spectrogram."""

import math

from vicinal.audio.kernels.basic import fill, floats
from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.jit import routine
from vicinal.core.simd import F32x8, copy_bytes, float_sum, load, splat

_SUM_BLOCK = 512


@routine
def _sum(address: int, count: int) -> float:
    total, tail = 0.0, count - count % 8
    for block in range(0, tail, _SUM_BLOCK):
        sums = splat(0, F32x8)
        for at in range(block, min(block + _SUM_BLOCK, tail), 8):
            sums += load(address + 4 * at, F32x8)
        total += float_sum(sums)
    for at in range(tail, count):
        total += floats(address)[at]
    return total


@routine
def _copy_and_average(clip: Clip) -> float:
    """The mean of the signal's frames, or of all if none is left. Each line is summed while it is in the cache."""
    start, stop = (clip.start, clip.stop) if clip.start < clip.stop else (0, clip.length)
    total, lines = 0.0, clip.channels * clip.bands
    for line in range(0, 4 * lines * clip.length, 4 * clip.length):
        copy_bytes(clip.target + line, clip.source + line, 4 * clip.length)
        total += _sum(clip.source + line + 4 * start, stop - start)
    return total / (lines * (stop - start))


@routine
def mask(clip: Clip) -> int:
    """Parameters: the fill, or NaN for the mean; how many masks of bands and of frames; each one's start and width."""
    mean = _copy_and_average(clip)
    value = mean if math.isnan(number(clip, 0)) else number(clip, 0)
    of_bands, of_frames = whole(clip, 1), whole(clip, 2)
    for which in range(of_bands + of_frames):
        start, width = whole(clip, 3 + 2 * which), whole(clip, 4 + 2 * which)
        if which < of_bands:
            for channel in range(clip.channels):
                fill(clip.target + 4 * (channel * clip.bands + start) * clip.length, width * clip.length, value)
        else:
            for line in range(clip.channels * clip.bands):
                fill(clip.target + 4 * (line * clip.length + start), width, value)
    return 0
