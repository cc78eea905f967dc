"""The targets in a row of a user's data set: finding them, and noting the place where they were."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core.errors import RowError
from vicinal.core.interop import is_pillow_image, is_tensor, to_array
from vicinal.core.layouts import UNPASTABLE, Layout, pack
from vicinal.core.places import BY_KEY, check_canvas, name_by_type, stated_format
from vicinal.loading.sources.base import snapshot

_MASK_KEYS = ("annotation", "segmentation")  # if they hold a PIL image
_CLASS_KEYS = ("class_labels", "category_ids", "category_id", "category")  # beside boxes
_FOR_EACH_BOX = (*_CLASS_KEYS, "area", "iscrowd", "difficult", "truncated", "occluded", "id", "track_ids", "scores")


def target_keys(fields: Mapping[Any, Any]) -> dict[str, Hashable]:
    """The key of each target, by the target's name."""
    found: dict[str, Hashable] = {}
    for key, value in fields.items():
        name = name_by_type(value) or ("masks" if key in _MASK_KEYS and is_pillow_image(value) else BY_KEY.get(key))
        is_flat = name == "masks" and key != "masks" and getattr(value, "ndim", 2) < 2
        if name and not (is_flat or isinstance(value, str | Mapping)) and found.setdefault(name, key) != key:
            raise RowError(f"Both {found[name]!r} and {key!r} hold {name}. Choose: targets={{{name!r}: {key!r}}}.")
    if "boxes" in found and "labels" not in fields:
        listed = [key for key in _CLASS_KEYS if is_listed(fields.get(key))]
        found = {"box_labels": listed[0], **found} if listed else found
    return found


def is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def without_objects(label: Mapping[Any, Any], size: tuple[int, ...]) -> dict[Any, Any]:
    """The fields of a label that have an entry for each box, for a picture of this size that has none."""
    empty = {key: label[key][:0] for key in (*BY_KEY, *_FOR_EACH_BOX, "labels") if is_listed(label.get(key))}
    boxes: Any = label.get("boxes")
    if name_by_type(boxes):
        empty["boxes"] = type(boxes)(empty["boxes"], format=boxes.format, canvas_size=size)
    if "masks" in empty:
        empty["masks"] = empty["masks"].reshape(0, *size)
    return empty


@dataclass
class Found:
    targets: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def take(self, name: str, value: Any, size: tuple[int, ...] | None) -> None:
        check_canvas(name, value, size)
        if name in self.targets:
            raise RowError(f"The row has {name} twice. Leave one out, or name one in targets=.")
        if name == "boxes" and (stated := stated_format(value)):
            self.settings["box_format"] = stated
        if name == "masks":
            if value is None:
                raise RowError("its mask is None. Give every row a mask.")
            # A palette's or a 16-bit picture's numbers are ids, not levels.
            self.targets[name] = snapshot(value) if is_tensor(value) else np.array(value)
        else:
            self.targets[name] = [] if value is None else to_array(snapshot(value))

    def lay_out(self, label: str | Mapping[Any, Any] | None, keys: Mapping[str, Any], size: Any, mask_key: Any) -> None:
        """`keys` are the targets' in a label that is a mapping. `mask_key` is where the row had its masks."""
        targets, layout, columns = self.targets, Layout(), {}
        count = len(targets["boxes"]) if hasattr(targets.get("boxes"), "__len__") else -1
        if isinstance(label, Mapping):
            layout.keys = {key: name for name, key in keys.items()}
            columns = {key: to_array(label[key]) for key in _FOR_EACH_BOX if key in label and key not in layout.keys}
            columns = {key: column for key, column in columns.items() if is_listed(column) and count >= 0}
            for key, column in columns.items():
                if len(column) != count:
                    problem = f"it has {count} boxes, but its {key!r} has {len(column)} entries"
                    raise RowError(f"{problem}. If those don't belong to the boxes, give them another key.")
            layout.keys |= {key: key for key in columns}
            layout.tensors = {key for key in layout.keys if is_tensor(label[key])}
            layout.label = {key: None if key in layout.keys else snapshot(value) for key, value in label.items()}
        else:
            layout.label = label
        shape = tuple(np.shape(to_array(targets.get("masks"))))
        if size and mask_key not in ("mask", "masks") and count > 1 and shape == (count, *size):
            way_out = 'Return them under the key "masks" to tie each to its box, or under "mask" if all are to stay.'
            raise RowError(f"it has {count} boxes and as many masks. {way_out}")
        if size and mask_key == "masks" and (shape == (count, *size) or shape == (count,) == (0,)):
            self.settings |= UNPASTABLE
            pack(targets, layout, columns, count, size)
        elif label is not None or columns:
            pack(targets, layout, columns, count)
