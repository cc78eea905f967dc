"""Butterworth filters: those of `scipy.signal.butter`, run forwards from rest."""

from dataclasses import dataclass
from typing import Any

from vicinal.audio.kernels import filters
from vicinal.audio.ops.base import Effect, Span
from vicinal.audio.plan import Clips
from vicinal.core import checks
from vicinal.core.keys import Keys

_LOWEST_HZ, _HIGHEST_HZ = 1e-6, 1e9


class _Filter(Effect):
    order: int

    def _check_filter(self) -> None:
        self._check_chance()
        self._set(order=checks.whole_number(self, "order", self.order, 1, filters.MAX_ORDER))
        for name in self.ranges:
            self._check_range(name, _LOWEST_HZ, _HIGHEST_HZ)

    def _check_something_passes(self, clips: Clips, name: str) -> None:
        if (highest := getattr(self, name)[1]) >= clips.rate / 2:
            problem = (
                f"would let nothing through: at {clips.rate} Hz a clip has no frequencies above {clips.rate / 2:g}"
            )
            raise clips.error(f"{problem}, and {name} reaches {highest:g}. Lower it.")

    def _pass(self, clips: Clips, low_hz: Any, high_hz: Any) -> None:
        clips.add(filters.butterworth, self.order, low_hz / clips.rate, high_hz / clips.rate, work=filters.WORK_BYTES)


@dataclass(frozen=True)
class LowPass(_Filter):
    """Damp what lies above `cutoff_hz`, by 6 dB an octave for each `order`. From half the rate on, nothing changes."""

    cutoff_hz: Span = (1000.0, 7500.0)
    order: int = 4
    ranges = ("cutoff_hz",)

    def __post_init__(self) -> None:
        self._check_filter()

    def lower(self, keys: Keys, clips: Clips) -> None:
        cutoff = self._draw_by_ratio(keys, "cutoff_hz")
        keys.note(self, cutoff_hz=cutoff)
        self._pass(clips, 0, cutoff)


@dataclass(frozen=True)
class HighPass(_Filter):
    """Damp what lies below `cutoff_hz`, by 6 dB an octave for each `order`."""

    cutoff_hz: Span = (20.0, 1000.0)
    order: int = 4
    ranges = ("cutoff_hz",)

    def __post_init__(self) -> None:
        self._check_filter()

    def lower(self, keys: Keys, clips: Clips) -> None:
        self._check_something_passes(clips, "cutoff_hz")
        cutoff = self._draw_by_ratio(keys, "cutoff_hz")
        keys.note(self, cutoff_hz=cutoff)
        self._pass(clips, cutoff, clips.rate)


@dataclass(frozen=True)
class BandPass(_Filter):
    """Damp what lies below `low_hz` and above `high_hz`, by 6 dB an octave for each `order`."""

    low_hz: Span = (50.0, 500.0)
    high_hz: Span = (2000.0, 7500.0)
    order: int = 2
    ranges = ("low_hz", "high_hz")

    def __post_init__(self: Any) -> None:
        self._check_filter()
        if self.low_hz[1] >= self.high_hz[0]:
            checks.refuse(self, "high_hz", f"above all of low_hz, which reaches {self.low_hz[1]:g}", self.high_hz)

    def lower(self, keys: Keys, clips: Clips) -> None:
        self._check_something_passes(clips, "low_hz")
        low, high = self._draw_by_ratio(keys, "low_hz"), self._draw_by_ratio(keys, "high_hz")
        keys.note(self, low_hz=low, high_hz=high)
        self._pass(clips, low, high)
