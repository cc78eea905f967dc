"""All that belongs to a box travels with it, its own mask too, and is then given back in the form in which it came."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.errors import RowError
from vicinal.core.interop import to_array, to_tensor
from vicinal.core.places import BY_KEY, Size

LAYOUT = "layout"  # the target in which a row's Layout travels to its batch
UNPASTABLE = {"unpastable": "each box has a mask of its own. Give one mask of ids."}  # a setting
_FIRST_PATTERN = 1 << 24  # above any mask_fill


@dataclass
class Layout:
    """What it takes to give a row's targets back as they came."""

    label: str | dict[Any, Any] | None = None  # the name of the target that was the label, or the label's other fields
    keys: dict[Any, str] = field(default_factory=dict)  # the label's fields that are targets, or columns of box_labels
    tensors: set[Any] = field(default_factory=set)  # those of them that were tensors
    patterns: Array | None = None  # for a mask for each box: (masks, patterns), the levels that each id stands for

    def __deepcopy__(self, memo: Any) -> "Layout":
        return self


def pack(targets: dict[str, Any], layout: Layout, columns: dict[str, Any], count: int, mask_size: Size = None) -> None:
    """Tie `columns` to a row's `count` boxes, and its masks too if their size is given."""
    if mask_size is not None:
        targets["masks"], layout.patterns = _as_patterns(to_array(targets["masks"]).reshape(count, *mask_size))
        columns = {**columns, "mask": np.arange(count)}
    if columns:
        targets["box_labels"] = _as_records(columns, targets.get("box_labels"), count)
    targets[LAYOUT] = layout


def label_array(entry: Any, row: int = 0) -> Array:
    try:
        # An empty list has no type of its own.
        return np.empty(0, np.int64) if isinstance(entry, list) and not entry else np.asarray(entry)
    except ValueError as cause:
        raise RowError(f"its box_labels must all have one shape, got {entry!r:.200}", row) from cause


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
            way_out = 'For masks of ids, pass mask_per_box=False, or in a data set\'s row use the key "mask".'
            raise RowError(f"each box's mask must be 0 and one other level. {way_out}")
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
        fills = ids[filled]
        if (misfits := fills[fills.astype(masks.dtype) != fills]).size:
            raise RowError(f"mask_fill={misfits[0]} does not fit a mask of {masks.dtype}")
        masks[:, filled] = fills
    return masks


def restored(parts: dict[str, Any]) -> dict[str, Any]:
    """A batch's parts without the layouts, and with labels that hold the moved targets."""
    if LAYOUT not in parts:
        return parts
    parts = parts.copy()
    layouts = parts.pop(LAYOUT)
    if isinstance(layouts[0], list):  # one for each view
        names = [name for name in parts if name in BY_KEY.values()]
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
