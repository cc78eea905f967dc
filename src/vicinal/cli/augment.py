"""`vicinal augment`: write an augmented data set."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vicinal.cli.data import NOUNS, EncodingOption, InputOption, LabelOption, check_options, modality_of
from vicinal.cli.inputs import (
    PipelineOption,
    SeedOption,
    ThreadsOption,
    load_pipeline,
    pipeline_modality,
    pipeline_name,
)
from vicinal.cli.terminal import count, progress, say

if TYPE_CHECKING:
    from vicinal.core.listing import IsSample
    from vicinal.writing.files import Files
    from vicinal.writing.recipe import Recipe
    from vicinal.writing.run import DataSet, Summary

MAX_COPIES = 100_000
_INTERRUPTED = 130


def augment(
    data: Annotated[
        Path, typer.Argument(metavar="IN", help="A folder of images or of audio, one such file, or a table of texts.")
    ],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder. For a table, a new file will do too.")],
    copies: Annotated[int, typer.Option(min=1, max=MAX_COPIES, metavar="N", help="Augmented copies of a sample.")] = 1,
    pipeline: PipelineOption = None,
    seed: SeedOption = 0,
    keep_originals: Annotated[bool, typer.Option("--keep-originals", help="Also write each sample as it is.")] = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out files that can't be read or augmented, and record them.")
    ] = False,
    masks: Annotated[Path | None, typer.Option(metavar="FOLDER", help="The images' masks, to move with them.")] = None,
    mask_fill: Annotated[int, typer.Option(metavar="ID", help="For a mask's pixels from outside the image.")] = 0,
    ignore_annotations: Annotated[
        bool, typer.Option("--ignore-annotations", help="Take IN as plain images, whatever lies beside them.")
    ] = False,
    input: InputOption = None,
    label: LabelOption = None,
    encoding: EncodingOption = "utf-8",
    threads: ThreadsOption = None,
) -> None:
    """Write an augmented data set in the layout that it came in. Run it again to go on after an interruption."""
    from vicinal.writing.recipe import Recipe
    from vicinal.writing.run import BadSampleError, write

    modality = modality_of(data, None if pipeline is None else pipeline_modality(load_pipeline(pipeline)))
    check_options(data, modality, {"text": {"--input": input, "--label": label}, "image": {"--masks": masks}})
    pipeline = pipeline_name(pipeline, modality)
    settings = {"mask_fill": mask_fill} if modality == "image" else {}
    recipe = Recipe(load_pipeline(pipeline, modality), seed, copies, keep_originals, settings)
    files, left_behind = _files_in(data), []
    if modality == "text":
        original = _texts(recipe, data, input, label, encoding)
    else:
        original = (
            _images(recipe, data, files, masks, ignore_annotations) if modality == "image" else _clips(recipe, data)
        )
        left_behind = _left_behind(original, data, files)
    try:
        summary = write(original, out, progress, threads, skip_bad)
    except BadSampleError as cause:
        raise ValueError(f"{cause} Run again with --skip-bad to go on without such files.") from cause
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to go on.", err=True)
        raise typer.Exit(_INTERRUPTED) from None
    noun = "row" if modality == "text" else NOUNS[modality]
    each = f"{count(copies, 'copy', 'copies')}{' and the original' * keep_originals} of {count(len(original), noun)}"
    say(f"Wrote {count(summary.items, noun)} to {summary.places.out}: {each}, through {pipeline} with seed {seed}.")
    _report(summary, noun, left_behind)


def _texts(recipe: Recipe, path: Path, input: str | None, label: str | None, encoding: str) -> DataSet:
    from vicinal.cli.columns import chosen_columns, first_rows
    from vicinal.loading.sources.table import read_sheet
    from vicinal.loading.storage.files import LocalFile
    from vicinal.writing.tables import Texts

    if input is None:
        input, label = chosen_columns(first_rows(LocalFile(str(path)), [label] if label else [], encoding), None, label)
    wanted = [input] if label is None else [input, label]
    return Texts(recipe, read_sheet(path, wanted, encoding=encoding, only_wanted=True), input)


def _clips(recipe: Recipe, path: Path) -> Files:
    from vicinal.writing.audio import Clips

    return Clips.of(recipe, path)


def _images(recipe: Recipe, path: Path, files: list[str], masks: Path | None, ignores_annotations: bool) -> Files:
    from vicinal.loading.sources.image_folder import is_image
    from vicinal.writing import annotations
    from vicinal.writing.images import Images

    if masks is not None:
        return Images.with_masks(recipe, path, masks, ("images", "masks"))
    if files and not ignores_annotations:
        images = _files_in(path, is_image)
        if names := annotations.image_and_mask_folders(path, images):
            return Images.with_masks(recipe, path / names[0], path / names[1], names)
        if found := annotations.find(path, images, sorted(set(files).difference(images))):
            raise ValueError(
                f"'{found}' seems to annotate these images, and would not fit their copies. Masks move with their "
                "images: give the images' folder as IN, and the masks' with --masks. Boxes and keypoints move only in "
                "a loader, with vc.Coco or vc.Arrays. For the images alone, pass --ignore-annotations."
            )
    return Images.of(recipe, path)


def _files_in(path: Path, is_wanted: IsSample = lambda entry: True) -> list[str]:
    from vicinal.loading.sources.folders import all_files

    return all_files(path, is_wanted) if path.is_dir() else []


def _left_behind(original: Files, root: Path, files: list[str]) -> list[str]:
    from vicinal.writing.output import FOLDER_RECORD

    taken = {FOLDER_RECORD}
    for part in original.parts:
        folder = os.path.relpath(part.root, root)
        taken.update(part.files if folder == os.curdir else (os.path.join(folder, file) for file in part.files))
    return [file for file in files if file not in taken]


def _report(summary: Summary, noun: str, left_behind: list[str]) -> None:
    if summary.earlier:
        say(f"An earlier run had made {'all' if summary.earlier == summary.items else f'{summary.earlier:,}'} of them.")
    for note, items in summary.notes.items():
        say(f"{count(items, noun)}: {note}. The first is from {summary.examples[note]}.")
    if summary.skipped:
        say(f"Left out {count(summary.skipped, 'copy', 'copies')}. The first: {summary.first_skipped}")
    if left_behind:
        say(f"Not copied: {count(len(left_behind), 'other file')}, such as {left_behind[0]}.")
    say(f"Record: {summary.places.record}")
