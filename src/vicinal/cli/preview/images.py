"""Images, each beside its draws."""

from itertools import cycle, islice
from pathlib import Path

import vicinal as vc
from vicinal.cli.preview.draws import draws_of
from vicinal.cli.preview.sheet import Tile
from vicinal.writing.images import as_levels

_MIXED = 4  # pictures in a batch, if the pipeline mixes them: Mosaic takes so many


def strip(paths: list[Path], row: int, caption: list[str], op: vc.Op, draws: int, seed: int) -> list[Tile]:
    """An original and its draws. A mixing op gets the sheet's other images as partners."""
    partners = islice(cycle(paths[row + 1 :] + paths[:row] or paths), _MIXED - 1 if op.mixes else 0)
    names = list(map(str, [paths[row], *partners]))
    pictures = list(map(vc.image.read, names))
    drawn = draws_of(pictures, names, op, draws, seed, row)
    return [Tile.of(pictures[0], caption), *(Tile.of(as_levels(draw.result, draw.op), draw.labels) for draw in drawn)]
