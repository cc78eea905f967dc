"""Images with boxes, outlines and keypoints in a COCO JSON file."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from vicinal.core import checks
from vicinal.core.arrays import Array, Bools, Bytes, Ints
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.samples import Loose, Samples
from vicinal.core.scratch import Scratch
from vicinal.core.simd import SLACK
from vicinal.core.targets import checked_settings
from vicinal.image import pictures, regions
from vicinal.loading.job import Job
from vicinal.loading.sources.coco_file import CocoFile, read_coco
from vicinal.loading.sources.folders import checked_folder, given_classes, some, sort_classes
from vicinal.loading.sources.image_folder import ImageFolder
from vicinal.loading.sources.mask_folder import holding
from vicinal.loading.storage.paths import Paths

MAX_KEYPOINTS = 10_000
_MOST_STRAYS = 0.01  # the share of boxes outside their pictures above which it is no slip
_LEFT = re.compile(r"left|(?<![a-z])l(?![a-z])", re.IGNORECASE)
_LEADING_SIDE = re.compile(r"^([LR])(?=[A-Z])")  # as in LShoulder
_canvas = Scratch()


class Coco(ImageFolder):
    """The images that a COCO file lists, in its order. A batch has `.boxes`, and `.box_labels` from `.classes`.

    `masks="classes"` adds masks of `label + 1`; "instances" gives each object an id of its own, which `box_labels` then
    has in a second column. Keypoints come if the file has any. Crowds have no boxes, unless `keep_crowds` is set.
    """

    def __init__(
        self,
        images: str | os.PathLike[str],
        annotations: str | os.PathLike[str],
        classes: Sequence[Any] | None = None,
        *,
        masks: bool | str | None = False,
        keypoints: bool | None = None,
        keep_crowds: bool = False,
        mask_fill: float | None = None,
        keypoint_pairs: Sequence[Sequence[int]] | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self._set_dtype(dtype)
        self._settings = checked_settings(self, {"mask_fill": mask_fill, "keypoint_pairs": keypoint_pairs})
        masks = "classes" if masks is True else masks and checks.option(self, "masks", masks, ("classes", "instances"))
        keypoints = None if keypoints is None else checks.flag(self, "keypoints", keypoints)
        keep_crowds = checks.flag(self, "keep_crowds", keep_crowds)
        classes = None if classes is None else given_classes("Coco", classes)
        root, path = checked_folder("Coco", images), Path(annotations).expanduser()
        file = read_coco(path, bool(masks), keypoints is not False)
        if not file.pictures:
            raise ValueError(f"Coco: {path} lists no images")
        if keypoints and not len(file.keypoints):
            raise ValueError(f"Coco: {path} has no keypoints. COCO's are in person_keypoints_*.json.")

        self.paths = Paths(str(root), (_inside(root, picture.file_name, path) for picture in file.pictures))
        self.image_ids = np.array([picture.id for picture in file.pictures])
        self._sizes = np.array([(picture.height, picture.width) for picture in file.pictures])
        labels = self._number_classes(file, classes, path)
        ids = np.arange(1, len(labels) + 1)
        is_object = (~file.is_crowd | keep_crowds) & ~self._strays(file, path)
        order, self._objects = _grouped(np.flatnonzero(is_object), file.picture, len(self))
        self._entries: dict[str, Array] = {
            "boxes": file.boxes[order],
            "box_labels": (np.stack([labels, ids], axis=1) if masks == "instances" else labels)[order],
        }
        self.keypoint_names: list[str] = []
        if len(file.keypoints):
            self._entries["keypoints"] = self._arrange_keypoints(file, path)[order]
            self._settings = {"keypoint_pairs": _pairs(self.keypoint_names), **self._settings}
        self.keypoint_pairs = self._settings.get("keypoint_pairs", ())
        self._outlines = None
        if masks:
            fill = self._settings.get("mask_fill", 0)
            values = labels + 1 if masks == "classes" else np.where(is_object, ids, fill)
            least = np.dtype(np.uint8 if masks == "classes" else np.int32)
            self._outlines = _Outlines(file, values.astype(holding([fill, len(self.classes)], least)))
        self._places = np.arange(len(self))  # in the file
        self.target_names = (*self._entries, *(["masks"] if masks else []))

    def _number_classes(self, file: CocoFile, classes: list[str] | None, path: Path) -> Ints:
        """Returns each annotation's label. Categories of one name are one class."""
        names = [category.name for category in file.categories]
        self.classes = sort_classes(list(set(names))) if classes is None else classes
        numbers, counts = {name: n for n, name in enumerate(self.classes)}, np.bincount(file.category, None, len(names))
        unknown = [name for name, count in zip(names, counts, strict=True) if count and name not in numbers]
        if unknown:
            raise ValueError(f"Coco: {path} has classes that classes= lacks: {some(unknown)}. Add them.")
        most_used = {names[place]: file.categories[place].id for place in counts.argsort(kind="stable")}
        self.category_ids = [most_used.get(name) for name in self.classes]
        return np.array([numbers.get(name, -1) for name in names], np.int64)[file.category]

    def _strays(self, file: CocoFile, path: Path) -> Bools:
        """The annotations that lie wholly outside the size that is stated for their picture."""
        boxes, sides = file.boxes, self._sizes[file.picture, ::-1]
        if 0 < boxes.max(initial=0) <= 1.01 and (boxes != np.floor(boxes)).any():
            raise ValueError(f"Coco: cannot use {path}: its boxes are in shares of the sides, and a bbox is in pixels.")
        strays = np.asarray((((boxes[:, :2] > sides) | (boxes[:, 2:] < 0)) & (sides > 0)).any(axis=1))
        if strays.sum() > _MOST_STRAYS * len(strays):
            first = file.pictures[file.picture[strays.argmax()]].file_name
            problem = f"{strays.sum():,} of {len(strays):,} boxes lie outside their pictures, as in {first}"
            raise ValueError(f"Coco: cannot use {path}: {problem}. Were the pictures resized or turned?")
        return strays

    def _arrange_keypoints(self, file: CocoFile, path: Path) -> Array:
        """(annotations, keypoints, 3). Every name of any category has a place, and those an object lacks are hidden."""
        counts, places, filled = np.diff(file.keypoint_starts), dict[tuple[str, int], int](), []
        having = np.flatnonzero(counts)
        order, spans = _grouped(having, file.category, len(file.categories))
        for category, (start, stop) in zip(file.categories, spans.tolist(), strict=True):
            members, seen = order[start:stop], Counter[str]()
            names = category.keypoints or [str(number) for number in range(counts[members].max(initial=0))]
            if (wrong := counts[members] != len(names)).any():
                problem = f"an annotation of {file.pictures[file.picture[members[wrong][0]]].file_name} has "
                problem += f"{counts[members][wrong][0]} keypoints, but {category.name!r} has {len(names)}"
                raise ValueError(f"Coco: cannot use {path}: {problem}. Mend it, or pass keypoints=False.")
            columns = []
            for name in names:
                seen[name] += 1
                columns.append(places.setdefault((name, seen[name]), len(places)))
            filled.append((members[:, None], np.array(columns, np.int64)))
        if len(places) > MAX_KEYPOINTS:
            raise ValueError(f"Coco: {path} has more than {MAX_KEYPOINTS:,} keypoints' names. Pass keypoints=False.")
        self.keypoint_names = [name for name, _ in places]
        arranged = np.zeros((len(counts), len(places), 3), np.float32)
        for members, slots in filled:
            arranged[members, slots] = file.keypoints[file.keypoint_starts[members] + np.arange(len(slots))]
        return arranged

    def _keep_only(self, picks: Ints) -> None:
        super()._keep_only(picks)
        self.image_ids, self._places = self.image_ids[picks], self._places[picks]

    def annotated(self, chunk: pictures.Pictures, keys: Keys, job: Job) -> Samples:
        places = self._places[keys.indices]
        stated, sizes = self._sizes[places], chunk.table[:, :2]
        if (differing := ((stated != sizes) & (stated > 0)).any(axis=1)).any():
            row = int(differing.argmax())
            raise RowError(self._mismatch(keys.indices.item(row), stated[row].tolist(), sizes[row].tolist()), row)
        spans = self._objects[places].tolist()
        targets: dict[str, Samples] = {
            name: Loose([entries[start:stop] for start, stop in spans]) for name, entries in self._entries.items()
        }
        if self._outlines is not None:
            targets["masks"] = _Painted(self._outlines, places, sizes)
        return chunk.beside(targets, self._settings)

    def _mismatch(self, index: int, stated: list[int], size: list[int]) -> str:
        problem = f"its annotations are for a picture of {stated[1]}x{stated[0]}, but it is {size[1]}x{size[0]}"
        if stated == size[::-1] and self.is_turned(index):
            cause = "once it is turned upright by its EXIF orientation, and targets must be in that frame"
            return f"{problem} {cause}. Turn the annotations too, or remove the picture's tag."
        return f"{problem}. Use the picture that was annotated, or mend its width and height in the file."


def _inside(root: Path, file_name: str, path: Path) -> str:
    """Relative to the root. The file may have been written on Windows."""
    name = os.path.normpath(file_name.replace("\\", "/"))
    name = name.removeprefix(os.path.join(root, "")) if os.path.isabs(name) else name
    if os.path.isabs(name) or name.split(os.sep)[0] in (os.pardir, os.curdir) or re.match(r"\w+:[/\\]|.*\0", name):
        problem = f"the file_name {file_name!r:.200} is not inside {root}"
        raise ValueError(f"Coco: cannot use {path}: {problem}. Make the names relative to that folder.")
    return name


def _grouped(members: Ints, groups: Ints, count: int) -> tuple[Ints, Ints]:
    """The members by their groups, and otherwise in the order given. Then each group's start and stop."""
    order = members[groups[members].argsort(kind="stable")]
    starts = groups[order].searchsorted(np.arange(count + 1))
    return order, np.stack([starts[:-1], starts[1:]], axis=1)


def _pairs(names: list[str]) -> tuple[tuple[int, int], ...]:
    """Those that differ in having "left" and "right", or an L and an R on their own."""
    plain = [_LEADING_SIDE.sub(r"\1_", name).lower() for name in names]
    places, pairs = {name: place for place, name in enumerate(plain)}, {}
    for name, place in places.items():
        mirrored = _LEFT.sub(lambda side: "right" if side[0] == "left" else "r", name)
        if mirrored != name and mirrored in places:
            pairs[places[mirrored]] = place
    return tuple((left, right) for right, left in pairs.items())


class _Outlines:
    """Crowds lie lowest, and then larger objects under smaller ones, so that none is hidden."""

    def __init__(self, file: CocoFile, values: Array) -> None:
        owners, areas = file.regions[:, regions.OBJECT], (file.boxes[:, 2:] - file.boxes[:, :2]).prod(axis=1)
        lowest_first = np.lexsort((-areas[owners], ~file.is_crowd[owners]))
        order, self._spans = _grouped(lowest_first, file.picture[owners], len(file.pictures))
        self._regions, self._numbers, self.dtype = file.regions[order], (values, file.corners, file.runs), values.dtype

    def painted(self, place: int, height: int, width: int, memory: Bytes) -> Array:
        """`memory` has `room` bytes."""
        size, (start, stop) = height * width * self.dtype.itemsize, self._spans[place].tolist()
        memory[:] = 0
        mask, turns = memory[:size].view(self.dtype).reshape(height, width), memory[size + SLACK :].reshape(-1, width)
        regions.paint(self._regions[start:stop], *self._numbers, mask, turns)
        return mask

    def room(self, height: int, width: int) -> int:
        return height * width * self.dtype.itemsize + SLACK + (height + 1) * width


class _Painted(pictures.Pictures):
    """Masks that are painted when they are needed, which is too quick to be worth a cache."""

    has_channel_axis = False

    def __init__(self, outlines: _Outlines, places: Ints, sizes: Ints) -> None:
        self._outlines, self.dtype, self._loaded = outlines, outlines.dtype, list[Array]()
        self._rows = list(zip(places.tolist(), *sizes.T.tolist(), strict=True))
        self.table = table = np.ones((len(places), pictures.TABLE_WIDTH), np.int64)
        table[:, :2], table[:, pictures.ROW_STEP] = sizes, sizes[:, 1] * self.dtype.itemsize
        table[:, pictures.PIXEL_STEP] = table[:, pictures.CHANNEL_STEP] = self.dtype.itemsize

    def fetch(self, regions: Ints) -> Iterator[tuple[int, int]]:
        if self._loaded:
            yield 0, len(self)
            return
        for row, (place, height, width) in enumerate(self._rows):
            room = self._outlines.room(height, width)
            mask = self._outlines.painted(place, height, width, _canvas.at_least(room)[:room])
            self.table[row, pictures.ADDRESS] = mask.ctypes.data
            yield row, row + 1

    def load(self) -> None:
        for place, height, width in self._rows:
            memory = np.empty(self._outlines.room(height, width), np.uint8)
            self._loaded.append(self._outlines.painted(place, height, width, memory))
        self.table[:, pictures.ADDRESS] = [mask.ctypes.data for mask in self._loaded]
