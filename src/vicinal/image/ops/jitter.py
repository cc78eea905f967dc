"""Ops that make several changes of colour, each by a drawn amount."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import quick
from vicinal.core.keys import Keys
from vicinal.image import primitives
from vicinal.image.ops.base import ALL_DTYPES, AnyPixels, Chancy, ImageOp, Span, around_zero
from vicinal.image.ops.channels import channel_orders
from vicinal.image.ops.colour import LARGEST_FACTOR
from vicinal.image.plan import Meta

_KINDS = {
    "brightness": (primitives.BLEND, primitives.BLACK),
    "contrast": (primitives.BLEND, primitives.MEAN_GREY),
    "saturation": (primitives.BLEND, primitives.GREY),
    "hue": (primitives.HUE, 0),
}


class _Change(NamedTuple):
    """A step with one drawn column. The changes run in the order of a time that each draws."""

    kind: float
    mode: float
    low: float
    high: float
    earliest: float = 0
    latest: float = 1
    chance: float = 1
    column: float = primitives.FACTOR


_KIND, _MODE, _LOW, _HIGH, _EARLIEST, _LATEST, _CHANCE, _COLUMN = range(len(_Change._fields))


@quick
def _steps(changes: Floats, draws: Floats) -> tuple[Floats, Floats, Ints]:
    """From three draws a change: the steps in order, each change's value (NaN if it is left out), and the order."""
    count, rows = len(changes), len(draws)
    steps, values = np.zeros((count, rows, primitives.WIDTH)), np.empty((count, rows))
    order, times = np.empty((rows, count), np.int64), np.empty(count)
    for row in range(rows):
        for number, change in enumerate(changes):
            times[number] = change[_EARLIEST] + (change[_LATEST] - change[_EARLIEST]) * draws[row, 3 * number]
        for number, change in enumerate(changes):
            place = 0
            for other in range(count):
                place += times[other] < times[number] or (times[other] == times[number] and other < number)
            order[row, place], values[number, row] = number, np.nan
            if draws[row, 3 * number + 1] < change[_CHANCE]:
                values[number, row] = change[_LOW] + (change[_HIGH] - change[_LOW]) * draws[row, 3 * number + 2]
                steps[place, row, primitives.KIND], steps[place, row, primitives.MODE] = change[_KIND], change[_MODE]
                steps[place, row, int(change[_COLUMN])] = values[number, row]
    return steps, values, order


def _checked_range(op: ImageOp, name: str, value: Any) -> tuple[float, float]:
    limits = (-0.5, 0.5) if name == "hue" else (0, LARGEST_FACTOR)
    return checks.span(op, name, value, checks.number, *limits)


@dataclass(frozen=True)
class ColorJitter(Chancy):
    """Change brightness, contrast, saturation and hue, in a random order.

    Each is a range (low, high), or a number: the most that a factor differs from 1, or that the hue turns either way.
    """

    brightness: Span | None = None
    contrast: Span | None = None
    saturation: Span | None = None
    hue: Span | None = None
    p: float = 1.0
    dtypes = ALL_DTYPES

    def __post_init__(self) -> None:
        self._check_chance()
        for name in _KINDS:
            value, (centre, widest) = getattr(self, name), (0, 0.5) if name == "hue" else (1, LARGEST_FACTOR - 1)
            if value is not None and len(checks.listed(value)) == 1:
                spread = checks.number(self, name, checks.listed(value)[0], 0, widest)
                value = (max(1 - spread, 0) if centre else -spread, centre + spread)
            ends = None if value is None else _checked_range(self, name, value)
            self._set(**{name: None if ends == (centre, centre) else ends})

    @property
    def any_channels(self) -> bool:  # type: ignore[override]
        return self.saturation is None and self.hue is None

    @cached_property
    def _names(self) -> list[str]:
        return [name for name in _KINDS if getattr(self, name) is not None]

    @cached_property
    def _changes(self) -> Floats:
        changes = [_Change(*_KINDS[name], *getattr(self, name)) for name in self._names]
        return np.array(changes, np.float64).reshape(-1, len(_Change._fields))

    @cached_property
    def other_draws(self) -> Sequence[str]:
        varied = [name for name in self._names if len(set(getattr(self, name))) > 1]
        return (*varied, "the order") if len(self._names) > 1 else tuple(varied)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        steps, values, order = _steps(self._changes, keys.uniforms("changes", 3 * len(self._names)))
        if keys.trace is None:
            return self.by_chance(keys, list(steps))
        drawn = dict(zip(self._names, values, strict=True))
        return self.by_chance(keys, list(steps), **drawn, order=np.array(self._names)[order])


@dataclass(frozen=True)
class RandomPhotometricDistort(ImageOp):
    """SSD's changes, each with chance `p`: brightness, saturation, hue, and a shuffle of the channels.

    Contrast comes before saturation for half of the samples, and after hue for the others.
    """

    brightness: Span = (0.875, 1.125)
    contrast: Span = (0.5, 1.5)
    saturation: Span = (0.5, 1.5)
    hue: Span = (-0.05, 0.05)
    p: float = 0.5
    dtypes = ALL_DTYPES

    def __post_init__(self) -> None:
        ranges = {name: _checked_range(self, name, getattr(self, name)) for name in _KINDS}
        self._set(**ranges, p=checks.number(self, "p", self.p, 0, 1))

    @property
    def other_draws(self) -> Sequence[str]:
        return ("the distortions",) if self.p else ()

    @cached_property
    def _changes(self) -> Floats:
        times = {"brightness": (0, 0), "contrast": (1, 3), "saturation": (2, 2), "hue": (2, 2)}
        changes = [(*_KINDS[name], *getattr(self, name), *times[name], self.p, primitives.FACTOR) for name in _KINDS]
        shuffle = _Change(primitives.CHANNELS, primitives.SHUFFLED, 0, 2**53, 4, 4, self.p, primitives.KEY)
        return np.array([*changes, shuffle], np.float64)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        steps, values, order = _steps(self._changes, keys.uniforms("changes", 3 * len(self._changes)))
        if keys.trace is not None:
            drawn = np.where(np.isnan(values[:4]), [[1], [1], [1], [0]], values[:4])
            channels = channel_orders(values[4], meta.channels)
            keys.note(self, **dict(zip(_KINDS, drawn, strict=True)), contrast_first=order[:, 1] == 1, channels=channels)
        return list(steps)


@dataclass(frozen=True)
class RandomBrightnessContrast(AnyPixels, Chancy):
    """Give `(1 + contrast) * value + brightness * white`, as Albumentations does.

    Each limit is a range, or a number for the range from minus it to it.
    """

    brightness_limit: Span = (-0.2, 0.2)
    contrast_limit: Span = (-0.2, 0.2)
    p: float = field(default=0.5, kw_only=True)  # Albumentations has other arguments before it

    def __post_init__(self) -> None:
        self._check_chance()
        for name in ("brightness_limit", "contrast_limit"):
            self._set(**{name: around_zero(self, name, getattr(self, name), -1, 1)})

    @property
    def other_draws(self) -> Sequence[str]:
        return [name for name in ("brightness", "contrast") if len(set(getattr(self, f"{name}_limit"))) > 1]

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        brightness = keys.between("brightness", *self.brightness_limit)
        contrast = keys.between("contrast", *self.contrast_limit)
        # In this order, the first step never cuts off a level that the second would bring back.
        adds_first, gain = contrast > 0, 1 + contrast
        adding = _adding(meta, brightness / np.maximum(gain, 1))
        scaling = primitives.blend(len(keys), primitives.BLACK, gain)
        steps = np.where(adds_first[:, None], (adding, scaling), (scaling, adding))
        return self.by_chance(keys, list(steps), brightness=brightness, contrast=contrast)


def _adding(meta: Meta, shares: Floats) -> Floats:
    """Steps that add shares of white."""
    if meta.dtype == np.uint8:
        return primitives.levels(len(shares), added=np.rint(255 * shares), below=256)
    noise = {primitives.MODE: primitives.NOISE_ADDED, primitives.NOISE_MEAN: shares}  # of no width
    return primitives.erase(
        len(shares), (0, 0, meta.height, meta.width), {**noise, primitives.CLIPS: meta.dtype.kind != "f"}
    )
