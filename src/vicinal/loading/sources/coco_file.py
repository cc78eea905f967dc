"""Reading a COCO annotation file into a few flat arrays."""

import json
from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array, Bools, Floats, Ints
from vicinal.image import regions
from vicinal.image.primitives import MAX_PIXELS

MAX_FILE_BYTES = 2**31
_BLOCK = 1 << 20  # coordinates that wait to be put on the grid together
_FAULTS = (TypeError, ValueError, OverflowError, KeyError)


class Picture(NamedTuple):
    id: Any
    file_name: str
    height: int  # 0 if it is not stated
    width: int


class Category(NamedTuple):
    id: Any
    name: str
    keypoints: list[str]


@dataclass
class CocoFile:
    """The arrays have an entry for each annotation, in the file's order, unless they say otherwise."""

    pictures: list[Picture]
    categories: list[Category]
    picture: Ints  # its place in `pictures`
    category: Ints
    is_crowd: Bools
    boxes: Floats  # left, top, right, bottom
    keypoints: Array  # (all of them, 3)
    keypoint_starts: Ints
    regions: Ints  # a row for each polygon or list of runs, as in image.regions
    corners: Array
    runs: Array


def read_coco(path: Path, masks: bool, keypoints: bool) -> CocoFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB. Split it")
        packer = _Packer(masks, keypoints)
        try:
            document = json.loads(path.read_bytes(), object_hook=packer.pack)
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as cause:
            raise ValueError(f"it is not valid JSON ({cause})") from cause
        return packer.finish(document)
    except FileNotFoundError:
        raise FileNotFoundError(f"Coco: there is no file {path}") from None
    except ValueError as cause:
        raise ValueError(f"Coco: cannot use {path}: {cause}.") from cause


def _key(value: Any) -> str:
    """7, 7.0 and "7" are one id."""
    if type(value) not in (int, str, float):
        raise TypeError(f"an id must be a number or text, not {value!r:.80}")
    return str(int(value) if type(value) is float and value.is_integer() else value)


class _Packer:
    """Takes each annotation as the parser ends it. As objects, COCO's training set would take 3 GB."""

    def __init__(self, masks: bool, keypoints: bool) -> None:
        self._masks, self._wants_keypoints = masks, keypoints
        self._picture_ids: dict[Any, int] = {}  # each numbered as it is first met
        self._category_ids: dict[Any, int] = {}
        self._facts, self._regions = array("q"), array("q")
        self._boxes, self._keypoints, self._waiting = array("d"), array("f"), array("d")
        self._corners, self._runs = array("i"), array("i")
        self._run_sizes: dict[int, tuple[int, int]] = {}  # by picture

    def pack(self, entry: dict[str, Any]) -> Any:
        """An annotation becomes its number, in a tuple, which JSON can't give."""
        if "image_id" not in entry or "category_id" not in entry or "file_name" in entry:
            return entry
        number, field = len(self._facts) // 4, "image_id"
        try:
            picture = self._picture_ids.setdefault(entry[field], len(self._picture_ids))
            field = "category_id"
            category = self._category_ids.setdefault(entry[field], len(self._category_ids))
            field = "iscrowd"
            is_crowd = int(entry.get(field) or 0) != 0
            field = "bbox"
            self._add_box(entry.get(field))
            field = "keypoints"
            if self._wants_keypoints and entry.get(field):
                self._add_keypoints(entry[field])
            field = "segmentation"
            if self._masks:
                self._add_regions(entry.get(field), number, picture)
        except _FAULTS as cause:
            which = f"the annotation with id {entry.get('id')!r:.80}, of image {entry['image_id']!r:.80},"
            raise ValueError(f"{which} has the {field} {entry.get(field)!r:.80}: {cause}") from cause
        self._facts.extend((picture, category, is_crowd, len(self._keypoints) // 3))
        return (number,)

    def _add_box(self, box: Any) -> None:
        if not (type(box) is list and len(box) == 4):
            raise ValueError("it must be [left, top, width, height]")
        left, top, width, height = map(float, box)
        if not (width >= 0 and height >= 0 and abs(left) + abs(top) + width + height < 1e12):
            raise ValueError("it must be [left, top, width, height], with no side below 0")
        self._boxes.extend((left, top, left + width, top + height))

    def _add_keypoints(self, numbers: Any) -> None:
        if type(numbers) is not list or len(numbers) % 3:
            raise ValueError("it must be a flat list with x, y and a visibility for each keypoint")
        _extend(self._keypoints, numbers)

    def _add_regions(self, outline: Any, number: int, picture: int) -> None:
        if not outline or outline == [[]]:
            raise ValueError("masks= needs an outline for every object. Add it, or leave masks= out")
        if isinstance(outline, dict):
            return self._add_runs(outline, number, picture)
        if type(outline) is not list:
            raise ValueError("it must be a list of polygons, or run lengths with counts and size")
        for polygon in outline if type(outline[0]) is list else [outline]:
            start = len(self._corners) + len(self._waiting)
            _extend(self._waiting, polygon)
            if len(polygon) % 2 or not abs(sum(self._waiting[start - len(self._corners) :])) < 1e15:
                raise ValueError("a polygon must be a flat list with a finite x and y for each corner")
            self._regions.extend((regions.POLYGON, start, start + len(polygon), number))
        if len(self._waiting) > _BLOCK:
            self._settle_corners()

    def _settle_corners(self) -> None:
        self._corners.frombytes(regions.on_grid(np.array(self._waiting)).tobytes())
        self._waiting = array("d")

    def _add_runs(self, outline: Mapping[str, Any], number: int, picture: int) -> None:
        if not {"counts", "size"} <= outline.keys():
            raise ValueError("run lengths need counts and size")
        counts, (height, width) = outline["counts"], map(int, outline["size"])
        is_packed = isinstance(counts, str)
        runs = regions.unpacked_runs(np.frombuffer(counts.encode(), np.uint8)) if is_packed else np.array(counts, int)
        if not (min(height, width) > 0 and height * width <= MAX_PIXELS):
            raise ValueError(f"its size must be [height, width], of at most {MAX_PIXELS:,} pixels")
        if runs.ndim != 1 or runs.sum() != height * width or not 0 <= runs.min() <= runs.max() <= MAX_PIXELS:
            raise ValueError(f"its run lengths don't add up to {width}x{height} pixels")
        if self._run_sizes.setdefault(picture, (height, width)) != (height, width):
            raise ValueError("another annotation of that image has another size")
        self._regions.extend((regions.RUNS, len(self._runs), len(self._runs) + len(runs), number))
        self._runs.frombytes(runs.astype(np.int32).tobytes())

    def finish(self, document: Any) -> CocoFile:
        if not (isinstance(document, dict) and isinstance(document.get("images"), list)):
            raise ValueError('it is not a COCO file, which is an object with "images", "annotations" and "categories"')
        facts = np.frombuffer(self._facts, np.int64).reshape(-1, 4)
        listed = document.get("annotations") or []
        for entry in listed if isinstance(listed, list) else [listed]:
            if not isinstance(entry, tuple):
                raise ValueError(f"an annotation must have an image_id and a category_id, unlike {entry!r:.200}")
        if len(listed) != len(facts):
            raise ValueError('it has annotations outside its one list of "annotations"')
        pictures = _entries(document["images"], _picture, "an image needs an id and a file_name")
        categories = _entries(document.get("categories") or [], _category, "a category needs an id and a name")
        places = _places(self._picture_ids, pictures, "image_id", "images")
        for met, (height, width) in self._run_sizes.items():
            picture = pictures[places[met]]
            if picture.height not in (0, height) or picture.width not in (0, width):
                sizes = f"{picture.width}x{picture.height}, but its run lengths are for {width}x{height}"
                raise ValueError(f"{picture.file_name} is said to be {sizes}. Their size is [height, width]")
            pictures[places[met]] = picture._replace(height=height, width=width)
        self._settle_corners()
        return CocoFile(
            pictures,
            categories,
            places[facts[:, 0]],
            _places(self._category_ids, categories, "category_id", "categories")[facts[:, 1]],
            facts[:, 2] > 0,
            np.frombuffer(self._boxes).reshape(-1, 4),
            np.frombuffer(self._keypoints, np.float32).reshape(-1, 3),
            np.append(0, facts[:, 3]),
            np.frombuffer(self._regions, np.int64).reshape(-1, 4),
            np.frombuffer(self._corners, np.int32),
            np.frombuffer(self._runs, np.int32),
        )


def _extend(numbers: "array[float]", more: Any) -> None:
    try:
        numbers.fromlist(more)
    except TypeError:  # some tools write numbers as text
        numbers.fromlist([float(number) for number in more])


def _picture(entry: Mapping[str, Any]) -> Picture:
    height, width = (int(float(entry.get(side) or 0)) for side in ("height", "width"))
    if not (isinstance(entry["file_name"], str) and 0 <= min(height, width) <= max(height, width) <= MAX_PIXELS):
        raise ValueError
    return Picture(entry["id"], entry["file_name"], height, width)


def _category(entry: Mapping[str, Any]) -> Category:
    return Category(entry["id"], _key(entry["name"]), [str(name) for name in entry.get("keypoints") or ()])


def _entries(listed: Any, parse: Any, rule: str) -> list[Any]:
    parsed = []
    for entry in listed if isinstance(listed, list) else [listed]:
        try:
            parsed.append(parse(entry))
            _key(entry["id"])
        except (*_FAULTS, AttributeError) as cause:
            raise ValueError(f"{rule}, and any size must be a number. One is {entry!r:.200}") from cause
    return parsed


def _places(met: Mapping[Any, int], entries: list[Any], field: str, kind: str) -> Ints:
    """For each id that annotations use, the place of its entry."""
    keys = [_key(entry.id) for entry in entries]
    places = {key: place for place, key in enumerate(keys)}
    if len(places) < len(keys):
        raise ValueError(f"two of its {kind} have the id {Counter(keys).most_common(1)[0][0]}")
    found = [places.get(_key(used), -1) if type(used) in (int, str, float) else -1 for used in met]
    if -1 in found:
        raise ValueError(f"an annotation has the {field} {list(met)[found.index(-1)]!r:.80}, which its {kind} lack")
    return np.array(found, np.int64)
