"""Flips, turns and the warps of the policies. Each takes a number or a (low, high) range, and a chance `p`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.core.keys import Keys
from vicinal.image import primitives
from vicinal.image.ops.base import AnyPixels, ChanceOp, Chancy, Fill, Filling, Interpolation, Span, method
from vicinal.image.plan import Meta


@dataclass(frozen=True)
class RandomHorizontalFlip(AnyPixels, ChanceOp):
    """Swap left and right, with chance `p`."""

    p: float = 0.5

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.FLIP_X)


@dataclass(frozen=True)
class RandomVerticalFlip(AnyPixels, ChanceOp):
    """Swap top and bottom, with chance `p`."""

    p: float = 0.5

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.FLIP_Y)


@dataclass(frozen=True)
class Transpose(AnyPixels, ChanceOp):
    """Swap rows and columns, with chance `p`."""

    p: float = 0.5

    def step(self, rows: int, values: None) -> Floats:
        return primitives.transpose(rows)


_NOTHING = primitives.step(1, primitives.NOTHING)
# The two steps of 0 to 3 quarter turns.
_QUARTER_TURNS = (
    np.concatenate(
        [_NOTHING, primitives.transpose(1, 0, 1), primitives.step(1, primitives.FLIP_Y), primitives.transpose(1, 1, 0)]
    ),
    np.concatenate([_NOTHING, _NOTHING, primitives.step(1, primitives.FLIP_X), _NOTHING]),
)


@dataclass(frozen=True)
class RandomRotate90(AnyPixels, Chancy):
    """Turn anticlockwise by a whole number of quarter `turns`. An odd number swaps the sides."""

    turns: int | Sequence[int] = (0, 3)
    p: float = 1.0

    def __post_init__(self) -> None:
        self._check_chance()
        self._set(turns=checks.span(self, "turns", self.turns, checks.whole_number, -4, 4))

    @property
    def other_draws(self: Any) -> Sequence[str]:
        return ("turns",) * (self.turns[0] < self.turns[1])

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        turns = keys.integers("turns", *self.turns)
        steps = [table.take(turns, axis=0, mode="wrap") for table in _QUARTER_TURNS]
        return self.by_chance(keys, steps, turns=turns)


def cosine_and_sine(degrees: Any) -> tuple[Any, Any]:
    """Rounded, which makes quarter turns exact."""
    radians = np.radians(degrees)
    return np.rint(np.cos(radians) * 1e15) / 1e15, np.rint(np.sin(radians) * 1e15) / 1e15


@dataclass(frozen=True)
class Warping(AnyPixels, Filling, ChanceOp):
    padding_mode: str = field(default="constant", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_filling()

    def _warp(self: Any, rows: int, **geometry: Any) -> Floats:
        return primitives.warp(rows, method(self.interpolation), self._outside, **geometry)


@dataclass(frozen=True)
class Rotate(Warping):
    """Turn anticlockwise about the centre."""

    degrees: Span
    interpolation: Interpolation = "nearest"
    fill: Fill = 0
    p: float = 1.0
    drawn = "degrees"
    limits = (-3600, 3600)

    def step(self, rows: int, values: Any) -> Floats:
        cos, sin = cosine_and_sine(values)
        return self._warp(rows, matrix=(cos, -sin, sin, cos), centre=(0.5, 0.5))


@dataclass(frozen=True)
class _Shear(Warping):
    slope: Span
    interpolation: Interpolation = "nearest"
    fill: Fill = 0
    p: float = 1.0
    drawn = "slope"
    limits = (-8, 8)  # keeps the coordinates of the longest picture within 32 bits


class ShearX(_Shear):
    """Move each row left by `slope` times its distance from the top edge."""

    def step(self, rows: int, values: Any) -> Floats:
        return self._warp(rows, matrix=(1, values, 0, 1))


class ShearY(_Shear):
    """Move each column up by `slope` times its distance from the left edge."""

    def step(self, rows: int, values: Any) -> Floats:
        return self._warp(rows, matrix=(1, 0, values, 1))


@dataclass(frozen=True)
class _Translate(Warping):
    pixels: Span | None = None
    fraction: Span | None = None
    interpolation: Interpolation = "nearest"
    fill: Fill = 0
    p: float = 1.0
    axis: ClassVar[int]

    def __post_init__(self) -> None:
        if (self.pixels is None) == (self.fraction is None):
            checks.refuse(self, "exactly one of pixels and fraction", "given", (self.pixels, self.fraction))
        if self.pixels is None:
            self._set(drawn="fraction", limits=(-1, 1))
        else:
            self._set(drawn="pixels", limits=(-1_000_000, 1_000_000), whole=True)
        super().__post_init__()

    def step(self, rows: int, values: Any) -> Floats:
        if self.pixels is None:
            values = values * (1 + 1e-14)  # or 0.29 of 100 would fall just short of 29, and be cut to 28
        offset = (0, values) if self.axis else (values, 0)
        return self._warp(rows, **{"share" if self.pixels is None else "shift": offset})


class TranslateX(_Translate):
    """Move right by whole `pixels`, or by a `fraction` of the width cut to whole pixels."""

    axis = 0


class TranslateY(_Translate):
    """Move down by whole `pixels`, or by a `fraction` of the height cut to whole pixels."""

    axis = 1
