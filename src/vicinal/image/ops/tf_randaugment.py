"""RandAugment as first published, in TensorFlow's EfficientNet code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.core.choice import Choice
from vicinal.core.keys import Keys
from vicinal.image import primitives as p
from vicinal.image.ops import graded, picking
from vicinal.image.ops.base import Fill, Filling, Interpolation, method
from vicinal.image.plan import Meta

_HIGHEST = 100
_FARTHEST = 100_000


@dataclass(frozen=True)
class TFRandAugment(Filling):
    """Apply `num_layers` of the original 16 ops, drawn with replacement (Cubuk et al. 2020).

    At magnitude 10 a translation is `translate_const` pixels, and Cutout reaches `cutout_const` from its centre.
    """

    num_layers: int = 2
    magnitude: float = 10
    translate_const: float = 100
    cutout_const: float = 40
    interpolation: Interpolation = "nearest"
    fill: Fill = 128

    def __post_init__(self) -> None:
        self._check_filling()
        self._set(
            num_layers=checks.whole_number(self, "num_layers", self.num_layers, 0, picking.MAX_TURNS),
            magnitude=checks.number(self, "magnitude", self.magnitude, 0, _HIGHEST),
            translate_const=checks.number(self, "translate_const", self.translate_const, 0, _FARTHEST),
            cutout_const=checks.number(self, "cutout_const", self.cutout_const, 0, _FARTHEST),
        )

    @cached_property
    def _rules(self) -> dict[str, graded.Rule]:
        return graded.SHARED_RULES | {
            # Where it means to take the mean grey, the original takes the mean count of a 256-bin histogram.
            "Contrast": graded.enhance(p.BLACK)._replace(form=graded.FACTOR_BY_AREA),
            "SolarizeAdd": graded.solarize_add(255),
            "ShearX": graded.warp("slope", p.XY, 0.3, graded.SLOPE_FROM_CENTRE),
            "ShearY": graded.warp("slope", p.YX, 0.3, graded.SLOPE_FROM_CENTRE),
            "TranslateX": graded.warp("pixels", p.SHIFT_X, self.translate_const, graded.PIXELS),
            "TranslateY": graded.warp("pixels", p.SHIFT_Y, self.translate_const, graded.PIXELS),
            "Cutout": graded.Rule(p.ERASE, 0, "reach", 0, 0, self.cutout_const, graded.SQUARE, whole=True),
        }

    @cached_property
    def _picking(self) -> picking.Uniform:
        return picking.Uniform(len(self._rules), self.num_layers)

    @cached_property
    def _table(self) -> graded.Table:
        entries = [graded.Entry(name, rule, self.magnitude) for name, rule in self._rules.items()]
        return graded.Table(entries, self._outside, method(self.interpolation))

    @property
    def choices(self) -> Sequence[Choice]:
        return self._picking.choices

    @property
    def other_draws(self) -> Sequence[str]:
        return ("signs", "Cutout's place") if self.num_layers else ()

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        turns = self._table.draw(keys, meta, self._picking.draw(keys))
        graded.note(self, keys, turns)
        return list(turns.steps)
