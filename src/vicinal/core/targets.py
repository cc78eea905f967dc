"""What travels beside the inputs: masks, boxes, spans and the like, and the settings that say how to read them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.box_masks import are_per_box, tie_to_boxes
from vicinal.core.errors import MixedRowsError, RowError
from vicinal.core.interop import is_pillow_image, is_stack, is_tensor, to_array
from vicinal.core.layouts import UNPASTABLE
from vicinal.core.places import (
    BOX_FORMATS,
    Size,
    any_holds_places,
    check_canvas,
    name_by_type,
    picture_size,
    stated_format,
)
from vicinal.core.samples import Listed, Loose, Samples, Stacked

NAMES = ("labels", "masks", "boxes", "box_labels", "keypoints", "spans", "lengths")
PLACED = ("masks", "boxes", "keypoints", "spans")  # they name places in their input, so they must move with it
_PLURALS = {"label": "labels", "mask": "masks", "length": "lengths"}
_STACKED = ("labels", "masks", "lengths")
_PINNED = (
    "the labels seem to be masks or to hold boxes or points, and would be left behind. Pass them as {}=, boxes= "
    "or keypoints=. If they needn't move, leave them out of the call."
)


def checked_settings(owner: object, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings among `given` that are not None."""
    return {name: _SETTINGS[name](owner, name, value) for name, value in given.items() if value is not None}


def _pairs(owner: object, name: str, value: Any) -> tuple[tuple[int, ...], ...]:
    pairs = tuple(
        tuple(checks.whole_number(owner, name, point, low=0) for point in checks.listed(pair))
        for pair in checks.listed(value)
    )
    points = [point for pair in pairs for point in pair]
    if any(len(pair) != 2 for pair in pairs) or len(set(points)) < len(points):
        checks.refuse(owner, name, "pairs of a left and a right keypoint's numbers, with none twice", value)
    return pairs


def _rate(owner: object, name: str, value: Any) -> float:
    """A sensor's may have a fraction."""
    if type(value) is int:
        return checks.whole_number(owner, name, value, 1, 10**9)
    rate = checks.number(owner, name, value.item() if getattr(value, "ndim", None) == 0 else value, 1e-9, 10**9)
    return int(rate) if rate.is_integer() else rate


_SETTINGS: dict[str, Any] = {
    "sample_rate": _rate,
    "mask_fill": checks.number,
    "box_format": lambda owner, name, value: checks.option(owner, name, value, BOX_FORMATS),
    "keypoint_pairs": _pairs,
    "mask_per_box": checks.flag,
}


def checked_targets(owner: object, given: Mapping[str, Any], count: int) -> dict[str, Any]:
    """The targets among `given` that are not None, each with an entry for every one of `count` samples."""
    targets = {name: value for name, value in given.items() if value is not None}
    for name, value in targets.items():
        if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
            checks.refuse(owner, name, "a list or an array with one entry for each sample", value, TypeError)
        if len(value) != count:
            checks.refuse(owner, f"the length of {name}", f"{count}, one entry for each sample", len(value))
    if "box_labels" in targets and "boxes" not in targets:
        checks.refuse(owner, "boxes", "given with box_labels", None)
    return targets


def rows_of(name: str, entries: Any, picks: Ints) -> Samples:
    """Some entries of a user's target."""
    if name in _STACKED and is_stack(entries):
        return Stacked(to_array(entries), picks, is_tensor(entries))
    items = [entries[pick] for pick in picks.tolist()]
    if name == "masks":  # a palette's or a 16-bit picture's numbers are ids, not levels
        return Listed.of([np.asarray(item) if is_pillow_image(item) else item for item in items])
    if name in _STACKED:
        return Listed.of(items)
    return Loose(list(map(to_array, items)))


def attach(samples: Samples, targets: Mapping[str, Any], picks: Ints, settings: Mapping[str, Any]) -> Samples:
    """Give samples their entries of a user's targets. The setting `mask_per_box` must have been decided."""
    size_of, formats = _sizes(samples), dict[int, Any]()
    tied: list[dict[str, Any]] = []
    framed = [name for name in ("boxes", "keypoints") if name in targets]
    for row, pick in enumerate(picks.tolist() if framed else ()):
        try:
            for name in framed:
                entry = targets[name] if name_by_type(targets[name]) else targets[name][pick]
                if name_by_type(entry):
                    check_canvas(name, entry, size_of(row))
                    formats |= {row: stated_format(entry)} if name == "boxes" else {}
            if settings.get("mask_per_box"):
                tied.append({name: targets[name][pick] for name in ("masks", "boxes", "box_labels") if name in targets})
                tie_to_boxes(tied[-1], size_of(row))
        except RowError as error:
            error.row = row
            raise
    made = {name: rows_of(name, [row[name] for row in tied], np.arange(len(tied))) for name in tied[0]} if tied else {}
    made = {name: made.get(name) or rows_of(name, entries, picks) for name, entries in targets.items()} | made
    if formats:
        settings = {**settings, "box_format": _one_format(made["boxes"], formats, settings.get("box_format", "xyxy"))}
    return samples.beside(made, {**settings, **UNPASTABLE} if tied else settings)


def _sizes(samples: Any) -> Callable[[int], Size]:
    if isinstance(samples, Stacked):
        return lambda row: picture_size(samples.array[0], samples.tensors)
    return lambda row: picture_size(samples.items[row], samples.tensors)


def _one_format(boxes: Any, stated: Mapping[int, Any], given: str) -> str:
    """Boxes that state their format are taken at their word."""
    first: str = next(iter(stated.values()))
    for row, entry in enumerate(boxes.items):
        if (own := stated.get(row, given)) != first and entry is not None and len(entry):
            raise MixedRowsError(f"its boxes are {own}, but another sample's are {first}. Give all one format.", row)
    return first


def of_call(owner: object, samples: Samples, given: Mapping[str, Any], single: bool) -> Mapping[str, str]:
    """Attach the keyword arguments of a direct call to its samples. Returns each keyword's target, in their order."""
    if given.keys() <= _SETTINGS.keys():
        samples.settings = checked_settings(owner, given)
        return {}
    spelled = {name: name for name in NAMES if not (single and name in _PLURALS.values())} | (
        _PLURALS if single else {}
    )
    settings = checked_settings(owner, {name: given[name] for name in given if name in _SETTINGS})
    if single and "masks" in given and "mask" not in given and given.get("boxes") is not None:
        spelled["masks"] = "masks"
        settings.setdefault("mask_per_box", given["masks"] is not None)
    for name in given:
        if name not in spelled and name not in _SETTINGS:
            checks.refuse(owner, "each keyword", "one of " + ", ".join([*spelled, *_SETTINGS]), name, TypeError)
    names = {keyword: spelled[keyword] for keyword in given if keyword in spelled}
    entries = {name: [given[key]] if single and given[key] is not None else given[key] for key, name in names.items()}
    targets, size_of = checked_targets(owner, entries, len(samples)), _sizes(samples)
    if are_per_box(owner, targets, settings.get("mask_per_box"), size_of):
        settings["mask_per_box"] = True
    if "labels" in targets and "sample_rate" not in settings and any_holds_places(targets["labels"], size_of(0)):
        settings["pinned"] = _PINNED.format("mask" if single else "masks")
    attach(samples, targets, np.arange(len(samples)), settings)
    return names


class Augmented(tuple[Any, ...]):
    """An input and its targets, in the order in which the call named them. Each is also an attribute of that name."""

    def __new__(cls, named: dict[str, Any]) -> "Augmented":
        made = super().__new__(cls, named.values())
        vars(made).update(named)
        return made

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"This result has {', '.join(vars(self))}, and no {name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Augmented, (vars(self),)
