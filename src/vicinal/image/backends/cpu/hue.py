"""Turning the hue. A pixel keeps its lowest and highest channel, so it only moves along the edge of a hexagon.

Its place there is counted from red, in levels: each side is as long as the pixel's chroma. That needs no division.
"""

from typing import Any

import numpy as np

from vicinal.core.arrays import Floats
from vicinal.core.jit import inline, routine
from vicinal.core.simd import I16x16, U8x32, U16x16, copy_bytes, multiply_high, pointer, select, splat, view
from vicinal.image import primitives as p
from vicinal.image.backends.cpu.picture import Picture, nearest_level, pixel_bytes, runs
from vicinal.image.backends.cpu.planes import PIXELS, load_planes, store_planes


@inline
def _at_place(place: Any, lowest: Any, chroma: Any, zero: Any) -> tuple[Any, Any, Any]:
    """Red, green and blue, for numbers or vectors."""
    twice = chroma + chroma
    red = max(twice - place, place - twice - twice)
    green = min(place, twice + twice - place)
    blue = min(place - twice, twice + twice + twice - place)
    return (
        lowest + min(max(red, zero), chroma),
        lowest + min(max(green, zero), chroma),
        lowest + min(max(blue, zero), chroma),
    )


@inline
def _turned(red: Any, green: Any, blue: Any, turns: Any) -> tuple[Any, Any, Any]:
    """For I16x16, with `turns` in 16-bit fixed point."""
    lowest, highest = min(min(red, green), blue), max(max(red, green), blue)
    chroma = highest - lowest
    place = select(green >= highest, chroma * 2 + blue - red, chroma * 4 + red - green)
    place = select(red >= highest, green - blue, place)
    place += view(multiply_high(view(chroma * 192, U16x16), turns) + 16 >> 5, I16x16)
    around = chroma * 6
    place -= select(place >= around, around, 0) - select(place < 0, around, 0)
    return _at_place(place, lowest, chroma, splat(0, I16x16))


@inline
def _even(levels: Any) -> Any:
    return view(levels, I16x16) & 255


@inline
def _odd(levels: Any) -> Any:
    return view(view(levels, U16x16) >> 8, I16x16)


@inline
def _bytes(even: Any, odd: Any) -> Any:
    return view(even | odd << 8, U8x32)


@routine
def turn_hue(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), turns = runs(source), splat(int(step[p.TURNS] % 1 * 65536 + 0.5), U16x16)
    for run in range(count):
        row = source.address + run * source.stride
        if source.channels == 1:
            copy_bytes(out + run * pixels, row, pixels)
            continue
        for x in range(0, pixels, PIXELS):
            red, green, blue = load_planes(row + 3 * x)
            even = _turned(_even(red), _even(green), _even(blue), turns)
            odd = _turned(_odd(red), _odd(green), _odd(blue), turns)
            red, green, blue = _bytes(even[0], odd[0]), _bytes(even[1], odd[1]), _bytes(even[2], odd[2])
            store_planes(out + 3 * (run * pixels + x), red, green, blue)
    return 0


@routine
def turn_hue_any(source: Picture, step: Floats, kind: Any, work: int, room: int, out: int) -> int:
    (count, pixels), sides, zero = runs(source), np.float32(step[p.TURNS] % 1 * 6), np.float32(0)
    size = pixels * pixel_bytes(source)
    for run in range(count):
        if source.channels == 1:
            copy_bytes(out + run * size, source.address + run * source.stride, size)
            continue
        old, new = pointer(source.address + run * source.stride, kind), pointer(out + run * size, kind)
        for x in range(pixels):
            red, green, blue = np.float32(old[3 * x]), np.float32(old[3 * x + 1]), np.float32(old[3 * x + 2])
            lowest, highest = min(red, green, blue), max(red, green, blue)
            chroma = highest - lowest
            twice, around = chroma + chroma, chroma * np.float32(6)
            place = twice + (blue - red) if green >= highest else twice + twice + (red - green)
            place = (green - blue if red >= highest else place) + chroma * sides
            place -= around if place >= around else -around if place < zero else zero
            red, green, blue = _at_place(place, lowest, chroma, zero)
            new[3 * x], new[3 * x + 1] = nearest_level(red, kind), nearest_level(green, kind)
            new[3 * x + 2] = nearest_level(blue, kind)
    return 0
