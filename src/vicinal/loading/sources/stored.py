"""Samples that are stored elsewhere than in a folder. They are decoded, and cached, just as a folder's are."""

import copy
from collections.abc import Sequence
from typing import Any, Self

from vicinal.audio.codec import reading
from vicinal.core import checks
from vicinal.core.arrays import Array
from vicinal.core.errors import DecodeError, cause_in_words
from vicinal.core.keys import Keys
from vicinal.core.samples import Listed, Samples
from vicinal.loading.job import Job
from vicinal.loading.sources.audio_folder import AudioFolder
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.image_folder import ImageFolder
from vicinal.loading.sources.kinds import Kind, json_field
from vicinal.loading.storage.places import Places

_TRIED_FOR_A_RATE = 100


class Stored(Source):
    """Finds the samples and their labels, and leaves all else to the source behind it."""

    kind: Kind
    classes: list[str]
    _behind: Any

    def _serve(self, kind: Kind, behind: Any) -> None:
        self.kind, self._behind, self.labels, self.classes = kind, behind, behind.labels, behind.classes

    @property
    def behind(self) -> Source:
        return self._behind  # type: ignore[no-any-return]

    @property
    def paths(self) -> Sequence[str]:
        """Each sample's file, or its place in one."""
        return self._behind.paths  # type: ignore[no-any-return]

    @property
    def sample_rate(self) -> int | None:
        return getattr(self._behind, "sample_rate", None)

    def __len__(self) -> int:
        return len(self.behind)

    def __getitem__(self, index: int) -> Any:
        return self._behind[index]

    def subset(self, indices: Sequence[int]) -> Self:
        """A source of just these samples, with the same classes."""
        part = copy.copy(self)
        part._serve(self.kind, self._behind.subset(indices))
        return part

    def read(self, keys: Keys, job: Job) -> Samples:
        return self.behind.read(keys, job)

    def name(self, index: int) -> str:
        return self.behind.name(index)


def decoding(
    owner: object,
    kind: Kind,
    places: Places,
    labels: Array | None,
    classes: list[str],
    sample_rate: int | None = None,
    channels: int | None = 1,
    field: str | None = None,
) -> FileSource:
    """Without a `sample_rate`, all clips come at the first one's. `field` is where a text is in its JSON object."""
    source: FileSource
    if kind == "audio":
        source = _Clips(owner, _first_rate(places) if sample_rate is None else sample_rate, channels)
    else:
        check_no_rate(owner, kind, sample_rate)
        source = _Pictures() if kind == "image" else _Texts(field)
    source.paths, source.labels, source.classes = places, labels, classes
    return source


def check_no_rate(owner: object, kind: Kind, sample_rate: int | None) -> None:
    if sample_rate is not None:
        checks.refuse(owner, "sample_rate", f"left out, as the inputs are {kind}s", sample_rate)


class _Pictures(ImageFolder):
    def __init__(self) -> None:
        pass


class _Clips(AudioFolder):
    def __init__(self, owner: object, sample_rate: int, channels: int | None) -> None:
        self._set_form(owner, sample_rate, channels)


class _Texts(FileSource):
    def __init__(self, field: str | None) -> None:
        self._field = field

    def __getitem__(self, index: int) -> Any:
        return self._item(index, self.text)

    def read(self, keys: Keys, job: Job) -> Samples:
        return Listed(self._each(keys, job, self.text))

    def text(self, data: bytes, index: int) -> str:
        try:
            text = data.decode("utf-8-sig") if self._field is None else json_field(data, self._field)
        except UnicodeDecodeError as cause:
            raise ValueError(f"it is not UTF-8 ({cause.reason} at byte {cause.start})") from cause
        if not isinstance(text, str):
            raise ValueError(f"{self._field!r} holds {text!r:.60}, not a text")
        return text


def _first_rate(places: Places) -> int:
    for index in range(min(len(places), _TRIED_FOR_A_RATE)):
        try:
            return reading.decode(places.read(index), None)[1]
        except (OSError, ValueError) as cause:
            problem = f"Cannot read {places[index]}: {cause_in_words(cause)}"
    raise DecodeError(f"{problem}. No clip before it tells a rate either: pass sample_rate=.")
