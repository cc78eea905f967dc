"""What a loader hands out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class Batch:
    """Unpacks as `inputs, labels`. Nothing writes to it again while it, or a view of it, is referenced."""

    inputs: Any
    labels: Any  # None if the source has none
    indices: Any  # each sample's place in the source
    # Each is None unless it applies. With Views, these and `inputs` are lists with an entry for each view.
    masks: Any = None
    boxes: Any = None  # for each sample, float32 of shape (boxes, 4): left, top, right and bottom in pixels
    box_labels: Any = None
    keypoints: Any = None  # for each sample, float32 of shape (..., 3): x, y and visibility
    spans: Any = None
    lengths: Any = None  # of each sample's last axis, without its padding

    def __iter__(self) -> Iterator[Any]:
        return iter((self.inputs, self.labels))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, position: int) -> Any:
        return (self.inputs, self.labels)[position]
