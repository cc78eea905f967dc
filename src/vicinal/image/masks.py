"""Masks take their picture's passes that move pixels, and keep every id."""

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.places import EXIF_HINT
from vicinal.core.samples import Listed, Samples
from vicinal.core.sink import Sink
from vicinal.image import fusion
from vicinal.image.layer import Layer
from vicinal.image.output import Output


class Masks:
    def __init__(self, masks: Samples, sizes: Ints) -> None:
        """`sizes` begins with each picture's height and width."""
        for row, item in enumerate(masks.items if isinstance(masks, Listed) else ()):
            if not isinstance(item, np.ndarray):
                raise RowError(f"its mask must be an array, a tensor or a PIL image, got {item!r:.80}", row)
        self._layer = layer = Layer(masks, "As a mask, vicinal", is_mask=True)
        if layer.dtype.kind not in "biuf" or layer.dtype == np.float16 or not layer.dtype.isnative:
            raise RowError(f"a mask must hold whole numbers, booleans, float32 or float64, got {layer.dtype}")
        differing = (layer.table[:, :2] != sizes[:, :2]).any(axis=1)
        if differing.any():
            row = int(differing.argmax())
            raise RowError(_mismatch(layer.table[row, :3].tolist(), sizes[row, :2].tolist()), row)

    def write(self, passes: Floats, states: Ints, fill: float, sink: Sink) -> None:
        layer = self._layer
        passes, states, *fills = fusion.for_masks(passes, states, layer.table, float(fill))
        for used in fills if layer.dtype.kind != "f" else ():
            lowest, highest = (
                (0, 1) if layer.dtype.kind == "b" else (np.iinfo(layer.dtype).min, np.iinfo(layer.dtype).max)
            )
            if used != int(used) or not lowest <= used <= highest:
                raise RowError(f"mask_fill={used:g} does not fit a mask of {layer.dtype}")
        layer.write(passes, states, Output(layer.dtype, layer.dtype, layer.planar), sink)


def _mismatch(mask: list[int], picture: list[int]) -> str:
    problem = f"its mask is {mask[1]}x{mask[0]}, but its picture is {picture[1]}x{picture[0]}."
    if mask[1:] == picture:
        return f"{problem} In an array, several masks go on the last axis, unless each has a box."
    return f"{problem} {EXIF_HINT}" if mask[1::-1] == picture else f"{problem} Give a mask of the picture's size."
