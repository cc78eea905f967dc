"""Ops that put the picture on a larger canvas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.image import primitives
from vicinal.image.ops.base import AnyPixels, Chancy, Fill, Filling, Interpolation, Size, checked_size, method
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

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        sides = np.array((meta.height, meta.width))
        canvas = (sides * keys.between("side", *self.side_range)).astype(np.int64)
        corner = ((canvas - sides) * keys.uniforms("place", 2).T).astype(np.int64)
        (top, left), (height, width) = corner, canvas
        step = primitives.window(len(keys), -top, -left, height, width, self._outside)
        return self.by_chance(keys, (step,), top=top, left=left, height=height, width=width)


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
