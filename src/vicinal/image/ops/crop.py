"""Crops that keep the scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import quick
from vicinal.core.keys import Keys
from vicinal.image import primitives
from vicinal.image.ops.base import AnyPixels, Fill, Filling, Size, checked_size
from vicinal.image.ops.padding import checked_padding
from vicinal.image.plan import Meta


@dataclass(frozen=True)
class RandomCrop(AnyPixels, Filling):
    """Crop at a random place, after padding by one width, by (x, y) or by (left, top, right, bottom)."""

    size: Size
    padding: int | Sequence[int] | None = None
    pad_if_needed: bool = False
    fill: Fill = 0
    padding_mode: str = "constant"
    other_draws = ("the crop's place",)

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(
            size=checked_size(self, self.size),
            padding=checked_padding(self, self.padding),
            pad_if_needed=checks.flag(self, "pad_if_needed", self.pad_if_needed),
        )

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        height, width = self.size
        pad_left, pad_top, pad_right, pad_bottom = self.padding
        top, short_row = _places(keys.uniform("top"), meta.height, height, pad_top, pad_bottom)
        left, narrow_row = _places(keys.uniform("left"), meta.width, width, pad_left, pad_right)
        row = min(short_row, narrow_row)
        if row < len(keys) and not self.pad_if_needed:
            given = f"{meta.width[row]}x{meta.height[row]}"
            problem = f"RandomCrop of {width}x{height} is larger than the {given} picture with its padding"
            raise RowError(f"{problem}. Pass pad_if_needed=True, or put Resize before it.", int(keys.rows[row]))
        keys.note(self, top=top, left=left)
        return (primitives.window(len(keys), top, left, height, width, self._outside),)


@quick
def _places(draws: Floats, sides: Ints, size: int, before: int, after: int) -> tuple[Ints, int]:
    """Where each crop starts on one axis, and the first row whose picture is too small, or the number of rows."""
    starts, too_small = np.empty(len(sides), np.int64), len(sides)
    for row in range(len(sides)):
        spare = sides[row] + before + after - size
        # A picture that is too small may lie anywhere within the crop.
        starts[row] = min(spare, 0) + int(draws[row] * (abs(spare) + 1)) - before
        if spare < 0:
            too_small = min(too_small, row)
    return starts, too_small


@dataclass(frozen=True)
class CenterCrop(AnyPixels, Filling):
    """Crop the middle. A smaller picture is padded with black."""

    size: Size
    other_draws = ()

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(size=checked_size(self, self.size))

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        height, width = self.size
        top, left = _centred(meta.height, height), _centred(meta.width, width)
        keys.note(self, top=top, left=left)
        return (primitives.window(len(keys), top, left, height, width, self._outside),)


@quick
def _centred(sides: Ints, size: int) -> Ints:
    starts = np.empty(len(sides), np.int64)
    for row in range(len(sides)):
        # As in torchvision: a crop rounds half to even, and padding puts its odd pixel at the end.
        starts[row] = round((sides[row] - size) / 2) if sides[row] >= size else -((size - sides[row]) // 2)
    return starts
