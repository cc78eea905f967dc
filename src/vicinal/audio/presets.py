"""Ready pipelines, by the names that the command line takes. None needs files of the user's."""

from vicinal import audio
from vicinal.core.compose import Compose, OneOf
from vicinal.core.op import Op

_NOISE = OneOf([audio.WhiteNoise((10, 30)), audio.PinkNoise((5, 25)), audio.BrownNoise((0, 20))])
_SPEECH = [audio.Speed((0.9, 1.1)), audio.Gain((-6, 6)), _NOISE]

PRESETS: dict[str, Op] = {
    "speech": Compose(_SPEECH),
    "keywords": Compose([audio.FixLength(1.0), audio.Shift((-0.1, 0.1)), audio.Gain((-6, 6)), _NOISE]),
    "music": Compose([audio.PitchShift((-2, 2)), audio.TimeStretch((0.9, 1.1)), audio.Gain((-6, 0))]),
    "telephone": Compose([audio.WhiteNoise((15, 35)), audio.BandPass(300, 3400, 4), audio.ClippingDistortion((0, 5))]),
    "specaugment": Compose([*_SPEECH, audio.LogMel(512, 160, 64), audio.SpecAugment(8, 20, 2, 2)]),
}
