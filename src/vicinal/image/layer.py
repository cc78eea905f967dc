"""A chunk's pictures or its masks, from where they lie to a sink."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.core.samples import Samples
from vicinal.core.sink import Sink
from vicinal.image import fusion
from vicinal.image.backends.cpu.run import run
from vicinal.image.output import Output
from vicinal.image.pictures import Pictures, picture_table, seems_turned

_CHANNELS_FIRST = np.array([fusion.CHANNELS, fusion.HEIGHT, fusion.WIDTH])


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
        located = self._located = samples.locate()
        if located is not None:
            self.dtype, self._has_channel_axis = located.dtype, located.shapes.shape[1] == 3
            if guesses_layout and self._has_channel_axis and self.dtype.kind == "f" and not self.planar:
                self.planar = has_channels_first(*located.shapes[0].tolist())
        self.table, self.has_usual_channels = picture_table(located, self.planar, user, is_mask)

    def write(self, passes: Floats, states: Ints, output: Output, sink: Sink) -> None:
        if not (self._has_channel_axis or output.converts or states[:, fusion.CHANNELS].max() > 1):
            shapes = states[:, :2]
        else:
            shapes = states.take(_CHANNELS_FIRST, axis=1) if output.planar else states[:, :3]
        samples, targets = self._samples, None
        is_lazy = isinstance(samples, Pictures)
        runs = samples.fetch(fusion.source_regions(passes, states, self.table)) if is_lazy else [(0, len(states))]  # type: ignore[attr-defined]
        for start, stop in runs:
            if targets is None:  # not before now, so that a damaged file never sets a batch's shape
                targets = sink.place(shapes, output.dtype, samples.tensors)
            run(self.table, passes, states, targets, output, sink.has_slack, start, stop)


def has_channels_first(first: int, middle: int, last: int) -> bool:
    """For a float array whose past is unknown."""
    return seems_turned(first, middle, last) or (first in (1, 3) and last not in (1, 3))
