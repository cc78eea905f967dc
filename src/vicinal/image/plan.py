"""The plan for a chunk of images: the steps that its ops drew, run in one kernel call."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.plan import CHECKED_BY, Plan
from vicinal.core.samples import Samples
from vicinal.core.sink import Sink
from vicinal.image import fusion, primitives
from vicinal.image.layer import Layer
from vicinal.image.masks import Masks
from vicinal.image.output import Output, Rescaling
from vicinal.image.pictures import BYTE, Pictures
from vicinal.image.points import CHECKED, Points

_MOVING = np.arange(primitives.WINDOW, primitives.ELASTIC + 1)
_USUAL_PASSES = 5


class Meta:
    """What an op may know of its rows' pictures when it gets them.

    For compiled code, `states[row]` begins with the height and the width, for each of `rows`.
    """

    def __init__(self, states: Ints, rows: Ints, dtype: np.dtype[Any], points: Points | None) -> None:
        self.states, self.rows, self.dtype, self.points = states, rows, dtype, points

    @property
    def height(self) -> Ints:
        return self.states[:, fusion.HEIGHT][self.rows]

    @property
    def width(self) -> Ints:
        return self.states[:, fusion.WIDTH][self.rows]

    @property
    def channels(self) -> Ints:
        return self.states[:, fusion.CHANNELS][self.rows]


class ImagePlan(Plan):
    _layer: Layer | None = None
    _masks: Masks | None = None
    _points: Points | None = None
    _converted = _erased_floats = _has_ops = False

    def _start(self, user: str, guesses_layout: bool = False) -> Layer:
        """Not before the first op is known, so that an error can name it."""
        layer = self._layer = Layer(self.samples, user, guesses_layout)
        self._output = Output(layer.dtype, layer.dtype, layer.planar)
        self._passes, self._states = fusion.start(layer.table, _USUAL_PASSES)
        self._most_passes, self._fills = 0, _range_of(layer.dtype)
        self._is_everyday = layer.dtype == BYTE and layer.has_usual_channels and "planar" not in self.samples.settings
        if targets := self.samples.targets:
            if "masks" in targets:
                self._masks = Masks(targets["masks"], layer.table)
            if "boxes" in targets or "keypoints" in targets:
                self._points = Points(self.samples, layer.table)
        return layer

    def accepts(self, op: Op, keys: Keys) -> bool:
        if not self._converted:
            return op.plan_type is ImagePlan
        if isinstance(op, Rescaling):
            return self._output.rescaling is None and not self._erased_floats and len(keys) == len(self.samples)
        return op.plan_type is ImagePlan and getattr(op, "follows_floats", False)

    def add(self, op: Any, keys: Keys) -> None:
        layer = self._layer or self._start(type(op).__name__, op.follows_floats)
        self._has_ops = True
        meta = Meta(self._states, keys.rows, self._output.dtype, self._points)
        if not (self._is_everyday or self._converted):
            op.check_pixels(meta, keys, "planar" in self.samples.settings)
        if op.changes_dtype or isinstance(op, Rescaling):
            keys.note(op)
            self._output, self._converted = op.convert(self._output, meta.channels), True
            self._fills = (-math.inf, math.inf)
            return
        for steps in op.lower(keys, meta):
            if self._converted or layer.dtype == np.float16:
                steps, self._erased_floats = steps.copy(), True
                steps[:, primitives.IS_LATE] = 1
            self._append(op, steps, keys.rows)

    def _append(self, op: Op, steps: Floats, rows: Ints) -> None:
        if self._most_passes == self._passes.shape[1]:
            self._passes = np.concatenate([self._passes, self._passes], axis=1)
        # A source pins its samples if their labels might name places. That stops only the steps that move pixels.
        if (why := self.samples.settings.get("pinned")) and np.isin(steps[:, primitives.KIND], _MOVING).any():
            raise RowError(f"{type(op).__name__} moves pixels, but {why}", int(rows[0]))
        if self._points is not None:
            self._points.move(steps, rows, self._states)
        most, fault, row = fusion.append(self._passes, self._states, steps, rows, *self._fills)
        self._most_passes = max(self._most_passes, most)
        if fault == fusion.TOO_LARGE:
            height, width = self._states[row, :2]
            problem = f"{type(op).__name__} would make a picture of {width}x{height}"
            raise RowError(f"{problem}, more than the limit of {primitives.MAX_PIXELS:,} pixels. Pass max_size.", row)
        if fault == fusion.BAD_FILL:
            wanted = f"from {self._fills[0]:g} to {self._fills[1]:g} for {self._output.dtype} pixels"
            raise RowError(f"{type(op).__name__}: fill must be {wanted}", row)

    def trunk(self) -> Samples:
        if self._has_ops or not isinstance(self.samples, Pictures):
            return self.result()
        for pictures in (self.samples, *self.samples.targets.values()):
            if isinstance(pictures, Pictures):
                pictures.load()
        return self.samples

    def replay(self) -> Callable[[Array], Array] | None:
        return None if self._layer is None else self._layer.replay(self._passes, self._states, self._output)

    def write(self, sink: Sink) -> None:
        layer, samples = self._layer or self._start("With targets, vicinal", guesses_layout=True), self.samples
        sink.settings = settings = {**samples.settings, "planar": True} if self._converted else samples.settings
        if self._points is not None:
            sink.settings = {**settings, "box_format": CHECKED}
        layer.write(self._passes, self._states, self._output, sink)
        if samples.targets:
            for name, rows in {**samples.targets, **(self._points.targets() if self._points else {})}.items():
                if name == "masks" and self._masks is not None:
                    self._masks.write(self._passes, self._states, settings.get("mask_fill", 0), sink.part(name))
                else:
                    sink.keep(name, rows)


@cache
def _range_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    return (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)) if dtype.kind in "iu" else (-math.inf, math.inf)


CHECKED_BY.update(dict.fromkeys(("masks", "boxes", "keypoints"), ImagePlan))
