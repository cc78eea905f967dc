"""Convolution with a room's response, by overlap-save.

The response is cut into at most eight parts of one block each, so one transform serves them all. A transform of the
clip takes sixteen blocks: eight neighbours as its real parts, and eight from the clip's second half as imaginary ones.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from vicinal.audio.kernels import fft
from vicinal.audio.kernels.basic import copy_padded, energy, floats
from vicinal.audio.kernels.run import Clip, whole
from vicinal.core.arrays import Array, Ints
from vicinal.core.jit import inline, routine
from vicinal.core.simd import F32x8, copy_bytes, gather, lane_numbers, pointer, shuffler, splat, store

MAX_TAPS = 2**22
_SMALLEST_BLOCK = 64
_one_lane_on = shuffler(range(7, 15))


def block_sizes(taps: Ints, length: Ints) -> Ints:
    """No more of a response can reach a clip than the clip's length, to each side of the peak."""
    eighth = np.maximum(np.minimum(taps, 2 * length - 1) / 8, _SMALLEST_BLOCK)
    return np.asarray(1 << np.ceil(np.log2(eighth)).astype(np.int64))


@cache
def tables(block: int) -> tuple[Array, Ints, Ints]:
    """The roots, each frequency's place, and each place's frequency, the last two in bytes."""
    places = fft.places(2 * block)
    return fft.roots(2 * block), places * fft.ELEMENT, places.argsort() * fft.ELEMENT


def work_bytes(block: int) -> int:
    return 4 * 2 * block * fft.ELEMENT + 4 * 9 * block


@inline
def _peak(clip: Clip) -> int:
    taps, largest, found = whole(clip, 1), np.float32(0), 0
    for channel in range(clip.channels if whole(clip, 2) else 1):
        values = floats(whole(clip, 0) + channel * whole(clip, 2))
        for at in range(taps):
            if abs(values[at]) > largest:
                largest, found = abs(values[at]), at
    return found


@routine
def _into_lanes(data: int, source: int, length: int, first: int, block: int, count: int, spare: int) -> None:
    """Fill one half of each element with `count` values and then zeros. Each lane starts a block after the last."""
    copy_padded(spare, source, length, first, 7 * block + count)
    offsets = lane_numbers() * (4 * block)
    for at in range(count):
        store(data + fft.ELEMENT * at, gather(spare + 4 * at, offsets, F32x8))
    for at in range(count, 2 * block):
        store(data + fft.ELEMENT * at, splat(0, F32x8))


@inline
def _out_of_lanes(target: int, count: int, data: int, places: Any, block: int, spare: int) -> None:
    """The second half of each lane's values, one lane after another."""
    samples = floats(spare)
    for at in range(block):
        lanes = floats(data + places[block + at])
        for lane in range(8):
            samples[lane * block + at] = lanes[lane]
    copy_bytes(target, spare, 4 * min(max(count, 0), 8 * block))


@inline
def _filtered(earlier: int, later: int, response: int, parts: int) -> tuple[Any, Any]:
    """One frequency: each part of the response takes the block before the one that the last part took."""
    (old_real, old_imaginary), (real, imaginary) = fft.element(earlier), fft.element(later)
    weights = floats(response)
    sum_real = sum_imaginary = splat(0, F32x8)
    for part in range(parts):
        product = fft.turned(real, imaginary, (weights[part], weights[8 + part]))
        sum_real, sum_imaginary = sum_real + product[0], sum_imaginary + product[1]
        real, imaginary = _one_lane_on(old_real, real), _one_lane_on(old_imaginary, imaginary)
        old_real, old_imaginary = _one_lane_on(old_real, old_real), _one_lane_on(old_imaginary, old_imaginary)
    return sum_real, sum_imaginary


@routine
def _convolve(clip: Clip, channel: int, delay: int, parts: int) -> None:
    """From `delay` on, and too loud by the transform's size. The work memory starts with the response's transform."""
    block, roots, places = whole(clip, 3), whole(clip, 4), pointer(whole(clip, 5), np.int64)
    frequencies = pointer(whole(clip, 6), np.int64)
    size, group = 2 * block, 8 * block
    room, half = size * fft.ELEMENT, -(-clip.length // (2 * group)) * group
    earlier, later, wet, spare = clip.work + room, clip.work + 2 * room, clip.work + 3 * room, clip.work + 4 * room
    source, target = clip.source + 4 * channel * clip.length, clip.target + 4 * channel * clip.length
    for first in range(-group, half, group):
        earlier, later = later, earlier
        for side in range(2):
            _into_lanes(later + 32 * side, source, clip.length, first + side * half + delay - block, block, size, spare)
        fft.transform(later, size, roots, spare)
        if first >= 0:
            # With the real and the imaginary parts swapped before and after it, a transform is its own inverse.
            for place in range(size):
                at = place * fft.ELEMENT
                real, imaginary = _filtered(earlier + at, later + at, clip.work + at, parts)
                store(wet + frequencies[place], imaginary)
                store(wet + frequencies[place] + 32, real)
            fft.transform(wet, size, roots, spare)
            for side in range(2):
                start = first + side * half
                _out_of_lanes(target + 4 * start, clip.length - start, wet + 32 - 32 * side, places, block, spare)


@routine
def reverberate(clip: Clip) -> int:
    """Parameters: the response's address, its length and its bytes between channels; the block, and its `tables`."""
    peak, block = _peak(clip), whole(clip, 3)
    first, stop = max(peak - clip.length + 1, 0), min(peak + clip.length, whole(clip, 1))
    spare, count = clip.work + 4 * 2 * block * fft.ELEMENT, clip.channels * clip.length
    for channel in range(clip.channels):
        if channel == 0 or whole(clip, 2):
            response = whole(clip, 0) + channel * whole(clip, 2)
            _into_lanes(clip.work, response, stop, first, block, block, spare)
            _into_lanes(clip.work + 32, response, 0, 0, block, 0, spare)
            fft.transform(clip.work, 2 * block, whole(clip, 4), spare)
        _convolve(clip, channel, peak - first, -(-(stop - first) // block))
    target, wet = floats(clip.target), energy(clip.target, count)
    if wet > 0:
        gain = np.float32(math.sqrt(energy(clip.source, count) / wet))
        for at in range(count):
            target[at] *= gain
    else:
        copy_bytes(clip.target, clip.source, 4 * count)
    return 0
