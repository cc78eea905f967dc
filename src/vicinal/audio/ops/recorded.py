"""Ops that use the user's own recordings."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from vicinal.audio.kernels import noise, reverb
from vicinal.audio.limits import MAX_RATE
from vicinal.audio.ops.base import MAX_DB, Effect, Span
from vicinal.audio.plan import Clips
from vicinal.audio.recordings import InMemory, Recording, Recordings, checked_source
from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.keys import Keys


class _Picked(NamedTuple):
    """The recording that each row drew."""

    number: Ints
    address: Ints
    length: Ints
    stride: Ints  # bytes between channels, or 0 where all get the same
    owner: dict[int, Recording]


@dataclass(frozen=True)
class _Recorded(Effect):
    source: Any
    _: KW_ONLY
    source_rate: int | None = None  # of arrays. Without it, they are taken to have the clip's
    cache_bytes: int = 2**31
    _recordings: ClassVar[Recordings]  # each op has its own, which is no argument

    def __post_init__(self) -> None:
        self._check_chance()
        self._set(source=checked_source(self, self.source))
        self._set(cache_bytes=int(checks.number(self, "cache_bytes", self.cache_bytes, low=0)))
        if self.source_rate is not None:
            self._set(source_rate=checks.whole_number(self, "source_rate", self.source_rate, 1, MAX_RATE))
            if not isinstance(self.source, InMemory):
                checks.refuse(self, "source_rate", "left out for files, which state their own", self.source_rate)
        self._set(_recordings=Recordings(type(self).__name__, self.source, self.source_rate, self.cache_bytes))

    def _pick(self, keys: Keys, clips: Clips) -> _Picked:
        picks = keys.integers("recording", 0, len(self._recordings.names) - 1)
        rate, numbers = clips.rate if self._recordings.needs_rate else None, picks.tolist()
        found: dict[int, Recording] = {}
        for number in dict.fromkeys(numbers):
            try:
                found[number] = self._recordings.fetch(number, rate)
            except ValueError as cause:
                raise clips.error(f"can't use one of its recordings. {cause}", numbers.index(number)) from cause
        address, channels, length = np.array([found[number][1:] for number in numbers]).T
        matches = channels == clips.channels
        to_mean = 4 * length * channels * (~matches & (channels > 1))
        return _Picked(picks, address + to_mean, length, 4 * length * matches, found)

    def _note(self, keys: Keys, picks: Ints, **values: Any) -> None:
        if keys.trace is not None:
            keys.note(self, recording=[self._recordings.names[pick] for pick in picks.tolist()], **values)


@dataclass(frozen=True)
class BackgroundNoise(_Recorded):
    """Add a random stretch of a random recording, `snr_db` below the signal's power. A short recording is looped.

    `source` is a folder, a file, an AudioFolder, an array, or a list of paths or of arrays.
    """

    snr_db: Span = (0.0, 20.0)
    other_draws = ("the recording and the place in it",)

    def __post_init__(self) -> None:
        self._check_range("snr_db", -MAX_DB, MAX_DB)
        super().__post_init__()

    def lower(self, keys: Keys, clips: Clips) -> None:
        picks, address, length, stride, owner = self._pick(keys, clips)
        spare = length - clips.length
        first = keys.integers("first", 0, np.where(spare >= 0, spare, length - 1))
        snr_db = self._draw(keys, "snr_db")
        self._note(keys, picks, first_sample=first, snr_db=snr_db)
        clips.add(noise.add_recording, snr_db, address, length, stride, first, owner=owner)


@dataclass(frozen=True)
class Reverb(_Recorded):
    """Convolve with one of the room impulse responses in `source`, which is given as for BackgroundNoise.

    The clip keeps its length and its power, and the response's peak stays where the sound was.
    """

    @property
    def other_draws(self) -> tuple[str, ...]:
        return ("the recording",) if len(self._recordings.names) > 1 else ()

    def lower(self, keys: Keys, clips: Clips) -> None:
        picks, address, taps, stride, owner = self._pick(keys, clips)
        self._note(keys, picks)
        if taps.max() > reverb.MAX_TAPS:
            position = int(np.argmax(taps > reverb.MAX_TAPS))
            problem = f"takes responses of up to {reverb.MAX_TAPS:,} samples, and one has {taps[position]:,}"
            raise clips.error(f"{problem}: {self._recordings.names[picks.item(position)]}. Cut it short.", position)
        blocks = reverb.block_sizes(taps, clips.length)
        for block in set(blocks.tolist()):
            rows, tables = blocks == block, reverb.tables(block)
            parameters = address[rows], taps[rows], stride[rows], block, *(table.ctypes.data for table in tables)
            clips.some(rows).add(reverb.reverberate, *parameters, work=reverb.work_bytes(block), owner=(owner, tables))
