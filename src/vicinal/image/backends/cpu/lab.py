"""Between sRGB and OpenCV's 8-bit CIELAB. The way there rounds just as OpenCV does."""

from typing import Any

import numpy as np

from vicinal.core.jit import inline, routine, signed
from vicinal.core.simd import F32x8, I32x8, U8x8, cast, gather, load, pointer, select, store
from vicinal.image.backends.cpu.values import nearest_whole

_FROM_RGB = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_FROM_RGB /= _FROM_RGB.sum(axis=1, keepdims=True)  # to XYZ, with white at 1
_WHITE, _STEPS = 8 * 255, 4096  # of linear light, on the way there and on the way back
_X, _Y, _Z = (tuple(np.rint(row * 4096).astype(np.int64).tolist()) for row in _FROM_RGB)
_RED, _GREEN, _BLUE = (tuple(row.astype(np.float32)) for row in np.linalg.inv(_FROM_RGB).round(6) * _STEPS)
_PIECE = 128  # pixels, for which `from_lab` needs 12 bytes each at `work`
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
def _floats(address: int) -> Any:
    return cast(cast(load(address, U8x8), I32x8), F32x8)


@inline
def _cubed(root: Any) -> Any:
    return select(root < _KNEE, (root - 4 / 29) * (1 / _SLOPE), root * root * root)


@inline
def _step(light: Any, weights: Any) -> Any:
    return min(max(nearest_whole(_mixed(light, weights)), 0), _STEPS)


@routine
def from_lab(lightness: int, a: int, b: int, width: int, work: int, out: int) -> None:
    """From a row of each plane to a row of pixels. Looking up in a loop of its own is far quicker than gathering."""
    encoded = pointer(signed(_ENCODED.ctypes.data), np.int32)
    for start in range(0, width, _PIECE):
        piece = min(_PIECE, width - start)
        for x in range(0, piece, 8):
            y = _floats(lightness + start + x) * (100 / 255 / 116) + 4 / 29
            from_a, from_b = (_floats(a + start + x) - 128) * (1 / 500), (_floats(b + start + x) - 128) * (1 / 200)
            light = _cubed(y + from_a), _cubed(y), _cubed(y - from_b)
            store(work + 4 * x, _step(light, _RED))
            store(work + 4 * (_PIECE + x), _step(light, _GREEN))
            store(work + 4 * (2 * _PIECE + x), _step(light, _BLUE))
        steps, pixels = pointer(work, np.int32), pointer(out + 3 * start, np.uint8)
        for x in range(piece):
            for channel in range(3):
                pixels[3 * x + channel] = encoded[steps[channel * _PIECE + x]]
