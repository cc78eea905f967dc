"""Adding Gaussian noise, in place, so that it can follow ToTensor."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.noise import BLOCK, fill_normal
from vicinal.core.simd import half_bits, is_float, pointer, range_of, view
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture
from vicinal.image.backends.cpu.values import white_of

_PIECE = 256  # pixels
_LARGEST = np.float32(2**30)


@inline
def _from_half(bits: Any) -> Any:
    size = (np.int64(bits) & 0x7FFF) << 13
    value = view(np.int32(size | 0x7F800000 if size >= 0x7C00 << 13 else size), np.float32) * np.float32(2.0**112)
    return -value if np.int64(bits) & 0x8000 else value


@inline
def _interleave(planes: Any, channels: int, pixels: int, out: Any) -> None:
    if channels == 3:
        for x in range(pixels):
            out[3 * x], out[3 * x + 1], out[3 * x + 2] = planes[x], planes[_PIECE + x], planes[2 * _PIECE + x]
        return
    for channel in range(channels):
        for x in range(pixels):
            out[x * channels + channel] = planes[channel * _PIECE + x]


@inline
def _within(value: Any, lowest: Any, highest: Any) -> Any:
    """NaN stays NaN."""
    return lowest if value < lowest else highest if value > highest else value


@inline
def _add(address: int, kind: Any, halves: bool, noise: Any, count: int, clips: bool) -> None:
    values = pointer(address, kind)
    if is_float(kind) or halves:
        low, high = (np.float32(0), np.float32(1)) if clips else (np.float32(-np.inf), np.float32(np.inf))
        for at in range(count):
            if halves:
                values[at] = half_bits(_within(_from_half(values[at]) + noise[at], low, high))
            else:
                values[at] = _within(np.float32(values[at]) + noise[at], low, high)
        return
    # As in torchvision, the noise is cut to a whole number, and without clipping the sum wraps around.
    lowest, highest = (np.int32(range_of(kind)[0]), np.int32(range_of(kind)[1]))
    for at in range(count):
        total = np.int32(np.int32(values[at]) + np.int32(_within(noise[at], -_LARGEST, _LARGEST)))
        values[at] = _within(total, lowest, highest) if clips else total


@routine
def add_noise(picture: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    """Writes into `picture`, which has no gaps, and nothing past it. One plane gets what it would as a channel."""
    channels, pixels = picture.channels, picture.height * picture.width
    if 8 * _PIECE * channels > room:
        return 8 * _PIECE * channels
    halves = step[p.IS_LATE] != 0 and picture.depth == 2  # float16, which Numba lacks
    white = 1.0 if halves else float(white_of(kind))
    key, mean, sigma = int(step[p.KEY]), step[p.NOISE_MEAN] * white, step[p.NOISE_SIGMA] * white
    planes = pointer(work, np.float32)
    noise = planes if channels == 1 else pointer(work + 4 * _PIECE * channels, np.float32)
    for start in range(0, pixels, _PIECE):
        piece = min(_PIECE, pixels - start)
        for channel in range(channels):
            first = (int(step[p.PLANE]) + channel) * ((pixels + BLOCK - 1) & -BLOCK) + start
            fill_normal(key, first, piece, mean, sigma, work + 4 * _PIECE * channel)
        if channels > 1:
            _interleave(planes, channels, piece, noise)
        address = picture.address + start * channels * picture.depth
        _add(address, kind, halves, noise, piece * channels, step[p.CLIPS] != 0)
    return 0
