"""From the steps that ops drew to each row's passes over its pixels. Steps merge only where no byte changes."""

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import inline, quick
from vicinal.image import primitives as p

# A row's state: the shape of its picture after its passes, and how many those are.
HEIGHT, WIDTH, CHANNELS, PASSES = range(4)
FINE, TOO_LARGE, BAD_FILL = range(3)


@inline
def support(source: int, resized: int, method: int) -> float:
    """How far from its centre a resized pixel looks, in source pixels."""
    reach = 2.0 if method == p.BICUBIC or method == p.BICUBIC_ALIASED else 1.0
    return reach * max(source / resized, 1.0) if method == p.BILINEAR or method == p.BICUBIC else reach


@inline
def taps(position: int, source: int, resized: int, method: int) -> tuple[int, int]:
    """The range of source pixels under one resized pixel."""
    centre, reach = (position + 0.5) * (source / resized), support(source, resized, method)
    return max(int(centre - reach + 0.5), 0), min(int(centre + reach + 0.5), source)


@inline
def is_inside(step: Floats, height: int, width: int) -> bool:
    top, left = step[p.TOP], step[p.LEFT]
    return bool(top >= 0 and left >= 0 and top + step[p.ROWS] <= height and left + step[p.COLUMNS] <= width)


@inline
def _overlap(step: Floats, height: int, width: int) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of what a window shows of its picture. Never empty, even if it shows nothing."""
    top, left = min(max(int(step[p.TOP]), 0), height - 1), min(max(int(step[p.LEFT]), 0), width - 1)
    bottom, right = min(int(step[p.TOP] + step[p.ROWS]), height), min(int(step[p.LEFT] + step[p.COLUMNS]), width)
    return top, left, max(bottom, top + 1), max(right, left + 1)


@inline
def settle(given: Floats, height: int, width: int, step: Floats) -> None:
    """Copy a step, fitted to its picture's size. A warp's SHIFT becomes the source point of the output's corner."""
    for column in range(p.WIDTH):
        step[column] = given[column]
    if step[p.KIND] == p.RESAMPLE:
        step[p.RESIZED_ROWS], step[p.RESIZED_COLUMNS] = step[p.ROWS], step[p.COLUMNS]
    if not p.WARP <= step[p.KIND] <= p.ELASTIC:
        return
    if step[p.ROWS] == 0:
        step[p.ROWS], step[p.COLUMNS] = height, width
    if step[p.KIND] != p.WARP:
        return
    centre_x, centre_y = step[p.CENTRE_X] * width, step[p.CENTRE_Y] * height
    x = centre_x + step[p.SHIFT_X] + np.trunc(step[p.SHARE_X] * width)
    y = centre_y + step[p.SHIFT_Y] + np.trunc(step[p.SHARE_Y] * height)
    x, y = centre_x - step[p.XX] * x - step[p.XY] * y, centre_y - step[p.YX] * x - step[p.YY] * y
    step[p.SHIFT_X], step[p.SHIFT_Y], step[p.DEPTH_X], step[p.DEPTH_Y], step[p.DEPTH] = x, y, 0, 0, 1
    unturned = step[p.XX] == 1 and step[p.YY] == 1 and step[p.XY] == 0 and step[p.YX] == 0
    if unturned and x == np.trunc(x) and y == np.trunc(y):
        step[p.KIND], step[p.MODE], step[p.TOP], step[p.LEFT] = p.WINDOW, 0, y, x


@inline
def _changes_nothing(step: Floats, height: int, width: int) -> bool:
    kind = step[p.KIND]
    if kind == p.WINDOW or kind == p.RESAMPLE:
        return bool(step[p.TOP] == 0 and step[p.LEFT] == 0 and step[p.ROWS] == height and step[p.COLUMNS] == width)
    if kind == p.LEVELS:
        return bool(step[p.MASK] == 255 and step[p.THRESHOLD] > 255 and step[p.ADDED] == 0)
    if kind == p.ERASE:
        return bool(step[p.ROWS] <= 0 or step[p.COLUMNS] <= 0)
    return bool(kind == p.NOTHING or (kind == p.BLEND and step[p.FACTOR] == 1))


@inline
def _merge(last: Floats, step: Floats, height: int, width: int) -> bool:
    """Fold a crop or a flip into the pass before it, which then computes only what is kept."""
    resamples = last[p.KIND] == p.RESAMPLE
    if step[p.KIND] == p.FLIP_X and resamples:
        last[p.MIRRORED] = 1 - last[p.MIRRORED]
        return True
    if step[p.KIND] != p.WINDOW:
        return False
    inside = is_inside(step, height, width)
    if not ((resamples and step[p.BORDER] == p.CONSTANT) or (inside and (resamples or last[p.KIND] == p.WINDOW))):
        return False
    top, left, bottom, right = _overlap(step, height, width)
    last[p.TOP] += top
    last[p.LEFT] += width - right if resamples and last[p.MIRRORED] else left
    last[p.ROWS], last[p.COLUMNS] = bottom - top, right - left
    # What is left of a window that also pads.
    step[p.TOP], step[p.LEFT] = step[p.TOP] - top, step[p.LEFT] - left
    return inside


@inline
def _resampled_range(first: float, count: float, source: int, resized: float, method: int) -> tuple[int, int]:
    last = int(first + count - 1)
    return taps(int(first), source, int(resized), method)[0], taps(last, source, int(resized), method)[1]


@inline
def region(passes: Floats, height: int, width: int) -> tuple[int, int, int, int]:
    """The part of the source that a row's passes read: top, left, bottom, right."""
    top, left = 0, 0
    for number in range(len(passes)):
        step = passes[number]
        if step[p.KIND] == p.WINDOW and is_inside(step, height, width):
            top, left = top + int(step[p.TOP]), left + int(step[p.LEFT])
            height, width = int(step[p.ROWS]), int(step[p.COLUMNS])
        elif step[p.KIND] == p.WINDOW and step[p.BORDER] == p.CONSTANT:
            y0, x0, y1, x1 = _overlap(step, height, width)
            return top + y0, left + x0, top + y1, left + x1
        elif step[p.KIND] == p.RESAMPLE:
            y0, y1 = _resampled_range(step[p.TOP], step[p.ROWS], height, step[p.RESIZED_ROWS], int(step[p.MODE]))
            x0, x1 = _resampled_range(step[p.LEFT], step[p.COLUMNS], width, step[p.RESIZED_COLUMNS], int(step[p.MODE]))
            return top + y0, left + x0, top + y1, left + x1
        else:
            break
    return top, left, top + height, left + width


@quick
def append(
    passes: Floats, states: Ints, steps: Floats, rows: Ints, lowest: float, highest: float
) -> tuple[int, int, int]:
    """Give each of `rows` one more step, merged into its last pass where that is possible. Each has room for one.

    Returns the most passes that one of them now has, then a fault and its row. A fill must lie within the two levels.
    """
    most = 0
    for number, row in enumerate(rows):
        height, width, count = states[row, HEIGHT], states[row, WIDTH], states[row, PASSES]
        step = passes[row, count]
        settle(steps[min(number, len(steps) - 1)], height, width, step)
        for column in range(p.FILL, p.FILL + 3):
            if not lowest <= step[column] <= highest:
                return most, BAD_FILL, row
        if _changes_nothing(step, height, width):
            continue
        states[row, HEIGHT], states[row, WIDTH], states[row, CHANNELS] = p.shape_after(
            step, height, width, states[row, CHANNELS]
        )
        if float(states[row, HEIGHT]) * states[row, WIDTH] > p.MAX_PIXELS:
            return most, TOO_LARGE, row
        if count == 0 or not _merge(passes[row, count - 1], step, height, width):
            states[row, PASSES], most = count + 1, max(most, count + 1)
    return most, FINE, 0


@quick
def start(sizes: Ints, room: int) -> tuple[Floats, Ints]:
    """Room for each row's passes, and its state. `sizes` begins with its height, width and channels."""
    states = np.zeros((len(sizes), 4), np.int64)
    for row in range(len(sizes)):
        for column in (HEIGHT, WIDTH, CHANNELS):
            states[row, column] = sizes[row, column]
    return np.empty((len(sizes), room, p.WIDTH)), states


@quick
def for_masks(passes: Floats, states: Ints, sizes: Ints, fill: float) -> tuple[Floats, Ints, float, float]:
    """The passes that move pixels, made to keep every id. Then the states, and the lowest and highest fill."""
    moving, moved = np.empty_like(passes), states.copy()
    lowest = highest = fill
    for row in range(len(states)):
        moved[row, CHANNELS], moved[row, PASSES] = sizes[row, CHANNELS], 0
        for number in range(states[row, PASSES]):
            given, step = passes[row, number], moving[row, moved[row, PASSES]]
            if given[p.KIND] <= p.ELASTIC:
                own = given[p.MASK_FILL] if given[p.HAS_MASK_FILL] else fill
                for column in range(p.WIDTH):
                    step[column] = own if p.FILL <= column < p.FILL + 3 else given[column]
                step[p.MODE], lowest, highest = p.NEAREST, min(lowest, own), max(highest, own)
                moved[row, PASSES] += 1
    return moving, moved, lowest, highest


@quick
def source_regions(passes: Floats, states: Ints, sizes: Ints) -> Ints:
    regions = np.empty((len(sizes), 4), np.int64)
    for row in range(len(sizes)):
        found = region(passes[row, : states[row, PASSES]], sizes[row, HEIGHT], sizes[row, WIDTH])
        regions[row, 0], regions[row, 1], regions[row, 2], regions[row, 3] = found
    return regions
