"""A chunk's pictures or its masks, from where they lie to a sink."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.samples import Samples, Stacked
from vicinal.core.sink import Sink, fresh_like
from vicinal.image import fusion, primitives
from vicinal.image.backends.cpu.run import backend_for
from vicinal.image.output import Output
from vicinal.image.pictures import ADDRESS, HEIGHT, ROW_STEP, Pictures, picture_table, seems_turned

_CHANNELS_FIRST = np.array([fusion.CHANNELS, fusion.HEIGHT, fusion.WIDTH])
_LINE_BY_LINE = (primitives.LEVELS, primitives.GAMMA, primitives.HUE, primitives.CHANNELS, primitives.FLIP_X)
_MOST_JOINED_PIXELS = 1 << 20


class Layer:
    dtype: np.dtype[Any]
    table: Ints

    def __init__(self, samples: Samples, user: str, guesses_layout: bool = False, is_mask: bool = False) -> None:
        """`guesses_layout` takes float arrays whose channels seem to be first as they are."""
        self._samples = samples
        self.planar = samples.tensors or samples.settings.get("planar", False)
        if isinstance(samples, Pictures):
            self.table, self.dtype, self._has_channel_axis = samples.table, samples.dtype, samples.has_channel_axis
            self.has_usual_channels = samples.has_usual_channels
            return
        is_stack = type(samples) is Stacked and samples.array.dtype.kind in "biufc"
        found: Any = samples if is_stack else samples.locate()
        if found is None:
            raise RowError(
                f"{user} takes an image as an array, a tensor or a PIL image. Read a file with vicinal.image.read."
            )
        self._found = found  # keeps the memory alive
        self.dtype, first = (
            (found.array.dtype, found.array.shape[1:]) if is_stack else (found.dtype, found.shapes[0].tolist())
        )
        self._has_channel_axis = len(first) == 3
        if guesses_layout and self._has_channel_axis and self.dtype.kind == "f" and not self.planar:
            self.planar = has_channels_first(*first)
        self.table, self.has_usual_channels = picture_table(found, self.planar, user, is_mask)

    def _shapes(self, states: Ints, output: Output) -> Ints:
        if not (self._has_channel_axis or output.converts or states[:, fusion.CHANNELS].max() > 1):
            return states[:, :2]
        return states.take(_CHANNELS_FIRST, axis=1) if output.planar else states[:, :3]

    def write(self, passes: Floats, states: Ints, output: Output, sink: Sink) -> None:
        samples, targets = self._samples, None
        runs: Iterable[tuple[int, int]] = [(0, len(states))]
        if isinstance(samples, Pictures):
            runs = samples.fetch(fusion.source_regions(passes, states, self.table))
        for start, stop in runs:
            if targets is None:  # not before now, so that a damaged file never sets a batch's shape
                targets = sink.place(self._shapes(states, output), output.dtype, samples.tensors)
            backend_for(output).run(self.table, passes, states, targets, sink.has_slack, start, stop)

    def replay(self, passes: Floats, states: Ints, output: Output) -> Callable[[Array], Array]:
        table, backend, rows = self.table, backend_for(output), len(states)
        fresh = fresh_like((rows, *self._shapes(states, output)[0].tolist()), output.dtype)
        first, (height, width, _, count) = table.item(0, ADDRESS), states[0]
        follow_on = rows > 1 and table[1, ADDRESS] - first == table[0, HEIGHT] * table[0, ROW_STEP]
        by_line = count == 0 or (count == 1 and passes[0, 0, primitives.KIND] in _LINE_BY_LINE)
        if follow_on and by_line and not output.planar and rows * height * width <= _MOST_JOINED_PIXELS:
            # As one tall picture: for small ones, starting on each costs as much as its pixels do.
            table, states = table[:1].copy(), states[:1].copy()
            table[0, HEIGHT] = states[0, fusion.HEIGHT] = rows * height
            rows = 1

        def again(stack: Array) -> Array:
            result, targets = fresh()
            backend.run(table, passes, states, targets, True, 0, rows, stack.ctypes.data - first)
            return result

        return again


def has_channels_first(first: int, middle: int, last: int) -> bool:
    """For a float array whose past is unknown."""
    return seems_turned(first, middle, last) or (first in (1, 3) and last not in (1, 3))
