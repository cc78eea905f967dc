"""The targets in a row of a user's data set: finding them, and giving them back in the place where they were."""

import copy
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.errors import RowError
from vicinal.core.interop import is_pillow_image, is_tensor, to_array, to_tensor
from vicinal.core.targets import BOX_FORMATS
from vicinal.image.masks import EXIF_HINT
from vicinal.image.points import label_array
from vicinal.loading.sources.base import snapshot

LAYOUT = "layout"  # the target in which a row's Layout travels to its batch
_BY_KEY = {
    **dict.fromkeys(("mask", "masks"), "masks"),
    **dict.fromkeys(("boxes", "bboxes"), "boxes"),
    "box_labels": "box_labels",
    "keypoints": "keypoints",
}
_MASK_KEYS = ("annotation", "segmentation")  # if they hold a PIL image
_BY_TYPE = {"Mask": "masks", "BoundingBoxes": "boxes", "KeyPoints": "keypoints"}  # torchvision's tv_tensors
_PLACE_KEYS = frozenset((*_BY_KEY, "bbox", "bndbox", "box", "landmarks", "points", "polygon", "segmentation"))
_CLASS_KEYS = ("class_labels", "category_ids", "category_id", "category")  # beside boxes
_FOR_EACH_BOX = (*_CLASS_KEYS, "area", "iscrowd", "difficult", "truncated", "occluded", "id", "track_ids", "scores")
_FIRST_PATTERN = 1 << 24  # above any mask_fill
_DEEPEST = 6


def picture_size(value: Any) -> tuple[int, ...] | None:
    """None for an input that is no picture."""
    if is_pillow_image(value):
        return value.height, value.width
    if getattr(value, "ndim", 0) not in (2, 3):
        return None
    return tuple(value.shape[-2:] if is_tensor(value) else value.shape[:2])


def name_by_type(value: Any) -> str | None:
    return _BY_TYPE.get(type(value).__name__) if is_tensor(value) else None


def target_keys(fields: Mapping[Any, Any]) -> dict[str, Hashable]:
    """The key of each target, by the target's name."""
    found: dict[str, Hashable] = {}
    for key, value in fields.items():
        name = name_by_type(value) or ("masks" if key in _MASK_KEYS and is_pillow_image(value) else _BY_KEY.get(key))
        is_flat = name == "masks" and key != "masks" and getattr(value, "ndim", 2) < 2
        if name and not (is_flat or isinstance(value, str | Mapping)) and found.setdefault(name, key) != key:
            raise RowError(f"Both {found[name]!r} and {key!r} hold {name}. Choose: targets={{{name!r}: {key!r}}}.")
    if "boxes" in found and "labels" not in fields:
        listed = [key for key in _CLASS_KEYS if is_listed(fields.get(key))]
        found = {"box_labels": listed[0], **found} if listed else found
    return found


def is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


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


def without_objects(label: Mapping[Any, Any], size: tuple[int, ...]) -> dict[Any, Any]:
    """The fields of a label that have an entry for each box, for a picture of this size that has none."""
    empty = {key: label[key][:0] for key in (*_BY_KEY, *_FOR_EACH_BOX, "labels") if is_listed(label.get(key))}
    boxes: Any = label.get("boxes")
    if name_by_type(boxes):
        empty["boxes"] = type(boxes)(empty["boxes"], format=boxes.format, canvas_size=size)
    if "masks" in empty:
        empty["masks"] = empty["masks"].reshape(0, *size)
    return empty


@dataclass
class Layout:
    """What it takes to give a row's targets back as they came."""

    label: str | dict[Any, Any] | None = None  # the name of the target that was the label, or the label's other fields
    keys: dict[Any, str] = field(default_factory=dict)  # the label's fields that are targets, or columns of box_labels
    tensors: set[Any] = field(default_factory=set)  # those of them that were tensors
    patterns: Array | None = None  # for a mask for each box: (masks, patterns), the levels that each id stands for

    def __deepcopy__(self, memo: Any) -> "Layout":
        return self


@dataclass
class Found:
    targets: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def take(self, name: str, value: Any, size: tuple[int, ...] | None) -> None:
        if size and (stated := tuple(getattr(value, "canvas_size", size))) != size:
            problem = f"its {name} are for a picture of {stated[1]}x{stated[0]}, but it is {size[1]}x{size[0]}."
            raise RowError(f"{problem} {EXIF_HINT if stated == size[::-1] else 'Mend their canvas_size.'}")
        if name in self.targets:
            raise RowError(f"The row has {name} twice. Leave one out, or name one in targets=.")
        if name == "boxes" and name_by_type(value):
            self.settings["box_format"] = stated = value.format.name.lower()
            if stated not in BOX_FORMATS:
                raise RowError(f"its boxes are {stated.upper()}, and rotated boxes can't be moved")
        if name == "masks":
            if value is None:
                raise RowError("its mask is None. Give every row a mask.")
            # A palette's or a 16-bit picture's numbers are ids, not levels.
            self.targets[name] = snapshot(value) if is_tensor(value) else np.array(value)
        else:
            self.targets[name] = [] if value is None else to_array(snapshot(value))

    def lay_out(self, label: str | Mapping[Any, Any] | None, keys: Mapping[str, Any], size: Any, plural: bool) -> None:
        """`keys` are the targets' in a label that is a mapping. `plural` says that the masks' key is "masks"."""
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
        if plural and (shape == (count, *size) or shape == (count,) == (0,)):
            targets["masks"], layout.patterns = _as_patterns(to_array(targets["masks"]).reshape(count, *size))
            columns["mask"] = np.arange(count)
            self.settings["unpastable"] = "each box has a mask of its own. Give one mask of ids."
        if columns:
            targets["box_labels"] = _as_records(columns, targets.get("box_labels"), count)
        if label is not None or columns:
            targets[LAYOUT] = layout


def _as_records(columns: dict[str, Any], labels: Any, count: int) -> Array:
    """All that belongs to a box travels as its label, and so leaves with it."""
    arrays = {name: label_array(column) for name, column in columns.items()}
    if labels is not None:
        arrays["box_labels"] = label_array(labels)
        if arrays["box_labels"].shape[:1] != (count,):
            raise RowError(f"it has {count} boxes, but their labels have the shape {arrays['box_labels'].shape}")
    records = np.empty(count, [(name, array.dtype, array.shape[1:]) for name, array in arrays.items()])
    for name, array in arrays.items():
        records[name] = array
    return records


def _as_patterns(masks: Array) -> tuple[Array, Array]:
    """Any number of masks as one, with an id for each way in which they overlap. Nothing is lost."""
    ids, patterns = np.zeros(masks.shape[1:], np.int32), np.zeros((len(masks), 1), masks.dtype)
    for number, mask in enumerate(masks):
        inside = np.flatnonzero(mask != 0)
        levels, under = mask.reshape(-1)[inside], ids.reshape(-1)[inside]
        if (levels != levels[:1]).any():
            raise RowError('each box\'s mask must be 0 and one other level. For masks of ids, use the key "mask".')
        met = np.bincount(under, minlength=patterns.shape[1]) > 0
        ids.reshape(-1)[inside] = (met.cumsum() + patterns.shape[1] - 1)[under]
        covered = patterns[:, met]
        covered[number] = levels[:1]
        patterns = np.concatenate([patterns, covered], axis=1)
    return ids + _FIRST_PATTERN, patterns


def _from_patterns(ids: Array, patterns: Array) -> Array:
    masks: Array = patterns.take(ids - _FIRST_PATTERN, axis=1, mode="clip")
    filled = (ids < _FIRST_PATTERN) & (ids != 0)
    if filled.any():
        masks[:, filled] = ids[filled]
    return masks


def restored(parts: dict[str, Any]) -> dict[str, Any]:
    """A batch's parts without the layouts, and with labels that hold the moved targets."""
    parts = parts.copy()
    layouts = parts.pop(LAYOUT)
    if isinstance(layouts[0], list):  # one for each view
        names = [name for name in parts if name in _BY_KEY.values()]
        views = [
            restored({LAYOUT: each, **{name: parts[name][view] for name in names}}) for view, each in enumerate(layouts)
        ]
        return parts | {name: [view[name] for view in views] for name in views[0]}
    columns = {}
    if "box_labels" in parts and (records := parts["box_labels"])[0].dtype.names:
        columns = {name: [entry[name].copy() for entry in records] for name in records[0].dtype.names}
        parts["box_labels"] = columns.get("box_labels")
    if "mask" in columns:
        rows = zip(parts["masks"], layouts, columns["mask"], strict=True)
        parts["masks"] = [_from_patterns(ids, layout.patterns[kept]) for ids, layout, kept in rows]
    if isinstance(layouts[0].label, str):
        parts["labels"] = parts[layouts[0].label]
    elif layouts[0].label is not None:
        parts["labels"] = [_label(layout, parts | columns, row) for row, layout in enumerate(layouts)]
    return parts


def _label(layout: Layout, parts: Mapping[str, Any], row: int) -> dict[Any, Any]:
    label: Any = copy.deepcopy(layout.label)
    for key, name in layout.keys.items():
        label[key] = to_tensor(parts[name][row]) if key in layout.tensors else parts[name][row]
    return dict(label)
