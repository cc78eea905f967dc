"""What a strength from 0 to 1 means for our own ops, and which of them a search tries unless it is told."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from vicinal.core.compose import OneOf
from vicinal.core.op import Op

# Takes the op's class, a strength, and `up_to`: whether each use draws its value from all those up to the strength.
Grade = Callable[[Any, float, bool], Op]


@dataclass(frozen=True)
class _Scale:
    """A picture op's one value. `standard` is AutoAugment's strongest, and `wide` TrivialAugment's."""

    argument: str
    neutral: float
    standard: float
    wide: float
    signed: bool = False
    whole: bool = False
    others: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, kind: Any, strength: float, up_to: bool) -> Op:
        change = strength * ((self.wide if up_to else self.standard) - self.neutral)
        ends = [self.neutral + change, self.neutral - change * self.signed]
        ends = [round(end) if self.whole else round(end, 4) for end in ends]
        values = [sorted(ends)] if up_to else ends[: 1 + (self.signed and change != 0)]
        ops: list[Op] = [kind(**{self.argument: value}, **self.others) for value in values]
        return ops[0] if len(ops) == 1 else OneOf(ops)


def _by(arguments: Callable[[float], Mapping[str, Any]]) -> Grade:
    """For an op that always draws from a range."""
    return lambda kind, strength, up_to: kind(**arguments(strength))


def _around(middle: float, reach: float) -> tuple[float, float]:
    return round(middle - reach, 4), round(middle + reach, 4)


def _erasing(kind: Any, strength: float, up_to: bool) -> Op:
    area = max(round((strength * (0.7 if up_to else 0.6)) ** 2, 4), 1e-4)
    erasing: Op = kind(p=1.0, scale=(area / 8 if up_to else area, area), ratio=(0.5, 2.0), value=128)
    return erasing


_SMOOTH = {"interpolation": "bilinear"}
_ENHANCE = _Scale("factor", 1, 1.9, 1.99, signed=True)
_SHEAR = _Scale("slope", 0, 0.3, 0.99, signed=True, others=_SMOOTH)
_TRANSLATE = _Scale("fraction", 0, 0.45, 0.6, signed=True)
_ROTATE = _Scale("degrees", 0, 30, 135, signed=True, others=_SMOOTH)
_NOISE = _by(lambda s: {"snr_db": (round(40 - 45 * s, 2), round(60 - 35 * s, 2))})
_TEMPO = _by(lambda s: {"factor": _around(1, 0.3 * s)})
_RATE = _by(lambda s: {"rate": round(0.4 * s, 4)})
_TEXT_OPS = (
    *("ChangeCase", "DeleteCharacters", "DeleteWords", "InsertCharacters", "InsertSynonyms", "InsertWords"),
    *("KeyboardTypo", "MaskedLM", "OCRError", "ReplaceCharacters", "ReplaceSynonyms", "SwapCharacters", "SwapWords"),
)

GRADES: dict[str, dict[str, Grade]] = {
    "image": {
        **dict.fromkeys(("ShearX", "ShearY"), _SHEAR),
        **dict.fromkeys(("TranslateX", "TranslateY"), _TRANSLATE),
        **dict.fromkeys(("Brightness", "Color", "Contrast", "Sharpness"), _ENHANCE),
        "Rotate": _ROTATE,
        "Posterize": _Scale("bits", 8, 4, 2, whole=True),
        "Solarize": _Scale("threshold", 256, 0, 0, whole=True),
        "SolarizeAdd": _Scale("amount", 0, 110, 110, whole=True),
        "Hue": _Scale("turns", 0, 0.2, 0.5, signed=True),
        "Gamma": _Scale("gamma", 1, 1.6, 1.8, signed=True),
        "JPEG": _Scale("quality", 100, 10, 5, whole=True),
        "Cutout": _Scale("size", 0, 20, 24, whole=True, others={"fill": 128}),
        "RandomErasing": _erasing,
        "RandomRotation": _by(lambda s: {"degrees": round(135 * s, 2), **_SMOOTH}),
        "RandomAffine": _by(lambda s: {"degrees": 0, "scale": _around(1, 0.5 * s), **_SMOOTH}),
        "RandomPerspective": _by(lambda s: {"distortion_scale": round(0.7 * s, 4), "p": 1.0}),
        "ElasticTransform": _by(lambda s: {"alpha": round(150 * s, 2)}),
        "ColorJitter": _by(lambda s: dict.fromkeys(("brightness", "contrast", "saturation"), round(0.9 * s, 4))),
        "GaussianBlur": _by(lambda s: {"kernel_size": 9, "sigma": (0.1, round(0.1 + 1.9 * s, 4))}),
        "GaussianNoise": _by(lambda s: {"sigma": (0, round(0.3 * s, 4))}),
    },
    "audio": {
        **dict.fromkeys(("WhiteNoise", "PinkNoise", "BrownNoise"), _NOISE),
        **dict.fromkeys(("Speed", "TimeStretch"), _TEMPO),
        "Gain": _by(lambda s: {"db": _around(0, 24 * s)}),
        "Shift": _by(lambda s: {"seconds": _around(0, 0.3 * s)}),
        "PitchShift": _by(lambda s: {"semitones": _around(0, 6 * s)}),
        "LowPass": _by(lambda s: {"cutoff_hz": (round(7500 / 10**s), 7500)}),
        "HighPass": _by(lambda s: {"cutoff_hz": (20, round(20 * 75**s))}),
        "ClippingDistortion": _by(lambda s: {"percent": (0, round(40 * s, 2))}),
        "SpecAugment": _by(lambda s: {"freq_mask": round(24 * s), "time_mask": round(40 * s)}),
    },
    "text": dict.fromkeys(_TEXT_OPS, _RATE),
}

# None of these needs a file or a model. The pictures' are TrivialAugment's, and erasing.
DEFAULTS = {
    "image": (
        *("ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate", "Brightness", "Color", "Contrast", "Sharpness"),
        *("Posterize", "Solarize", "AutoContrast", "Equalize", "RandomErasing"),
    ),
    "audio": (
        "Gain",
        "Shift",
        "Speed",
        "PitchShift",
        "WhiteNoise",
        "PinkNoise",
        "LowPass",
        "HighPass",
        "ClippingDistortion",
    ),
    "text": (
        "KeyboardTypo",
        "SwapCharacters",
        "DeleteCharacters",
        "InsertCharacters",
        "SwapWords",
        "DeleteWords",
        "InsertWords",
    ),
}
