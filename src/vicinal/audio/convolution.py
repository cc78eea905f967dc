"""A clip as it would sound in a room."""

import math

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.extras import require

_SMALLEST_TRANSFORM = 4096
_GROUP = 1 << 19  # values transformed in one call


def in_room(clip: Array, response: Array) -> Array:
    """Both are (channels, time); one channel of `response` serves any number. A silent one changes nothing."""
    length, peak = clip.shape[1], int(np.abs(response).argmax()) % response.shape[1]
    first = max(peak - length + 1, 0)  # no more of the response than can reach the clip
    wet = _convolved(clip, response[:, first : peak + length], peak - first)
    before, after = _energy(clip), _energy(wet)
    if not after > 0:
        return clip
    wet *= np.float32(math.sqrt(before / after))
    return wet


def _energy(clip: Array) -> float:
    return float(np.einsum("ct,ct->", clip, clip, dtype=np.float64))


def _convolved(clip: Array, response: Array, delay: int) -> Array:
    """From `delay` on, by overlap-save."""
    fft = require("scipy.fft", "audio", "Reverb")
    (channels, length), taps = clip.shape, response.shape[1]
    size = max(1 << (4 * taps).bit_length() - 1, _SMALLEST_TRANSFORM)
    if length + taps <= 2 * size:
        size = fft.next_fast_len(length + taps - 1, real=True)
        product = fft.rfft(clip, size) * fft.rfft(response, size)
        return np.asarray(fft.irfft(product, size, overwrite_x=True)[:, delay : delay + length])
    hop, spectrum = size - taps + 1, fft.rfft(response, size)[:, None]
    blocks, lead = -(-length // hop), taps - 1 - delay
    padded, wet = (
        np.zeros((channels, blocks * hop + taps - 1), np.float32),
        np.empty((channels, blocks, hop), np.float32),
    )
    padded[:, lead : lead + length] = clip
    windows, group = np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, ::hop], max(_GROUP // size, 4)
    for start in range(0, blocks, group):
        product = fft.rfft(windows[:, start : start + group])
        product *= spectrum
        wet[:, start : start + group] = fft.irfft(product, size, overwrite_x=True)[..., taps - 1 :]
    return wet.reshape(channels, -1)[:, :length]
