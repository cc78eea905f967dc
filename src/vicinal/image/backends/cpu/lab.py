"""Between sRGB and OpenCV's 8-bit CIELAB, eight pixels at a time. The way there rounds just as OpenCV does."""

from typing import Any

import numpy as np

from vicinal.core.jit import inline, signed
from vicinal.core.simd import F32x8, I32x8, cast, gather, select
from vicinal.image.backends.cpu.values import nearest_whole

_FROM_RGB = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_FROM_RGB /= _FROM_RGB.sum(axis=1, keepdims=True)  # to XYZ, with white at 1
_WHITE, _STEPS = 8 * 255, 4096  # of linear light, on the way there and on the way back
_X, _Y, _Z = (tuple(np.rint(row * 4096).astype(np.int64).tolist()) for row in _FROM_RGB)
_RED, _GREEN, _BLUE = (tuple(row.astype(np.float32)) for row in np.linalg.inv(_FROM_RGB).round(6) * _STEPS)
_KNEE, _SLOPE = 6 / 29, 841 / 108  # below the knee, the cube root gives way to a line


def _tables() -> tuple[Any, Any, Any]:
    levels, light, steps = np.arange(256) / 255, np.arange(_WHITE + 8) / _WHITE, np.arange(_STEPS + 1) / _STEPS
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    roots = np.where(light < _KNEE**3, light * _SLOPE + 4 / 29, np.cbrt(light))
    encoded = np.where(steps <= 0.0031308, steps * 12.92, 1.055 * steps ** (1 / 2.4) - 0.055)
    scaled = linear * _WHITE, roots * 2**15, encoded * 255
    return tuple(np.rint(table).astype(np.int32) for table in scaled)


_LINEAR, _ROOTS, _ENCODED = _tables()


@inline
def _entries(table: Any, numbers: Any) -> Any:
    return gather(signed(table.ctypes.data), numbers << 2, I32x8)


@inline
def _mixed(three: Any, weights: Any) -> Any:
    return three[0] * weights[0] + three[1] * weights[1] + three[2] * weights[2]


@inline
def _root(light: Any, weights: Any) -> Any:
    return _entries(_ROOTS, _mixed(light, weights) + 2048 >> 12)


@inline
def to_lab(pixels: Any) -> tuple[Any, Any, Any]:
    """From pixels as `load_pixels` gives them, to three I32x8."""
    light = _entries(_LINEAR, pixels & 255), _entries(_LINEAR, pixels >> 8 & 255), _entries(_LINEAR, pixels >> 16 & 255)
    x, y, z = _root(light, _X), _root(light, _Y), _root(light, _Z)
    half, middle = 1 << 14, 128 << 15
    return y * 296 - 1336934 + half >> 15, (x - y) * 500 + middle + half >> 15, (y - z) * 200 + middle + half >> 15


@inline
def _cubed(root: Any) -> Any:
    return select(root < _KNEE, (root - 4 / 29) * (1 / _SLOPE), root * root * root)


@inline
def _level(light: Any, weights: Any) -> Any:
    return _entries(_ENCODED, min(max(nearest_whole(_mixed(light, weights)), 0), _STEPS))


@inline
def from_lab(lightness: Any, a: Any, b: Any) -> Any:
    y = cast(lightness, F32x8) * (100 / 255 / 116) + 4 / 29
    light = _cubed(y + cast(a - 128, F32x8) * (1 / 500)), _cubed(y), _cubed(y - cast(b - 128, F32x8) * (1 / 200))
    return _level(light, _RED) | _level(light, _GREEN) << 8 | _level(light, _BLUE) << 16
