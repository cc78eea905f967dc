"""Crops that keep the scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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
from vicinal.image.ops.windows import copies, rectangles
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

    @cached_property
    def _template(self: Any) -> Floats:
        return primitives.window(1, 0, 0, self.size[0], self.size[1], self._outside)

    def lower(self: Any, keys: Keys, meta: Meta) -> Sequence[Floats]:
        crops, row = _crops(
            keys.uniform("top"), keys.uniform("left"), meta.states, meta.rows, self._template, self.padding
        )
        if row >= 0 and not self.pad_if_needed:
            wanted, given = f"{self.size[1]}x{self.size[0]}", f"{meta.width[row]}x{meta.height[row]}"
            problem = f"RandomCrop of {wanted} is larger than the {given} picture with its padding"
            raise RowError(f"{problem}. Pass pad_if_needed=True, or put Resize before it.", int(keys.rows[row]))
        if keys.trace is not None:
            keys.note(self, **{name: rectangles(keys, crops)[name] for name in ("top", "left")})
        return (crops,)


@quick
def _crops(tops: Floats, lefts: Floats, sizes: Ints, rows: Ints, template: Floats, padding: Any) -> tuple[Floats, int]:
    """The steps, and the first whose picture is too small, or -1."""
    crops, too_small = copies(template, len(rows)), -1
    for number, row in enumerate(rows):
        for axis, draw in ((0, tops[number]), (1, lefts[number])):
            before, after = padding[1 - axis], padding[3 - axis]
            spare = sizes[row, axis] + before + after - int(template[0, primitives.ROWS + axis])
            # A picture that is too small may lie anywhere within the crop.
            crops[number, primitives.TOP + axis] = min(spare, 0) + int(draw * (abs(spare) + 1)) - before
            too_small = number if spare < 0 and too_small < 0 else too_small
    return crops, too_small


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
