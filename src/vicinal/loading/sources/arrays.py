"""Data that is in memory already."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.box_masks import are_per_box
from vicinal.core.errors import UnreadableError
from vicinal.core.interop import is_pillow_image, is_tensor, to_array
from vicinal.core.keys import Keys
from vicinal.core.layouts import restored
from vicinal.core.padding import unpadded
from vicinal.core.places import Size, any_holds_places, picture_size
from vicinal.core.samples import Listed, Samples, Stacked
from vicinal.core.targets import attach, checked_settings, checked_targets
from vicinal.loading.job import Job
from vicinal.loading.sources.base import Source, spread_rows, unshared

_PINNED = (
    "the labels seem to be masks or to hold boxes or points, and would be left behind. Pass them as masks=, boxes= or "
    "keypoints=. If they needn't move, use vc.Wrap(list(zip(inputs, labels)), targets={})."
)


class Arrays(Source):
    """An array, a memory map or a tensor with one sample in each row, or a list of samples. Nothing is copied.

    The targets have an entry for each sample too. Audio needs its `sample_rate`.
    """

    def __init__(
        self,
        inputs: Any,
        labels: Any = None,
        masks: Any = None,
        boxes: Any = None,
        box_labels: Any = None,
        keypoints: Any = None,
        *,
        spans: Any = None,
        lengths: Any = None,
        sample_rate: float | None = None,
        mask_fill: float | None = None,
        box_format: str | None = None,
        keypoint_pairs: Sequence[Sequence[int]] | None = None,
        mask_per_box: bool | None = None,
    ) -> None:
        self._tensors = is_tensor(inputs)
        if isinstance(inputs, Sequence) and not isinstance(inputs, str | bytes):
            self.inputs = inputs
        elif hasattr(inputs, "__array__") and np.ndim(inputs) > 0:
            self.inputs = np.asarray(to_array(inputs))  # type: ignore[assignment]
        else:
            checks.refuse(self, "inputs", "an array, a tensor or a list of samples", inputs, TypeError)
        if labels is not None:
            self.labels = np.asarray(to_array(labels))
            if self.labels.shape[:1] != (len(self),):
                raise ValueError(f"Arrays: there are {len(self)} inputs, but the labels have shape {self.labels.shape}")
        placed = {"masks": masks, "boxes": boxes, "box_labels": box_labels, "keypoints": keypoints, "spans": spans}
        self._targets = checked_targets(self, {**placed, "lengths": lengths}, len(self))
        self.target_names = tuple(self._targets)
        settings = {"mask_fill": mask_fill, "box_format": box_format, "keypoint_pairs": keypoint_pairs}
        self._settings = checked_settings(self, {"sample_rate": sample_rate, "mask_per_box": mask_per_box, **settings})
        if self.labels is not None and len(self) and sample_rate is None and not np.isscalar(self.labels[0]):
            self._settings |= {"pinned": _PINNED} if any_holds_places(self.labels, self._size(0)) else {}
        if are_per_box(self, self._targets, mask_per_box, self._size):
            self._settings["mask_per_box"] = True

    def _size(self, index: int) -> Size:
        return picture_size(self.inputs[index], self._tensors)

    def __len__(self) -> int:
        return len(self.inputs)

    def _identifying(self) -> Iterable[Any]:
        rows = (self.inputs[row] for row in spread_rows(len(self)))
        return (to_array(row) if is_tensor(row) else row for row in rows)

    def read(self, keys: Keys, job: Job) -> Samples:
        if isinstance(self.inputs, np.ndarray) and self.inputs.dtype != object:
            samples: Samples = Stacked(self.inputs, keys.indices, self._tensors)
        else:
            samples = Listed.of([self._item(index) for index in keys.indices.tolist()])
        return unpadded(attach(samples, self._targets, keys.indices, self._settings))

    def finished(self, parts: dict[str, Any]) -> dict[str, Any]:
        return restored(parts)

    def _item(self, index: int) -> Any:
        item = self.inputs[index]
        try:
            return to_array(item) if is_pillow_image(item) else unshared(item)
        except OSError as cause:  # a PIL image reads its file only now
            raise UnreadableError({index: cause}) from cause
