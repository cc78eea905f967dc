"""The samples that an audio plan starts from: checked, and as float32."""

import numpy as np

from vicinal.audio.limits import MAX_VALUES, too_long
from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import quick
from vicinal.core.samples import Listed, Located, Samples

_FLOAT = np.dtype(np.float32)
_FINE, _EMPTY, _TOO_LONG, _TURNED, _WAVEFORM = range(5)


def located(samples: Samples, user: str, spectrograms: bool) -> Located:
    """`user` is the op that errors name."""
    found = samples.locate(dense=True)
    if found is None:
        kind = type(samples.copy_of(0)).__name__
        raise RowError(f"{user} takes an array of float32, got {kind}. For a file, use vicinal.audio.read(path).")
    if found.dtype.kind != "f":
        way_out = "Convert it" + (", as in x / 32768" if found.dtype == np.int16 else " to floats")
        raise RowError(f"{user} takes floats, with a full scale of 1 for sound, got {found.dtype}. {way_out}.")
    _check_shapes(found, user, spectrograms)
    if found.dtype != _FLOAT:
        converted = Listed([found.copy_of(row).astype(_FLOAT) for row in range(len(found))], found.tensors)
        return located(converted, user, spectrograms)
    return found


def _check_shapes(found: Located, user: str, spectrograms: bool) -> None:
    shapes = found.shapes
    if shapes.shape[1] - spectrograms not in (1, 2):
        wanted = "waveforms of shape (time,) or (channels, time)"
        way_out = "For one clip call op(clip), and for several op.batch(clips)"
        if spectrograms:
            wanted, way_out = "spectrograms of shape (bands, frames) or (channels, bands, frames)", "Put LogMel first"
        raise RowError(f"{user} takes {wanted}, got {tuple(shapes[0].tolist())}. {way_out}.")
    row, flaw = _first_flaw(shapes, spectrograms)
    if flaw != _FINE:
        shape = tuple(shapes[row].tolist())
        problems = {
            _EMPTY: "got a clip that holds no samples. Leave it out.",
            _TOO_LONG: f"got {too_long(shapes[row].prod())}. Cut it into parts.",
            _TURNED: f"takes (channels, time), but {shape} looks like (time, channels). Pass its transpose, clip.T.",
            _WAVEFORM: f"takes spectrograms, but {shape} looks like a waveform's (channels, time). Put LogMel first.",
        }
        raise RowError(f"{user} {problems[flaw]}", row)


@quick
def _first_flaw(shapes: Ints, spectrograms: bool) -> tuple[int, int]:
    for row, shape in enumerate(shapes):
        size = shape.prod()
        if size == 0 or size > MAX_VALUES:
            return row, _TOO_LONG if size else _EMPTY
        if len(shape) == 2:
            lines, length = shape[0], shape[1]
            if spectrograms and lines <= 2:
                return row, _WAVEFORM
            if not spectrograms and (lines > 32 if length <= 8 else lines > max(512, length)):
                return row, _TURNED
    return 0, _FINE
