"""Opening a command's DATA: images, audio or a table of texts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import vicinal as vc

if TYPE_CHECKING:
    from vicinal.loading.sources.base import Source

Modality = Literal["image", "audio", "text"]
PLURALS: dict[Modality, str] = {"image": "images", "audio": "audio", "text": "texts"}
NOUNS: dict[Modality, str] = {"image": "image", "audio": "clip", "text": "text"}

DATA_HELP = "A folder of images or of audio, one such file, or a table of texts."
InputOption = Annotated[
    str | None, typer.Option("--input", metavar="COLUMN", help="A table's texts.  [default: the obvious column]")
]
LabelOption = Annotated[str | None, typer.Option("--label", metavar="COLUMN", help="A table's labels.")]
EncodingOption = Annotated[str, typer.Option(metavar="NAME", help="A table's encoding.")]
SampleRateOption = Annotated[
    int | None, typer.Option(min=1, metavar="HZ", help="Resample audio to this rate.  [default: as it is]")
]

_FILES_LOOKED_AT = 1000


@dataclass(frozen=True)
class Data:
    path: Path
    modality: Modality
    source: Source  # an ImageFolder, an AudioFolder or a Table; Arrays for one image or clip
    files: Sequence[str] = ()  # each sample's, unless they are a table's rows
    sample_rate: int | None = None
    input: str | None = None  # the columns of a table
    label: str | None = None

    def name(self, index: int) -> str:
        """A sample's file within its folder, or its place in its table."""
        if not self.files:
            return self.source.name(index).rpartition(f" of {self.path}")[0]
        return os.path.relpath(self.files[index], self.path) if self.path.is_dir() else self.path.name


def open_data(
    path: Path,
    *,
    input: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    sample_rate: int | None = None,
    needs_labels: bool = False,
    prefer: Modality | None = None,
) -> Data:
    """With `needs_labels`, a table's labels are looked for, and data without any is refused.

    A folder with both images and audio counts as the kind to `prefer`, or else as the commoner one.
    """
    modality = modality_of(path, prefer)
    check_options(
        path, modality, {"text": {"--input": input, "--label": label}, "audio": {"--sample-rate": sample_rate}}
    )
    if modality == "text":
        return _table(path, input, label, encoding, needs_labels)
    data = _images(path) if modality == "image" else _clips(path, sample_rate)
    if needs_labels and data.source.labels is None:
        raise ValueError(f"'{path}' has no labels. Give a folder with one subfolder for each class.")
    return data


def check_options(path: Path, modality: Modality, options: dict[Modality, dict[str, object]]) -> None:
    """Refuse an option that was given, and is for another kind of data."""
    for home, values in options.items():
        for option, value in values.items():
            if value is not None and home != modality:
                raise ValueError(f"{option} is for {PLURALS[home]}, but '{path}' holds {PLURALS[modality]}.")


def modality_of(path: Path, prefer: Modality | None = None) -> Modality:
    from vicinal.core.listing import walk
    from vicinal.loading.sources.table.reading import FORMATS

    if path.is_dir():
        counts: dict[Modality, int] = {"image": 0, "audio": 0}

        def counted(entry: os.DirEntry[str]) -> bool:
            if kind := _kind(entry):
                counts[kind] += 1
            return kind is not None

        if not list(islice(walk(path, "", counted), _FILES_LOOKED_AT)):
            raise ValueError(f"There are no images or audio files in '{path}'. For texts, name the table's file.")
        return prefer if prefer and counts.get(prefer) else max(counts, key=counts.__getitem__)
    if not path.is_file():
        raise ValueError(f"There is no folder or file at '{path}'. Check the path.")
    if path.suffix.lower() in FORMATS:
        return "text"
    if kind := _kind(path):
        return kind
    raise ValueError(f"'{path}' is not an image, an audio file or a table ({', '.join(FORMATS)}).")


def _kind(file: Any) -> Modality | None:
    """Of a folder's entry, or of a path, which has all that is asked of one."""
    from vicinal.audio.codec.reading import is_audio
    from vicinal.loading.sources.image_folder import is_image

    return "image" if is_image(file) else "audio" if is_audio(file) else None


def _images(path: Path) -> Data:
    if not path.is_dir():
        return Data(path, "image", vc.Arrays([vc.image.read(path)]), [str(path)])
    folder = vc.ImageFolder(path)
    return Data(path, "image", folder, folder.paths)


def _clips(path: Path, sample_rate: int | None) -> Data:
    if not path.is_dir():
        clip, rate = vc.audio.read(path, sample_rate)
        return Data(path, "audio", vc.Arrays([clip], sample_rate=rate), [str(path)], rate)
    rate = sample_rate or _first_rate(vc.AudioFolder(path, 1).paths)
    folder = vc.AudioFolder(path, rate)
    return Data(path, "audio", folder, folder.paths, rate)


def _first_rate(files: Sequence[str]) -> int:
    for file in files[:_FILES_LOOKED_AT]:
        with suppress(vc.DecodeError):
            return vc.audio.read(file)[1]
    return vc.audio.read(files[0])[1]  # which says why not


def _table(path: Path, input: str | None, label: str | None, encoding: str, needs_labels: bool) -> Data:
    from vicinal.cli.columns import chosen_columns

    input, label = chosen_columns(path, input, label, encoding, needs_labels)
    return Data(path, "text", vc.Table(path, input, label, encoding=encoding), input=input, label=label)
