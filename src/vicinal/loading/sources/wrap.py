"""Users' own data sets."""

import os
import threading
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from vicinal.adapters.torch import is_subset
from vicinal.core import checks
from vicinal.core.errors import RowError, StorageError, UnreadableError
from vicinal.core.interop import is_pillow_image
from vicinal.core.keys import Keys
from vicinal.core.layouts import LAYOUT, restored
from vicinal.core.places import holds_places, picture_size
from vicinal.core.samples import Listed, Samples
from vicinal.core.targets import NAMES, checked_settings, rows_of
from vicinal.loading.job import Job
from vicinal.loading.sources import hugging_face, row_targets
from vicinal.loading.sources.base import Row, Source, snapshot
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.row_targets import Found

_INPUT_NAMES = ("image", "img", "input", "inputs", "pixel_values", "x", "text")
_LABEL_NAMES = ("label", "labels", "target", "y")
_TARGET_NAMES = [name for name in NAMES if name != "labels"]
_PINNED = (
    "the label of sample {} seems to be a mask or to hold boxes or points, and would be left behind. Return it under "
    'the keys "mask", "boxes" or "keypoints", or name it, as in vc.Wrap(dataset, targets={{"masks": 1}}). '
    "If it needn't move, pass targets={{}}."
)
_MOST_PROBES = 100
# One lock for all: two data sets may be views of the same one, as a training and a validation subset are.
_one_at_a_time = threading.RLock()


def _renew_lock() -> None:
    """The thread that held it during a fork doesn't exist in the child."""
    global _one_at_a_time
    _one_at_a_time = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class _Read(NamedTuple):
    input: Any
    found: Found
    has_places: bool  # its label seems to belong to places in the picture, and is no target


class Wrap(Source):
    """Anything with `__len__` and `__getitem__`. A row is an input, a pair (input, label), or a mapping.

    `input` and `label` give the keys or positions where those are not obvious, and `targets` those of masks, boxes and
    the like, as in {"masks": 1}. The data set is called from one thread at a time, unless it is `thread_safe`.
    """

    def __init__(
        self,
        dataset: Any,
        input: Hashable | None = None,
        label: Hashable | None = None,
        thread_safe: bool = False,
        *,
        targets: Mapping[str, Hashable] | None = None,
        sample_rate: float | None = None,
        mask_fill: float | None = None,
        box_format: str | None = None,
        keypoint_pairs: Sequence[Sequence[int]] | None = None,
    ) -> None:
        if isinstance(dataset, str | bytes) or not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
            wanted = "a source such as vc.ImageFolder(path), or have __len__ and __getitem__"
            checks.refuse(self, "the data set", wanted, dataset, TypeError)
        if any(kind.__name__ == "IterableDataset" for kind in type(dataset).__mro__):
            checks.refuse(self, "the data set", "one that is read by index, not a stream", dataset, TypeError)
        self.dataset, self._input, self._label = dataset, input, label
        self._thread_safe = checks.flag(self, "thread_safe", thread_safe)
        if targets is not None and not (isinstance(targets, Mapping) and set(targets) <= set(_TARGET_NAMES)):
            checks.refuse(self, "targets", f"a mapping from any of {', '.join(_TARGET_NAMES)} to its key", targets)
        self._targets = None if targets is None else dict(targets)
        settings = {"mask_fill": mask_fill, "box_format": box_format, "keypoint_pairs": keypoint_pairs}
        self._settings = checked_settings(self, {"sample_rate": sample_rate, **settings})
        self._first: dict[str, Any] = {}  # what the first row that was read had, which all must have
        self._fast = self._fast_source() if hugging_face.is_plain(dataset) and not targets else None
        if self._fast is not None:
            self.labels, self.classes = self._fast.labels, self._fast.classes

    def _fast_source(self) -> FileSource | None:
        """Where a row is a picture or a sound, and nothing in it could be a target."""
        media, single, others = hugging_face.columns(self.dataset)
        guesses = self._targets is None
        if guesses and (len(media) > 1 or row_targets.target_keys(dict.fromkeys(others))):
            return None
        input, label = self._keys(media + single + others, False, media)
        if input not in media or (label is not None and label not in single):
            return None
        self._input = input
        return hugging_face.fast_source(self.dataset, input, label, self._settings.get("sample_rate"))

    @property
    def behind(self) -> Source:
        if self._fast is not None and not hugging_face.is_plain(self.dataset):
            raise ValueError("Wrap: the data set got a transform or a format after it was wrapped. Make a new loader.")
        return self if self._fast is None else self._fast

    def _turn(self) -> AbstractContextManager[Any]:
        return nullcontext() if self._thread_safe else _one_at_a_time

    def __len__(self) -> int:
        with self._turn():
            return len(self.dataset)

    def _identifying(self) -> Iterable[Any]:
        """No row, as reading one may draw random numbers."""
        picks = self.dataset.indices if is_subset(self.dataset) else hugging_face.picked_rows(self.dataset)
        return [] if picks is None else [np.asarray(picks)]

    def read(self, keys: Keys, job: Job) -> Samples:
        if self._fast is not None:
            return self.behind.read(keys, job)
        indices, causes, turn = keys.indices.tolist(), {}, self._turn()
        for row, index in enumerate(indices):
            if index not in job.inputs:
                try:
                    with turn:
                        job.inputs[index], job.labels[index] = self._split(self._row(index))
                except RowError as error:
                    error.row = row  # it may come from an op that the data set calls, which knows only its one sample
                    raise
                except (MemoryError, StorageError):
                    raise
                except Exception as cause:
                    causes[index] = cause
        if causes:
            raise UnreadableError(causes)
        rows: list[_Read] = [job.inputs[index] for index in indices]
        self._check_alike(rows)
        found, every = rows[0].found, np.arange(len(rows))
        targets = {name: rows_of(name, [row.found.targets[name] for row in rows], every) for name in found.targets}
        settings = self._settings | found.settings
        if placed := [index for index, row in zip(indices, rows, strict=True) if row.has_places]:
            settings["pinned"] = _PINNED.format(placed[0])
        return Listed.of([row.input for row in rows]).beside(targets, settings)

    def _row(self, index: int) -> Any:
        """A picture with no objects gets the empty targets that torchvision's COCO wrapper leaves out."""
        item = self.dataset[index]
        if not _has_only_an_id(item):
            return item
        if "full label" not in self._first:
            self._first["full label"] = self._a_full_label()
        empty = row_targets.without_objects(self._first["full label"], picture_size(item[0]) or ())
        return item[0], empty | item[1]

    def _a_full_label(self) -> Mapping[Any, Any]:
        for index in range(min(len(self.dataset), _MOST_PROBES)):
            with suppress(Exception):  # the epoch reports it, when it gets there
                if "boxes" in (label := self.dataset[index][1]):
                    return dict(label)
        return {}

    def finished(self, parts: dict[str, Any]) -> dict[str, Any]:
        return restored(parts)

    def _check_alike(self, rows: list[_Read]) -> None:
        for number, row in enumerate(rows):
            kind = (row.found.targets.keys(), row.found.settings)
            first = self._first.setdefault("kind", (set(kind[0]), kind[1]))
            if kind != first:
                own, other = (
                    ", ".join([*sorted(names - {LAYOUT}), *(f"{k}={v!r}" for k, v in settings.items())])
                    for names, settings in (kind, first)
                )
                problem = f"Its row has {own or 'no targets'}, but another has {other or 'no targets'}"
                raise RowError(f"{problem}. Give all rows the same targets; a list of boxes may be empty.", number)

    def _split(self, item: Any) -> tuple[_Read, Any]:
        """The row, and its label unless that holds targets."""
        if not isinstance(item, Mapping | tuple | list):
            if self._input is not None or self._label is not None or self._targets:
                problem = f"Wrap was given input=, label= or targets=, but the row is a single {type(item).__name__}."
                raise RowError(problem)
            return _Read(snapshot(item), Found(), False), None
        if isinstance(item, list) and all(isinstance(entry, int | float) for entry in item) and self._input is None:
            raise RowError("The row is a list of numbers. Return an array, or a tuple (input, label).")
        fields = item if isinstance(item, Mapping) else dict(enumerate(item))
        keys = self._target_keys(fields)
        input_key, label_key = self._input_and_label(item, fields, keys)
        size = None if "sample_rate" in self._settings else picture_size(fields.get(input_key))
        if keys and size is None and self._targets is None:  # such as a text's attention mask
            keys = {}
            input_key, label_key = self._input_and_label(item, fields, keys)
        if input_key not in fields or (label_key is not None and label_key not in fields):
            way_out = "Say which is which: vc.Wrap(dataset, input=..., label=...)."
            raise RowError(f"Cannot tell the input and the label in a row with the fields {list(fields)}. {way_out}")
        label, found = fields.get(label_key), Found()
        if keys or self._targets or not isinstance(label, int | float | str | None):
            label, has_places = self._take_targets(found, fields, keys, label_key, size)
        else:
            has_places = False
        if isinstance(item, Row):
            found.settings |= {name: value for name, value in item.settings.items() if name not in self._settings}
        return _Read(snapshot(fields[input_key]), found, has_places), snapshot(label)

    def _target_keys(self, fields: Mapping[Any, Any]) -> dict[str, Hashable]:
        if self._targets is None:
            return row_targets.target_keys({key: value for key, value in fields.items() if key != self._input})
        return {name: key for name, key in self._targets.items() if key in fields}

    def _take_targets(
        self, found: Found, fields: Mapping[Any, Any], keys: dict[str, Hashable], label_key: Any, size: Any
    ) -> tuple[Any, bool]:
        """Returns the label, or None if it holds targets, and whether places in it would be left behind."""
        label, guesses = fields.get(label_key), self._targets is None and size is not None
        if self._targets is None and is_pillow_image(label) and label_key not in keys.values():
            if size is None or "masks" in keys:
                raise RowError("Its label is an image, but not its input's one mask. Pass targets= to say what it is.")
            keys = {**keys, "masks": label_key}
        elif (
            guesses and "boxes" in keys and row_targets.is_listed(label) and label_key not in ("label", *keys.values())
        ):
            keys = {"box_labels": label_key, **keys}
        inner = self._target_keys(label) if isinstance(label, Mapping) and (guesses or self._targets) else {}
        if guesses and "boxes" in inner and "labels" in label:  # type: ignore[operator]
            inner = {"box_labels": "labels", **inner}
        for holder, places in ((fields, keys), (label, inner)):
            for name, key in places.items():
                found.take(name, holder[key], size)  # type: ignore[index]
        if missing := [key for name, key in (self._targets or {}).items() if name not in found.targets]:
            raise RowError(f"targets= names {missing[0]!r}, but the row has the fields {list(fields)}.")
        if "box_labels" in found.targets and "boxes" not in found.targets:
            raise RowError("The row has box_labels, but no boxes. Name their key: targets={'boxes': ..., ...}.")
        echo = label if inner else next((name for name, key in keys.items() if key == label_key), None)
        if found.targets:
            found.lay_out(echo, inner, size, {**keys, **inner}.get("masks"))
        rest = {key: value for key, value in label.items() if key not in inner.values()} if inner else label  # type: ignore[union-attr]
        has_places = guesses and not isinstance(echo, str) and holds_places(rest, size)
        return label if echo is None else None, has_places

    def _input_and_label(self, item: Any, fields: Mapping[Any, Any], keys: dict[str, Hashable]) -> tuple[Any, Any]:
        others = [key for key in fields if key not in keys.values()]
        if isinstance(item, Mapping):
            return self._keys(others, bool(keys))
        if len(item) > 2 and len(others) in (1, 2) and self._input is None and self._label is None:
            return others[0], others[1] if len(others) == 2 else None
        return self._positions(len(item))

    def _keys(self, item: list[Any], has_targets: bool, inputs: Sequence[str] = ()) -> tuple[Any, Any]:
        labels = [key for key in item if key in _LABEL_NAMES] if self._label is None else [self._label]
        if self._input is not None:
            return (self._input, labels[0] if labels else None) if len(labels) < 2 else (None, None)
        others = [key for key in item if key not in labels]
        named = [key for key in others if key in _INPUT_NAMES]
        inputs = others if len(others) == 1 else named or inputs
        # A field that is left over may be a label under another name, which must not be lost.
        if len(inputs) != 1 or len(labels) > 1 or (len(others) > 1 and not (labels or has_targets)):
            return None, None
        return inputs[0], labels[0] if labels else None

    def _positions(self, count: int) -> tuple[Any, Any]:
        input, label = (key + count if isinstance(key, int) and key < 0 else key for key in (self._input, self._label))
        if input is not None:
            return input, label
        if count == 2 and label in (None, 0, 1):
            return (1, 0) if label == 0 else (0, 1)
        return (0, None) if count == 1 and label is None else (None, None)


def _has_only_an_id(item: Any) -> bool:
    return type(item) is tuple and len(item) == 2 and type(item[1]) is dict and item[1].keys() == {"image_id"}
