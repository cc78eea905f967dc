"""Laying out labelled pictures as one contact sheet."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from vicinal.cli.terminal import printable

COLUMNS = 6
SIDE = 224
GAP = 14
LINE = 17
MAX_LINES = 12
_PAPER, MAT, _INK = "#ffffff", "#eceff1", "#20252b"


class Tile(NamedTuple):
    """A picture that fits a cell, and the lines under it."""

    picture: Image.Image
    lines: Sequence[str]

    @classmethod
    def of(cls, pixels: NDArray[np.uint8], labels: Sequence[str]) -> Self:
        picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).convert("RGB")
        scale = SIDE / max(picture.size)
        size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
        # Smoothing a small image would show a blur that the model never sees.
        picture = picture.resize(size, Image.Resampling.NEAREST if scale > 1 else Image.Resampling.LANCZOS)
        lines = [line for label in labels for line in _wrap(printable(label).replace("\n", " "))]
        return cls(picture, lines if len(lines) <= MAX_LINES else [*lines[: MAX_LINES - 1], "…"])


def lay_out(strips: Sequence[Sequence[Tile]], title: str) -> Image.Image:
    """A sheet on which each strip starts a new row."""
    rows = [strip[start : start + COLUMNS] for strip in strips for start in range(0, len(strip), COLUMNS)]
    heights = [SIDE + LINE * max(len(tile.lines) for tile in row) + 2 * GAP for row in rows]
    top = 2 * GAP + LINE
    sheet = Image.new("RGB", (GAP + (SIDE + GAP) * max(map(len, rows)), top + sum(heights)), _PAPER)
    pen = ImageDraw.Draw(sheet)
    pen.text((GAP, GAP), printable(title), _INK, _font("DejaVuSans-Bold"))
    for row, height in zip(rows, heights, strict=True):
        for column, tile in enumerate(row):
            left = GAP + column * (SIDE + GAP)
            cell = Image.new("RGB", (SIDE, SIDE), MAT)
            cell.paste(tile.picture, ((SIDE - tile.picture.width) // 2, (SIDE - tile.picture.height) // 2))
            sheet.paste(cell, (left, top))
            for number, line in enumerate(tile.lines):
                pen.text((left, top + SIDE + 5 + number * LINE), line, _INK, _font())
        top += height
    return sheet


@cache
def _font(name: str = "DejaVuSans") -> ImageFont.FreeTypeFont:
    # Pillow's own font has few letters beyond ASCII, and file names may.
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), 12)


def _wrap(text: str) -> Iterator[str]:
    """Break a label into lines of a cell's width, after a space, bracket or slash where there is one."""
    indent = ""
    while text:
        fits = 1
        while fits < len(text) and _font().getlength(indent + text[: fits + 1]) <= SIDE:
            fits += 1
        if fits < len(text):
            fits = max(text.rfind(mark, 0, fits) for mark in " (/") + 1 or fits
        yield indent + text[:fits].rstrip()
        text, indent = text[fits:], "   "
