"""Ops that change levels and move nothing. Each takes a number or a (low, high) range, and a chance `p`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.image import primitives
from vicinal.image.ops.base import ALL_DTYPES, AnyPixels, ChanceOp, Span

LARGEST_FACTOR = 1_000_000
_MOST_TILES = 256


@dataclass(frozen=True)
class _Plain(ChanceOp):
    p: float = 1.0


class Identity(AnyPixels, _Plain):
    """Change nothing."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.NOTHING)


class _Blending(AnyPixels, ChanceOp):
    base: ClassVar[int]
    limits = (0, LARGEST_FACTOR)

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
    any_channels = False


class Contrast(_Enhance):
    """Factor 0 gives the mean grey everywhere, and 1 the same picture."""

    base = primitives.MEAN_GREY


class Sharpness(_Enhance):
    """Factor 0 gives a smoothed picture, 1 the same one, and 2 a sharper one."""

    base = primitives.SMOOTH


@dataclass(frozen=True)
class Hue(ChanceOp):
    """Turn the hue by a share of the colour circle, from -0.5 to 0.5. A third turns red into green."""

    turns: Span
    p: float = 1.0
    drawn = "turns"
    limits = (-0.5, 0.5)
    dtypes = ALL_DTYPES

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.step(rows, primitives.HUE, {primitives.TURNS: values})


@dataclass(frozen=True)
class Gamma(AnyPixels, ChanceOp):
    """Give `gain * value ** gamma`, counting white as 1. A gamma above 1 darkens. A negative value keeps its sign."""

    gamma: Span
    gain: float = 1.0
    p: float = 1.0
    drawn = "gamma"
    limits = (0, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(gain=checks.number(self, "gain", self.gain, 0, LARGEST_FACTOR))

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.step(rows, primitives.GAMMA, {primitives.EXPONENT: values, primitives.GAIN: self.gain})


@dataclass(frozen=True)
class Posterize(ChanceOp):
    """Keep the highest `bits` of each level."""

    bits: Span
    p: float = 1.0
    drawn = "bits"
    limits = (0, 8)
    whole = True
    any_channels = True

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.levels(rows, mask=256 - (256 >> values))


@dataclass(frozen=True)
class Solarize(ChanceOp):
    """Invert the levels at or above `threshold`."""

    threshold: Span
    p: float = 1.0
    drawn = "threshold"
    limits = (0, 256)
    any_channels = True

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
    any_channels = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(threshold=checks.whole_number(self, "threshold", self.threshold, 0, 256))

    def step(self, rows: int, values: Any) -> Floats:
        return primitives.levels(rows, added=values, below=self.threshold)


class Invert(AnyPixels, _Plain):
    """Turn each level into 255 minus itself. Other whole numbers are mirrored in their range, and floats in 0..1."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.levels(rows, threshold=0)


class AutoContrast(AnyPixels, _Plain):
    """Stretch each channel to run from 0 to white."""

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.AUTOCONTRAST)


class Equalize(_Plain):
    """Flatten each channel's histogram."""

    any_channels = True

    def step(self, rows: int, values: None) -> Floats:
        return primitives.step(rows, primitives.EQUALIZE)


@dataclass(frozen=True)
class CLAHE(ChanceOp):
    """Equalize each of (across, down) tiles, with no level counting more than `clip_limit` times the average.

    As in Albumentations, one number is the range from 1 up to it, and of RGB only CIELAB's lightness changes.
    """

    clip_limit: Span = 4.0
    tile_grid_size: Sequence[int] = (8, 8)
    p: float = 0.5
    drawn = "clip_limit"
    limits = (1, LARGEST_FACTOR)

    def __post_init__(self) -> None:
        limits, grid = checks.listed(self.clip_limit), checks.listed(self.tile_grid_size)
        tiles = tuple(checks.whole_number(self, "tile_grid_size", count, 1, _MOST_TILES) for count in grid)
        if len(tiles) != 2:
            checks.refuse(self, "tile_grid_size", "two numbers, (across, down)", self.tile_grid_size)
        self._set(clip_limit=(1, *limits) if len(limits) == 1 else self.clip_limit, tile_grid_size=tiles)
        super().__post_init__()

    def step(self, rows: int, values: Any) -> Floats:
        columns = dict(enumerate((values, *self.tile_grid_size), primitives.CLIP_LIMIT))
        return primitives.step(rows, primitives.CLAHE, columns)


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
