"""Audio files in folders."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.audio.codec import reading
from vicinal.audio.limits import MAX_RATE
from vicinal.core import checks
from vicinal.core.arrays import Array
from vicinal.core.extras import require
from vicinal.core.keys import Keys
from vicinal.core.samples import Listed, Samples
from vicinal.loading.job import Job
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.folders import list_folder

_MAX_CHANNELS = 512


class AudioFolder(FileSource):
    """A folder with one subfolder for each class, or a flat folder without labels. Clips come at `sample_rate`.

    With one of `channels`, a clip is the mean of its file's, of shape (time,). With more it is (channels, time), and a
    mono file is repeated in each. With None it is (channels, time), with the file's own.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        sample_rate: int,
        classes: Sequence[Any] | None = None,
        *,
        channels: int | None = 1,
    ) -> None:
        self._set_form(self, sample_rate, channels)
        root = Path(root).expanduser()
        self.paths, self.labels, self.classes = list_folder("AudioFolder", root, classes, reading.is_audio)

    def _set_form(self, owner: object, sample_rate: int, channels: int | None) -> None:
        for module in ("soundfile", "soxr"):
            require(module, "audio", "Reading audio")
        self._rate = checks.whole_number(owner, "sample_rate", sample_rate, 1, MAX_RATE)
        self._channels = (
            None if channels is None else checks.whole_number(owner, "channels", channels, 1, _MAX_CHANNELS)
        )

    @property
    def sample_rate(self) -> int:
        """It can't be changed, because a loader's cache holds clips at this rate."""
        return self._rate

    def __getitem__(self, index: int) -> Any:
        return self._item(index, self._clip)

    def read(self, keys: Keys, job: Job) -> Samples:
        return Listed(self._each(keys, job, self._clip)).beside({}, {"sample_rate": self._rate})

    def _clip(self, data: bytes, index: int) -> Array:
        clip, rate = reading.decode(data, self.paths.on_disk(index))
        if self._channels == 1:
            return reading.resampled(reading.mixed_down(clip), rate, self._rate).reshape(-1)
        if self._channels is not None and len(clip) not in (1, self._channels):
            problem = f"it has {len(clip)} channels, and the source was given channels={self._channels}"
            raise ValueError(f"{problem} (channels=1 mixes any file down)")
        clip = reading.resampled(clip, rate, self._rate)
        return np.repeat(clip, self._channels, axis=0) if self._channels and len(clip) == 1 else clip
