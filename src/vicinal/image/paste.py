"""Putting pictures together from rectangles of others."""

import numpy as np

from vicinal.core.arrays import Array, Bytes, Ints
from vicinal.core.jit import inline, kernel, signed
from vicinal.core.samples import Located
from vicinal.core.simd import copy_bytes

# A piece's columns, each a pair for rows and columns: its corner in the result and in its picture, and its size.
TO, FROM, SIZE, PIECE = slice(0, 2), slice(2, 4), slice(4, 6), 6


def paste(pictures: Located, planar: bool, parts: Ints, pieces: Ints, sizes: Ints, fill: Array, targets: Ints) -> None:
    """Result `row` has the size `sizes[row]`. It shows `pieces[row]` of the pictures `parts[row]`, in order."""
    shapes = pictures.shapes
    channels = 1 if shapes.shape[1] == 2 else int(shapes[0, 0 if planar else 2])
    sides = np.ascontiguousarray(shapes[:, -2:] if planar else shapes[:, :2])
    levels = fill if len(fill) == channels else np.repeat(fill[:1], channels)
    pixels = levels.reshape((channels, 1, 1) if planar else (1, 1, channels))
    lines = np.repeat(pixels, sizes[:, 1].max(), axis=1).reshape(len(pixels), -1).view(np.uint8)
    _paste(pictures.addresses, sides, parts, pieces, sizes, lines, pixels[0].nbytes, targets)


@inline
def _copy_piece(target: int, line: int, source: int, source_line: int, piece: Ints, size: int) -> None:
    target, source = target + piece[0] * line + piece[1] * size, source + piece[2] * source_line + piece[3] * size
    if piece[5] * size == line == source_line:
        copy_bytes(target, source, piece[4] * line)
    else:
        for y in range(piece[4]):
            copy_bytes(target + y * line, source + y * source_line, piece[5] * size)


@kernel
def _paste(
    sources: Ints, sides: Ints, parts: Ints, pieces: Ints, sizes: Ints, fills: Bytes, size: int, targets: Ints
) -> None:
    """`fills` has a line for each plane. `size` is the bytes of a pixel in one plane."""
    for row in range(len(targets)):
        height, line, covered = sizes[row, 0], sizes[row, 1] * size, 0
        for number in range(pieces.shape[1]):
            covered += pieces[row, number, 4] * pieces[row, number, 5] * size
        for plane in range(len(fills)):
            target = targets[row] + plane * height * line
            for y in range(height if covered < height * line else 0):
                copy_bytes(target + y * line, signed(fills[plane].ctypes.data), line)
            for number, part in enumerate(parts[row]):
                source_line = sides[part, 1] * size
                source = sources[part] + plane * sides[part, 0] * source_line
                _copy_piece(target, line, source, source_line, pieces[row, number], size)
