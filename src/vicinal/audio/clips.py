"""The samples that an audio plan starts from: checked, and as float32."""

import numpy as np

from vicinal.audio.limits import MAX_VALUES, too_long
from vicinal.core.errors import RowError
from vicinal.core.samples import Listed, Located, Samples

_FLOAT = np.dtype(np.float32)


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
    sizes = shapes.prod(axis=1)
    if not sizes.all():
        raise RowError(f"{user} got a clip that holds no samples. Leave it out.", int(sizes.argmin()))
    if sizes.max() > MAX_VALUES:
        raise RowError(f"{user} got {too_long(sizes.max())}. Cut it into parts.", int(sizes.argmax()))
    if shapes.shape[1] == 2 and not spectrograms:
        channels, length = shapes.T
        turned = np.where(length <= 8, channels > 32, (channels > 512) & (channels > length))
        if turned.any():
            row = int(turned.argmax())
            problem = f"{user} takes (channels, time), but {tuple(shapes[row].tolist())} looks like (time, channels)"
            raise RowError(f"{problem}. Pass its transpose, clip.T.", row)
