"""Opening a command's DATA: images or audio in a folder, tar shards, or tables."""

from __future__ import annotations

import os
import re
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
    from vicinal.loading.storage.files import File

Modality = Literal["image", "audio", "text"]
PLURALS: dict[Modality, str] = {"image": "images", "audio": "audio", "text": "texts"}
NOUNS: dict[Modality, str] = {"image": "image", "audio": "clip", "text": "text"}

DATA_HELP = (
    "A folder of images or of audio, one such file, or tar shards or tables: a file, a folder, a pattern or a URL."
)
InputOption = Annotated[
    str | None,
    typer.Option("--input", metavar="COLUMN", help="A table's or a shard's inputs.  [default: the obvious ones]"),
]
LabelOption = Annotated[str | None, typer.Option("--label", metavar="COLUMN", help="A table's or a shard's labels.")]
EncodingOption = Annotated[str, typer.Option(metavar="NAME", help="A table's encoding.")]
SampleRateOption = Annotated[
    int | None, typer.Option(min=1, metavar="HZ", help="Resample audio to this rate.  [default: as it is]")
]

_FILES_LOOKED_AT = 1000


@dataclass(frozen=True)
class Data:
    path: Path
    modality: Modality
    source: Source  # an ImageFolder, an AudioFolder, Shards or a Table; Arrays for one image or clip
    files: Sequence[str] = ()  # each sample's, unless they are in tables or shards
    sample_rate: int | None = None
    input: str | None = None  # the columns of a table
    label: str | None = None

    def name(self, index: int) -> str:
        """A sample's file within its folder, or its place in its table or shard."""
        if not self.files:
            name, whole = self.source.name(index).rpartition(" (sample ")[0], os.path.abspath(self.path)
            folder = whole if self.path.is_dir() else os.path.dirname(whole)
            return name.removesuffix(f" of {whole}").replace(os.path.join(folder, "") * (folder != os.sep), "")
        return os.path.relpath(self.files[index], self.path) if self.path.is_dir() else self.path.name


def open_data(
    path: Path,
    *,
    more: Sequence[Path] = (),
    input: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    sample_rate: int | None = None,
    needs_labels: bool = False,
    prefer: Modality | None = None,
    is_checked: bool = False,
    is_split: bool = False,
) -> Data:
    """With `needs_labels`, a table's labels are looked for, and data without any is refused.

    A folder with both images and audio counts as the kind to `prefer`, or else as the commoner one.
    `more` are further tables or shards. Data that `is_checked` has labels if they are obvious, and may be unreadable.
    The classes of one that `is_split` are left for the caller to compare.
    """
    pattern = [as_typed(each) for each in (path, *more)]
    if first := _first_packed(path, pattern):
        options = {"input": input, "label": label, "sample_rate": sample_rate}
        if packed_kind(first.name) == "shards":
            shards = vc.Shards(pattern, **options)  # type: ignore[arg-type]
            data = Data(path, shards.kind, shards, (), shards.sample_rate, input, label)
        else:
            wants_labels = needs_labels or (None if is_checked else False)
            data = _table(path, pattern, first, input, label, encoding, sample_rate, wants_labels, prefer)
    else:
        modality = modality_of(path, prefer)
        check_options(
            path, modality, {"text": {"--input": input, "--label": label}, "audio": {"--sample-rate": sample_rate}}
        )
        if is_checked and not path.is_dir():
            raise ValueError(f"'{path}' is one file. Give its folder.")
        from vicinal.loading.sources.folders import class_folders, lone_classes

        classes = class_folders(path) if is_split else None if needs_labels else lone_classes(path)
        rate = 1 if is_checked else sample_rate  # a check resamples nothing, and may find no file that tells a rate
        data = _images(path, classes) if modality == "image" else _clips(path, rate, classes)
    if needs_labels and data.source.labels is None:
        way_out = "Name them with --label." if first else "Give a folder with one subfolder for each class."
        raise ValueError(f"'{path}' has no labels. {way_out}")
    return data


def packed_kind(name: str) -> Literal["shards", "table"] | None:
    from vicinal.loading.sources.shards.source import ENDINGS
    from vicinal.loading.sources.table.reading import FORMATS

    return "shards" if name.lower().endswith(ENDINGS) else "table" if name.lower().endswith(tuple(FORMATS)) else None


def as_typed(path: Path) -> str:
    """Path has dropped one of a URL's two slashes, and two of the three after file:."""
    typed = re.sub(r"^([\w+.:-]{2,}:)/", r"\1//", path.as_posix())
    return str(path) if path.exists() else re.sub(r"^file://", "file:///", typed)


def _first_packed(path: Path, pattern: list[str]) -> File | None:
    """The first shard or table, unless DATA is, or holds, images or audio files."""
    from vicinal.loading.sources.shards.source import ENDINGS
    from vicinal.loading.sources.table.source import IN_A_FOLDER
    from vicinal.loading.storage.finding import RETRY_SECONDS, Finder

    if not path.exists() and not re.search(r"[*?\[{]|://", pattern[0]):
        return None
    if path.is_dir():
        with suppress(ValueError):
            if modality_of(path):
                return None
    try:
        first = Finder("DATA", None, RETRY_SECONDS).files(pattern, ENDINGS, *IN_A_FOLDER)[0]
    except FileNotFoundError:
        if path.is_dir():
            return None
        raise
    return first if packed_kind(first.name) else None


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


def _images(path: Path, classes: list[str] | None) -> Data:
    if not path.is_dir():
        return Data(path, "image", vc.Arrays([vc.image.read(path)]), [str(path)])
    folder = vc.ImageFolder(path, classes)
    return Data(path, "image", folder, folder.paths)


def _clips(path: Path, sample_rate: int | None, classes: list[str] | None) -> Data:
    if not path.is_dir():
        clip, rate = vc.audio.read(path, sample_rate)
        return Data(path, "audio", vc.Arrays([clip], sample_rate=rate), [str(path)], rate)
    rate = sample_rate or _first_rate(vc.AudioFolder(path, 1, classes).paths)
    folder = vc.AudioFolder(path, rate, classes)
    return Data(path, "audio", folder, folder.paths, rate)


def _first_rate(files: Sequence[str]) -> int:
    for file in files[:_FILES_LOOKED_AT]:
        with suppress(vc.DecodeError):
            return vc.audio.read(file)[1]
    return vc.audio.read(files[0])[1]  # which says why not


def _table(
    path: Path,
    pattern: list[str],
    first: File,
    input: str | None,
    label: str | None,
    encoding: str,
    sample_rate: int | None,
    wants_labels: bool | None,
    prefer: Modality | None,
) -> Data:
    from vicinal.cli.columns import chosen_columns, column_of_files, first_rows

    sheet = first_rows(first, [name for name in (input, label) if name is not None], encoding)
    if input is None and prefer != "text":
        input = column_of_files(sheet, prefer is not None)
    input, label = chosen_columns(sheet, input, label, wants_labels)
    table = vc.Table(pattern, input, label, encoding=encoding)
    check_options(path, table.kind, {"audio": {"--sample-rate": sample_rate}})
    if sample_rate not in (None, table.sample_rate):
        table = vc.Table(pattern, input, label, encoding=encoding, sample_rate=sample_rate)
    return Data(path, table.kind, table, (), table.sample_rate, input, label)
