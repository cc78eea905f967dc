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
from vicinal.image.ops.base import AnyPixels, Chancy, Fill, Filling, Interpolation, Size, checked_size, method, white
from vicinal.image.ops.windows import copies, rectangles
from vicinal.image.plan import Meta

_MAX_PADDING = 1_000_000
_LETTERBOX_GREY = 114
# The shares of the padding that go above and to the left of the picture.
_POSITIONS = {
    "center": (0.5, 0.5),
    "top_left": (0, 0),
    "top_right": (0, 1),
    "bottom_left": (1, 0),
    "bottom_right": (1, 1),
}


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
class PadIfNeeded(AnyPixels, Filling):
    """Pad each side up to its least length, and then up to a multiple of its divisor. `position` is the picture's."""

    min_height: int | None = None
    min_width: int | None = None
    pad_height_divisor: int | None = None
    pad_width_divisor: int | None = None
    position: str = "center"
    padding_mode: str = "constant"
    fill: Fill = 0

    def __post_init__(self) -> None:
        self._check_filling()
        names = ("min_height", "min_width", "pad_height_divisor", "pad_width_divisor")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        if not given:
            checks.refuse(self, "at least one of " + ", ".join(names), "given", None)
        self._set(
            **{name: checks.whole_number(self, name, value, 1, _MAX_PADDING) for name, value in given.items()},
            position=checks.option(self, "position", self.position, (*_POSITIONS, "random")),
        )

    @property
    def other_draws(self) -> Sequence[str]:
        return ("the picture's place",) * (self.position == "random")

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        top, height = self._padded(keys, 0, meta.height, self.min_height, self.pad_height_divisor or 1)
        left, width = self._padded(keys, 1, meta.width, self.min_width, self.pad_width_divisor or 1)
        keys.note(self, top=top, left=left, height=height, width=width)
        return (primitives.window(len(keys), -top, -left, height, width, self._outside),)

    def _padded(self, keys: Keys, axis: int, sides: Ints, least: int | None, divisor: int) -> tuple[Ints, Ints]:
        """The padding before the picture, and the new side."""
        padded = -(-np.maximum(sides, least or 0) // divisor) * divisor
        if self.position == "random":
            return (keys.uniform(("top", "left")[axis]) * (padded - sides + 1)).astype(np.int64), padded
        return (_POSITIONS[self.position][axis] * (padded - sides)).astype(np.int64), padded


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
    """Resize to just fit in `size`, keeping the shape, and pad both sides evenly up to it.

    Without a `fill`, the bars have the grey that is level 114 in uint8.
    """

    size: Size
    interpolation: Interpolation = "bilinear"
    fill: Fill = None
    other_draws = ()

    def __post_init__(self) -> None:
        is_grey = self.fill is None
        self._check_filling()
        self._set(size=checked_size(self, self.size), fill=None if is_grey else self.fill)

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        (rows, columns), sides = self.size, np.array((meta.height, meta.width))
        height, width = np.maximum(np.rint(sides * np.minimum(rows / sides[0], columns / sides[1])), 1)
        top, left = (rows - height) // 2, (columns - width) // 2
        keys.note(self, top=top, left=left, height=height, width=width)
        resize = primitives.resample(len(keys), height, width, method(self.interpolation))
        bars = primitives.outside(self.fill or (_LETTERBOX_GREY * white(meta.dtype) / 255,), mask_fill=self.mask_fill)
        return resize, primitives.window(len(keys), -top, -left, rows, columns, bars)
