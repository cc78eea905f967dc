"""Cutting off the peaks."""

import numpy as np

from vicinal.audio.kernels.basic import floats
from vicinal.audio.kernels.run import Clip, number
from vicinal.core.jit import inline, routine
from vicinal.core.simd import pointer, view

_BINS = 2048
WORK_BYTES = 4 * (_BINS + 1)


@inline
def _limit(clip: Clip, level: np.float32) -> None:
    source, target = floats(clip.source), floats(clip.target)
    for at in range(clip.channels * clip.length):
        value = source[at]
        target[at] = level if value > level else -level if value < -level else value


@routine
def limit(clip: Clip) -> int:
    """Parameters: the level."""
    _limit(clip, np.float32(number(clip, 0)))
    return 0


@routine
def limit_share(clip: Clip) -> int:
    """Parameters: the share of the signal's samples to be cut off, not counting zeros."""
    # Floats without their sign are ordered as their bits are, so the level is found some bits at a time.
    sizes, counts, found = pointer(clip.target, np.int32), pointer(clip.work, np.int32), 0
    for channel in range(clip.channels):
        values = pointer(clip.source + 4 * channel * clip.length, np.int32)
        for at in range(clip.start, clip.stop):
            sizes[found] = size = values[at] & 0x7FFFFFFF
            found += size != 0
    above, level = min(int(number(clip, 0) * found), found - 1), 0
    for shift in (20, 9, 0):
        for digit in range(_BINS):
            counts[digit] = 0
        for at in range(found):
            counts[sizes[at] >> shift & _BINS - 1] += 1
        digit = _BINS - 1
        while digit and counts[digit] <= above:
            above, digit = above - counts[digit], digit - 1
        level, kept = level | digit << shift, 0
        for at in range(found):
            sizes[kept] = size = sizes[at]
            kept += size >> shift & _BINS - 1 == digit
        found = kept
    _limit(clip, view(np.int32(level), np.float32) if found and number(clip, 0) > 0 else np.float32(np.inf))
    return 0
