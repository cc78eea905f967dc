"""Ops that paste a batch's pictures together. Each label gets its picture's real share of the pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Ints
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.mixing import Mixer, Mixture
from vicinal.core.samples import Listed, Located, Loose, Samples
from vicinal.image import paste, primitives
from vicinal.image.layer import Layer
from vicinal.image.masks import Masks
from vicinal.image.ops.base import Fill, Size, check_fill_suits, checked_fill, checked_mask_fill, checked_size
from vicinal.image.points import Points


class _Collage(Mixture):
    """`pieces` is as `paste.paste` takes it. Where they leave a gap, the fill shows."""

    def __init__(
        self, op: Any, samples: Located, layer: Layer, rows: Ints, parts: Ints, sizes: Ints, pieces: Ints
    ) -> None:
        self.rows, self.parts, self._sizes, self._pieces, self._op = rows, parts, sizes, pieces, op
        self._planar, self._mask_fill = layer.planar, samples.settings.get("mask_fill", 0)
        if "masks" in samples.targets:
            Masks(samples.targets["masks"], layer.table)  # checks them

    def shapes(self, located: Located, name: str) -> Ints:
        shapes = located.shapes[self.rows]
        first = int(shapes.shape[1] == 3 and self._is_planar(located, name))
        shapes[:, first : first + 2] = self._sizes
        return shapes

    def _is_planar(self, located: Located, name: str) -> bool:
        return located.tensors if name == "masks" else self._planar

    def write(self, located: Located, name: str, addresses: Ints) -> None:
        op, planar = self._op, self._is_planar(located, name)
        if name == "masks":
            fill = (self._mask_fill if getattr(op, "mask_fill", None) is None else op.mask_fill,)
        else:
            fill = getattr(op, "fill", (0,))
        levels = _fitting(op, "mask_fill" if name == "masks" else "fill", fill, located.dtype)
        paste.paste(located, planar, self.parts, self._pieces, self._sizes, levels, addresses)


def _fitting(op: Any, name: str, fill: Sequence[float], dtype: np.dtype[Any]) -> Array:
    levels = np.array(fill).astype(dtype)
    if dtype.kind != "f" and (levels != np.trunc(fill)).any():
        raise RowError(f"{type(op).__name__}: the {name} {fill} does not fit {dtype}")
    return levels


def _layer(op: Mixer, samples: Located) -> Layer:
    if why := samples.settings.get("pinned") or samples.settings.get("unpastable"):
        raise RowError(f"{type(op).__name__} pastes pictures together, but {why}")
    layer = Layer(samples, type(op).__name__, guesses_layout=True)
    if (odd := layer.table[:, 2] != layer.table[0, 2]).any():
        raise RowError(f"{type(op).__name__} mixes pictures with the same number of channels", int(odd.argmax()))
    return layer


@dataclass(frozen=True)
class CutMix(Mixer):
    """Paste in a rectangle of the sample before it in the batch (Yun et al. 2019). Masks are pasted too.

    The rectangle covers a share of Beta(alpha, alpha) before it is cut at the edges.
    """

    alpha: float = 1.0
    num_classes: int | None = None
    label_smoothing: float = 0.0
    moves = ("masks",)
    why_not_moved = "It would hide objects. Use Mosaic."
    other_draws = ("the rectangle",)

    def __post_init__(self) -> None:
        self._check_labelling()
        self._set(alpha=checks.number(self, "alpha", self.alpha, 1e-6, 1e6))

    def draw(self, keys: Keys, samples: Located) -> Mixture:
        layer = _layer(self, samples)
        self._check_one_shape(samples)
        sides = layer.table[0, :2]
        centres = (keys.uniforms("centre", 2) * sides).astype(np.int64)
        reach = (0.5 * np.sqrt(keys.dirichlet("share", self.alpha, 2)[:, 1:]) * sides).astype(np.int64)
        corners = np.maximum(centres - reach, 0)
        pieces = np.zeros((len(keys), 2, paste.PIECE), np.int64)
        pieces[:, 0, paste.SIZE], pieces[:, 1, paste.SIZE] = sides, np.minimum(centres + reach, sides) - corners
        pieces[:, 1, paste.TO] = pieces[:, 1, paste.FROM] = corners
        parts = np.stack([keys.rows, (keys.rows - 1) % len(samples)], axis=1)
        collage = _Collage(self, samples, layer, keys.rows, parts, pieces[:, 0, paste.SIZE].copy(), pieces)
        pasted = pieces[:, 1, paste.SIZE].prod(axis=1) / sides.prod()
        collage.shares = np.stack([1 - pasted, pasted], axis=1)
        keys.note(self, partner=keys.partners(parts[:, 1]), corner=corners, size=pieces[:, 1, paste.SIZE])
        return collage


@dataclass(frozen=True)
class Mosaic(Mixer):
    """Lay the sample and the next three of its batch around a random point, on a canvas (Bochkovskiy et al. 2020).

    The canvas has the sample's size, unless `size` gives another. The point lies within `center` of each side.
    Pictures keep their scale: what reaches over the canvas is cut off, and `fill` shows where they fall short.
    A box goes if a share below `min_visibility` of it shows.
    """

    size: Size | None = None
    center: Sequence[float] = (0.25, 0.75)
    num_classes: int | None = None
    label_smoothing: float = 0.0
    fill: Fill = 0
    mask_fill: float | None = None
    min_visibility: float = field(default=0.0, kw_only=True)
    moves = ("masks", "boxes", "keypoints")
    other_draws = ("the centre", "the order of the pictures")

    def __post_init__(self) -> None:
        self._check_labelling()
        self._set(
            size=None if self.size is None else checked_size(self, self.size),
            center=checks.span(self, "center", self.center, checks.number, 0, 1),
            fill=checked_fill(self, self.fill),
            mask_fill=checked_mask_fill(self, self.mask_fill),
            min_visibility=checks.number(self, "min_visibility", self.min_visibility, 0, 1),
        )

    def draw(self, keys: Keys, samples: Located) -> Mixture:
        layer, (low, high) = _layer(self, samples), self.center
        check_fill_suits(self, self.fill, layer.table[keys.rows, 2], keys.rows)  # type: ignore[arg-type]
        sizes = layer.table[keys.rows, :2] if self.size is None else np.tile(self.size, (len(keys), 1))
        centres = np.rint((low + (high - low) * keys.uniforms("centre", 2)) * sizes).astype(np.int64)[:, None]
        parts = (keys.rows[:, None] + keys.uniforms("order", 4).argsort(axis=1)) % len(samples)
        sides, is_after = layer.table[parts, :2], np.array([(0, 0), (0, 1), (1, 0), (1, 1)], bool)
        pieces = np.empty((len(keys), 4, paste.PIECE), np.int64)
        shown = pieces[..., paste.SIZE] = np.minimum(sides, np.where(is_after, sizes[:, None] - centres, centres))
        pieces[..., paste.TO] = np.where(is_after, centres, centres - shown)
        pieces[..., paste.FROM] = np.where(is_after, 0, sides - shown)
        collage = _Collage(self, samples, layer, keys.rows, parts, sizes, pieces)
        areas = shown.prod(axis=2)
        collage.shares = areas / areas.sum(axis=1, keepdims=True)
        if "boxes" in samples.targets or "keypoints" in samples.targets:
            collage.entries = _gathered(samples, layer.table, parts, pieces, sizes, self.min_visibility)
        keys.note(self, partners=keys.partners(parts), centre=centres[:, 0])
        return collage


def _gathered(
    samples: Samples, table: Ints, parts: Ints, pieces: Ints, sizes: Ints, min_visibility: float
) -> dict[str, list[Array]]:
    """Each piece is cropped and then padded like any picture, and the four pieces' entries are joined."""
    picks, flat = parts.reshape(-1), pieces.reshape(-1, paste.PIECE)
    names = [name for name in ("boxes", "box_labels", "keypoints") if name in samples.targets]
    targets = {name: Loose([samples.targets[name].copy_of(row) for row in picks.tolist()]) for name in names}
    try:
        points = Points(Listed([]).beside(targets, samples.settings), table[picks])
    except RowError as error:
        error.row = int(picks[error.row])
        raise
    rows, shown = np.arange(len(flat)), np.maximum(flat[:, paste.SIZE], 1)
    # An empty piece looks far outside its picture.
    corners = np.where(
        (flat[:, paste.SIZE] > 0).all(axis=1, keepdims=True), flat[:, paste.FROM], -primitives.MAX_PIXELS
    )
    points.move(primitives.window(len(rows), *corners.T, *shown.T), rows, table[picks])
    points.move(primitives.window(len(rows), *-flat[:, paste.TO].T, *np.repeat(sizes, 4, axis=0).T), rows, shown)
    if points.has_boxes:
        points.drop(points.shown < min_visibility)
    return {
        name: [
            _joined(name, [moved.copy_of(4 * row + piece) for piece in range(4)], samples.settings, int(own.min()))
            for row, own in enumerate(parts)
        ]
        for name, moved in points.targets().items()
    }


def _joined(name: str, entries: list[Array], settings: Mapping[str, Any], row: int) -> Array:
    filled = [entry for entry in entries if len(entry)]
    if name == "keypoints" and settings.get("keypoint_pairs") and any(entry.ndim == 2 for entry in filled):
        problem = "Mosaic would join four pictures' keypoints in one list, in which keypoint_pairs can't find them"
        raise RowError(f"{problem}. Give keypoints the shape (objects, keypoints, 2 or 3).", row)
    if len(shapes := sorted({entry.shape[1:] for entry in filled})) > 1:
        raise RowError(f"Mosaic joins {name} whose entries have one shape, got {shapes[0]} and {shapes[1]}", row)
    return np.concatenate(filled or entries[:1])
