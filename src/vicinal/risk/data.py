"""A user's `X, y` or source: into a loader, and out again in the form that their model takes."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Ints
from vicinal.core.gaussian import GaussianNoise
from vicinal.core.interop import is_tensor, to_array, to_tensor
from vicinal.core.mixup import MixUp
from vicinal.core.op import Op
from vicinal.core.views import Views
from vicinal.loading.loader import Loader
from vicinal.loading.sources.arrays import Arrays

_TABLE_BATCH, _OTHER_BATCH = 4096, 64
_MOST_MIXED = 4  # samples in one result, as in Mosaic


class Rows(NamedTuple):
    """A batch. Without `Views`, it has one view."""

    indices: Ints
    views: list[Any]
    labels: list[Any]  # for each view; the masks, if the source has no labels


class Data:
    def __init__(self, owner: str, given: Any, pipeline: Op, columns: Sequence[Any] | None) -> None:
        self._owner, self._tensors = owner, is_tensor(given)
        self.frame = given if hasattr(given, "iloc") and given.ndim == 2 else None
        if columns is not None and self.frame is None:
            checks.refuse(owner, "columns", "left out, unless X is a DataFrame", columns)
        if hasattr(given, "tocsr"):
            checks.refuse(owner, "X", "dense (pass X.toarray())", given, TypeError)
        if self.frame is not None:
            given = self._frame_values(pipeline, columns)
        elif (hasattr(given, "__array__") and not self._tensors) or _is_numbers(given):
            given = np.asarray(given)
        if isinstance(given, np.ndarray) and given.dtype.kind == "U":
            given = given.tolist()
        self.is_source = not (isinstance(given, np.ndarray | list | tuple) or self._tensors)
        self._is_table = not self.is_source and getattr(given, "ndim", 3) <= 2 and given.dtype != object
        takes_floats = any(isinstance(op, GaussianNoise | MixUp) for op in pipeline.walk())
        if self._is_table and takes_floats and to_array(given).dtype.kind in "biu":
            given = given.float() if self._tensors else given.astype(float)
        if isinstance(given, str) or not hasattr(given, "__len__") or len(given) == 0:
            checks.refuse(owner, "X", "an array, a DataFrame, a list or a source, with at least one sample", given)
        self.inputs = given

    def __len__(self) -> int:
        return len(self.inputs)

    def _frame_values(self, pipeline: Op, columns: Sequence[Any] | None) -> Array:
        frame: Any = self.frame
        is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        names = frame.columns[is_number].tolist() if columns is None else checks.listed(columns)
        if not frame.columns.is_unique:
            checks.refuse(self._owner, "the columns of X", "named differently", frame.columns.tolist())
        if not names or len(set(names)) < len(names) or not set(names) <= set(frame.columns):
            checks.refuse(self._owner, "columns", f"one or more of {frame.columns.tolist()!r:.200}", names)
        if pipeline.mixes and (others := [name for name in frame.columns if name not in names]):
            raise ValueError(
                f"{self._owner}: the pipeline mixes rows, and the columns {others!r:.200} would not be mixed. "
                "Encode them as numbers, as with pd.get_dummies(X, dtype=float)."
            )
        self._names, chosen = names, frame[names]
        if all(dtype.kind in "biuf" for dtype in chosen.dtypes):
            exact = np.float32 if all(dtype == np.float32 for dtype in chosen.dtypes) else np.float64
            return np.ascontiguousarray(chosen.to_numpy(exact, na_value=np.nan))
        if len(names) > 1:
            checks.refuse(self._owner, "columns", "columns of numbers, or a single one of text", names)
        return np.asarray(chosen.iloc[:, 0], object)

    def checked_labels(self, labels: Any) -> Array | None:
        if labels is None:
            return None
        if self.is_source:
            checks.refuse(self._owner, "y", "left out, as a source brings its own labels", labels)
        array = np.asarray(to_array(labels))
        if array.shape[:1] != (len(self),):
            checks.refuse(self._owner, "the shape of y", f"({len(self)}, ...), as X has so many rows", array.shape)
        return array

    def batch_size(self, given: int | None) -> int:
        if given is None:
            return _TABLE_BATCH if self._is_table else _OTHER_BATCH
        return checks.whole_number(self._owner, "batch_size", given, low=1)

    def loader(
        self, labels: Array | None, pipeline: Op, batch_size: int, seed: int, part: Ints | None = None
    ) -> Loader:
        """Of all the samples, or of a part of them. They are shuffled if that decides which are mixed."""
        inputs = self.inputs
        if part is not None:
            inputs = [inputs[at] for at in part.tolist()] if isinstance(inputs, list | tuple) else inputs[part]
            labels = None if labels is None else labels[part]
        if pipeline.mixes:
            batch_size = max(batch_size, _MOST_MIXED)
            while 0 < len(inputs) % batch_size < min(_MOST_MIXED, len(inputs)):  # or some would mix with themselves
                batch_size += 1
        source = inputs if self.is_source else Arrays(inputs, labels)
        return Loader(source, pipeline, batch_size=batch_size, shuffle=pipeline.mixes, seed=seed, rank=0, world_size=1)

    def as_given(self, inputs: Any, indices: Ints) -> Any:
        """Augmented samples as a DataFrame or a tensor, if that is how they came."""
        if self.frame is None:
            return to_tensor(inputs) if self._tensors else inputs
        values = np.asarray(inputs, object) if isinstance(inputs, list) else inputs
        values = values.reshape(len(values), -1)
        if values.shape[1] != len(self._names):
            raise ValueError(
                f"{self._owner}: the pipeline made {values.shape[1]} values of {len(self._names)} columns. "
                "Pass X.to_numpy()."
            )
        frame = self.frame.iloc[indices].copy()
        frame[self._names] = values
        return frame


def _is_numbers(sample: Any) -> bool:
    return isinstance(sample, int | float | np.number) or (
        isinstance(sample, list | tuple) and bool(sample) and _is_numbers(sample[0])
    )


def epoch(loader: Loader) -> Iterator[Rows]:
    has_views = any(isinstance(op, Views) for op in loader.pipeline.walk())
    with closing(iter(loader)) as batches:
        for batch in batches:
            views = batch.inputs if has_views else [batch.inputs]
            if batch.labels is None and batch.masks is not None:
                yield Rows(batch.indices, views, batch.masks if has_views else [batch.masks])
            else:
                yield Rows(batch.indices, views, [batch.labels] * len(views))
