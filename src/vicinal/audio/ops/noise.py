"""Generated noise at a signal-to-noise ratio."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vicinal.audio.kernels import noise
from vicinal.audio.ops.base import MAX_DB, Effect, Span
from vicinal.audio.plan import Clips
from vicinal.core.arrays import Floats
from vicinal.core.keys import Keys


def _sections(poles: list[float], zeros: list[float]) -> Floats:
    """Rows of b0, b1, b2, a1, a2, from real poles and zeros. Those below are least-squares fits, good to 0.5 dB."""
    pairs = zip(np.reshape(zeros, (-1, 2)), np.reshape(poles, (-1, 2)), strict=True)
    return np.array([[*np.poly(above), *np.poly(below)[1:]] for above, below in pairs])


@dataclass(frozen=True)
class _Noise(Effect):
    snr_db: Span = (10.0, 30.0)
    other_draws = ("the noise",)
    colour: ClassVar[Floats] = np.empty((0, 5))  # the filter that white noise goes through

    def __post_init__(self) -> None:
        self._check_chance()
        self._check_range("snr_db", -MAX_DB, MAX_DB)

    def lower(self, keys: Keys, clips: Clips) -> None:
        snr_db = self._draw(keys, "snr_db")
        keys.note(self, snr_db=snr_db)
        colour = self.colour.ctypes.data, len(self.colour) // 2
        clips.add(noise.add_generated, snr_db, keys.streams("noise"), *colour, work=noise.WORK_BYTES)


class WhiteNoise(_Noise):
    """Add Gaussian noise with the same power at every frequency, `snr_db` below the signal's."""


class PinkNoise(_Noise):
    """Add noise whose power falls by 3 dB an octave from a thousandth of the rate on, `snr_db` below the signal's."""

    colour = _sections([0.99543, 0.97448, 0.84281, 0.27906], [0.98975, 0.93586, 0.63932, -0.06076])


class BrownNoise(_Noise):
    """Add noise whose power falls by 6 dB an octave from a thousandth of the rate on, `snr_db` below the signal's."""

    colour = _sections([0.99686, -0.51944, 0, 0], [-0.59823, -0.09982, 0, 0])
