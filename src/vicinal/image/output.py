"""The form in which pictures leave a plan."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.op import Op


class Rescaling(Op):
    """An op that gives `(value - mean) / std` for each channel, which a plan can fuse with making floats."""

    mean: Sequence[float]
    std: Sequence[float]
    keeps_positions = True

    def rescale(self, planes: Array) -> Array:
        """For floats of shape (..., channels, height, width)."""
        mean, std = (np.asarray(values, planes.dtype).reshape(-1, 1, 1) for values in (self.mean, self.std))
        return np.asarray((planes - mean) / std)


class Output(NamedTuple):
    source: np.dtype[Any]  # what the kernels work in
    dtype: np.dtype[Any]
    planar: bool  # channels first
    converts: bool = False  # to floats, with a whole-number type's highest level at 1
    rescaling: Rescaling | None = None
    most_channels: int = 3


def level_values(output: Output) -> Array:
    """What each level of each channel of uint8 becomes, of shape (3, 1, 256)."""
    values = np.tile((np.arange(256, dtype=np.float32) / np.float32(255)).astype(output.dtype), (3, 1, 1))
    return values if output.rescaling is None else output.rescaling.rescale(values)
