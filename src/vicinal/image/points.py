"""A chunk's boxes and keypoints: checked as they come in, moved by each step, and handed on."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from vicinal.core.arrays import Array, Bools, Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.layouts import label_array
from vicinal.core.samples import Loose, Samples
from vicinal.image import outlines

CHECKED = "checked"  # the box_format of boxes that have been through a plan
_FORMAT_HINT = 'Say what they are with box_format=: "xyxy", "xywh" or "cxcywh" in pixels, or "yolo" in shares.'


@dataclass
class Exact(Loose):
    """Entries that go on to the next plan unrounded, so that no result depends on where plans end."""

    outlines: tuple[Floats, Ints, Floats] | None = None

    @classmethod
    def joined(cls, parts: Sequence[Self], picks: Ints) -> Self:
        whole = super().joined(parts, picks)
        if parts[0].outlines is not None:
            starts = _starts([len(boxes) for part in parts for boxes in part.items])
            boxes = np.concatenate([np.arange(starts[pick], starts[pick + 1]) for pick in picks.tolist()])
            kinds = zip(*(part.outlines or () for part in parts), strict=True)
            whole.outlines = tuple(np.concatenate(arrays)[boxes] for arrays in kinds)
        return whole

    def copy_of(self, row: int) -> Array:
        return np.array(self.items[row], np.float32)


class Points:
    def __init__(self, samples: Samples, sizes: Ints) -> None:
        """`sizes` begins with each picture's height and width."""
        targets, settings = samples.targets, samples.settings
        self._pairs = settings.get("keypoint_pairs", ())
        self.has_boxes, self._has_keypoints = "boxes" in targets, "keypoints" in targets
        if self.has_boxes:
            self._take_boxes(targets["boxes"], settings.get("box_format", "xyxy"), sizes)
        self._labels = None if "box_labels" not in targets else self._checked_labels(_items(targets["box_labels"]))
        if self._has_keypoints:
            self._take_keypoints(_items(targets["keypoints"]), sizes, settings.get("box_format") == CHECKED)

    def _take_boxes(self, given: Samples, box_format: str, sizes: Ints) -> None:
        entries = [_numbers(entry, row, "boxes") for row, entry in enumerate(_items(given))]
        for row, entry in enumerate(entries):
            if entry.size and (entry.ndim != 2 or entry.shape[1] != 4):
                raise RowError(
                    f"its boxes must have the shape (boxes, 4), got {entry.shape}. Labels go in box_labels.", row
                )
        self.starts = _starts([entry.size // 4 for entry in entries])
        if isinstance(given, Exact) and given.outlines is not None:
            self._outlines, self._corners, self.shown = deepcopy(given.outlines)
            return
        boxes = np.concatenate([entry.reshape(-1, 4) for entry in entries])
        if box_format != CHECKED:
            boxes = _as_corners(boxes, box_format, self.starts, sizes)
        self._outlines, self._corners = outlines.from_boxes(boxes, self.starts, sizes)
        self.shown = np.ones(len(boxes))  # the share of each that no step has cut off

    def _checked_labels(self, entries: list[Any]) -> list[Array]:
        labels = [label_array(entry, row) for row, entry in enumerate(entries)]
        for row, (entry, count) in enumerate(zip(labels, np.diff(self.starts).tolist(), strict=True)):
            if entry.shape[:1] != (count,):
                raise RowError(f"it has {count} boxes, but its box_labels have the shape {entry.shape}", row)
        return labels

    def _take_keypoints(self, given: list[Any], sizes: Ints, checked: bool) -> None:
        entries = [_with_visibility(_numbers(entry, row, "keypoints"), row) for row, entry in enumerate(given)]
        self._shapes, highest = [entry.shape for entry in entries], max(map(max, self._pairs), default=-1)
        for row, shape in enumerate(self._shapes):
            if self.has_boxes and len(shape) == 3 and shape[0] != (boxes := self.starts[row + 1] - self.starts[row]):
                raise RowError(f"it has {boxes} boxes, but keypoints for {shape[0]} objects", row)
            if 0 not in shape and highest >= shape[-2]:
                raise RowError(f"keypoint_pairs names keypoint {highest}, but it has {shape[-2]}, counted from 0", row)
        self._point_starts = _starts([entry.size // 3 for entry in entries])
        self._keypoints = points = np.concatenate([entry.reshape(-1, 3) for entry in entries])
        self._mirrored = np.zeros(len(entries), bool)
        if not checked:
            _refuse_shares(points, self._point_starts, sizes)
            limits = np.repeat(sizes[:, 1::-1], np.diff(self._point_starts), axis=0)
            points[~((points[:, :2] >= -0.5) & (points[:, :2] <= limits)).all(axis=1), 2] = 0

    def move(self, steps: Floats, rows: Ints, sizes: Ints) -> None:
        if self.has_boxes:
            outlines.move_boxes(steps, rows, sizes, self._outlines, self._corners, self.shown, self.starts)
        if self._has_keypoints:
            outlines.move_keypoints(steps, rows, sizes, self._keypoints, self._point_starts, self._mirrored)

    def boxes(self) -> Floats:
        """Of the whole chunk, each row's from `starts[row]` on. One that is gone is all zeros."""
        return outlines.to_boxes(self._outlines, self._corners)

    def drop(self, boxes: Bools) -> None:
        self._corners[boxes] = 0

    def targets(self) -> dict[str, Samples]:
        """Without the boxes that are gone, their labels and their keypoints."""
        targets: dict[str, Samples] = {}
        kept: Sequence[Any] = ()
        if self.has_boxes:
            alive = self._corners > 0
            kept, left = _split(alive, self.starts), np.append(0, np.cumsum(alive))[self.starts]
            targets["boxes"] = Exact(
                _split(self.boxes()[alive], left),
                outlines=(self._outlines[alive], self._corners[alive], self.shown[alive]),
            )
        if self._labels is not None:
            targets["box_labels"] = Loose([labels[keep] for labels, keep in zip(self._labels, kept, strict=True)])
        if self._has_keypoints:
            entries = [self._sided(row, flat) for row, flat in enumerate(_split(self._keypoints, self._point_starts))]
            tied = (
                entry[kept[row]] if self.has_boxes and entry.ndim == 3 else entry for row, entry in enumerate(entries)
            )
            targets["keypoints"] = Exact(list(tied))
        return targets

    def _sided(self, row: int, flat: Floats) -> Floats:
        entry: Floats = flat.reshape(self._shapes[row])
        if not (self._pairs and self._mirrored[row] and entry.size):
            return entry
        order, pairs = np.arange(entry.shape[-2]), np.array(self._pairs)
        order[pairs] = pairs[:, ::-1]
        return entry[..., order, :]


def _items(samples: Samples) -> list[Any]:
    return samples.items if isinstance(samples, Loose) else [samples.copy_of(row) for row in range(len(samples))]


def _starts(counts: list[int]) -> Ints:
    return np.cumsum([0, *counts])


def _split(flat: Array, starts: Ints) -> list[Array]:
    return [flat[start:stop] for start, stop in pairwise(starts.tolist())]


def _numbers(entry: Any, row: int, name: str) -> Floats:
    try:
        return np.asarray(() if entry is None else entry, np.float64)
    except (TypeError, ValueError) as cause:
        raise RowError(f"its {name} must be an array of numbers, got {entry!r:.200}", row) from cause


def _with_visibility(entry: Floats, row: int) -> Floats:
    if entry.size == 0:
        return np.empty((*entry.shape[:-1], 3) if entry.ndim > 1 else (0, 3))
    if entry.ndim not in (2, 3) or entry.shape[-1] not in (2, 3):
        wanted = "(keypoints, 2 or 3) or (objects, keypoints, 2 or 3): x, y and a visibility"
        raise RowError(f"its keypoints must have the shape {wanted}. Got {entry.shape}.", row)
    return entry if entry.shape[-1] == 3 else np.concatenate([entry, np.ones_like(entry[..., :1])], axis=-1)


def _refuse_shares(points: Floats, starts: Ints, sizes: Ints) -> None:
    """Keypoints look like shares of the sides if several are visible, and none of those leaves the first pixels."""
    rows, visible = np.repeat(np.arange(len(sizes)), np.diff(starts)), points[:, 2] > 0
    near, inner = (
        ((points[:, :2] >= 0) & (points[:, :2] <= 1)).all(axis=1),
        (points[:, :2] > np.floor(points[:, :2])).any(axis=1),
    )
    count, nears, inners = (np.bincount(rows, visible & kind, len(sizes)) for kind in (True, near, inner))
    if (wrong := (inners > 1) & (nears == count) & (sizes[:, :2].min(axis=1) > 2)).any():
        problem = "its keypoints seem to be in shares of the picture's sides"
        raise RowError(f"{problem}. Multiply x by the width, and y by the height.", int(wrong.argmax()))


def _as_corners(given: Floats, box_format: str, starts: Ints, sizes: Ints) -> Floats:
    """As (left, top, right, bottom) in pixels. Boxes that can't be in the stated format are refused."""
    rows = np.repeat(np.arange(len(sizes)), np.diff(starts))
    sides, boxes = sizes[rows, 1::-1], given.copy()
    if box_format == "yolo":
        boxes *= np.tile(sides, 2)
    if box_format in ("cxcywh", "yolo"):
        boxes[:, :2] -= boxes[:, 2:] / 2
    if box_format != "xyxy":
        boxes[:, 2:] += boxes[:, :2]
    # A picture's boxes look like shares of its sides if none of them leaves its first pixel.
    beyond = np.bincount(rows, (given > 1.01).any(axis=1), len(sizes))[rows] > 0
    shares = ~beyond & (given != np.floor(given)).any(axis=1) & (sides.min(axis=1) > 2) & (box_format != "yolo")
    # Corners that are read as a corner and a size put the box's centre beyond the far corner of the picture.
    overlong = ((boxes[:, :2] + boxes[:, 2:]) / 2 > sides) & (given[:, :2] < given[:, 2:]) & (given[:, 2:] <= sides)
    for wrong, problem in (
        (~np.isfinite(given).all(axis=1), "is not finite."),
        ((boxes[:, 2:] < boxes[:, :2]).any(axis=1), f"ends before it starts. {_FORMAT_HINT}"),
        ((given > 2).any(axis=1) & (box_format == "yolo"), f"seems to be in pixels, not shares. {_FORMAT_HINT}"),
        (overlong.all(axis=1) & (box_format == "xywh"), f"seems to hold two corners. {_FORMAT_HINT}"),
        (shares, f"seems to be in shares of the picture's sides. {_FORMAT_HINT}"),
        (
            ((boxes[:, :2] > sides) | (boxes[:, 2:] < 0)).any(axis=1),
            f"lies outside its picture. Targets belong to the picture as its EXIF orientation turns it. {_FORMAT_HINT}",
        ),
    ):
        if wrong.any():
            box = int(wrong.argmax())
            shown = ", ".join(f"{value:g}" for value in given[box])
            picture = f"{sides[box, 0]}x{sides[box, 1]}"
            raise RowError(f"the {box_format} box ({shown}) of a {picture} picture {problem}", int(rows[box]))
    return boxes
