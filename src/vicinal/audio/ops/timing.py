"""Ops that cut, pad and move a clip."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.audio.kernels import basic
from vicinal.audio.ops.base import AudioOp, Effect, Span
from vicinal.audio.plan import Clips
from vicinal.core import checks
from vicinal.core.keys import Keys

_MAX_SECONDS = 1e9


def _window(clips: Clips, first: Any, length: Any = None) -> None:
    clips.add(basic.window, first, length=length, signal=(clips.start - first, clips.stop - first))


def _samples(clips: Clips, seconds: float) -> int:
    count = round(seconds * clips.rate)
    if count == 0:
        raise clips.error(f"would leave no samples: {seconds:g} s is less than one at {clips.rate} Hz.")
    return count


@dataclass(frozen=True)
class FixLength(AudioOp):
    """Cut the clip to `seconds`, or pad it with zeros: at its end, or at both ends with `align="center"`."""

    seconds: float
    align: str = "start"

    def __post_init__(self) -> None:
        self._set(seconds=checks.number(self, "seconds", self.seconds, 1e-9, _MAX_SECONDS))
        self._set(align=checks.option(self, "align", self.align, ("start", "center")))

    def lower(self, keys: Keys, clips: Clips) -> None:
        length = _samples(clips, self.seconds)
        keys.note(self)
        _window(clips, np.trunc((clips.length - length) / 2) if self.align == "center" else 0, length)


@dataclass(frozen=True)
class RandomCrop(AudioOp):
    """Take `seconds` from a random place in the signal. A shorter one is padded at its end, unless `pad` is False."""

    seconds: float
    pad: bool = True
    other_draws = ("the place",)

    def __post_init__(self) -> None:
        self._set(seconds=checks.number(self, "seconds", self.seconds, 1e-9, _MAX_SECONDS))
        self._set(pad=checks.flag(self, "pad", self.pad))

    def lower(self, keys: Keys, clips: Clips) -> None:
        length, start = _samples(clips, self.seconds), clips.start
        first = keys.integers("first", start, np.maximum(clips.stop - length, start))
        first = np.minimum(first, np.maximum(clips.length - length, 0))
        keys.note(self, start_seconds=first / clips.rate)
        _window(clips, first, length if self.pad else np.minimum(clips.length, length))


@dataclass(frozen=True)
class Shift(Effect):
    """Delay the clip by `seconds`, or bring it forward if they are negative. Its length stays, and zeros come in.

    With `wrap=True`, what leaves the signal at one end comes back at the other.
    """

    seconds: Span = (-0.1, 0.1)
    wrap: bool = False
    ranges = ("seconds",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("seconds", -_MAX_SECONDS, _MAX_SECONDS)
        self._set(wrap=checks.flag(self, "wrap", self.wrap))

    def lower(self, keys: Keys, clips: Clips) -> None:
        delay = np.rint(self._draw(keys, "seconds") * clips.rate)
        keys.note(self, seconds=delay / clips.rate)
        if self.wrap:
            clips.add(basic.rotate, delay)
        else:
            _window(clips, -delay)
