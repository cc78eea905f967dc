"""What a lens, a sensor and a file do to a picture: blur, noise and compression."""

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
from vicinal.image.ops.base import ALL_DTYPES, AnyPixels, ChanceOp, Chancy, Size, Span
from vicinal.image.plan import Meta

_WIDEST = 2001  # pixels of a blur
_WIDEST_IN_16_BITS = 49


def _checked_odd(op: Any, name: str, value: Any, low: float, high: float) -> int:
    size = checks.whole_number(op, name, value, low, high)
    if size % 2 == 0:
        checks.refuse(op, name, "odd", value)
    return size


@dataclass(frozen=True)
class GaussianBlur(AnyPixels, ChanceOp):
    """Blur with a Gaussian of `sigma` pixels, cut to `kernel_size`: an odd side, or (width, height)."""

    kernel_size: Size
    sigma: Span = (0.1, 2.0)
    p: float = 1.0
    drawn = "sigma"
    limits = (1e-6, 1e6)

    def __post_init__(self) -> None:
        super().__post_init__()
        sides = [_checked_odd(self, "kernel_size", side, 1, _WIDEST) for side in checks.listed(self.kernel_size)]
        if len(sides) not in (1, 2):
            checks.refuse(self, "kernel_size", "a side or (width, height)", self.kernel_size)
        self._set(kernel_size=(sides[0], sides[-1]))

    @cached_property
    def _template(self: Any) -> Floats:
        is_wide = min(max(self.kernel_size), 8 * self.sigma[1]) > _WIDEST_IN_16_BITS
        mode = primitives.WIDE_GAUSSIAN if is_wide else primitives.GAUSSIAN
        taps = dict(enumerate(self.kernel_size, primitives.TAPS_X))
        return primitives.step(1, primitives.BLUR, {primitives.MODE: mode, **taps})

    def step(self, rows: int, values: Any) -> Floats:
        steps = self._template.repeat(rows, axis=0)
        steps[:, primitives.SIGMA_X] = steps[:, primitives.SIGMA_Y] = values
        return steps


@dataclass(frozen=True)
class MotionBlur(AnyPixels, Chancy):
    """Average along a line, as Albumentations does.

    The line's length is an odd number in the range `blur_limit`, which as one number starts at 3. Its angle is in
    degrees. A direction of 0 centres it on the pixel, and -1 or 1 leaves one half of it. `allow_shifted` moves it by up
    to a quarter of its length.
    """

    blur_limit: int | Sequence[int] = (3, 7)
    allow_shifted: bool = True
    angle_range: Span = (0, 360)
    direction_range: Span = (-1.0, 1.0)
    p: float = 0.5

    def __post_init__(self) -> None:
        self._check_chance()
        lengths = checks.listed(self.blur_limit)
        lengths = [3, *lengths] if len(lengths) == 1 else lengths
        self._set(
            blur_limit=checks.span(self, "blur_limit", lengths, _checked_odd, 3, _WIDEST),
            allow_shifted=checks.flag(self, "allow_shifted", self.allow_shifted),
            angle_range=checks.span(self, "angle_range", self.angle_range, checks.number, -360, 360),
            direction_range=checks.span(self, "direction_range", self.direction_range, checks.number, -1, 1),
        )

    @cached_property
    def other_draws(self: Any) -> Sequence[str]:
        varies = any(low < high for low, high in (self.blur_limit, self.angle_range, self.direction_range))
        return ("the line",) if varies or self.allow_shifted else ()

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        draws = keys.uniforms("line", 5)
        steps, angles = _streaks(draws, self.blur_limit, self.angle_range, self.direction_range, self.allow_shifted)
        if keys.trace is None:
            return self.by_chance(keys, (steps,))
        length, shift = steps[:, primitives.LENGTH].astype(int), steps[:, [primitives.OFFSET_X, primitives.OFFSET_Y]]
        return self.by_chance(
            keys, (steps,), length=length, angle=angles, direction=steps[:, primitives.BIAS], shift=shift
        )


@quick
def _streaks(
    draws: Floats, lengths: tuple[int, int], angles: tuple[float, float], biases: tuple[float, float], shifts: bool
) -> tuple[Floats, Floats]:
    """The steps, and their angles."""
    steps, drawn = np.zeros((len(draws), primitives.WIDTH)), np.empty(len(draws))
    for row, step in enumerate(steps):
        length = lengths[0] + 2 * int(draws[row, 0] * ((lengths[1] - lengths[0]) // 2 + 1))
        drawn[row] = angles[0] + (angles[1] - angles[0]) * draws[row, 1]
        step[primitives.KIND], step[primitives.LENGTH] = primitives.BLUR, length
        step[primitives.MODE] = primitives.LONG_STREAK if length > _WIDEST_IN_16_BITS else primitives.STREAK
        step[primitives.RUN_X] = math.cos(math.radians(drawn[row]))
        step[primitives.RUN_Y] = math.sin(math.radians(drawn[row]))
        step[primitives.BIAS] = biases[0] + (biases[1] - biases[0]) * draws[row, 2]
        for axis in range(2 if shifts else 0):
            step[primitives.OFFSET_X + axis] = (draws[row, 3 + axis] - 0.5) * (length // 2)
    return steps, drawn


@dataclass(frozen=True)
class GaussianNoise(AnyPixels, Chancy):
    """Add normal noise to each value. `mean` and `sigma` count white as 1, and each may be a range.

    `clip` holds floats within 0..1 and whole numbers within their type. Without it, whole numbers wrap around.
    """

    mean: Span = 0.0
    sigma: Span = 0.1
    clip: bool = True
    p: float = 1.0
    dtypes = (*ALL_DTYPES, "float16")
    follows_floats = True
    other_draws = ("the noise",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._set(
            mean=checks.span(self, "mean", self.mean, checks.number, -1e9, 1e9),
            sigma=checks.span(self, "sigma", self.sigma, checks.number, 0, 1e9),
            clip=checks.flag(self, "clip", self.clip),
        )

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        steps = _noises(keys.uniforms("noise", 3), meta.height, meta.width, self.mean, self.sigma, self.clip)
        mean, sigma = steps[:, primitives.NOISE_MEAN], steps[:, primitives.NOISE_SIGMA]
        return self.by_chance(keys, (steps,), mean=mean, sigma=sigma)


@quick
def _noises(
    draws: Floats, heights: Ints, widths: Ints, mean: tuple[float, float], sigma: tuple[float, float], clips: bool
) -> Floats:
    """As erasures of the whole picture, since those can work in the output of ToTensor."""
    steps = np.zeros((len(draws), primitives.WIDTH))
    for row, step in enumerate(steps):
        step[primitives.KIND], step[primitives.MODE] = primitives.ERASE, primitives.NOISE_ADDED
        step[primitives.ROWS], step[primitives.COLUMNS] = heights[row], widths[row]
        step[primitives.KEY], step[primitives.CLIPS] = draws[row, 0] * 2.0**53, clips
        step[primitives.NOISE_MEAN] = mean[0] + (mean[1] - mean[0]) * draws[row, 1]
        step[primitives.NOISE_SIGMA] = sigma[0] + (sigma[1] - sigma[0]) * draws[row, 2]
    return steps


@dataclass(frozen=True)
class JPEG(ChanceOp):
    """Give the pixels that saving as a JPEG of `quality` (1 to 100) and reading it again would."""

    quality: int | Sequence[int]
    p: float = 1.0
    drawn = "quality"
    limits = (1, 100)
    whole = True

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.step(rows, primitives.JPEG, {primitives.QUALITY: values})
