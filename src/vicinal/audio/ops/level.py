"""Ops on a clip's level."""

from dataclasses import dataclass

from vicinal.audio.kernels import basic, clipping
from vicinal.audio.ops.base import MAX_DB, Chancy, Effect, Span
from vicinal.audio.plan import Clips
from vicinal.core.keys import Keys


@dataclass(frozen=True)
class Gain(Effect):
    """Make the clip louder or quieter. Nothing is clipped."""

    db: Span = (-6.0, 6.0)
    ranges = ("db",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("db", -MAX_DB, MAX_DB)

    def lower(self, keys: Keys, clips: Clips) -> None:
        db = self._draw(keys, "db")
        keys.note(self, db=db)
        clips.add(basic.scale, 10 ** (db / 20))


@dataclass(frozen=True)
class PolarityInversion(Chancy):
    """Turn the waveform upside down."""

    p: float = 0.5

    def __post_init__(self) -> None:
        self._check_chance()

    def lower(self, keys: Keys, clips: Clips) -> None:
        keys.note(self)
        clips.add(basic.scale, -1)


@dataclass(frozen=True)
class Clip(Effect):
    """Cut off whatever lies beyond plus or minus `level`."""

    level: Span = 1.0
    ranges = ("level",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("level", 1e-30, 1e30)

    def lower(self, keys: Keys, clips: Clips) -> None:
        level = self._draw(keys, "level")
        keys.note(self, level=level)
        clips.add(clipping.limit, level)


@dataclass(frozen=True)
class ClippingDistortion(Effect):
    """Cut off the largest `percent` of the signal's samples. Zeros are not counted, so no clip comes out silent."""

    percent: Span = (0.0, 20.0)
    ranges = ("percent",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("percent", 0, 100)

    def lower(self, keys: Keys, clips: Clips) -> None:
        percent = self._draw(keys, "percent")
        keys.note(self, percent=percent)
        clips.add(clipping.limit_share, percent / 100, work=clipping.WORK_BYTES)
