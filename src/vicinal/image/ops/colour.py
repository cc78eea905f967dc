"""Ops that change levels and move nothing. Each takes a number or a (low, high) range, and a chance `p`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.image import primitives
from vicinal.image.ops.base import AnyPixels, ChanceOp, Span


@dataclass(frozen=True)
class _Plain(ChanceOp):
    p: float = 1.0


class Identity(AnyPixels, _Plain):
    """Change nothing."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.NOTHING)


class _Blending(ChanceOp):
    base: ClassVar[int]
    limits = (0, 1_000_000)

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.blend(rows, self.base, values)


@dataclass(frozen=True)
class _Enhance(_Blending):
    factor: Span
    p: float = 1.0
    drawn = "factor"


class Brightness(_Enhance):
    """Factor 0 gives black, and 1 the same picture."""

    base = primitives.BLACK


class Color(_Enhance):
    """Saturation: factor 0 gives a grey picture, and 1 the same one."""

    base = primitives.GREY


class Contrast(_Enhance):
    """Factor 0 gives the mean grey everywhere, and 1 the same picture."""

    base = primitives.MEAN_GREY


class Sharpness(_Enhance):
    """Factor 0 gives a smoothed picture, 1 the same one, and 2 a sharper one."""

    base = primitives.SMOOTH


@dataclass(frozen=True)
class Posterize(ChanceOp):
    """Keep the highest `bits` of each level."""

    bits: Span
    p: float = 1.0
    drawn = "bits"
    limits = (0, 8)
    whole = True

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.levels(rows, mask=256 - (256 >> values))


@dataclass(frozen=True)
class Solarize(ChanceOp):
    """Invert the levels at or above `threshold`."""

    threshold: Span
    p: float = 1.0
    drawn = "threshold"
    limits = (0, 256)

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.levels(rows, threshold=np.ceil(values))


@dataclass(frozen=True)
class SolarizeAdd(ChanceOp):
    """Add `amount` to the levels below `threshold`, as timm and TensorFlow do. Results stay within 0 to 255."""

    amount: Span
    threshold: int = 128
    p: float = 1.0
    drawn = "amount"
    limits = (-255, 255)
    whole = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(threshold=checks.whole_number(self, "threshold", self.threshold, 0, 256))

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.levels(rows, added=values, below=self.threshold)


class Invert(_Plain):
    """Turn each level into 255 minus itself."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.levels(rows, threshold=0)


class AutoContrast(_Plain):
    """Stretch each channel to run from 0 to 255."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.AUTOCONTRAST)


class Equalize(_Plain):
    """Flatten each channel's histogram."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.EQUALIZE)


@dataclass(frozen=True)
class RandomPosterize(Posterize):
    """`Posterize` under torchvision's name and default."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomSolarize(Solarize):
    """`Solarize` under torchvision's name and default."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomInvert(Invert):
    """`Invert` under torchvision's name and default."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomAutocontrast(AutoContrast):
    """`AutoContrast` under torchvision's name and default."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomEqualize(Equalize):
    """`Equalize` under torchvision's name and default."""

    p: float = 0.5


@dataclass(frozen=True)
class RandomAdjustSharpness(_Blending):
    """`Sharpness` under torchvision's names and default."""

    sharpness_factor: Span
    p: float = 0.5
    drawn = "sharpness_factor"
    base = primitives.SMOOTH
