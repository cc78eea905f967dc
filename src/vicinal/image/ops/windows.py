"""For ops that draw rectangles in compiled code, which writes their steps itself to save calls from Python."""

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, quick
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.image import primitives as p

_NAMES = {"top": p.TOP, "left": p.LEFT, "height": p.ROWS, "width": p.COLUMNS}


@inline
def set_window(step: Floats, top: int, left: int, height: int, width: int) -> None:
    step[p.KIND], step[p.TOP], step[p.LEFT], step[p.ROWS], step[p.COLUMNS] = p.WINDOW, top, left, height, width


@quick
def copies(template: Floats, rows: int) -> Floats:
    steps = np.empty((rows, p.WIDTH))
    for row in range(rows):
        for column in range(p.WIDTH):
            steps[row, column] = template[0, column]
    return steps


def rectangles(keys: Keys, steps: Floats) -> dict[str, Floats]:
    """What `keys.note` should say of the steps."""
    return {} if keys.trace is None else {name: steps[:, column].astype(np.int64) for name, column in _NAMES.items()}


def note_windows(op: Op, keys: Keys, steps: Floats) -> None:
    if keys.trace is not None:
        keys.note(op, **rectangles(keys, steps))
