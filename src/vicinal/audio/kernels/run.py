"""Taking each clip through all its steps while it is in the CPU's cache."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.jit import address_of, inline, kernel, signed
from vicinal.core.simd import call, load

# A step has a record of float64 for each of its rows: these columns, then the primitive's parameters.
CODE, CHANNELS, BANDS, LENGTH, START, STOP, NEW_LENGTH, PARAMETERS = range(8)


class Clip(NamedTuple):
    """What a primitive gets. It reads `source` and fills `target`, both float32 in C order, and nothing beyond them."""

    source: int
    target: int
    work: int  # memory of the size that the step asked for
    parameters: int
    channels: int
    bands: int  # of a spectrogram, and 1 for a waveform
    length: int
    start: int  # the signal lies from here to `stop`. The rest is padding
    stop: int
    new_length: int


Primitive = Callable[[Clip], int]


@cache
def code_of(primitive: Primitive) -> int:
    return address_of(primitive, (numba.typeof(Clip(*[0] * len(Clip._fields))),))


@inline
def number(clip: Clip, position: int) -> Any:
    """One of the parameters."""
    return load(clip.parameters + 8 * position, np.float64)


@inline
def whole(clip: Clip, position: int) -> int:
    return signed(number(clip, position))


@inline
def _column(record: int, column: int) -> int:
    return signed(load(record + 8 * column, np.float64))


@kernel
def run(records: Ints, sources: Ints, targets: Ints, scratch: int, half: int) -> None:
    """`records` has an address for each step and row, or 0. Results on the way take turns in `scratch`'s halves."""
    for row in range(len(sources)):
        last = len(records) - 1
        while records[last, row] == 0:
            last -= 1
        source, side = sources[row], 0
        for step in range(last + 1):
            record = records[step, row]
            if record:
                target = targets[row] if step == last else scratch + side * half
                clip = Clip(
                    source,
                    target,
                    scratch + 2 * half,
                    record + 8 * PARAMETERS,
                    _column(record, CHANNELS),
                    _column(record, BANDS),
                    _column(record, LENGTH),
                    _column(record, START),
                    _column(record, STOP),
                    _column(record, NEW_LENGTH),
                )
                call(_column(record, CODE), (clip,))
                source, side = target, 1 - side
