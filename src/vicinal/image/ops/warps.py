"""Warps with several draws, as torchvision defines them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import quick
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.image import primitives
from vicinal.image.ops.base import AnyPixels, Chancy, Fill, Filling, Interpolation, Span, around_zero, method
from vicinal.image.ops.geometry import cosine_and_sine
from vicinal.image.plan import Meta

_MAX_DEGREES = 3600
_MAX_SHEAR = 85
_MAX_PIXELS = 1_000_000


def _pair(op: Op, name: str, value: Any, low: float, high: float) -> tuple[float, float]:
    pair = [checks.number(op, name, entry, low, high) for entry in checks.listed(value)]
    if len(pair) not in (1, 2):
        checks.refuse(op, name, "a number, or one for x and one for y", value)
    return pair[0], pair[-1]


@dataclass(frozen=True)
class _Warp(AnyPixels, Filling, Chancy):
    padding_mode: str = field(default="constant", kw_only=True)

    def __post_init__(self) -> None:
        self._check_filling()
        self._check_chance()


class _Turning(_Warp):
    def __post_init__(self: Any) -> None:
        super().__post_init__()
        self._set(degrees=around_zero(self, "degrees", self.degrees, -_MAX_DEGREES, _MAX_DEGREES))
        if self.center is not None:
            self._set(center=_pair(self, "center", self.center, -_MAX_PIXELS, _MAX_PIXELS))

    def _centre(self: Any, meta: Meta) -> tuple[Any, Any]:
        return (0.5, 0.5) if self.center is None else (self.center[0] / meta.width, self.center[1] / meta.height)


@dataclass(frozen=True)
class RandomRotation(_Turning):
    """Turn anticlockwise about `center`, or the middle. With `expand`, the result is large enough to hold it all."""

    degrees: Span
    interpolation: Interpolation = "nearest"
    expand: bool = False
    center: Sequence[float] | None = None
    fill: Fill = 0
    p: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(expand=checks.flag(self, "expand", self.expand))

    @property
    def other_draws(self: Any) -> Sequence[str]:
        return ("degrees",) * (self.degrees[0] < self.degrees[1])

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        degrees = keys.between("degrees", *self.degrees)
        (cos, sin), centre, growth = cosine_and_sine(degrees), self._centre(meta), {}
        if self.expand:
            height, width = meta.height, meta.width
            xs, ys = (np.full(len(keys), at) for at in self.center) if self.center else (width / 2, height / 2)
            rows, columns = _expanded(cos, sin, height, width, xs, ys, not self.center)
            growth = {"size": (rows, columns), "shift": ((columns - width) / 2, (rows - height) / 2)}
        matrix = (cos, -sin, sin, cos)
        step = primitives.warp(len(keys), method(self.interpolation), self._outside, matrix, centre=centre, **growth)
        return self.by_chance(keys, (step,), degrees=degrees)


@quick
def _expanded(cos: Floats, sin: Floats, heights: Ints, widths: Ints, xs: Floats, ys: Floats, centred: bool) -> Ints:
    """Pillow's sizes: whole pixels around where the corners come from."""
    sizes = np.empty((2, len(cos)), np.int64)
    for row in range(len(cos)):
        c, s, height, width = cos[row], sin[row], heights[row], widths[row]
        for axis, along, down, centre in ((1, c, -s, xs[row]), (0, s, c, ys[row])):
            origin = along * -xs[row] + down * -ys[row] + centre
            lowest = min(along * width, 0) + min(down * height, 0) + origin
            highest = max(along * width, 0) + max(down * height, 0) + origin
            exact = centred and c * s == 0
            sizes[axis, row] = round(highest - lowest) if exact else math.ceil(highest) - math.floor(lowest)
    return sizes


@dataclass(frozen=True)
class RandomAffine(_Turning):
    """Shear, scale and turn clockwise about `center`, or the middle, then shift by up to `translate` of each side."""

    degrees: Span
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: Span | None = None
    interpolation: Interpolation = "nearest"
    fill: Fill = 0
    center: Sequence[float] | None = None
    p: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        shear = checks.listed(0 if self.shear is None else self.shear)
        if len(shear) not in (1, 2, 4):
            checks.refuse(self, "shear", "1, 2 or 4 angles", self.shear)
        self._set(
            translate=_pair(self, "translate", 0 if self.translate is None else self.translate, 0, 1),
            scale=checks.span(self, "scale", 1 if self.scale is None else self.scale, checks.number, 0.01, 1000),
            shear=sum(
                (around_zero(self, "shear", ends or 0, -_MAX_SHEAR, _MAX_SHEAR) for ends in (shear[:2], shear[2:])), ()
            ),
        )

    @property
    def _ranges(self: Any) -> tuple[tuple[float, float], ...]:
        across, down = self.translate
        return self.degrees, self.scale, self.shear[:2], self.shear[2:], (-across, across), (-down, down)

    @property
    def other_draws(self) -> Sequence[str]:
        return ("its parameters",) * any(low < high for low, high in self._ranges)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        drawn, matrix = _affine(
            keys.uniforms("parameters", 6),
            tuple((float(a), float(b)) for a, b in self._ranges),
            meta.height,
            meta.width,
        )
        step = primitives.warp(len(keys), method(self.interpolation), self._outside, centre=self._centre(meta))
        step[:, primitives.XX : primitives.CENTRE_X] = matrix
        named = (
            {}
            if keys.trace is None
            else {"degrees": drawn[:, 0], "scale": drawn[:, 1], "shear": drawn[:, 2:4], "translate": drawn[:, 4:]}
        )
        return self.by_chance(keys, (step,), **named)


@quick
def _affine(drawn: Floats, ranges: Any, heights: Ints, widths: Ints) -> tuple[Floats, Floats]:
    """The drawn values, and the inverse matrix followed by the shift."""
    warps = np.empty((len(drawn), 6))
    for row in range(len(drawn)):
        for column in range(6):
            drawn[row, column] = ranges[column][0] + (ranges[column][1] - ranges[column][0]) * drawn[row, column]
        drawn[row, 4], drawn[row, 5] = round(drawn[row, 4] * widths[row]), round(drawn[row, 5] * heights[row])
        turn, scale = math.radians(drawn[row, 0]), drawn[row, 1]
        slope, lean = math.tan(math.radians(drawn[row, 2])), math.radians(drawn[row, 3])
        a, c = math.cos(turn - lean) / math.cos(lean), math.sin(turn - lean) / math.cos(lean)
        warps[row, 0], warps[row, 1] = (math.cos(turn) - c * slope) / scale, (a * slope + math.sin(turn)) / scale
        warps[row, 2], warps[row, 3], warps[row, 4], warps[row, 5] = -c / scale, a / scale, drawn[row, 4], drawn[row, 5]
    return drawn, warps


@dataclass(frozen=True)
class RandomPerspective(_Warp):
    """Move each corner inwards by up to `distortion_scale` of half the sides."""

    distortion_scale: float = 0.5
    p: float = 0.5
    interpolation: Interpolation = "bilinear"
    fill: Fill = 0
    other_draws = ("the corners",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(distortion_scale=checks.number(self, "distortion_scale", self.distortion_scale, 0, 1))

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        corners, matrices = _perspectives(keys.uniforms("corners", 8), meta.height, meta.width, self.distortion_scale)
        step = primitives.perspective(len(keys), method(self.interpolation), self._outside, matrices)
        return self.by_chance(keys, (step,), corners=corners)


@quick
def _perspectives(draws: Floats, heights: Ints, widths: Ints, distortion: float) -> tuple[Ints, Floats]:
    """The corners, clockwise from the top left, and the matrices that take them back to the picture's."""
    corners, matrices = np.empty((len(draws), 4, 2), np.int64), np.zeros((len(draws), 3, 3))
    for row in range(len(draws)):
        for axis, side in ((0, widths[row]), (1, heights[row])):
            for corner in range(4):
                inset = int(draws[row, 2 * corner + axis] * (int(distortion * (side // 2)) + 1))
                is_far = corner > 1 if axis else 0 < corner < 3
                corners[row, corner, axis] = side - 1 - inset if is_far else inset
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners[row, 0], corners[row, 1], corners[row, 2], corners[row, 3]
        # The map from the unit square to the corners, times `area`.
        area = float((x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2)) * -1
        g = float((x0 - x1 + x2 - x3) * (y3 - y2) - (x3 - x2) * (y0 - y1 + y2 - y3)) * -1
        h = float((x1 - x2) * (y0 - y1 + y2 - y3) - (x0 - x1 + x2 - x3) * (y1 - y2)) * -1
        if min(area, area + g, area + h, area + g + h) <= 0:  # no picture fits corners that aren't convex
            matrices[row, 0, 0] = matrices[row, 1, 1] = matrices[row, 2, 2] = 1
            continue
        g, h = g / area, h / area
        a, b, d, e = x1 - x0 + g * x1, x3 - x0 + h * x3, y1 - y0 + g * y1, y3 - y0 + h * y3
        inverse = (e - y0 * h, x0 * h - b, b * y0 - x0 * e, y0 * g - d, a - x0 * g, x0 * d - a * y0)
        depth = d * h - e * g, b * g - a * h, a * e - b * d
        unit = 1 / (depth[0] * x0 + depth[1] * y0 + depth[2])
        for column in range(3):
            matrices[row, 0, column] = inverse[column] * unit * (widths[row] - 1)
            matrices[row, 1, column] = inverse[3 + column] * unit * (heights[row] - 1)
            matrices[row, 2, column] = depth[column] * unit
    return corners, matrices


@dataclass(frozen=True)
class ElasticTransform(_Warp):
    """Displace each pixel by a smooth random field: `alpha` is its strength, and `sigma` its smoothness in pixels."""

    alpha: Span = 50.0
    sigma: Span = 5.0
    interpolation: Interpolation = "bilinear"
    fill: Fill = 0
    p: float = 1.0
    other_draws = ("the field",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(**{name: _pair(self, name, getattr(self, name), 0, _MAX_PIXELS) for name in ("alpha", "sigma")})

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        key = keys.streams("field")
        step = primitives.elastic(len(keys), method(self.interpolation), self._outside, self.alpha, self.sigma, key)
        return self.by_chance(keys, (step,))
