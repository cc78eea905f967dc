"""A pipeline as a step of Ray Data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Ints
from vicinal.core.calls import Calls
from vicinal.core.errors import DecodeError, RowError, SampleError, cause_in_words
from vicinal.core.keys import Keys, stream
from vicinal.core.op import Op
from vicinal.core.seeds import resolve_seed
from vicinal.core.targets import NAMES, checked_settings
from vicinal.image.codec.reading import decoded


class Augment:
    """For `dataset.map_batches`: replaces `column` by its augmented samples. It may hold arrays, texts or image files.

    Ray cuts batches differently in each run, so draws are keyed by the column `key`: whole numbers, or texts such as
    paths. With a source's indices there, a row gets the bytes that a loader gives it in this `epoch`.
    `targets` names the columns of masks, boxes and the like, as in {"masks": "mask"}.
    """

    def __init__(
        self,
        pipeline: Op,
        column: str,
        key: str,
        *,
        seed: int | None = None,
        epoch: int = 0,
        targets: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(pipeline, Op):
            checks.refuse(self, "pipeline", "a vicinal op", pipeline, TypeError)
        self._pipeline, self._column, self._key, self._targets = pipeline, column, key, dict(targets or {})
        if not set(self._targets) <= set(NAMES):
            checks.refuse(self, "targets", f"a mapping from any of {', '.join(NAMES)} to its column", targets)
        if pipeline.mixes and "labels" not in self._targets:
            checks.refuse(self, "targets", "given with the column of the 'labels' that the pipeline mixes", targets)
        self._seed, self._epoch = resolve_seed(self, seed), checks.whole_number(self, "epoch", epoch, low=0)
        self._settings = checked_settings(self, settings)

    def __call__(self, batch: Mapping[str, Array]) -> dict[str, Any]:
        columns = {"inputs": self._column, **self._targets}
        if missing := [name for name in (self._key, *columns.values()) if name not in batch]:
            raise ValueError(
                f"Augment: there is no column {missing[0]!r}. The batch has {', '.join(map(repr, batch))}."
            )
        if len(batch[self._key]) == 0:
            return dict(batch)
        samples, keys = batch[self._column], Keys.start(self._seed, self._epoch, _numbers(batch[self._key]))
        if samples.dtype.kind in "OUS":
            samples = list(map(_opened, samples.tolist(), batch[self._key].tolist()))  # type: ignore[assignment]
        targets = {name: batch[column] for name, column in self._targets.items()}
        try:
            results = Calls(self._pipeline).many(samples, self._seed, targets | self._settings, keys)
        except RowError as cause:
            raise SampleError(f"Cannot augment row {batch[self._key].tolist()[cause.row]!r}: {cause}") from cause
        parts = zip(columns.values(), results if targets else [results], strict=True)
        return {**batch, **{column: _as_column(rows) for column, rows in parts}}


def _numbers(column: Array) -> Ints:
    if column.dtype.kind in "iu":
        return column.astype(np.int64)
    if not all(isinstance(name, str) for name in column.tolist()):
        raise ValueError(f"Augment: the key column must hold whole numbers or texts, none missing, got {column.dtype}")
    return np.array([stream("row", name) for name in column.tolist()])


def _opened(cell: Any, key: Any) -> Any:
    """A file's bytes, alone or in Hugging Face's layout, become its picture."""
    cell = cell.get("bytes") if isinstance(cell, Mapping) else cell
    if cell is None:
        raise DecodeError(f"Cannot read row {key!r}: its cell is null, or has only a path. Fill it, or filter it out.")
    try:
        return decoded(cell) if isinstance(cell, bytes) else cell
    except ValueError as cause:
        raise DecodeError(f"Cannot read the picture of row {key!r}: {cause_in_words(cause)}.") from cause


def _as_column(rows: Any) -> Array:
    return rows if isinstance(rows, np.ndarray) else np.fromiter(rows, object, len(rows))
