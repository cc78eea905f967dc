"""AugMix, as torchvision defines it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Floats, Ints
from vicinal.core.choice import Choice
from vicinal.core.jit import quick
from vicinal.core.keys import Keys
from vicinal.image.ops.base import Fill, Interpolation
from vicinal.image.ops.graded import ENHANCED, NO_OP
from vicinal.image.ops.picking import MAX_TURNS, Chains
from vicinal.image.ops.policies import Strongest, TabledPolicy
from vicinal.image.plan import Meta

WHY_NOT_MOVED = "It overlays copies that moved in different ways. Use a policy that doesn't mix, such as RandAugment."
_OPS = ("ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate", "Posterize", "Solarize", "AutoContrast", "Equalize")
_BINS = 10


def checked_chains(op: object, names: Sequence[str], width: Any, depth: Any, alpha: Any) -> tuple[int, int, float]:
    width = checks.whole_number(op, names[0], width, 1, MAX_TURNS // 3)
    depth = checks.whole_number(op, names[1], depth, -MAX_TURNS, MAX_TURNS // width)
    return width, depth, checks.number(op, names[2], alpha, 1e-6, 1e6)


@dataclass(frozen=True)
class AugMix(TabledPolicy):
    """Blend the picture with `mixture_width` copies, each through its own chain of ops (Hendrycks et al. 2020).

    A chain has `chain_depth` ops, or one to three if that is not positive. Magnitudes are drawn below `severity`.
    """

    severity: int = 3
    mixture_width: int = 3
    chain_depth: int = -1
    alpha: float = 1.0
    all_ops: bool = True
    interpolation: Interpolation = "bilinear"
    fill: Fill = None
    moves = ()
    why_not_moved = WHY_NOT_MOVED
    other_draws = ("magnitudes", "signs", "the weights")
    _strongest = Strongest(0.3, 30, 0.9, 4, None, share=(1, 3), most_bits=4)

    def __post_init__(self) -> None:
        self._check_filling()
        names = ("mixture_width", "chain_depth", "alpha")
        chains = checked_chains(self, names, self.mixture_width, self.chain_depth, self.alpha)
        self._set(
            severity=checks.whole_number(self, "severity", self.severity, 1, _BINS),
            all_ops=checks.flag(self, "all_ops", self.all_ops),
            **dict(zip(names, chains, strict=True)),
        )

    @property
    def _names(self) -> Sequence[str]:
        return (*_OPS, *ENHANCED) if self.all_ops else _OPS

    @cached_property
    def _chains(self) -> Chains:
        return Chains(len(self._names), self.mixture_width, self.chain_depth, self.alpha)

    @property
    def choices(self) -> Sequence[Choice]:
        return self._chains.choices

    def _entries(self) -> tuple[Sequence[tuple[str, int]], int]:
        return [("Identity", 0)] + [(name, level) for name in self._names for level in range(self.severity)], _BINS

    def _pick(self, keys: Keys) -> Sequence[Ints]:
        fractions = keys.uniforms("magnitudes", self._chains.turns, shared=True)
        return list(_with_magnitudes(self._chains.draw(keys), fractions, self.severity))

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        steps, words = self._draw(keys)
        return self._chains.mixed(self, keys, steps, _without_identity(words))


def _without_identity(words: list[list[str]]) -> list[list[str]]:
    return [["" if op == "Identity()" else op for op in row] for row in words]


@quick
def _with_magnitudes(ops: Ints, fractions: Floats, severity: int) -> Ints:
    """By turn, each row's entry."""
    entries = np.zeros((ops.shape[1], len(ops)), np.int64)
    for row in range(len(ops)):
        for turn in range(ops.shape[1]):
            if ops[row, turn] != NO_OP:
                entries[turn, row] = 1 + ops[row, turn] * severity + int(fractions[row, turn] * severity)
    return entries
