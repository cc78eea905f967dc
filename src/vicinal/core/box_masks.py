"""Telling a mask for each box from one mask with channels, where no key says which it is."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.errors import RowError
from vicinal.core.interop import is_pillow_image, is_tensor, to_array
from vicinal.core.layouts import Layout, pack
from vicinal.core.places import Size

_WAY_OUT = "Pass mask_per_box=True for a mask for each box, as (boxes, height, width), or False for a mask's channels."


def are_per_box(owner: object, targets: Mapping[str, Any], stated: bool | None, size_of: Callable[[int], Size]) -> bool:
    """For all samples at once, so that their results have one form."""
    if "masks" not in targets or "boxes" not in targets:
        if stated:
            checks.refuse(owner, "masks and boxes", "given with mask_per_box=True", None)
        return False
    if stated is not None:
        return stated
    masks, is_open = targets["masks"], len(targets["masks"]) > 0
    for row in range(len(masks)):
        entry, count = masks[row], _count(targets["boxes"][row])
        shape = tuple(getattr(entry, "shape", ()))
        if _is_list(entry) or shape == (0,):
            return True
        if len(shape) != 3 or (size := size_of(row)) is None:
            return False
        if is_tensor(entry):
            if shape[0] != 1:
                return True
            is_open &= count == 1
        elif shape[:2] != size:
            return shape[1:] == size or shape[0] == count
        elif count not in (shape[2], shape[0] if shape[1:] == size else None):
            return False
    if is_open:
        problem = f"masks of the shape {shape} beside {count} boxes may be one for each box, or one mask with channels"
        raise RowError(f"{type(owner).__name__}: {problem}. {_WAY_OUT}")
    return False


def tie_to_boxes(targets: dict[str, Any], size: Size) -> None:
    """One row's masks, so that each leaves with its box."""
    masks, count = targets["masks"], _count(targets["boxes"])
    if _is_list(masks):
        masks = [np.asarray(mask) if is_pillow_image(mask) else to_array(mask) for mask in masks]
        if len(shapes := {np.shape(mask) for mask in masks}) > 1:
            raise RowError(f"its masks must all have its picture's size, got the shapes {sorted(shapes)}")
        masks = masks or np.empty(0, np.uint8)
    masks = targets["masks"] = np.asarray(to_array(masks))
    # Without a mask there is no size to get wrong. The plan checks that of any other.
    size = size if masks.shape[:1] == (0,) else masks.shape[1:] if masks.ndim == 3 else None
    if size is None or len(masks) != count or masks.dtype.kind not in "biuf":
        raise RowError(f"it has {count} boxes, but its masks are {masks.dtype} of shape {masks.shape}. {_WAY_OUT}")
    if "box_labels" in targets:
        targets["box_labels"] = to_array(targets["box_labels"])
    pack(targets, Layout(), {}, count, size)


def _is_list(masks: Any) -> bool:
    return isinstance(masks, list | tuple) and all(is_pillow_image(mask) or hasattr(mask, "shape") for mask in masks)


def _count(boxes: Any) -> int:
    return len(boxes) if isinstance(boxes, list | tuple) or getattr(boxes, "ndim", 0) > 0 else 0
