"""What travels beside the inputs: masks, boxes, spans and the like, and the settings that say how to read them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError
from vicinal.core.interop import is_pillow_image, is_tensor, to_array
from vicinal.core.samples import Listed, Loose, Samples, Stacked

NAMES = ("labels", "masks", "boxes", "box_labels", "keypoints", "spans", "lengths")
PLACED = ("masks", "boxes", "keypoints", "spans")  # they name places in their input, so they must move with it
BOX_FORMATS = ("xyxy", "xywh", "cxcywh", "yolo")
_PLURALS = {"label": "labels", "mask": "masks", "length": "lengths"}
_STACKED = ("labels", "masks", "lengths")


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
    if name in _STACKED and (is_tensor(entries) or (isinstance(entries, np.ndarray) and entries.dtype != object)):
        return Stacked(to_array(entries), picks, is_tensor(entries))
    items = [entries[pick] for pick in picks.tolist()]
    if name == "masks":  # a palette's or a 16-bit picture's numbers are ids, not levels
        return Listed.of([np.asarray(item) if is_pillow_image(item) else item for item in items])
    if name in _STACKED:
        return Listed.of(items)
    for row, item in enumerate(items if name == "boxes" else ()):
        # torchvision's boxes know their format.
        if is_tensor(item) and (stated := getattr(getattr(item, "format", None), "name", "XYXY")) != "XYXY":
            raise RowError(f"its boxes are {stated}. Convert them to XYXY, or pass box_format= and arrays.", row)
    return Loose(list(map(to_array, items)))


def of_call(owner: object, samples: Samples, given: Mapping[str, Any], single: bool) -> Sequence[str]:
    """Attach the keyword arguments of a direct call to its samples. Returns the targets' names, in the order given."""
    if given.keys() <= _SETTINGS.keys():
        samples.settings = checked_settings(owner, given)
        return ()
    spelled = {name: name for name in NAMES if not (single and name in _PLURALS.values())} | (
        _PLURALS if single else {}
    )
    for name in given:
        if name not in spelled and name not in _SETTINGS:
            checks.refuse(owner, "each keyword", "one of " + ", ".join([*spelled, *_SETTINGS]), name, TypeError)
    entries = {
        spelled[name]: [value] if single and value is not None else value
        for name, value in given.items()
        if name in spelled
    }
    rows = np.arange(len(samples))
    samples.settings = checked_settings(owner, {name: given[name] for name in given if name in _SETTINGS})
    samples.targets = {
        name: rows_of(name, value, rows) for name, value in checked_targets(owner, entries, len(samples)).items()
    }
    return list(entries)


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


def singular(name: str) -> str:
    return {"inputs": "input", **{plural: one for one, plural in _PLURALS.items()}}.get(name, name)
