"""Spectrograms, and masks on them."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.audio.kernels import fft, masks, mel
from vicinal.audio.ops.base import AudioOp, Effect
from vicinal.audio.plan import Clips
from vicinal.core import checks
from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.keys import Keys

_MAX_FFT, _MAX_BANDS, _MAX_MASKS = 65_536, 4096, 100
# Slaney's mel scale is linear up to 1 kHz, and logarithmic from there.
_KNEE_HZ, _KNEE_MELS, _MELS_PER_NEPER = 1000.0, 15.0, 27 / math.log(6.4)


def _to_mels(hz: float, htk: bool) -> float:
    if htk:
        return math.log1p(hz / 700)
    return hz / _KNEE_HZ * _KNEE_MELS if hz < _KNEE_HZ else _KNEE_MELS + math.log(hz / _KNEE_HZ) * _MELS_PER_NEPER


def _to_hz(mels: Floats, htk: bool) -> Floats:
    if htk:
        return 700 * np.expm1(mels)
    return _KNEE_HZ * np.where(mels < _KNEE_MELS, mels / _KNEE_MELS, np.exp((mels - _KNEE_MELS) / _MELS_PER_NEPER))


@dataclass(frozen=True)
class LogMel(AudioOp):
    """Power in mel bands, in decibels, of shape (..., n_mels, 1 + time // hop_length).

    It is librosa's `power_to_db(melspectrogram(...), top_db=top_db)`, and has its names for the arguments.
    """

    n_fft: int = 512
    hop_length: int = 160
    n_mels: int = 64
    _: KW_ONLY
    win_length: int | None = None
    fmin: float = 0.0
    fmax: float | None = None
    htk: bool = False
    top_db: float | None = None
    changes_dtype = True

    def __post_init__(self) -> None:
        self._set(n_fft=checks.whole_number(self, "n_fft", self.n_fft, 2, _MAX_FFT))
        if self.n_fft % 2 or fft.largest_factor(self.n_fft) > fft.MAX_RADIX:
            wanted = f"even, with no prime factor above {fft.MAX_RADIX} (win_length can be any number up to it)"
            checks.refuse(self, "n_fft", wanted, self.n_fft)
        self._set(hop_length=checks.whole_number(self, "hop_length", self.hop_length, 1, _MAX_FFT))
        self._set(n_mels=checks.whole_number(self, "n_mels", self.n_mels, 1, _MAX_BANDS))
        self._set(fmin=checks.number(self, "fmin", self.fmin, 0, 1e9), htk=checks.flag(self, "htk", self.htk))
        if self.win_length is not None:
            self._set(win_length=checks.whole_number(self, "win_length", self.win_length, 2, self.n_fft))
        if self.fmax is not None:
            self._set(fmax=checks.number(self, "fmax", self.fmax, 0, 1e9))
        if self.top_db is not None:
            self._set(top_db=checks.number(self, "top_db", self.top_db, 0, 1000))
        if self.fmax is not None and self.fmax <= self.fmin:
            checks.refuse(self, "fmax", f"above fmin, which is {self.fmin:g}", self.fmax)

    @cached_property
    def _by_rate(self) -> dict[float, tuple[mel.Tables, list[int]]]:
        return {}

    def _window(self) -> Floats:
        size = self.win_length or self.n_fft
        hann = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(size) / size)
        return np.pad(hann, ((self.n_fft - size) // 2, (self.n_fft - size + 1) // 2))

    def _bands(self, rate: float) -> list[tuple[int, Array]]:
        """Triangles of equal area: each one's first bin, and its weights."""
        lowest, highest = (_to_mels(hz, self.htk) for hz in (self.fmin, self.fmax or rate / 2))
        edges = _to_hz(np.linspace(lowest, highest, self.n_mels + 2), self.htk)
        bins = np.fft.rfftfreq(self.n_fft, 1 / rate)
        bands = []
        for low, centre, high in zip(edges, edges[1:], edges[2:], strict=False):
            first, stop = np.searchsorted(bins, [low, high]).tolist()
            bands.append((first, np.interp(bins[first:stop], [low, centre, high], [0, 2 / (high - low), 0])))
        return bands

    def lower(self, keys: Keys, clips: Clips) -> None:
        rate, hop = clips.rate, self.hop_length
        if rate not in self._by_rate:
            if self.fmin >= rate / 2 or (self.fmax or 0) > rate / 2:
                raise clips.error(f"has bands above {rate / 2:g} Hz, half the sample rate. Lower fmin and fmax.")
            made = mel.Tables.of(self._window(), self._bands(rate))
            self._by_rate[rate] = made, [table.ctypes.data for table in made]
        tables, addresses = self._by_rate[rate]
        keys.note(self)
        start, stop = clips.start, clips.stop
        clips.add(
            mel.log_mel,
            *(self.n_fft, hop, self.n_mels, math.inf if self.top_db is None else self.top_db, *addresses),
            length=1 + clips.length // hop,
            signal=(start // hop, stop // hop + (stop > start)),
            bands=self.n_mels,
            work=mel.work_bytes(self.n_fft, hop),
            owner=tables,
        )


@dataclass(frozen=True)
class SpecAugment(Effect):
    """Hide up to `freq_mask` neighbouring bands and up to `time_mask` frames (Park et al. 2019).

    Time masks lie within the signal, and together hide at most `max_time_share` of it. `fill` is a number, or
    "mean" for the mean of the signal's frames.
    """

    freq_mask: int = 8
    time_mask: int = 20
    freq_masks: int = 1
    time_masks: int = 1
    fill: float | str = "mean"
    max_time_share: float = 0.5
    takes_spectrograms = True

    def __post_init__(self) -> None:
        self._check_chance()
        for name, most in {
            "freq_mask": 2**31,
            "time_mask": 2**31,
            "freq_masks": _MAX_MASKS,
            "time_masks": _MAX_MASKS,
        }.items():
            self._set(**{name: checks.whole_number(self, name, getattr(self, name), 0, most)})
        self._set(max_time_share=checks.number(self, "max_time_share", self.max_time_share, 0, 1))
        if isinstance(self.fill, str):
            self._set(fill=checks.option(self, "fill", self.fill, ("mean",)))
        else:
            self._set(fill=checks.number(self, "fill", self.fill, -3e38, 3e38))

    @property
    def other_draws(self) -> tuple[str, ...]:
        return ("the masks",) if self.freq_mask * self.freq_masks or self.time_mask * self.time_masks else ()

    def lower(self, keys: Keys, clips: Clips) -> None:
        bands, start, stop = clips.bands, clips.start, clips.stop
        share = self.max_time_share / max(self.time_masks, 1)
        most_frames = np.minimum(self.time_mask, (stop - start) * share).astype(np.int64)
        across = _masks(keys, "bands", self.freq_masks, 0, bands, np.minimum(self.freq_mask, bands))
        along = _masks(keys, "frames", self.time_masks, start, stop, most_frames)
        if keys.trace is not None:
            keys.note(self, bands=_as_ranges(across, len(keys)), frames=_as_ranges(along, len(keys)))
        fill = math.nan if self.fill == "mean" else self.fill
        clips.add(masks.mask, fill, self.freq_masks, self.time_masks, *across, *along)


def _masks(keys: Keys, name: str, count: int, start: Any, stop: Ints, widest: Ints) -> list[Ints]:
    """Each mask's start and width, in turn."""
    drawn = []
    for number in range(count):
        width = keys.integers(f"{name} {number} width", 0, widest)
        drawn += [keys.integers(f"{name} {number} start", start, stop - width), width]
    return drawn


def _as_ranges(drawn: list[Ints], rows: int) -> Ints:
    return np.array(drawn, np.int64).reshape(len(drawn), rows).T.reshape(rows, len(drawn) // 2, 2).cumsum(axis=2)
