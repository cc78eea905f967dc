"""Adding Gaussian noise, in place, so that it can follow ToTensor."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.noise import BLOCK, fill_normal
from vicinal.core.simd import F32x8, half_bits, is_float, join, load, pointer, range_of, shuffler, store, view
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture
from vicinal.image.backends.cpu.values import white_of

_PIECE = 256  # pixels
_PLANE = 4 * _PIECE
_in_threes = shuffler([8 * (lane % 3) + lane // 3 for lane in range(24)])
_LARGEST = np.float32(2**30)


@inline
def _from_half(bits: Any) -> Any:
    size = (np.int64(bits) & 0x7FFF) << 13
    value = view(np.int32(size | 0x7F800000 if size >= 0x7C00 << 13 else size), np.float32) * np.float32(2.0**112)
    return -value if np.int64(bits) & 0x8000 else value


@inline
def _interleave(planes: int, channels: int, pixels: int, out: int) -> None:
    if channels == 3:
        for at in range(0, 4 * pixels, 32):
            red, green, blue = (
                load(planes + at, F32x8),
                load(planes + _PLANE + at, F32x8),
                load(planes + 2 * _PLANE + at, F32x8),
            )
            pairs, blues = join(red, green), join(blue, blue)
            store(out + 3 * at, _in_threes(pairs, blues))
        return
    for channel in range(channels):
        for x in range(pixels):
            pointer(out, np.float32)[x * channels + channel] = pointer(planes + channel * _PLANE, np.float32)[x]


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
    if 2 * _PLANE * channels > room:
        return 2 * _PLANE * channels
    halves = step[p.IS_LATE] != 0 and picture.depth == 2  # float16, which Numba lacks
    white = 1.0 if halves else float(white_of(kind))
    key, mean, sigma = int(step[p.KEY]), step[p.NOISE_MEAN] * white, step[p.NOISE_SIGMA] * white
    noise = work if channels == 1 else work + _PLANE * channels
    for start in range(0, pixels, _PIECE):
        piece = min(_PIECE, pixels - start)
        for channel in range(channels):
            first = (int(step[p.PLANE]) + channel) * ((pixels + BLOCK - 1) & -BLOCK) + start
            fill_normal(key, first, piece, mean, sigma, work + _PLANE * channel)
        if channels > 1:
            _interleave(work, channels, piece, noise)
        address = picture.address + start * channels * picture.depth
        _add(address, kind, halves, pointer(noise, np.float32), piece * channels, step[p.CLIPS] != 0)
    return 0
