"""The few things that can be done to pixels. A step is a row of numbers: its kind, then that kind's parameters.

An op gives a step for each of its rows, or a single step for all of them. The steps of the policies' ops don't depend
on the picture's size, so a policy can look them up in a table.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vicinal.core.arrays import Bools, Floats
from vicinal.core.jit import inline, quick

MAX_PIXELS = 250_000_000  # keeps byte offsets in RGB within 32 bits
WIDTH = 20

# Kinds up to ELASTIC move pixels, and so masks, boxes and keypoints.
NOTHING, WINDOW, FLIP_X, FLIP_Y, TRANSPOSE, RESAMPLE, WARP, PERSPECTIVE, ELASTIC = range(9)
BLEND, LEVELS, AUTOCONTRAST, EQUALIZE, ERASE, FORK, JOIN = range(9, 16)
HUE, GAMMA, CHANNELS, BLUR, CLAHE, JPEG = range(16, 22)
KINDS = 32

CONSTANT, EDGE, REFLECT, SYMMETRIC = range(4)  # what lies outside a picture
NEAREST, BILINEAR, BICUBIC, BILINEAR_ALIASED, BICUBIC_ALIASED = range(5)
BLACK, MEAN_GREY, GREY, SMOOTH = range(4)  # what a blend gives at factor 0
FILLED, NOISY, NOISE_ADDED = range(3)  # what an erased rectangle holds
GREYED, SHUFFLED = range(2)  # where new channels come from
GAUSSIAN, WIDE_GAUSSIAN, STREAK, LONG_STREAK = range(4)  # a blur. The second of each has too many taps for 16 bits
MODES = 8

# Columns of every kind. A kernel is chosen by the first three. FILL is the first of three, one for each of RGB.
KIND, MODE, BORDER, FILL, MASK_FILL, HAS_MASK_FILL = 0, 1, 2, 15, 18, 19
ROWS, COLUMNS = 3, 4  # of the result of a kind that moves pixels
# A window or a resample gives the part at TOP, LEFT of its input or of its resized input.
TOP, LEFT, RESIZED_ROWS, RESIZED_COLUMNS, MIRRORED = range(5, 10)
ROWS_REVERSED, COLUMNS_REVERSED = 5, 6
XX, XY, YX, YY, SHIFT_X, SHIFT_Y, CENTRE_X, CENTRE_Y, SHARE_X, SHARE_Y = range(5, 15)
DEPTH_X, DEPTH_Y, DEPTH = range(11, 14)
ALPHA_X, ALPHA_Y, SIGMA_X, SIGMA_Y, KEY = range(5, 10)
FACTOR, LEVEL = 3, 4
MASK, THRESHOLD, ADDED, ADDED_BELOW = range(3, 7)
TURNS = QUALITY = COUNT = 3  # of a hue, of a JPEG, and of new channels
EXPONENT, GAIN = 3, 4
TAPS_X, TAPS_Y = 3, 4  # of a Gaussian, with SIGMA_X and SIGMA_Y
LENGTH, BIAS, RUN_X, RUN_Y, OFFSET_X, OFFSET_Y = range(3, 9)  # of a streak
CLIP_LIMIT, TILES_X, TILES_Y = range(3, 6)
NOISE_MEAN, NOISE_SIGMA, CLIPS = range(10, 13)
PLANE, IS_LATE = 7, 8  # of an erasure: the channel that it is given alone, and whether it follows ToTensor
IS_LAST, SIDE = 4, 5  # of a join; SIDE is memory that the back end provides

# Each parameter is a number, or an array with one for each row.
Parameter = Any
Columns = Mapping[int, Parameter]


@inline
def shape_after(step: Floats, height: int, width: int, channels: int) -> tuple[int, int, int]:
    kind = step[KIND]
    if kind == TRANSPOSE:
        return width, height, channels
    if kind <= ELASTIC and step[ROWS] > 0:
        return int(step[ROWS]), int(step[COLUMNS]), channels
    return height, width, int(step[COUNT]) if kind == CHANNELS and step[COUNT] > 0 else channels


def step(rows: int, kind: int, columns: Columns | None = None) -> Floats:
    steps = np.zeros((rows, WIDTH))
    steps[:, KIND] = kind
    for column, values in (columns or {}).items():
        if type(values) is not int or values:
            steps[:, column] = values
    return steps


@quick
def only(steps: Floats, applied: Bools) -> Floats:
    """The steps, with those of the other rows turned into nothing."""
    kept = np.zeros((len(applied), WIDTH))
    for row in range(len(applied)):
        for column in range(WIDTH if applied[row] else 0):
            kept[row, column] = steps[min(row, len(steps) - 1), column]
    return kept


def outside(fill: Sequence[float] = (0,), border: int = CONSTANT, mask_fill: float | None = None) -> Columns:
    """What new area shows. `fill` is one level or three."""
    levels = dict(enumerate(tuple(fill) * (3 // len(fill)), FILL))
    columns = {BORDER: border, **levels, MASK_FILL: mask_fill, HAS_MASK_FILL: mask_fill is not None}
    return {column: value for column, value in columns.items() if value}


def window(
    rows: int, top: Parameter, left: Parameter, height: Parameter, width: Parameter, around: Columns | None = None
) -> Floats:
    """A rectangle, which may reach outside the picture."""
    return step(rows, WINDOW, {TOP: top, LEFT: left, ROWS: height, COLUMNS: width, **(around or {})})


def transpose(rows: int, rows_reversed: Parameter = 0, columns_reversed: Parameter = 0) -> Floats:
    """Swap rows and columns, after reversing their order where that is asked for."""
    return step(rows, TRANSPOSE, {ROWS_REVERSED: rows_reversed, COLUMNS_REVERSED: columns_reversed})


def resample(rows: int, height: Parameter, width: Parameter, method: int) -> Floats:
    return step(rows, RESAMPLE, {MODE: method, ROWS: height, COLUMNS: width})


def warp(
    rows: int,
    method: Parameter,
    around: Columns,
    matrix: tuple[Parameter, Parameter, Parameter, Parameter] = (1, 0, 0, 1),
    shift: tuple[Parameter, Parameter] = (0, 0),
    centre: tuple[Parameter, Parameter] = (0, 0),
    share: tuple[Parameter, Parameter] = (0, 0),
    size: tuple[Parameter, Parameter] = (0, 0),
) -> Floats:
    """An affine map. Output point p shows the input at `matrix @ (p - c - t) + c`, with points as (x, y).

    c is `centre` times the sides. t is `shift` in pixels, plus `share` times the sides cut to whole pixels.
    The result has the input's size, unless `size` gives another (height, width).
    """
    return step(
        rows, WARP, {MODE: method, **around, **dict(enumerate((*size, *matrix, *shift, *centre, *share), ROWS))}
    )


def perspective(rows: int, method: int, around: Columns, matrices: Floats) -> Floats:
    """Output point p shows the input at `matrices[row] @ (p.x, p.y, 1)`, divided by its last entry."""
    steps = step(rows, PERSPECTIVE, {MODE: method, **around})
    steps[:, [XX, XY, SHIFT_X, YX, YY, SHIFT_Y, DEPTH_X, DEPTH_Y, DEPTH]] = matrices.reshape(rows, 9)
    return steps


def elastic(
    rows: int, method: int, around: Columns, alpha: Sequence[float], sigma: Sequence[float], key: Parameter
) -> Floats:
    """Displace by the field of `image.field`. `alpha` and `sigma` are for x, then y."""
    return step(rows, ELASTIC, {MODE: method, **around, **dict(enumerate((*alpha, *sigma, key), ALPHA_X))})


def blend(rows: int, base: int, factor: Parameter, level: Parameter = 0) -> Floats:
    """`base + factor * (picture - base)`, in float32 and cut to a level, as in Pillow. `level` stands in for BLACK."""
    return step(rows, BLEND, {MODE: base, FACTOR: factor, LEVEL: level})


def levels(
    rows: int, mask: Parameter = 255, threshold: Parameter = 256, added: Parameter = 0, below: Parameter = 128
) -> Floats:
    """Add to the levels under `below`, within 0..255. Then invert those from `threshold` up, and keep `mask`'s bits."""
    return step(rows, LEVELS, {MASK: mask, THRESHOLD: threshold, ADDED: added, ADDED_BELOW: below})


def erase(rows: int, box: Sequence[Parameter], around: Columns, key: Parameter = None) -> Floats:
    """Fill a (top, left, height, width) inside the picture: as `around` says, or with the noise that `key` names."""
    noise = {} if key is None else {MODE: NOISY, KEY: key}
    return step(rows, ERASE, {TOP: box[0], LEFT: box[1], ROWS: box[2], COLUMNS: box[3], **around, **noise})


def fork(rows: int, weight: Parameter) -> Floats:
    """Start a weighted sum of pictures with this one, and keep it for every branch to start from."""
    return step(rows, FORK, {FACTOR: weight})


def join(rows: int, weight: Parameter, is_last: bool) -> Floats:
    """End a branch: add it to the sum, and go back to the kept picture. The last gives the sum, cut to a level."""
    return step(rows, JOIN, {FACTOR: weight, IS_LAST: is_last})
