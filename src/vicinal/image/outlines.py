"""How a step moves boxes and keypoints.

A box travels as the outline of what is left of its rectangle, so that turning it twice doesn't make it grow.
"""

import math

import numpy as np

from vicinal.core.arrays import Bools, Floats, Ints
from vicinal.core.jit import inline, quick, routine
from vicinal.image import fusion
from vicinal.image import primitives as p
from vicinal.image.field import displacement

CORNERS = 12  # the most that an outline keeps. Each side of the picture can add one more while it is clipped
_THINNEST = 1e-3  # pixels
_NEWTON_STEPS = 12


@routine
def _undisplaced(step: Floats, x: float, y: float) -> tuple[float, float]:
    """The output point that shows an input point, by Newton's method. Where the field folds, the best that was met."""
    goal_x, goal_y = x - 0.5, y - 0.5
    x, y, best = goal_x, goal_y, (math.inf, x, y)
    for _ in range(_NEWTON_STEPS):
        dx, dy = displacement(step, 0, x, y), displacement(step, 1, x, y)
        miss_x, miss_y = x + dx - goal_x, y + dy - goal_y
        miss = abs(miss_x) + abs(miss_y)
        best = (miss, x + 0.5, y + 0.5) if miss < best[0] else best
        if miss < 0.01:
            break
        xx, xy = 1 + 4 * (displacement(step, 0, x + 0.25, y) - dx), 4 * (displacement(step, 0, x, y + 0.25) - dx)
        yx, yy = 4 * (displacement(step, 1, x + 0.25, y) - dy), 1 + 4 * (displacement(step, 1, x, y + 0.25) - dy)
        determinant = max(xx * yy - xy * yx, 0.3)
        x, y = x - (yy * miss_x - xy * miss_y) / determinant, y - (xx * miss_y - yx * miss_x) / determinant
    return best[1], best[2]


@routine
def _forward(step: Floats, height: int, width: int, x: float, y: float) -> tuple[float, float]:
    """Where a point of the input appears. Whole numbers are pixels' corners."""
    kind = step[p.KIND]
    if kind == p.WINDOW:
        return x - step[p.LEFT], y - step[p.TOP]
    if kind == p.FLIP_X or kind == p.FLIP_Y:
        return (width - x, y) if kind == p.FLIP_X else (x, height - y)
    if kind == p.TRANSPOSE:
        return height - y if step[p.ROWS_REVERSED] else y, width - x if step[p.COLUMNS_REVERSED] else x
    if kind == p.RESAMPLE:
        return x * step[p.COLUMNS] / width, y * step[p.ROWS] / height
    if kind == p.ELASTIC:
        return _undisplaced(step, x, y)
    xx, xy, shift_x = (
        step[p.XX] - x * step[p.DEPTH_X],
        step[p.XY] - x * step[p.DEPTH_Y],
        x * step[p.DEPTH] - step[p.SHIFT_X],
    )
    yx, yy, shift_y = (
        step[p.YX] - y * step[p.DEPTH_X],
        step[p.YY] - y * step[p.DEPTH_Y],
        y * step[p.DEPTH] - step[p.SHIFT_Y],
    )
    determinant = xx * yy - xy * yx
    return (shift_x * yy - xy * shift_y) / determinant, (xx * shift_y - shift_x * yx) / determinant


@inline
def _mirrors(step: Floats) -> bool:
    kind = step[p.KIND]
    if kind == p.TRANSPOSE:
        return bool(step[p.ROWS_REVERSED] == step[p.COLUMNS_REVERSED])
    turned_over = kind == p.WARP and step[p.XX] * step[p.YY] < step[p.XY] * step[p.YX]
    return bool(kind == p.FLIP_X or kind == p.FLIP_Y or turned_over)


@inline
def hull(outline: Floats, corners: int) -> tuple[float, float, float, float]:
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for corner in range(corners):
        x, y = outline[corner, 0], outline[corner, 1]
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@inline
def _area(outline: Floats, corners: int) -> float:
    twice = 0.0
    for corner in range(corners):
        before = corner - 1 if corner else corners - 1
        twice += outline[before, 0] * outline[corner, 1] - outline[corner, 0] * outline[before, 1]
    return abs(twice) / 2


@inline
def _rectangle(outline: Floats, box: tuple[float, float, float, float]) -> int:
    for corner in range(4):
        outline[corner, 0], outline[corner, 1] = box[2] if 0 < corner < 3 else box[0], box[3] if corner > 1 else box[1]
    return 4


@inline
def _cut(outline: Floats, corners: int, axis: int, limit: float, sign: float, kept: Floats) -> int:
    """The part in which `sign * (coordinate - limit)` is not negative."""
    count = 0
    for corner in range(corners):
        before = corner - 1 if corner else corners - 1
        start, end = sign * (outline[before, axis] - limit), sign * (outline[corner, axis] - limit)
        if start * end < 0 and count < len(kept):
            near, far = outline[before, 1 - axis], outline[corner, 1 - axis]
            kept[count, axis], kept[count, 1 - axis] = limit, near + (far - near) * start / (start - end)
            count += 1
        if end >= 0 and count < len(kept):
            kept[count, 0], kept[count, 1] = outline[corner, 0], outline[corner, 1]
            count += 1
    return count


@routine
def _clip(outline: Floats, corners: int, height: int, width: int, spare: Floats) -> int:
    """Returns the corners that are left, or 0 if the box is gone."""
    left, top, right, bottom = hull(outline, corners)
    if left < 0 or top < 0 or right > width or bottom > height:
        corners = _cut(spare[0], _cut(outline, corners, 0, 0.0, 1.0, spare[0]), 0, float(width), -1.0, spare[1])
        corners = _cut(spare[0], _cut(spare[1], corners, 1, 0.0, 1.0, spare[0]), 1, float(height), -1.0, spare[1])
        left, top, right, bottom = hull(spare[1], corners)
        if corners > CORNERS:
            corners = _rectangle(spare[1], (left, top, right, bottom))
        for corner in range(corners):
            outline[corner, 0], outline[corner, 1] = spare[1, corner, 0], spare[1, corner, 1]
    return corners if right - left > _THINNEST and bottom - top > _THINNEST else 0


@routine
def _bend(step: Floats, outline: Floats, corners: int) -> int:
    """An elastic step bends the sides, so points all along them are moved."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    gap = max(min(step[p.SIGMA_X], step[p.SIGMA_Y]) / 2, 1.0)
    for corner in range(corners):
        start, end = outline[corner], outline[(corner + 1) % corners]
        pieces = int(math.hypot(end[0] - start[0], end[1] - start[1]) / gap) + 1
        for piece in range(pieces):
            share = piece / pieces
            x, y = _undisplaced(step, start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share)
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return _rectangle(outline, (left, top, right, bottom))


@quick
def from_boxes(boxes: Floats, starts: Ints, sizes: Ints) -> tuple[Floats, Ints]:
    """Each box's outline, clipped to its picture, and its number of corners."""
    outlines, corners = np.empty((len(boxes), CORNERS, 2)), np.empty(len(boxes), np.int64)
    spare = np.empty((2, CORNERS + 4, 2))
    for row in range(len(sizes)):
        for box in range(starts[row], starts[row + 1]):
            _rectangle(outlines[box], (boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]))
            corners[box] = _clip(outlines[box], 4, sizes[row, 0], sizes[row, 1], spare)
    return outlines, corners


@quick
def to_boxes(outlines: Floats, corners: Ints) -> Floats:
    boxes = np.zeros((len(corners), 4))
    for box in range(len(corners)):
        if corners[box]:
            boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3] = hull(outlines[box], corners[box])
    return boxes


@quick
def move_boxes(
    steps: Floats, rows: Ints, sizes: Ints, outlines: Floats, corners: Ints, shown: Floats, starts: Ints
) -> None:
    """`sizes` begins with each picture's height and width before the step. `shown` is each box's share that is left."""
    step, spare = np.empty(p.WIDTH), np.empty((2, CORNERS + 4, 2))
    for number, row in enumerate(rows):
        height, width = sizes[row, 0], sizes[row, 1]
        fusion.settle(steps[min(number, len(steps) - 1)], height, width, step)
        new_height, new_width, _ = p.shape_after(step, height, width, 1)
        for box in range(starts[row], starts[row + 1] if p.NOTHING < step[p.KIND] <= p.ELASTIC else 0):
            outline = outlines[box]
            if corners[box] and step[p.KIND] == p.ELASTIC:
                corners[box] = _bend(step, outline, corners[box])
            else:
                for at in range(corners[box]):
                    outline[at, 0], outline[at, 1] = _forward(step, height, width, outline[at, 0], outline[at, 1])
            whole = _area(outline, corners[box])
            corners[box] = _clip(outline, corners[box], new_height, new_width, spare)
            shown[box] *= min(_area(outline, corners[box]) / whole, 1.0) if whole > 0 else 1.0


@quick
def move_keypoints(steps: Floats, rows: Ints, sizes: Ints, points: Floats, starts: Ints, mirrored: Bools) -> None:
    """Whole numbers are pixels' centres. A point that is cut off stays hidden."""
    step = np.empty(p.WIDTH)
    for number, row in enumerate(rows):
        height, width = sizes[row, 0], sizes[row, 1]
        fusion.settle(steps[min(number, len(steps) - 1)], height, width, step)
        if not p.NOTHING < step[p.KIND] <= p.ELASTIC:
            continue
        new_height, new_width, _ = p.shape_after(step, height, width, 1)
        mirrored[row] ^= _mirrors(step)
        cuts = step[p.KIND] == p.WINDOW or step[p.KIND] >= p.WARP
        for point in range(starts[row], starts[row + 1]):
            x, y = _forward(step, height, width, points[point, 0] + 0.5, points[point, 1] + 0.5)
            points[point, 0], points[point, 1] = x - 0.5, y - 0.5
            if cuts and not (0 <= x <= new_width and 0 <= y <= new_height):
                points[point, 2] = 0
