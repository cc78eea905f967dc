"""The command: its options, and which samples it shows."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vicinal as vc
from vicinal.cli.data import NOUNS, Data, EncodingOption, InputOption, LabelOption, SampleRateOption
from vicinal.cli.inputs import DataArgument, PipelineOption, SeedOption, check_output, open_inputs, pick
from vicinal.cli.sample_photos import sample_photos
from vicinal.cli.terminal import count, progress, say

if TYPE_CHECKING:
    from vicinal.cli.preview.sheet import Tile

Shown = list[tuple[str, list[str]]]  # each file or text, and the lines that name it

_FORMATS = (".png", ".jpg", ".jpeg", ".webp")
_DRAWS, _DRAWS_OF_ONE = 5, 17  # with their original, they fill one row of the sheet and three


def preview(
    data: DataArgument = None,
    pipeline: PipelineOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The sheet.  [default: preview.png]")
    ] = None,
    samples: Annotated[
        int, typer.Option("--samples", "--images", min=1, max=32, metavar="N", help="How many samples to show.")
    ] = 4,
    draws: Annotated[
        int | None,
        typer.Option(min=1, max=23, metavar="N", help="Draws of each sample.  [default: 5, or 17 of a single one]"),
    ] = None,
    seed: SeedOption = 0,
    input: InputOption = None,
    label: LabelOption = None,
    encoding: EncodingOption = "utf-8",
    sample_rate: SampleRateOption = None,
) -> None:
    """Show originals beside labelled draws: images and spectrograms on a sheet, and edits to texts here."""
    sheet_path = check_output(output or Path("preview.png"), _FORMATS)
    found, op, pipeline = open_inputs(
        data, pipeline, input=input, label=label, encoding=encoding, sample_rate=sample_rate
    )
    with ExitStack() as stack:
        if found and found.modality == "text":
            shown = _texts(found, samples, seed)
        elif found and not found.files:
            shown = _copies(found, samples, seed, Path(stack.enter_context(TemporaryDirectory(prefix="vicinal-"))))
        else:
            shown = _files(found, samples, seed)
        _show(found, shown, op, pipeline, draws, seed, sample_rate, output, sheet_path)


def _show(
    found: Data | None,
    shown: Shown,
    op: vc.Op,
    pipeline: str,
    draws: int | None,
    seed: int,
    sample_rate: int | None,
    output: Path | None,
    sheet_path: Path,
) -> None:
    modality, title = found.modality if found else "image", f"{pipeline}, seed {seed}"
    if not op.is_random:
        draws = max((len(stage.each) for stage in op.stages if isinstance(stage, vc.Views)), default=1)
    elif draws is None:
        draws = _DRAWS_OF_ONE if len(shown) == 1 else _DRAWS
    summary = f"{count(len(shown), NOUNS[modality])} through {pipeline}, {count(draws, 'draw')} of each"
    if modality == "text":
        from vicinal.cli.preview import text

        if output is not None:
            raise ValueError("Texts are shown here, and not on a sheet. To keep them, add > FILE in place of --output.")
        say(f"{summary}, seed {seed}.")
        for row, (cell, (name,)) in enumerate(shown):
            text.show(cell, name, row, op, draws, seed)
        return
    if sheet_path.exists() and any(map(sheet_path.samefile, (path for path, _ in shown))):
        raise ValueError(f"The sheet would overwrite the image '{sheet_path}'. Name another file with --output.")
    if found and found.files and modality == "image" and sheet_path.resolve().is_relative_to(found.path.resolve()):
        raise ValueError(f"The sheet '{sheet_path}' would become one of the images. Put it elsewhere with --output.")
    paths, captions = [Path(path) for path, _ in shown], progress((lines for _, lines in shown), len(shown), "Drawing")
    if found and modality == "audio":
        folder = _clips_folder(sheet_path, found.path)
        strips = _clip_strips(paths, captions, op, draws, seed, sample_rate, folder)
        summary += f". The clips to listen to are in {folder}"
    else:
        from vicinal.cli.preview import images

        strips = [images.strip(paths, row, caption, op, draws, seed) for row, caption in enumerate(captions)]
    _save(strips, title, sheet_path)
    say(f"Wrote {sheet_path}: {summary}.")


def _files(data: Data | None, most: int, seed: int) -> Shown:
    if data is None:
        return [(str(path), [path.name, *credit.split("; ")]) for path, credit in sample_photos().items()][:most]
    return [(data.files[index], [data.name(index)]) for index in pick(len(data.files), most, seed)]


def _copies(data: Data, most: int, seed: int, folder: Path) -> Shown:
    """Of samples that are in shards or tables."""
    source: Any = data.source.behind
    shown = []
    for index in pick(len(source), most, seed):
        source[index]  # so that an error names the sample, and not its copy
        (copy := folder / f"sample {index}").write_bytes(source.file_bytes(index))
        shown.append((str(copy), [data.name(index), *_class_of(source, index)]))
    return shown


def _texts(data: Data, most: int, seed: int) -> Shown:
    """Chosen at random among those that are not blank. No others are read."""
    import numpy as np

    source: Any = data.source
    texts: dict[int, str] = {}
    for index in map(int, np.random.default_rng(seed).permutation(len(source))):
        with suppress(vc.DecodeError):
            if (text := source[index] if source.labels is None else source[index][0]).strip():
                texts[index] = text
        if len(texts) == most:
            break
    return [
        (texts[index], [data.name(index) + "".join(f" ({name})" for name in _class_of(source, index))])
        for index in sorted(texts)
    ]


def _class_of(source: Any, index: int) -> list[str]:
    return [source.classes[source.labels[index]]] if source.classes and source.labels[index] >= 0 else []


def _clips_folder(sheet: Path, data: Path) -> Path:
    folder = sheet.with_name(f"{sheet.stem}-clips")
    if folder.resolve().is_relative_to(data.resolve()) or data.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"The clips would go to '{folder}', among the data. Name a sheet elsewhere with --output.")
    return folder


def _clip_strips(
    paths: list[Path], captions: Iterable[list[str]], op: vc.Op, draws: int, seed: int, rate: int | None, folder: Path
) -> list[list[Tile]]:
    from vicinal.cli.preview import audio

    strips: list[list[Tile]] = []
    for row, caption in enumerate(captions):
        tiles, files = audio.strip(paths[row], row, caption, op, draws, seed, rate)
        if not strips:
            audio.make_room(folder)
        for name, data in files.items():
            (folder / name).write_bytes(data)
        strips.append(tiles)
    return strips


def _save(strips: list[list[Tile]], title: str, path: Path) -> None:
    from vicinal.cli.preview import sheet

    sheet.lay_out(strips, title).save(path)
