"""Moving and scaling samples."""

import math
from typing import Any

import numpy as np

from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, copy_bytes, float_sum, load, pointer, splat

_SUM_BLOCK = 512  # values that are summed in float32


@inline
def floats(address: int) -> Any:
    return pointer(address, np.float32)


@inline
def fill(address: int, count: int, value: float) -> None:
    values = floats(address)
    for at in range(count):
        values[at] = np.float32(value)


@routine
def copy_padded(target: int, source: int, length: int, first: int, count: int) -> None:
    """Copy `count` values from `first` on, with zeros for those outside the source."""
    before = min(max(-first, 0), count)
    inside = max(min(length - first, count) - before, 0)
    fill(target, before, 0.0)
    copy_bytes(target + 4 * before, source + 4 * (first + before), 4 * inside)
    fill(target + 4 * (before + inside), count - before - inside, 0.0)


@routine
def energy(address: int, count: int) -> float:
    """The sum of the squares."""
    total, done = 0.0, count - count % _SUM_BLOCK
    for block in range(address, address + 4 * done, 4 * _SUM_BLOCK):
        even = odd = splat(0, F32x8)
        for at in range(block, block + 4 * _SUM_BLOCK, 64):
            early, late = load(at, F32x8), load(at + 32, F32x8)
            even, odd = even + early * early, odd + late * late
        total += float_sum(even + odd)
    if not 1e-20 < total < math.inf:  # the squares may have left float32's range
        total, done = 0.0, 0
    values = floats(address)
    for at in range(done, count):
        total += np.float64(values[at]) ** 2
    return total


@routine
def window(clip: Clip) -> int:
    """Parameters: the source's sample that comes first, which may lie outside it."""
    for line in range(clip.channels * clip.bands):
        target, source = clip.target + 4 * line * clip.new_length, clip.source + 4 * line * clip.length
        copy_padded(target, source, clip.length, whole(clip, 0), clip.new_length)
    return 0


@routine
def rotate(clip: Clip) -> int:
    """Move the signal round in its own place. Parameters: the delay."""
    count = clip.stop - clip.start
    delay = whole(clip, 0) % max(count, 1)
    copy_bytes(clip.target, clip.source, 4 * clip.channels * clip.length)
    for channel in range(clip.channels):
        start = 4 * (channel * clip.length + clip.start)
        copy_bytes(clip.target + start + 4 * delay, clip.source + start, 4 * (count - delay))
        copy_bytes(clip.target + start, clip.source + start + 4 * (count - delay), 4 * delay)
    return 0


@routine
def scale(clip: Clip) -> int:
    """Parameters: the factor."""
    source, target, factor = floats(clip.source), floats(clip.target), np.float32(number(clip, 0))
    for at in range(clip.channels * clip.length):
        target[at] = source[at] * factor
    return 0
