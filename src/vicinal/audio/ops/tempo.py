"""Ops that change a clip's tempo, its pitch, or both."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.audio.kernels import resample, stretch
from vicinal.audio.limits import MAX_RATE
from vicinal.audio.ops.base import Effect, Span
from vicinal.audio.plan import Clips
from vicinal.core.arrays import Floats
from vicinal.core.keys import Keys

_MAX_SEMITONES = 24  # a factor of resample.MAX_STEP


def _after(clips: Clips, factor: Floats) -> dict[str, Any]:
    """The length and the signal of clips that are played `factor` times as fast."""
    length = np.maximum(np.rint(clips.length / factor), 1)
    start, stop = (np.rint(place * length / clips.length) for place in (clips.start, clips.stop))
    return {"length": length, "signal": (start, stop)}


def _resample(clips: Clips, factor: Floats, after: dict[str, Any]) -> None:
    curve = resample.curve()
    clips.add(resample.resample, factor, curve.ctypes.data, work=resample.WORK_BYTES, owner=curve, **after)


def _stretch(clips: Clips, factor: Floats, rate: float) -> None:
    hop, lags, spacing = stretch.sizes(math.ceil(min(rate, MAX_RATE)))
    clips.add(stretch.stretch, factor, hop, lags, spacing, work=stretch.work_bytes(hop, lags), **_after(clips, factor))


class _Tempo(Effect):
    ranges = ("factor",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("factor", 1 / resample.MAX_STEP, resample.MAX_STEP)

    def _changed(self, keys: Keys, clips: Clips) -> tuple[Clips, Floats]:
        """The clips whose factor is not 1, and their factors."""
        factor = self._draw(keys, "factor")
        keys.note(self, factor=factor)
        return clips.some(factor != 1), factor[factor != 1]


@dataclass(frozen=True)
class Speed(_Tempo):
    """Play the clip `factor` times as fast, like a tape: its pitch rises as it gets shorter."""

    factor: Span = (0.9, 1.1)

    def lower(self, keys: Keys, clips: Clips) -> None:
        clips, factor = self._changed(keys, clips)
        _resample(clips, factor, _after(clips, factor))


@dataclass(frozen=True)
class TimeStretch(_Tempo):
    """Play the clip `factor` times as fast, at the same pitch."""

    factor: Span = (0.8, 1.25)

    def lower(self, keys: Keys, clips: Clips) -> None:
        _stretch(*self._changed(keys, clips), clips.rate)


@dataclass(frozen=True)
class PitchShift(Effect):
    """Raise or lower the pitch. The length stays."""

    semitones: Span = (-2.0, 2.0)
    ranges = ("semitones",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("semitones", -_MAX_SEMITONES, _MAX_SEMITONES)

    def lower(self, keys: Keys, clips: Clips) -> None:
        semitones, rate = self._draw(keys, "semitones"), clips.rate
        keys.note(self, semitones=semitones)
        clips, factor = clips.some(semitones != 0), 2 ** (semitones[semitones != 0] / 12)
        before = {"length": clips.length, "signal": (clips.start, clips.stop)}
        _stretch(clips, 1 / factor, rate)
        _resample(clips, factor, before)
