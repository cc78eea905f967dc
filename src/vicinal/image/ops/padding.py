"""Ops that put the picture on a larger canvas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import quick
from vicinal.core.keys import Keys, fraction_at
from vicinal.core.op import Op
from vicinal.image import primitives
from vicinal.image.ops.base import AnyPixels, Chancy, Fill, Filling, Interpolation, Size, checked_size, method
from vicinal.image.ops.windows import copies, rectangles
from vicinal.image.plan import Meta

_MAX_PADDING = 1_000_000


def checked_padding(op: Op, padding: Any) -> tuple[int, ...]:
    """As (left, top, right, bottom)."""
    given = checks.listed(0 if padding is None else padding)
    if len(given) not in (1, 2, 4):
        checks.refuse(op, "padding", "1, 2 or 4 whole numbers", padding)
    return tuple(checks.whole_number(op, "padding", side, 0, _MAX_PADDING) for side in given) * (4 // len(given))


@dataclass(frozen=True)
class Pad(AnyPixels, Filling):
    """Pad by one width, by (x, y) or by (left, top, right, bottom)."""

    padding: int | Sequence[int]
    fill: Fill = 0
    padding_mode: str = "constant"
    other_draws = ()

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(padding=checked_padding(self, self.padding))

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        left, top, right, bottom = self.padding
        keys.note(self)
        height, width = meta.height + (top + bottom), meta.width + (left + right)
        return (primitives.window(len(keys), -top, -left, height, width, self._outside),)


@dataclass(frozen=True)
class RandomZoomOut(AnyPixels, Filling, Chancy):
    """Put the picture at a random place on a canvas whose sides are `side_range` times its own."""

    fill: Fill = 0
    side_range: Sequence[float] = (1.0, 4.0)
    p: float = 0.5
    other_draws = ("the canvas",)

    def __post_init__(self) -> None:
        self._check_filling()
        self._check_chance()
        self._set(side_range=checks.span(self, "side_range", self.side_range, checks.number, 1, 1000))

    @cached_property
    def _template(self) -> Floats:
        return primitives.window(1, 0, 0, 0, 0, self._outside)

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        canvases = _canvases(keys.streams("canvas"), meta.states, meta.rows, self._template, self.side_range)
        return self.by_chance(keys, (canvases,), **rectangles(keys, canvases))


@quick
def _canvases(keys: Ints, sizes: Ints, rows: Ints, template: Floats, scale: tuple[float, float]) -> Floats:
    steps = copies(template, len(rows))
    for number, row in enumerate(rows):
        factor = scale[0] + (scale[1] - scale[0]) * fraction_at(keys[number], 2)
        for axis in range(2):
            side = int(sizes[row, axis] * factor)
            steps[number, primitives.ROWS + axis] = side
            steps[number, primitives.TOP + axis] = -int((side - sizes[row, axis]) * fraction_at(keys[number], axis))
    return steps


@dataclass(frozen=True)
class Letterbox(AnyPixels, Filling):
    """Resize to just fit in `size`, keeping the shape, and pad both sides evenly up to it."""

    size: Size
    interpolation: Interpolation = "bilinear"
    fill: Fill = 114
    other_draws = ()

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(size=checked_size(self, self.size))

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        (rows, columns), sides = self.size, np.array((meta.height, meta.width))
        height, width = np.maximum(np.rint(sides * np.minimum(rows / sides[0], columns / sides[1])), 1)
        top, left = (rows - height) // 2, (columns - width) // 2
        keys.note(self, top=top, left=left, height=height, width=width)
        resize = primitives.resample(len(keys), height, width, method(self.interpolation))
        return resize, primitives.window(len(keys), -top, -left, rows, columns, self._outside)
