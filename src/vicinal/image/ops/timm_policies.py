"""The policies that timm's config strings name, with timm's ops and scales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.core.choice import Choice
from vicinal.core.keys import Keys
from vicinal.image import primitives as p
from vicinal.image.ops import augmix, graded, picking
from vicinal.image.ops.autoaugment_tables import EFFICIENTNET, SUB_POLICIES
from vicinal.image.ops.base import (
    Fill,
    Filling,
    Interpolation,
    checked_fill,
    checked_interpolation,
    checked_mask_fill,
    method,
)
from vicinal.image.ops.graded import Entry, Rule
from vicinal.image.ops.timm_config import Config, parse
from vicinal.image.plan import Meta

IMAGENET_MEAN = (0.485, 0.456, 0.406)
_HIGHEST = 250  # keeps a shear's slope within what the kernels take
_MOVES = ("Rotate", "ShearX", "ShearY", "TranslateXRel", "TranslateYRel")
_GRADED = ("Posterize", "Solarize", *graded.ENHANCED)  # each also has a form that grows stronger with the magnitude
_INCREASING = tuple(f"{name}Increasing" for name in _GRADED)
_UNGRADED = ("AutoContrast", "Equalize", "Invert", "SolarizeAdd")
_THREE = ("SolarizeIncreasing", "Desaturate", "GaussianBlur")
_WARP_WEIGHTS = {"Rotate": 3, "ShearX": 2, "ShearY": 2}
_WEIGHTS: dict[str, dict[str, float]] = {
    "weights": dict.fromkeys(_UNGRADED + _INCREASING, 0.05)
    | dict.fromkeys(("ColorIncreasing", "SharpnessIncreasing", "AutoContrast"), 0.25)
    | dict.fromkeys(_MOVES, 1)
    | _WARP_WEIGHTS,
    "3aw": dict.fromkeys(_UNGRADED[:3] + _INCREASING, 1.0) | dict.fromkeys(_THREE, 6) | _WARP_WEIGHTS,
}
_POSTERIZE = {"original": "PosterizeOriginal", "v0": "Posterize"}


def _rules(translate: float) -> dict[str, Rule]:
    return graded.SHARED_RULES | {
        "PosterizeIncreasing": graded.posterize(4, -4),
        "PosterizeOriginal": graded.posterize(4, 4),
        "SolarizeIncreasing": graded.solarize(256, -256),
        "SolarizeAdd": graded.solarize_add(128),
        **{f"{name}Increasing": graded.enhance(base, 1, 0.9, signed=True) for name, base in graded.ENHANCED.items()},
        "ShearX": graded.warp("slope", p.XY, 0.3),
        "ShearY": graded.warp("slope", p.YX, 0.3),
        "TranslateXRel": graded.warp("fraction", p.SHIFT_X, translate, graded.SHARE),
        "TranslateYRel": graded.warp("fraction", p.SHIFT_Y, translate, graded.SHARE),
        "Desaturate": graded.enhance(p.GREY, 0.5, -0.5, low=0),
        "GaussianBlur": Rule(p.BLUR, 0, "sigma", 0, 0.1, 1.9, graded.SIGMA, high=2),
        "GaussianBlurRand": Rule(p.BLUR, 0, "sigma", 0, 0, 2, graded.SIGMA_UP_TO, high=2),
    }


Listing = tuple[picking.Picking, Sequence[tuple[str, float, float]]]  # each entry is a name, a chance and a magnitude


def _rand(op: Any, values: Mapping[str, Any]) -> Listing:
    weights = _WEIGHTS.get(values["t"])
    usual = _UNGRADED + _MOVES + (_INCREASING if values["inc"] else _GRADED)
    names = tuple(weights or (_THREE if values["t"] else usual))
    turns = checks.whole_number(op, "the config's n", values["n"], 0, len(names) if weights else picking.MAX_TURNS)
    chance = checks.number(op, "the config's p", values["p"], 0, 1)
    checks.whole_number(op, "the config's mmax", values["mmax"], 1, _HIGHEST)
    picks = picking.Weighted(list(weights.values()), turns) if weights else picking.Uniform(len(names), turns)
    return picks, [(name, chance, values["m"]) for name in names]


def _augmix(op: Any, values: Mapping[str, Any]) -> Listing:
    names = (*_UNGRADED[:2], *_MOVES, *_INCREASING)
    sizes = augmix.checked_chains(op, [f"the config's {key}" for key in "wda"], *(values[key] for key in "wda"))
    return picking.Chains(len(names), *sizes), [(name, 1, values["m"]) for name in names]


def _learned(policy: str) -> Listing:
    table: Sequence[Sequence[tuple[str, float, int]]]
    if policy == "3a":
        table = [[("Solarize", 1, 5)], [("Desaturate", 1, 10)], [("GaussianBlurRand", 1, 10)]]
    else:
        table = EFFICIENTNET if policy.startswith("v0") else SUB_POLICIES["imagenet"]
    names = {"Posterize": _POSTERIZE.get(policy, "PosterizeIncreasing"), "TranslateY": "TranslateYRel"}
    picks = picking.SubPolicies([tuple((names.get(name, name), *rest) for name, *rest in ops) for ops in table])
    return picks, picks.entries


@dataclass(frozen=True)
class TimmAugment(Filling):
    """The policy that a config string names in timm: "rand-...", "augmix-...", "original", "v0", "3a" and so on.

    As in timm's `create_transform`, new area gets the colour `mean`, from 0 to 1, unless `fill` gives levels.
    "random" interpolation is bilinear or bicubic for each use. `translate_pct` is 0.45, and for "augmix" 0.3.
    """

    config: str = "rand-m9-mstd0.5-inc1"
    interpolation: Interpolation = "random"
    mean: Sequence[float] = IMAGENET_MEAN
    fill: Fill = None
    translate_pct: float | None = None
    why_not_moved = augmix.WHY_NOT_MOVED

    def __post_init__(self) -> None:
        mean = tuple(checks.number(self, "mean", share, 0, 1) for share in checks.listed(self.mean))
        if len(mean) not in (1, 3):
            checks.refuse(self, "mean", "one number or three", self.mean)
        if not (isinstance(self.interpolation, str) and self.interpolation == "random"):
            self._set(interpolation=checked_interpolation(self, self.interpolation))
        if self.translate_pct is not None:
            self._set(translate_pct=checks.number(self, "translate_pct", self.translate_pct, 0, 1))
        fill = None if self.fill is None else checked_fill(self, self.fill)
        self._set(mean=mean, fill=fill, mask_fill=checked_mask_fill(self, self.mask_fill))
        if isinstance(self._listing[0], picking.Chains):
            self._set(moves=())

    @cached_property
    def _config(self) -> Config:
        return parse(self, self.config)

    @cached_property
    def _listing(self) -> Listing:
        policy, values = self._config
        return {"rand": _rand, "augmix": _augmix}[policy](self, values) if "m" in values else _learned(policy)

    @cached_property
    def _table(self: Any) -> graded.Table:
        policy, values = self._config
        usual = 0.3 if policy == "augmix" else 0.45
        rules = _rules(usual if self.translate_pct is None else self.translate_pct)
        return graded.Table(
            [Entry(name, rules[name], magnitude, chance) for name, chance, magnitude in self._listing[1]],
            p.outside(self.fill or [round(255 * share) for share in self.mean], mask_fill=self.mask_fill),
            graded.RANDOM_METHOD if self.interpolation == "random" else method(self.interpolation),
            values["mstd"],
            values.get("mmax", 10),
        )

    @property
    def choices(self) -> Sequence[Choice]:
        return self._listing[0].choices

    @cached_property
    def other_draws(self) -> Sequence[str]:
        picks, entries = self._listing
        draws = {
            "signs": picks.turns > 0,
            "magnitudes": self._config.values["mstd"] > 0,
            "whether each op runs": any(0 < chance < 1 for _, chance, _ in entries),
            "the interpolation": self.interpolation == "random",
            "the weights": isinstance(picks, picking.Chains),
            "the ops after the third": isinstance(picks, picking.Weighted) and picks.turns > 3,
        }
        return tuple(words for words, drawn in draws.items() if drawn and picks.turns)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        picks = self._listing[0]
        turns = self._table.draw(keys, meta, picks.draw(keys))
        if isinstance(picks, picking.Chains):
            return picks.mixed(self, keys, turns.steps, turns.words, magnitudes=turns.magnitudes)
        graded.note(self, keys, turns)
        return list(turns.steps)
