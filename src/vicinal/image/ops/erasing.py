"""Ops that blank out a rectangle. They work before and after ToTensor, and leave targets as they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import quick
from vicinal.core.keys import Keys, fraction_at
from vicinal.image import primitives
from vicinal.image.ops.base import ALL_DTYPES, AnyPixels, Chancy, Fill, check_fill_suits, checked_fill
from vicinal.image.plan import Meta

_TRIES = 10


class _Erasing(AnyPixels, Chancy):
    dtypes = (*ALL_DTYPES, "float16")
    follows_floats = True
    other_draws = ("the rectangle",)

    @staticmethod
    def _checked_value(op: Any, name: str, value: Any) -> Any:
        return checks.option(op, name, value, ("random",)) if isinstance(value, str) else checked_fill(op, value, name)

    def _step(self, keys: Keys, meta: Meta, box: Any, value: Any, name: str = "noise") -> Floats:
        if value == "random":
            return primitives.erase(len(keys), box, {}, keys.streams(name))
        if len(value) > 1:
            check_fill_suits(self, value, meta.channels, keys.rows)
        return primitives.erase(len(keys), box, self._filled)

    @cached_property
    def _filled(self: Any) -> primitives.Columns:
        return primitives.outside(self.value if hasattr(self, "value") else self.fill)


@dataclass(frozen=True)
class RandomErasing(_Erasing):
    """Erase a share `scale` of the area, with a height over width in `ratio` (Zhong et al. 2020).

    `value` is a level, three, or "random": standard normal noise in floats, and any level in whole numbers.
    """

    p: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: Any = 0
    inplace: bool = False

    def __post_init__(self) -> None:
        self._check_chance()
        self._set(
            scale=checks.span(self, "scale", self.scale, checks.number, 0, 1),
            ratio=checks.span(self, "ratio", self.ratio, checks.number, 1e-6, 1e6),
            value=self._checked_value(self, "value", self.value),
            inplace=checks.flag(self, "inplace", self.inplace),
        )

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        box = top, left, height, width = tuple(
            _boxes(keys.streams("box"), meta.height, meta.width, self.scale, self.ratio)
        )
        step = self._step(keys, meta, box, self.value)
        return self.by_chance(keys, (step,), top=top, left=left, height=height, width=width)


@quick
def _boxes(keys: Ints, heights: Ints, widths: Ints, scale: tuple[float, float], ratio: tuple[float, float]) -> Ints:
    """The first of ten tries that fits, else an empty one."""
    boxes = np.zeros((4, len(keys)), np.int64)
    for row, key in enumerate(keys):
        for attempt in range(_TRIES):
            area = heights[row] * widths[row] * (scale[0] + (scale[1] - scale[0]) * fraction_at(key, 2 + 2 * attempt))
            shape = ratio[0] * (ratio[1] / ratio[0]) ** fraction_at(key, 3 + 2 * attempt)
            height, width = round(math.sqrt(area * shape)), round(math.sqrt(area / shape))
            if height < heights[row] and width < widths[row]:
                boxes[0, row] = int(fraction_at(key, 0) * (heights[row] - height + 1))
                boxes[1, row] = int(fraction_at(key, 1) * (widths[row] - width + 1))
                boxes[2, row], boxes[3, row] = height, width
                break
    return boxes


@dataclass(frozen=True)
class Cutout(_Erasing):
    """Erase `holes` squares of `size` pixels, centred anywhere in the picture (DeVries and Taylor 2017)."""

    size: int | Sequence[int]
    holes: int | Sequence[int] = 1
    fill: Fill | str = 0
    p: float = 1.0

    def __post_init__(self) -> None:
        self._check_chance()
        self._set(
            size=checks.span(self, "size", self.size, checks.whole_number, 0, 1_000_000),
            holes=checks.span(self, "holes", self.holes, checks.whole_number, 0, 1000),
            fill=self._checked_value(self, "fill", self.fill),
        )

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        boxes = squares(keys.streams("holes"), meta.height, meta.width, self.size, self.holes)
        steps = [self._step(keys, meta, box, self.fill, f"noise {hole}") for hole, box in enumerate(boxes)]
        return self.by_chance(keys, steps, boxes=boxes.transpose(2, 0, 1))


@quick
def squares(keys: Ints, heights: Ints, widths: Ints, size: tuple[int, int], holes: tuple[int, int]) -> Ints:
    """By hole: the tops, lefts, heights and widths, cut at the picture's edges."""
    boxes = np.zeros((holes[1], 4, len(keys)), np.int64)
    for row, key in enumerate(keys):
        for hole in range(holes[0] + int(fraction_at(key, 0) * (holes[1] - holes[0] + 1))):
            side = size[0] + int(fraction_at(key, 1 + 3 * hole) * (size[1] - size[0] + 1))
            for axis, length in ((0, heights[row]), (1, widths[row])):
                start = int(fraction_at(key, 2 + 3 * hole + axis) * length) - side // 2
                boxes[hole, axis, row], boxes[hole, 2 + axis, row] = (
                    max(start, 0),
                    min(start + side, length) - max(start, 0),
                )
    return boxes
