"""Adding noise at a signal-to-noise ratio."""

import math

import numpy as np

from vicinal.audio.kernels import filters
from vicinal.audio.kernels.basic import energy, floats
from vicinal.audio.kernels.run import Clip, number, whole
from vicinal.core.jit import routine
from vicinal.core.noise import fill_normal
from vicinal.core.simd import copy_bytes

_BLOCK = 1024  # also the time that a colouring filter gets to settle
WORK_BYTES = filters.CASCADE_BYTES + 4 * _BLOCK


@routine
def _add_signal(clip: Clip, snr_db: float) -> None:
    """Scale the noise that is in the target, and add the source."""
    count, signal = clip.channels * clip.length, 0.0
    for channel in range(clip.channels):
        signal += energy(clip.source + 4 * (channel * clip.length + clip.start), clip.stop - clip.start)
    noise = energy(clip.target, count)
    ratio = signal * clip.length / (noise * (clip.stop - clip.start)) if signal > 0 and noise > 0 else 0.0
    gain = np.float32(min(math.sqrt(ratio) * 10 ** (-snr_db / 20), 3e38))
    source, target = floats(clip.source), floats(clip.target)
    for at in range(count):
        target[at] = source[at] + gain * target[at]


@routine
def add_recording(clip: Clip) -> int:
    """Parameters: the SNR; the recording's address, its length and its bytes between channels; where to begin."""
    length = whole(clip, 2)
    for channel in range(clip.channels):
        recording, target = whole(clip, 1) + channel * whole(clip, 3), clip.target + 4 * channel * clip.length
        done, first = 0, whole(clip, 4)
        while done < clip.length:
            count = min(length - first, clip.length - done)
            copy_bytes(target + 4 * done, recording + 4 * first, 4 * count)
            done, first = done + count, 0
    _add_signal(clip, number(clip, 0))
    return 0


@routine
def add_generated(clip: Clip) -> int:
    """Parameters: the SNR, the noise's key, and the address and the number of the pairs of sections that colour it."""
    key, sections, pairs = whole(clip, 1), whole(clip, 2), whole(clip, 3)
    block, drawn = clip.work + filters.CASCADE_BYTES, 0
    for channel in range(clip.channels):
        for first in range(-_BLOCK if pairs else 0, clip.length, _BLOCK):
            count = min(_BLOCK, clip.length - first)
            fill_normal(key, drawn, count, 0.0, 1.0, block)
            drawn += count + -count % 16
            if pairs:
                filters.cascade(block, block, count, sections, pairs, clip.work, first < 0)
            if first >= 0:
                copy_bytes(clip.target + 4 * (channel * clip.length + first), block, 4 * count)
    _add_signal(clip, number(clip, 0))
    return 0
