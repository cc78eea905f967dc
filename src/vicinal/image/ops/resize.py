"""Ops that change the scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import quick
from vicinal.core.keys import Keys
from vicinal.image import primitives
from vicinal.image.ops.base import (
    AnyPixels,
    Chancy,
    Interpolation,
    Size,
    Span,
    around_zero,
    checked_interpolation,
    checked_size,
    method,
)
from vicinal.image.ops.windows import note_windows, set_window
from vicinal.image.plan import Meta

_TRIES = 10
_MAX_SIDE = 1_000_000


class _Resizing(AnyPixels):
    interpolation: Interpolation
    antialias: bool | None

    def _check_method(self) -> None:
        antialias = self.antialias is None or checks.flag(self, "antialias", self.antialias)
        self._set(interpolation=checked_interpolation(self, self.interpolation), antialias=antialias)

    def _resized(self, keys: Keys, height: Any, width: Any) -> Sequence[Floats]:
        keys.note(self, height=height, width=width)
        return (primitives.resample(len(keys), height, width, method(self.interpolation, self.antialias)),)


@dataclass(frozen=True)
class Resize(_Resizing):
    """Resize to (height, width), or so that the shorter side is `size` and the longer at most `max_size`."""

    size: Size | None
    interpolation: Interpolation = "bilinear"
    max_size: int | None = None
    antialias: bool | None = True
    other_draws = ()

    def __post_init__(self) -> None:
        self._check_method()
        size: Any = self.size
        if size is not None:
            sides = checked_size(self, size)
            size = sides if len(checks.listed(size)) == 2 else sides[0]
        if isinstance(size, tuple) and self.max_size is not None:
            checks.refuse(self, "max_size", "None when size gives both sides", self.max_size)
        if size is None or self.max_size is not None:
            self._set(
                max_size=checks.whole_number(self, "max_size", self.max_size, (size or 0) + 1, primitives.MAX_PIXELS)
            )
        self._set(size=size)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        size: Any = self.size
        height, width = (
            size
            if isinstance(size, tuple)
            else _keeping_shape(meta.height, meta.width, np.full(len(keys), size or 0), self.max_size or 0)
        )
        return self._resized(keys, height, width)


@quick
def _keeping_shape(heights: Ints, widths: Ints, sizes: Ints, max_size: int) -> tuple[Ints, Ints]:
    """Either limit may be 0, for none."""
    new_heights, new_widths = np.empty(len(heights), np.int64), np.empty(len(heights), np.int64)
    for row, size in enumerate(sizes):
        short, long = min(heights[row], widths[row]), max(heights[row], widths[row])
        if size:
            short, long = size, size * long // short
        if not size or 0 < max_size < long:
            short, long = max(max_size * short // long, 1), max_size
        new_heights[row], new_widths[row] = (long, short) if widths[row] <= heights[row] else (short, long)
    return new_heights, new_widths


@dataclass(frozen=True)
class RandomResize(_Resizing):
    """Resize so that the shorter side is drawn from `min_size` up to, but not including, `max_size`."""

    min_size: int
    max_size: int
    interpolation: Interpolation = "bilinear"
    antialias: bool | None = True

    def __post_init__(self) -> None:
        self._check_method()
        self._set(min_size=checks.whole_number(self, "min_size", self.min_size, 1, _MAX_SIDE))
        self._set(max_size=checks.whole_number(self, "max_size", self.max_size, self.min_size + 1, _MAX_SIDE))

    @property
    def other_draws(self) -> Sequence[str]:
        return ("the size",) * (self.max_size > self.min_size + 1)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        sizes = keys.integers("size", self.min_size, self.max_size - 1)
        return self._resized(keys, *_keeping_shape(meta.height, meta.width, sizes, 0))


@quick
def _scaled(heights: Ints, widths: Ints, factors: Floats) -> tuple[Ints, Ints]:
    for row, factor in enumerate(factors):
        heights[row], widths[row] = max(int(heights[row] * factor), 1), max(int(widths[row] * factor), 1)
    return heights, widths


@dataclass(frozen=True)
class RandomShortestSize(_Resizing):
    """Resize so that the shorter side is one of `min_size`, and the longer at most `max_size`."""

    min_size: int | Sequence[int]
    max_size: int | None = None
    interpolation: Interpolation = "bilinear"
    antialias: bool | None = True

    def __post_init__(self) -> None:
        self._check_method()
        sizes = tuple(
            checks.whole_number(self, "min_size", size, 1, _MAX_SIDE) for size in checks.listed(self.min_size)
        )
        if not sizes:
            checks.refuse(self, "min_size", "a side, or a list of sides", self.min_size)
        self._set(min_size=sizes)
        if self.max_size is not None:
            self._set(max_size=checks.whole_number(self, "max_size", self.max_size, 1, _MAX_SIDE))

    @property
    def other_draws(self: Any) -> Sequence[str]:
        return ("the size",) * (len(set(self.min_size)) > 1)

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        height, width = meta.height, meta.width
        factors = np.array(self.min_size)[keys.integers("size", 0, len(self.min_size) - 1)] / np.minimum(height, width)
        if self.max_size is not None:
            factors = np.minimum(factors, self.max_size / np.maximum(height, width))
        return self._resized(keys, *_scaled(height, width, factors))


@dataclass(frozen=True)
class ScaleJitter(_Resizing):
    """Resize to just fit in `target_size`, as (width, height), times a factor in `scale_range` (Ghiasi et al. 2021)."""

    target_size: Size
    scale_range: Sequence[float] = (0.1, 2.0)
    interpolation: Interpolation = "bilinear"
    antialias: bool | None = True

    def __post_init__(self) -> None:
        self._check_method()
        self._set(
            target_size=checked_size(self, self.target_size, "target_size"),
            scale_range=checks.span(self, "scale_range", self.scale_range, checks.number, 1e-6, 1000),
        )

    @property
    def other_draws(self) -> Sequence[str]:
        return ("the scale",) * (self.scale_range[0] < self.scale_range[1])

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        height, width = meta.height, meta.width
        fitting = np.minimum(self.target_size[1] / height, self.target_size[0] / width)
        return self._resized(keys, *_scaled(height, width, fitting * keys.between("scale", *self.scale_range)))


@dataclass(frozen=True)
class RandomScale(_Resizing, Chancy):
    """Resize by 1 plus a draw from `scale_limit`. As in Albumentations, a number is the range from minus it to it."""

    scale_limit: Span = (-0.1, 0.1)
    interpolation: Interpolation = "bilinear"
    antialias: bool | None = True
    p: float = 0.5

    def __post_init__(self) -> None:
        self._check_method()
        self._check_chance()
        self._set(scale_limit=around_zero(self, "scale_limit", self.scale_limit, -1, 1000))

    @property
    def other_draws(self: Any) -> Sequence[str]:
        return ("the scale",) * (self.scale_limit[0] < self.scale_limit[1])

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        height, width = _scaled(meta.height, meta.width, 1 + keys.between("scale", *self.scale_limit))
        step = primitives.resample(len(keys), height, width, method(self.interpolation, self.antialias))
        return self.by_chance(keys, (step,), height=height, width=width)


@dataclass(frozen=True)
class RandomResizedCrop(_Resizing):
    """Crop a random share `scale` of the area, with a random width over height in `ratio`, and resize it to `size`."""

    size: Size
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: Interpolation = "bilinear"
    antialias: bool | None = True
    other_draws = ("the crop's box",)

    def __post_init__(self) -> None:
        self._check_method()
        if isinstance(self.scale, int) and self.scale > 1:  # as in RandomResizedCrop(224, 224)
            checks.refuse(self, "scale", "shares of the area (two sides go in size, as a pair)", self.scale)
        self._set(
            size=checked_size(self, self.size),
            scale=checks.span(self, "scale", self.scale, checks.number, 0, 1e6),
            ratio=checks.span(self, "ratio", self.ratio, checks.number, 1e-6, 1e6),
        )

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        crops = _crops(keys.uniforms("box", 2 + 2 * _TRIES), meta.states, meta.rows, self.scale, self.ratio)
        note_windows(self, keys, crops)
        return crops, self._resize

    @cached_property
    def _resize(self: Any) -> Floats:
        return primitives.resample(1, self.size[0], self.size[1], method(self.interpolation, self.antialias))


@quick
def _crops(draws: Floats, sizes: Ints, rows: Ints, scale: tuple[float, float], ratio: tuple[float, float]) -> Floats:
    """The first of ten tries that fits, else the largest middle crop with an allowed shape."""
    crops = np.zeros((len(rows), primitives.WIDTH))
    for row in range(len(draws)):
        full_height, full_width = sizes[rows[row], 0], sizes[rows[row], 1]
        for attempt in range(_TRIES):
            area = full_height * full_width * (scale[0] + (scale[1] - scale[0]) * draws[row, 2 + 2 * attempt])
            shape = ratio[0] * (ratio[1] / ratio[0]) ** draws[row, 3 + 2 * attempt]
            height, width = round(math.sqrt(area / shape)), round(math.sqrt(area * shape))
            if 0 < height <= full_height and 0 < width <= full_width:
                top, left = (
                    int(draws[row, 0] * (full_height - height + 1)),
                    int(draws[row, 1] * (full_width - width + 1)),
                )
                break
        else:
            height = max(min(round(full_width / ratio[0]), full_height), 1)
            width = max(min(round(full_height * ratio[1]), full_width), 1)
            top, left = (full_height - height) // 2, (full_width - width) // 2
        set_window(crops[row], top, left, height, width)
    return crops
