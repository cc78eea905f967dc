"""Audio ops. They take float32 with time last: (time,) or (channels, time)."""

from vicinal.audio.codec.reading import read
from vicinal.audio.ops.filters import BandPass, HighPass, LowPass
from vicinal.audio.ops.level import Clip, ClippingDistortion, Gain, PolarityInversion
from vicinal.audio.ops.noise import BrownNoise, PinkNoise, WhiteNoise
from vicinal.audio.ops.recorded import BackgroundNoise, Reverb
from vicinal.audio.ops.spectral import LogMel, SpecAugment
from vicinal.audio.ops.tempo import PitchShift, Speed, TimeStretch
from vicinal.audio.ops.timing import FixLength, RandomCrop, Shift

__all__ = [
    "BackgroundNoise",
    "BandPass",
    "BrownNoise",
    "Clip",
    "ClippingDistortion",
    "FixLength",
    "Gain",
    "HighPass",
    "LogMel",
    "LowPass",
    "PinkNoise",
    "PitchShift",
    "PolarityInversion",
    "RandomCrop",
    "Reverb",
    "Shift",
    "SpecAugment",
    "Speed",
    "TimeStretch",
    "WhiteNoise",
    "read",
]
