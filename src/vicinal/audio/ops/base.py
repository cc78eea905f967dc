"""What audio ops share."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from vicinal.audio.plan import AudioPlan, Clips
from vicinal.core import checks
from vicinal.core.arrays import Floats
from vicinal.core.choice import Choice
from vicinal.core.keys import Keys
from vicinal.core.op import Op

Span = float | Sequence[float]
MAX_DB = 200


class AudioOp(Op):
    plan_type = AudioPlan
    why_not_moved = "Audio ops carry only labels and lengths."
    changes_every_row = True  # to float32, and to a signal that may be padded
    takes_spectrograms: ClassVar[bool] = False
    ranges: ClassVar[tuple[str, ...]] = ()  # the arguments that are a number or a range to draw from

    def chosen(self, keys: Keys) -> Keys:
        """The keys of the rows that it applies to."""
        return keys

    def lower(self, keys: Keys, clips: Clips) -> None:
        """Draw, and add steps to `clips`."""
        raise NotImplementedError

    @property
    def other_draws(self) -> Sequence[str]:
        return [name for name in self.ranges if len(set(getattr(self, name))) > 1]

    def _check_range(self, name: str, low: float, high: float) -> None:
        self._set(**{name: checks.span(self, name, getattr(self, name), checks.number, low, high)})

    def _draw(self, keys: Keys, name: str) -> Floats:
        return keys.between(name, *getattr(self, name))

    def _draw_by_ratio(self, keys: Keys, name: str) -> Floats:
        """Every octave is as likely as any other."""
        low, high = getattr(self, name)
        return np.asarray(low * (high / low) ** keys.uniform(name))


class Chancy(AudioOp):
    """An op that each clip gets with chance `p`."""

    p: float

    def _check_chance(self) -> None:
        self._set(p=checks.number(self, "p", self.p, 0, 1))

    @cached_property
    def _coin(self) -> Choice:
        return Choice.chance(self.p)

    @property
    def choices(self) -> Sequence[Choice]:
        return (self._coin,) if 0 < self.p < 1 else ()

    def chosen(self, keys: Keys) -> Keys:
        if self.p == 1:
            return keys
        applied = self._coin.draw(keys)
        if keys.trace is not None:
            keys.take(np.flatnonzero(applied == 0)).note(self, applied=False)
        return keys.take(np.flatnonzero(applied))


@dataclass(frozen=True)
class Effect(Chancy):
    """Applies to every clip, unless `p` says otherwise."""

    _: KW_ONLY
    p: float = 1.0
