"""Ops that look at a picture's boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Bools, Floats, Ints
from vicinal.core.jit import inline, quick
from vicinal.core.keys import Keys, fraction_at
from vicinal.image import primitives
from vicinal.image.ops.base import ALL_DTYPES, AnyPixels, Chancy
from vicinal.image.ops.windows import rectangles, set_window
from vicinal.image.plan import Meta

_ROUNDS = 100  # of drawing an option, after which the picture stays whole


def _boxes(keys: Keys, meta: Meta) -> tuple[Floats, Ints]:
    """The chunk's boxes, and where each row's start."""
    if meta.points and meta.points.has_boxes:
        return meta.points.boxes(), meta.points.starts
    return np.empty((0, 4)), np.zeros(keys.rows[-1] + 2, np.int64)


@dataclass(frozen=True)
class RandomIoUCrop(AnyPixels):
    """SSD's crop (Liu et al. 2016): one that overlaps some box by at least a share drawn from `sampler_options`.

    An option of 1 leaves the picture whole. Boxes whose centres lie outside the crop go.
    """

    min_scale: float = 0.3
    max_scale: float = 1.0
    min_aspect_ratio: float = 0.5
    max_aspect_ratio: float = 2.0
    sampler_options: Sequence[float] | None = None
    trials: int = 40
    other_draws = ("the crop's box",)

    def __post_init__(self) -> None:
        scale = checks.span(self, "the scales", (self.min_scale, self.max_scale), checks.number, 0, 1)
        ratio = checks.span(self, "the aspect ratios", (self.min_aspect_ratio, self.max_aspect_ratio), checks.number, 0)
        options = (
            (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1) if self.sampler_options is None else checks.listed(self.sampler_options)
        )
        if not options:
            checks.refuse(self, "sampler_options", "at least one overlap", options)
        self._set(
            min_scale=scale[0],
            max_scale=scale[1],
            min_aspect_ratio=ratio[0],
            max_aspect_ratio=ratio[1],
            sampler_options=tuple(checks.number(self, "sampler_options", option, 0) for option in options),
            trials=checks.whole_number(self, "trials", self.trials, 1, 1000),
        )

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        boxes, starts = _boxes(keys, meta)
        limits = (self.min_scale, self.max_scale, self.min_aspect_ratio, self.max_aspect_ratio)
        crops, outside = _crops(
            keys.streams("crop"),
            keys.rows,
            meta.height,
            meta.width,
            boxes,
            starts,
            limits,
            np.array(self.sampler_options),
            self.trials,
        )
        if meta.points and meta.points.has_boxes:
            meta.points.drop(outside)
        left, top, width, height = crops
        keys.note(self, top=top, left=left, height=height, width=width)
        return (primitives.window(len(keys), top, left, height, width),)


@inline
def _holds_centre(crop: Any, box: Floats) -> bool:
    left, top, width, height = crop
    return bool(left < (box[0] + box[2]) / 2 < left + width and top < (box[1] + box[3]) / 2 < top + height)


@inline
def _best_overlap(crop: Any, boxes: Floats) -> float:
    """Among the boxes whose centres it holds; -1 if there are none, and 1 if the picture has no boxes."""
    left, top, width, height = crop
    best, has_boxes = -1.0, False
    for number in range(len(boxes)):
        x0, y0, x1, y1 = boxes[number, 0], boxes[number, 1], boxes[number, 2], boxes[number, 3]
        has_boxes |= x1 > x0
        if _holds_centre(crop, boxes[number]):
            shared = (min(x1, left + width) - max(x0, left)) * (min(y1, top + height) - max(y0, top))
            best = max(best, shared / ((x1 - x0) * (y1 - y0) + width * height - shared))
    return best if has_boxes else 1.0


@inline
def _crop(key: int, rows: int, columns: int, boxes: Floats, limits: Any, options: Floats, trials: int) -> Any:
    """As (left, top, width, height), with a width of 0 for none."""
    smallest, largest, narrowest, widest = limits
    for attempt in range(_ROUNDS):
        first = attempt * (1 + 4 * trials)
        least = options[int(fraction_at(key, first) * len(options))]
        if least >= 1:
            break
        for at in range(first + 1, first + 1 + 4 * trials, 4):
            width = int(columns * (smallest + (largest - smallest) * fraction_at(key, at)))
            height = int(rows * (smallest + (largest - smallest) * fraction_at(key, at + 1)))
            left, top = (
                int((columns - width) * fraction_at(key, at + 2)),
                int((rows - height) * fraction_at(key, at + 3)),
            )
            crop = left, top, width, height
            if width and height and narrowest <= width / height <= widest and _best_overlap(crop, boxes) >= least:
                return crop
    return 0, 0, 0, 0


@quick
def _crops(
    keys: Ints,
    rows: Ints,
    heights: Ints,
    widths: Ints,
    boxes: Floats,
    starts: Ints,
    limits: Any,
    options: Floats,
    trials: int,
) -> tuple[Ints, Bools]:
    crops, outside = np.empty((4, len(rows)), np.int64), np.zeros(len(boxes), np.bool_)
    for number, row in enumerate(rows):
        crop = _crop(
            keys[number], heights[number], widths[number], boxes[starts[row] : starts[row + 1]], limits, options, trials
        )
        for box in range(starts[row], starts[row + 1] if crop[2] else 0):
            outside[box] = not _holds_centre(crop, boxes[box])
        crop = crop if crop[2] else (0, 0, widths[number], heights[number])
        crops[0, number], crops[1, number], crops[2, number], crops[3, number] = crop
    return crops, outside


@dataclass(frozen=True)
class BBoxSafeRandomCrop(AnyPixels, Chancy):
    """Crop to a random rectangle that holds every box, as Albumentations does.

    `erosion_rate` lets it cut that share off the rectangle around several boxes, or off a picture with none.
    """

    erosion_rate: float = 0.0
    p: float = 1.0
    other_draws = ("the crop's box",)

    def __post_init__(self) -> None:
        self._check_chance()
        self._set(erosion_rate=checks.number(self, "erosion_rate", self.erosion_rate, 0, 1))

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        crops = _safe_crops(keys.uniforms("crop", 4), keys.rows, meta.states, *_boxes(keys, meta), self.erosion_rate)
        return self.by_chance(keys, (crops,), **rectangles(keys, crops))


@quick
def _safe_crops(draws: Floats, rows: Ints, sizes: Ints, boxes: Floats, starts: Ints, erosion: float) -> Floats:
    crops = np.zeros((len(rows), primitives.WIDTH))
    for number, row in enumerate(rows):
        height, width, count = sizes[row, 0], sizes[row, 1], 0
        x0, y0, x1, y1 = math.inf, math.inf, 0.0, 0.0
        for box in boxes[starts[row] : starts[row + 1]]:
            if box[2] > box[0]:
                x0, y0, x1, y1, count = min(x0, box[0]), min(y0, box[1]), max(x1, box[2]), max(y1, box[3]), count + 1
        if count and erosion < 1:
            cut = erosion / 2 if count > 1 else 0.0
            top, rows_kept = _around(y0, y1, cut, height, draws[number, 0], draws[number, 1])
            left, columns_kept = _around(x0, x1, cut, width, draws[number, 2], draws[number, 3])
        else:
            least = max(int(height * (1 - erosion)), 1)
            rows_kept = least + int(draws[number, 0] * (height - least + 1))
            columns_kept = max(rows_kept * width // height, 1)
            top = int(draws[number, 1] * (height - rows_kept + 1))
            left = int(draws[number, 2] * (width - columns_kept + 1))
        set_window(crops[number], top, left, rows_kept, columns_kept)
    return crops


@inline
def _around(low: float, high: float, cut: float, side: int, before: float, after: float) -> tuple[int, int]:
    """The start and the length of whole pixels that hold the range, less the share `cut` at each end."""
    low, high = low + cut * (high - low), high - cut * (high - low)
    start = int(low * before)
    return start, max(min(math.ceil(high + (side - high) * after), side) - start, 1)


@dataclass(frozen=True)
class SanitizeBoundingBoxes(AnyPixels):
    """Drop the boxes with a side below `min_size` or an area below `min_area`, in pixels, with their labels.

    Those also go of which the ops before it have left a share below `min_visibility`.
    """

    min_size: float = 1.0
    min_area: float = 1.0
    min_visibility: float = field(default=0.0, kw_only=True)
    dtypes = (*ALL_DTYPES, "float16")
    follows_floats = True
    other_draws = ()

    def __post_init__(self) -> None:
        self._set(**{name: checks.number(self, name, getattr(self, name), 0) for name in ("min_size", "min_area")})
        self._set(min_visibility=checks.number(self, "min_visibility", self.min_visibility, 0, 1))

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        keys.note(self)
        if meta.points and meta.points.has_boxes:
            boxes, applied = meta.points.boxes(), np.zeros(len(meta.points.starts) - 1, bool)
            sides, applied[keys.rows] = boxes[:, 2:] - boxes[:, :2], True
            small = (sides.min(axis=1) < self.min_size) | (sides.prod(axis=1) < self.min_area)
            small |= meta.points.shown < self.min_visibility
            meta.points.drop(small & np.repeat(applied, np.diff(meta.points.starts)))
        return ()
