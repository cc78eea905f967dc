"""RandAugment, TrivialAugment and AutoAugment, as torchvision defines them.

A policy only ever applies a few hundred fixed ops. It lowers them once, and then looks their steps up.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.choice import Choice
from vicinal.core.jit import quick
from vicinal.core.keys import Drawn, Keys
from vicinal.image.ops import colour, geometry
from vicinal.image.ops.autoaugment_tables import SUB_POLICIES
from vicinal.image.ops.base import ChanceOp, Fill, Filling, Interpolation
from vicinal.image.ops.picking import MAX_TURNS, Uniform
from vicinal.image.plan import Meta

_PLAIN = ("Identity", "AutoContrast", "Equalize")
_GRADED = (
    "ShearX",
    "ShearY",
    "TranslateX",
    "TranslateY",
    "Rotate",
    "Brightness",
    "Color",
    "Contrast",
    "Sharpness",
    "Posterize",
    "Solarize",
)
_MAX_BINS = 1000


class Strongest(NamedTuple):
    """What the highest magnitude means."""

    slope: float
    degrees: float
    enhance: float
    bits_dropped: int
    translate_pixels: int | None  # None: `share` of the side
    share: tuple[int, int] = (150, 331)
    most_bits: int = 8


_STANDARD = Strongest(0.3, 30, 0.9, 4, None)
_WIDE = Strongest(0.99, 135, 0.99, 6, 32)


def _graded(start: float, end: float, level: int, bins: int) -> float:
    """`torch.linspace(start, end, bins)[level]`. Its float32 rounding decides thresholds, shifts and cut levels."""
    first, last = np.float32(start), np.float32(end)
    step = float((last - first) / np.float32(bins - 1))
    value = float(first) + step * level if level < bins // 2 else float(last) - step * (bins - 1 - level)
    return float(np.float32(value))


def _fixed_op(name: str, level: int, bins: int, sign: int, strongest: Strongest, **warping: Any) -> ChanceOp:
    def signed(highest: float) -> float:
        return sign * _graded(0, highest, level, bins) if level else 0

    kind = getattr(geometry if hasattr(geometry, name) else colour, name)
    arguments: dict[str, Any] = {}
    if name.startswith("Translate") and strongest.translate_pixels:
        arguments = {"pixels": int(signed(strongest.translate_pixels)), **warping}
    elif name.startswith("Translate"):
        arguments = {"fraction": sign * level / (bins - 1) * strongest.share[0] / strongest.share[1], **warping}
    elif name.startswith("Shear"):
        arguments = {"slope": signed(strongest.slope), **warping}
    elif name == "Rotate":
        arguments = {"degrees": signed(strongest.degrees), **warping}
    elif name == "Posterize":
        arguments = {
            "bits": round(strongest.most_bits - np.float32(level) / np.float32((bins - 1) / strongest.bits_dropped))
        }
    elif name == "Solarize":
        arguments = {"threshold": math.ceil(255 * _graded(1, 0, level, bins))}
    elif name in _GRADED:
        arguments = {"factor": 1 + signed(strongest.enhance)}
    op: ChanceOp = kind(**arguments)
    return op


class TabledPolicy(Filling):
    _strongest = _STANDARD

    def _entries(self) -> tuple[Sequence[tuple[str, int]], int]:
        """Each op's name and magnitude, and the number of magnitudes."""
        raise NotImplementedError

    def _pick(self, keys: Keys) -> Sequence[Ints]:
        """Each row's entry, for each op in turn."""
        raise NotImplementedError

    @cached_property
    def _table(self: Any) -> tuple[Floats, list[str]]:
        """The step and the description of each entry, with a plus and then a minus sign."""
        entries, bins = self._entries()
        steps, descriptions = [], []
        for name, level in entries:
            for sign in (1, -1):
                op = _fixed_op(
                    name,
                    level,
                    bins,
                    sign,
                    self._strongest,
                    interpolation=self.interpolation,
                    fill=self.fill,
                    mask_fill=self.mask_fill,
                )
                value = getattr(op, op.drawn)[0] if op.drawn else None
                steps.append(op.step(1, value))
                descriptions.append(str(Drawn(name, {op.drawn: value} if op.drawn else {})))
        return np.concatenate(steps), descriptions

    def _draw(self, keys: Keys) -> tuple[list[Floats], list[list[str]]]:
        """The steps of each turn. While explaining, also each row's ops in words."""
        steps, descriptions = self._table
        entries = self._pick(keys)
        signs = keys.uniforms("sign", len(entries), shared=True)
        drawn = [_look_up(steps, entry, signs, turn) for turn, entry in enumerate(entries)]
        rows = range(0 if keys.trace is None else len(keys))
        return [chosen for chosen, _ in drawn], [[descriptions[picks[row]] for _, picks in drawn] for row in rows]

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        steps, words = self._draw(keys)
        keys.note(self, ops=words)
        return steps


@quick
def _look_up(table: Floats, entries: Ints, signs: Floats, turn: int) -> tuple[Floats, Ints]:
    """Each row's step, and its place in the table."""
    steps, picks = np.empty((len(entries), table.shape[1])), np.empty_like(entries)
    for row in range(len(entries)):
        picks[row] = 2 * entries[row] + (signs[row, turn] < 0.5)
        for column in range(table.shape[1]):
            steps[row, column] = table[picks[row], column]
    return steps, picks


@dataclass(frozen=True)
class RandAugment(TabledPolicy):
    """Apply `num_ops` of 14 ops, drawn with replacement, at one magnitude (Cubuk et al. 2020)."""

    num_ops: int = 2
    magnitude: int = 9
    num_magnitude_bins: int = 31
    interpolation: Interpolation = "nearest"
    fill: Fill = None
    other_draws = ("signs",)

    def __post_init__(self) -> None:
        self._check_filling()
        bins = checks.whole_number(self, "num_magnitude_bins", self.num_magnitude_bins, 2, _MAX_BINS)
        self._set(
            num_ops=checks.whole_number(self, "num_ops", self.num_ops, 0, MAX_TURNS),
            magnitude=checks.whole_number(self, "magnitude", self.magnitude, 0, bins - 1),
            num_magnitude_bins=bins,
        )

    @cached_property
    def choices(self) -> Sequence[Choice]:
        return Uniform(len(_PLAIN + _GRADED), self.num_ops).choices

    def _entries(self) -> tuple[Sequence[tuple[str, int]], int]:
        return [(name, self.magnitude) for name in _PLAIN + _GRADED], self.num_magnitude_bins

    def _pick(self, keys: Keys) -> Sequence[Ints]:
        return [choice.draw(keys) for choice in self.choices]


@dataclass(frozen=True)
class TrivialAugmentWide(TabledPolicy):
    """Apply one of 14 ops, at a random magnitude (Müller and Hutter 2021)."""

    num_magnitude_bins: int = 31
    interpolation: Interpolation = "nearest"
    fill: Fill = None
    other_draws = ("signs",)
    _strongest = _WIDE

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(
            num_magnitude_bins=checks.whole_number(self, "num_magnitude_bins", self.num_magnitude_bins, 2, _MAX_BINS)
        )

    @cached_property
    def choices(self) -> Sequence[Choice]:
        bins = self.num_magnitude_bins
        return (Choice("op and magnitude", (bins,) * len(_PLAIN) + (1,) * (len(_GRADED) * bins), shared=True),)

    def _entries(self) -> tuple[Sequence[tuple[str, int]], int]:
        bins = self.num_magnitude_bins
        return [(name, 0) for name in _PLAIN] + [(name, level) for name in _GRADED for level in range(bins)], bins

    def _pick(self, keys: Keys) -> Sequence[Ints]:
        return [self.choices[0].draw(keys)]


class AutoAugmentPolicy(Enum):
    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


@dataclass(frozen=True)
class AutoAugment(TabledPolicy):
    """Apply one of 25 learned pairs of ops (Cubuk et al. 2019). `policy` is "imagenet", "cifar10" or "svhn"."""

    policy: Any = "imagenet"
    interpolation: Interpolation = "nearest"
    fill: Fill = None
    other_draws = ("signs", "whether each op of a pair runs")

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(policy=checks.option(self, "policy", self.policy, SUB_POLICIES))

    @cached_property
    def _pairs(self) -> Counter[Any]:
        return Counter(SUB_POLICIES[self.policy])

    @cached_property
    def _chances(self) -> Floats:
        return np.array([[chance for _, chance, _ in pair] for pair in self._pairs])

    @cached_property
    def choices(self) -> Sequence[Choice]:
        return (Choice("sub-policy", tuple(self._pairs.values()), shared=True),)

    def _entries(self) -> tuple[Sequence[tuple[str, int]], int]:
        return [("Identity", 0)] + [(name, level) for pair in self._pairs for name, _, level in pair], 10

    def _pick(self, keys: Keys) -> Sequence[Ints]:
        pairs = self.choices[0].draw(keys)
        runs = keys.uniforms("runs", 2, shared=True) < self._chances[pairs]
        return [(1 + 2 * pairs + turn) * runs[:, turn] for turn in (0, 1)]
