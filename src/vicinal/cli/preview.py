"""`vicinal preview`: see what a pipeline does."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vicinal as vc
from vicinal.cli.inputs import (
    DataArgument,
    PipelineOption,
    SeedOption,
    check_output,
    is_folder,
    load_pipeline,
    pick,
    pipeline_name,
)
from vicinal.cli.sample_photos import sample_photos
from vicinal.cli.terminal import progress, say

if TYPE_CHECKING:
    from vicinal.cli.sheet import Tile
    from vicinal.core.keys import Drawn

_FORMATS = (".png", ".jpg", ".jpeg", ".webp")
_MIXED = 4  # pictures in a batch, if the pipeline mixes them: Mosaic takes so many


def preview(
    data: DataArgument = None,
    pipeline: PipelineOption = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The sheet.")] = Path("preview.png"),
    images: Annotated[int, typer.Option(min=1, max=32, metavar="N", help="How many of a folder's images to show.")] = 4,
    draws: Annotated[
        int | None,
        typer.Option(min=1, max=23, metavar="N", help="Draws of each image.  [default: 5, or 17 of a single image]"),
    ] = None,
    seed: SeedOption = 0,
) -> None:
    """Write a contact sheet of originals beside labelled draws."""
    from vicinal.cli import sheet

    check_output(output, _FORMATS)
    op = load_pipeline(pipeline := pipeline_name(pipeline, "image"), "image")
    photos = _photos(data, images, seed)
    if output.exists() and data and data.is_file() and output.samefile(data):
        raise ValueError(f"The sheet would overwrite the image '{data}'. Name another file with --output.")
    if not op.is_random:
        draws = max((len(stage.each) for stage in op.stages if isinstance(stage, vc.Views)), default=1)
    elif draws is None:
        draws = sheet.COLUMNS * (3 if len(photos) == 1 else 1) - 1
    strips = [
        _strip(list(photos), row, caption, op, draws, seed)
        for row, caption in enumerate(progress(photos.values(), len(photos), "Drawing"))
    ]
    sheet.lay_out(strips, f"{pipeline}, seed {seed}").save(output)
    say(f"Wrote {output}: {_count(len(photos), 'image')} through {pipeline}, {_count(draws, 'draw')} of each.")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _photos(data: Path | None, count: int, seed: int) -> dict[Path, list[str]]:
    """The lines under each original, by its path."""
    if data is None:
        return {path: [path.name, *credit.split("; ")] for path, credit in list(sample_photos().items())[:count]}
    if not is_folder(data):
        return {data: [data.name]}
    paths = vc.ImageFolder(data).paths
    return {Path(paths[index]): [os.fsdecode(paths.relative(index))] for index in pick(len(paths), count, seed)}


def _strip(paths: list[Path], row: int, caption: list[str], op: vc.Op, draws: int, seed: int) -> list[Tile]:
    """An original and its draws. A mixing op gets the sheet's other images as partners, and each view is a draw."""
    from vicinal.cli.sheet import Tile

    size = _MIXED if op.mixes else 1
    batch_paths = [paths[row], *islice(cycle(paths[row + 1 :] + paths[:row] or paths), size - 1)]
    pictures = [vc.image.read(path) for path in batch_paths]
    tiles, op = [Tile.of(pictures[0], caption)], _ending_in_views(op)
    # The row is the epoch, so that each image has draws of its own.
    loader = vc.Loader(vc.Arrays(pictures * draws), op, batch_size=size, shuffle=False, seed=seed, stack=False)
    loader.set_epoch(row)
    try:
        for batch in loader:
            views = _labels_by_view(loader.explain(batch.indices[0], row))
            has_views = isinstance(batch.inputs[0], list)
            for inputs, labels in zip(batch.inputs if has_views else [batch.inputs], views, strict=True):
                tiles.append(Tile.of(_true_colours(inputs[0], _view(op, len(tiles) - 1)), labels))
            if len(tiles) > draws:
                break
    except vc.SampleError as cause:
        # The loader was given arrays, so it knows an image only by its number.
        named = re.sub(r"sample (\d+)", lambda found: str(batch_paths[int(found[1]) % size]), str(cause), count=1)
        raise ValueError(named) from cause
    return tiles[: 1 + draws]


def _ending_in_views(op: vc.Op) -> vc.Op:
    """With the stages after `Views` moved into each view, so that a view's draws are listed together."""
    for position, stage in enumerate(op.stages):
        if isinstance(stage, vc.Views):
            views = [vc.Compose([view, *op.stages[position + 1 :]]) for view in stage.each]
            return vc.Compose([*op.stages[:position], vc.Views(views)])
    return op


def _view(op: vc.Op, draw: int) -> vc.Op:
    """The ops that a draw went through."""
    if not (op.stages and isinstance(views := op.stages[-1], vc.Views)):
        return op
    return vc.Compose([*op.stages[:-1], views.ops[draw % len(views.ops)]])


def _labels_by_view(trace: list[Drawn]) -> list[list[str]]:
    common: list[str] = []
    views: list[list[str]] = []
    for drawn in trace:
        if drawn.op == "Views":
            views.append([f"View {drawn.values['view'] + 1}", *common])
        else:
            (views[-1] if views else common).extend(_label(drawn))
    return views or [common]


def _label(drawn: Drawn) -> Iterator[str]:
    """The lines that say what an op did. One that drew not to apply has none, nor has one that the sheet undoes."""
    values = {name: value for name, value in drawn.values.items() if name not in ("applied", "partner", "partners")}
    if not drawn.values.get("applied", True) or drawn.op in ("ToTensor", "Normalize", "RandomApply", "OneOf"):
        return
    if "ops" in values:
        yield from values["ops"]
    else:
        yield str(drawn._replace(values=values)) if values else drawn.op


def _true_colours(sample: Any, pipeline: vc.Op) -> Any:
    """A pipeline's output as uint8 with channels last: `Normalize` and `ToTensor` undone."""
    import numpy as np

    for op in reversed(list(pipeline.walk())):
        if isinstance(op, vc.image.Normalize):
            sample = sample * np.reshape(op.std, (-1, 1, 1)) + np.reshape(op.mean, (-1, 1, 1))
        elif isinstance(op, vc.image.ToTensor):
            sample = np.rint(np.clip(np.moveaxis(sample, 0, -1), 0, 1) * 255.0).astype(np.uint8)
    return sample
