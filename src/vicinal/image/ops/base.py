"""What image ops share: their interface, and the checks of their common arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.choice import Choice
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.image import primitives
from vicinal.image.plan import ImagePlan, Meta

Size = int | Sequence[int]
Span = float | Sequence[float]
Fill = float | Sequence[float] | Mapping[Any, Any] | None
Interpolation = Any  # "nearest", "bilinear" or "bicubic", or torchvision's or Pillow's constant for one

ALL_DTYPES = ("uint8", "uint16", "int16", "float32")
BORDERS = {
    "constant": primitives.CONSTANT,
    "edge": primitives.EDGE,
    "reflect": primitives.REFLECT,
    "symmetric": primitives.SYMMETRIC,
}
_METHODS = {
    "nearest": (primitives.NEAREST, primitives.NEAREST),
    "bilinear": (primitives.BILINEAR, primitives.BILINEAR_ALIASED),
    "bicubic": (primitives.BICUBIC, primitives.BICUBIC_ALIASED),
}
_LARGEST_FILL = 3e38


class ImageOp(Op):
    plan_type = ImagePlan
    moves: ClassVar[tuple[str, ...]] = ("masks", "boxes", "keypoints")
    dtypes: ClassVar[tuple[str, ...]] = ("uint8",)  # of the pixels that it has a meaning for
    any_channels: ClassVar[bool] = False  # and not only one or three
    follows_floats: ClassVar[bool] = False  # it may come after ToTensor

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        """Draw, and return steps: each with a row for every row of `keys`, or with one row for all."""
        raise NotImplementedError

    def check_pixels(self, meta: Meta, keys: Keys, after_to_tensor: bool) -> None:
        """Called unless the pictures are uint8 with one channel or three."""
        name, first = type(self).__name__, int(keys.rows[0])
        if after_to_tensor and not self.follows_floats:
            raise RowError(
                f"{name} takes pixels as they were read, and got {meta.dtype}. Put it before ToTensor.", first
            )
        if meta.dtype.name not in self.dtypes or not meta.dtype.isnative:
            wanted = " or ".join(filter(None, [", ".join(self.dtypes[:-1]), self.dtypes[-1]]))
            way_out = "Put it before ToTensor, or convert" if meta.dtype.kind == "f" else "Convert"
            raise RowError(f"{name} takes {wanted} pixels, got {meta.dtype}. {way_out} the pixels.", first)
        if not self.any_channels and (odd := (meta.channels != 1) & (meta.channels != 3)).any():
            problem = f"{name} has a meaning only for grey or RGB, but the picture has {meta.channels[odd][0]} channels"
            raise RowError(f"{problem}. Take the op out, or convert it to RGB.", int(keys.rows[odd][0]))


class AnyPixels(ImageOp):
    dtypes: ClassVar[tuple[str, ...]] = ALL_DTYPES
    any_channels = True


@dataclass(frozen=True)
class Filling(ImageOp):
    """An op that can bring new area into the picture. There a mask gets `mask_fill`, or the source's, or 0."""

    _: KW_ONLY
    mask_fill: float | None = None

    def _check_filling(self: Any) -> None:
        """Of `fill`, `padding_mode` and `interpolation`, those that the op has."""
        if isinstance(getattr(self, "fill", None), Mapping):
            self._take_fills_by_type()
        self._set(mask_fill=checked_mask_fill(self, self.mask_fill))
        if hasattr(self, "fill"):
            self._set(fill=checked_fill(self, self.fill))
        if hasattr(self, "padding_mode"):
            self._set(padding_mode=checks.option(self, "padding_mode", self.padding_mode, BORDERS))
        if hasattr(self, "interpolation"):
            self._set(interpolation=checked_interpolation(self, self.interpolation))

    def _take_fills_by_type(self: Any) -> None:
        """torchvision's form, as in {tv_tensors.Mask: 255, "others": 0}."""
        fills = {getattr(kind, "__name__", kind): fill for kind, fill in self.fill.items()}
        if default := getattr(self.fill, "default_factory", None):
            fills.setdefault("others", default())
        for_pictures = [fills[name] for name in ("Image", "Tensor", "ndarray") if name in fills]
        self._set(fill=for_pictures[0] if for_pictures else fills.get("others"))
        for_masks = checks.listed(fills.get("Mask", fills.get("others")))
        if self.mask_fill is None and len(for_masks) == 1:
            self._set(mask_fill=for_masks[0])

    def check_pixels(self, meta: Meta, keys: Keys, after_to_tensor: bool) -> None:
        super().check_pixels(meta, keys, after_to_tensor)
        check_fill_suits(self, getattr(self, "fill", None) or (), meta.channels, keys.rows)

    @cached_property
    def _outside(self) -> primitives.Columns:
        border = BORDERS[getattr(self, "padding_mode", "constant")]
        return primitives.outside(getattr(self, "fill", (0,)), border, self.mask_fill)


class Chancy(ImageOp):
    """An op that each sample gets with chance `p`."""

    p: float

    def _check_chance(self) -> None:
        self._set(p=checks.number(self, "p", self.p, 0, 1))

    @cached_property
    def choices(self) -> Sequence[Choice]:
        return (Choice.chance(self.p),) if 0 < self.p < 1 else ()

    def by_chance(self, keys: Keys, steps: Sequence[Floats], **drawn: Any) -> Sequence[Floats]:
        """The steps, for the rows whose coin says so. Notes the coin, and what else was drawn."""
        if self.p < 1:
            applied = drawn["applied"] = self.choices[0].draw(keys) == 1 if self.p else np.zeros(len(keys), bool)
            steps = [primitives.only(each, applied) for each in steps]
        keys.note(self, **drawn)
        return steps


class ChanceOp(Chancy):
    """An op of one step, which each sample gets with chance `p`, and with at most one value drawn from a range."""

    drawn: ClassVar[str | None] = None  # the argument that holds the range
    limits: ClassVar[tuple[float, float]] = (0, 0)
    whole: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._check_chance()
        if self.drawn:
            check: Any = checks.whole_number if self.whole else checks.number
            self._set(**{self.drawn: checks.span(self, self.drawn, getattr(self, self.drawn), check, *self.limits)})

    def step(self, rows: int, values: Any) -> Floats:
        """The step for drawn values, or for one value for all rows."""
        raise NotImplementedError

    @cached_property
    def other_draws(self) -> Sequence[str]:
        return (self.drawn,) if self.drawn and len(set(getattr(self, self.drawn))) > 1 else ()

    @cached_property
    def _fixed(self) -> tuple[Sequence[Floats], dict[str, Any]]:
        value = getattr(self, self.drawn)[0] if self.drawn else None
        return (self.step(1, value),), {self.drawn: value} if self.drawn else {}

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        if not (self.drawn and self.other_draws):
            return self.by_chance(keys, self._fixed[0], **self._fixed[1])
        values = (keys.integers if self.whole else keys.between)(self.drawn, *getattr(self, self.drawn))
        return self.by_chance(keys, (self.step(len(keys), values),), **{self.drawn: values})


def around_zero(op: Op, name: str, value: Any, low: float, high: float) -> tuple[float, float]:
    """A number stands for the range from minus it to it."""
    if len(checks.listed(value)) == 1:
        reach = checks.number(op, name, checks.listed(value)[0], 0, min(-low, high))
        return -reach, reach
    return checks.span(op, name, value, checks.number, low, high)


def checked_size(op: Op, size: Any, name: str = "size") -> tuple[int, int]:
    sides = [checks.whole_number(op, name, side, low=1) for side in checks.listed(size)]
    if len(sides) not in (1, 2) or sides[0] * sides[-1] > primitives.MAX_PIXELS:
        checks.refuse(op, name, f"a side or (height, width), of at most {primitives.MAX_PIXELS:,} pixels", size)
    return sides[0], sides[-1]


def checked_fill(op: Op, fill: Any, name: str = "fill") -> tuple[float, ...]:
    """Whether the levels fit is known only with the pixels' type."""
    low, high = (0, 255) if getattr(op, "dtypes", ()) == ("uint8",) else (-_LARGEST_FILL, _LARGEST_FILL)
    levels = tuple(
        _tidy(checks.number(op, name, level, low, high)) for level in checks.listed(0 if fill is None else fill)
    )
    if len(levels) not in (1, 3):
        checks.refuse(op, name, "one level or three", fill)
    return levels


def check_fill_suits(op: Op, fill: Sequence[float], channels: Ints, rows: Ints) -> None:
    if len(set(fill)) > 1 and (odd := (channels != 1) & (channels != 3)).any():
        problem = f"{type(op).__name__} fills with three levels, but the picture has {channels[odd][0]} channels"
        raise RowError(f"{problem}. Give one level for all.", int(rows[odd][0]))


def checked_mask_fill(op: Op, fill: Any) -> float | None:
    return None if fill is None else _tidy(checks.number(op, "mask_fill", fill, -_LARGEST_FILL, _LARGEST_FILL))


def _tidy(level: float) -> float:
    return int(level) if level.is_integer() and abs(level) < 2**53 else level


def checked_interpolation(op: Op, interpolation: Any) -> str:
    if isinstance(interpolation, int) and not isinstance(interpolation, bool):
        interpolation = {0: "nearest", 2: "bilinear", 3: "bicubic"}.get(interpolation, interpolation)  # Pillow's
    return checks.option(op, "interpolation", interpolation, (*_METHODS, "nearest-exact")).removesuffix("-exact")


def white(dtype: np.dtype[Any]) -> float:
    return 1.0 if dtype.kind == "f" else np.iinfo(dtype).max


def method(interpolation: str, antialias: bool | None = True) -> int:
    return _METHODS[interpolation][not antialias]
