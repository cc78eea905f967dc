"""Hugging Face's data sets, read from their Arrow memory. Their rows and their decoders are never asked for."""

import io
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.loading.sources.base import digest, spread_rows
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.stored import decoding
from vicinal.loading.sources.table.cells import Cells, Rows, Stretch, unpacked
from vicinal.loading.storage.files import MemoryFile
from vicinal.loading.storage.paths import Paths, common_folder
from vicinal.loading.storage.places import Picked, Places
from vicinal.loading.storage.remote import is_url

_NAME = "the Hugging Face data set"


def is_plain(dataset: Any) -> bool:
    """Not of a user's subclass, and with no transform or format, which only its own rows would show."""
    return _is_theirs(dataset) and dataset.format["type"] is None


def _is_theirs(dataset: Any) -> bool:
    return (type(dataset).__module__, type(dataset).__name__) == ("datasets.arrow_dataset", "Dataset")


def picked_rows(dataset: Any) -> Ints | None:
    """All that select, shuffle and filter change."""
    has_picks = _is_theirs(dataset) and dataset._indices is not None
    return np.array(dataset._indices.column(0), np.int64) if has_picks else None


def columns(dataset: Any) -> tuple[list[str], list[str], list[str]]:
    """Those that its rows have: pictures and sounds, single values, and the rest."""
    shown = dataset.column_names if dataset.format["output_all_columns"] else dataset.format["columns"]
    types = {name: type(dataset.features[name]).__name__ for name in shown}
    media = [name for name in shown if types[name] in ("Image", "Audio")]
    single = [name for name in shown if types[name] in ("Value", "ClassLabel")]
    return media, single, [name for name in shown if name not in media + single]


def fast_source(dataset: Any, input: str, label: str | None, sample_rate: Any) -> FileSource | None:
    """None where only the library can give the right samples."""
    feature = dataset.features[input]
    is_audio = type(feature).__name__ == "Audio"
    has_own_way = getattr(feature, "stream_index", None) or getattr(feature, "mode", None) not in (None, "RGB")
    if not feature.decode or has_own_way or len(dataset) == 0:
        return None
    places: Places = _Column(dataset, input)
    if places.is_remote or (not is_audio and feature.mode is None and _is_grey(places)):
        return None
    picks = picked_rows(dataset)
    places, labels, classes = places if picks is None else Picked(places, picks), None, []
    if label is not None:
        cells = dataset.data.column(label) if picks is None else dataset.data.column(label).take(picks)
        if cells.null_count:
            problem = f"sample {cells.to_pylist().index(None)} of {_NAME} has no label in {label!r}"
            raise ValueError(f"Wrap: {problem}. Give it one, or filter it out.")
        labels, classes = cells.to_numpy(), list(getattr(dataset.features[label], "names", ()))
        labels = labels.astype({"O": str, "i": np.int64, "u": np.int64}.get(labels.dtype.kind, labels.dtype))
    if not is_audio:
        return decoding("Wrap", "image", places, labels, classes)
    rate, channels = sample_rate or feature.sampling_rate, getattr(feature, "num_channels", None) or 1
    return decoding("Wrap", "audio", places, labels, classes, rate and int(rate), channels)


def _is_grey(places: Places) -> bool:
    """As MNIST is, whose users expect one channel."""
    from PIL import Image

    bases = set()
    for row in spread_rows(len(places)):
        with suppress(Exception), Image.open(io.BytesIO(places.read(row))) as picture:
            bases.add(Image.getmodebase(picture.mode))
    return bases == {"L"}


class _Column(Cells):
    def __init__(self, dataset: Any, name: str) -> None:
        self._arguments, version = (dataset, name), str(dataset._fingerprint)
        chunks = (unpacked(chunk) for chunk in dataset.data.column(name).chunks if len(chunk))
        stretches = [Stretch(MemoryFile(data, _NAME, version), 0, sizes, paths) for data, sizes, paths in chunks]
        named = [path for stretch in stretches for path in stretch.paths]
        rows = Rows([_NAME], [dataset.data.num_rows], [None])
        super().__init__(stretches, name, rows, Paths(*common_folder(named)) if named else None)
        self.root, self.is_remote, self._summary = f"{_NAME} {version}", any(map(is_url, named)), 0

    def __reduce__(self) -> tuple[Any, ...]:
        """The data set goes by the names of its files, and our views of them would go by value."""
        return _Column, self._arguments

    def identifying(self) -> Iterable[Any]:
        yield from super().identifying()
        for row in spread_rows(len(self)):
            with suppress(ValueError):
                yield 0 if self.on_disk(row) else digest(self.read(row))
