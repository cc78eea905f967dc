"""Which kernel does a step. Each is compiled when a plan first needs it, for the type of number at hand."""

from typing import Any

import numba
import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.jit import address_of
from vicinal.image import primitives as p
from vicinal.image.backends.cpu import (
    any_levels,
    blend,
    branches,
    channels,
    copy,
    erase,
    layout,
    lookup,
    resample,
    resample_any,
    warp,
)
from vicinal.image.backends.cpu.add_noise import add_noise
from vicinal.image.backends.cpu.blur import blur, blur_any
from vicinal.image.backends.cpu.clahe import clahe
from vicinal.image.backends.cpu.gamma import gamma, gamma_any
from vicinal.image.backends.cpu.hue import turn_hue, turn_hue_any
from vicinal.image.backends.cpu.jpeg import jpeg
from vicinal.image.backends.cpu.picture import Picture
from vicinal.image.backends.cpu.warp_any import warp_any
from vicinal.image.backends.cpu.warp_cubic import warp_cubic

INTERLEAVE, EXPORT = p.KINDS - 2, p.KINDS - 1  # the back end's own kinds of step

_FOR_ANY_PICTURE = {
    INTERLEAVE: layout.interleave,
    p.FLIP_X: copy.mirror,
    p.TRANSPOSE: copy.transpose,
    p.ERASE: erase.erase,
    p.FORK: branches.fork,
    p.JOIN: branches.join,
    p.CLAHE: clahe,
    p.JPEG: jpeg,
}
# By kind and mode: for an everyday picture, for other uint8, and for other types.
_FOR_COLOURS = {
    (p.BLEND, p.BLACK): (blend.blend_with_level, blend.blend_with_level, any_levels.blend_with_level),
    (p.BLEND, p.MEAN_GREY): (blend.blend_with_level, blend.blend_with_level, any_levels.blend_with_level),
    (p.BLEND, p.GREY): (blend.blend_with_grey, None, any_levels.blend_with_grey),
    (p.BLEND, p.SMOOTH): (blend.blend_with_smooth, blend.blend_with_smooth, any_levels.blend_with_smooth),
    (p.LEVELS, 0): (lookup.levels, lookup.levels, any_levels.invert),
    (p.AUTOCONTRAST, 0): (lookup.autocontrast, lookup.by_histograms, any_levels.autocontrast),
    (p.EQUALIZE, 0): (lookup.equalize, lookup.by_histograms, None),
    (p.HUE, 0): (turn_hue, None, turn_hue_any),
    (p.GAMMA, 0): (gamma, gamma, gamma_any),
    (p.CHANNELS, p.GREYED): (channels.grey, None, channels.grey_any),
    (p.CHANNELS, p.SHUFFLED): (channels.shuffle_channels,) * 3,
    (p.BLUR, p.GAUSSIAN): (blur, blur, blur_any),
    (p.BLUR, p.STREAK): (blur, blur, blur_any),
    (p.BLUR, p.WIDE_GAUSSIAN): (blur_any,) * 3,
    (p.BLUR, p.LONG_STREAK): (blur_any,) * 3,
    (p.ERASE, p.NOISE_ADDED): (add_noise,) * 3,
}


def _kernel(kind: int, mode: int, has_border: bool, everyday: bool, is_bytes: bool) -> Any:
    """The ops have refused the pictures that a kernel can't take."""
    if kind == EXPORT:
        return layout.export if everyday else layout.export_any
    if kind == p.WINDOW:
        return copy.bordered_window if has_border else copy.window
    if kind == p.RESAMPLE:
        if mode == p.NEAREST or not everyday:
            return resample_any.resample_nearest if mode == p.NEAREST else resample_any.resample_any
        return resample.resample_cubic if mode in (p.BICUBIC, p.BICUBIC_ALIASED) else resample.resample
    if p.WARP <= kind <= p.ELASTIC:
        if mode == p.BICUBIC or not everyday:
            return warp_cubic if everyday else warp_any
        return warp.affine if kind == p.WARP and not has_border else warp.remap
    if (kind, mode) in _FOR_COLOURS:
        return _FOR_COLOURS[kind, mode][0 if everyday else 1 if is_bytes else 2]
    return _FOR_ANY_PICTURE[kind]


_tables: dict[np.dtype[Any], Ints] = {}


def addresses(dtype: np.dtype[Any]) -> Ints:
    """By kind, mode, whether there is a border, and whether the picture is everyday. 0 until it is loaded."""
    # Not `functools.cache`: it lets two threads make one each, and frees the first while its address is in use.
    return _tables.setdefault(dtype, np.zeros((p.KINDS, p.MODES, 2, 2), np.int64))


def load(table: Ints, dtype: np.dtype[Any], slot: int) -> None:
    """Fill in one slot of the table for a dtype."""
    kind, mode, has_border, everyday = map(int, np.unravel_index(slot, table.shape))
    number = numba.types.NumberClass(numba.from_dtype(dtype))
    arguments = (numba.typeof(Picture(*[0] * 6)), numba.float64[::1], number, *[numba.int64] * 3)
    table.flat[slot] = address_of(_kernel(kind, mode, bool(has_border), bool(everyday), dtype == np.uint8), arguments)
