"""What a value tells of itself: a picture's size, a tv_tensor's frame, or that a label names places in its picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vicinal.core.errors import RowError
from vicinal.core.interop import is_pillow_image, is_stack, is_tensor

BOX_FORMATS = ("xyxy", "xywh", "cxcywh", "yolo")
BY_KEY = {
    **dict.fromkeys(("mask", "masks"), "masks"),
    **dict.fromkeys(("boxes", "bboxes"), "boxes"),
    "box_labels": "box_labels",
    "keypoints": "keypoints",
}
EXIF_HINT = (
    "The sides are swapped. A photo is turned upright by its EXIF orientation, and its targets must be in that frame."
)
_BY_TYPE = {"Mask": "masks", "BoundingBoxes": "boxes", "KeyPoints": "keypoints"}  # torchvision's tv_tensors
_PLACE_KEYS = frozenset((*BY_KEY, "bbox", "bndbox", "box", "landmarks", "points", "polygon", "segmentation"))
_DEEPEST = 6
_MOST_PROBES = 100

Size = tuple[int, ...] | None  # a picture's height and width, or None for an input that is no picture


def picture_size(value: Any, was_tensor: bool = False) -> Size:
    if is_pillow_image(value):
        return value.height, value.width
    if getattr(value, "ndim", 0) not in (2, 3):
        return None
    return tuple(value.shape[-2:] if was_tensor or is_tensor(value) else value.shape[:2])


def name_by_type(value: Any) -> str | None:
    return _BY_TYPE.get(type(value).__name__) if is_tensor(value) else None


def check_canvas(name: str, value: Any, size: Size) -> None:
    if size and (stated := tuple(getattr(value, "canvas_size", size))) != size:
        problem = f"its {name} are for a picture of {stated[1]}x{stated[0]}, but it is {size[1]}x{size[0]}."
        raise RowError(f"{problem} {EXIF_HINT if stated == size[::-1] else 'Mend their canvas_size.'}")


def stated_format(boxes: Any) -> str | None:
    if name_by_type(boxes) != "boxes":
        return None
    stated: str = boxes.format.name.lower()
    if stated not in BOX_FORMATS:
        raise RowError(f"its boxes are {stated.upper()}, and rotated boxes can't be moved")
    return stated


def holds_places(value: Any, size: tuple[int, ...], depth: int = 0) -> bool:
    """Whether a label looks as if it belonged to places in a picture of this size."""
    if isinstance(value, int | float | str) or depth > _DEEPEST:
        return False
    if isinstance(value, Mapping):
        return any(key in _PLACE_KEYS or holds_places(inner, size, depth + 1) for key, inner in value.items())
    if isinstance(value, list | tuple):
        if value and all(isinstance(inner, list | tuple) and 2 <= len(inner) <= 5 for inner in value):
            return all(isinstance(inner[-1], int | float) for inner in value)
        return any(holds_places(inner, size, depth + 1) for inner in value)
    shape = tuple(getattr(value, "shape", ()))
    is_points = len(shape) == 2 and 2 <= shape[1] <= 5
    return is_pillow_image(value) or name_by_type(value) is not None or is_points or size in (shape[:2], shape[-2:])


def any_holds_places(labels: Any, size: Size) -> bool:
    """For the labels of several pictures, of which the first has this size."""
    if size is None or np.isscalar(labels[0]):
        return False
    are_alike = is_stack(labels)
    return any(holds_places(labels[row], size) for row in range(min(len(labels), 1 if are_alike else _MOST_PROBES)))
