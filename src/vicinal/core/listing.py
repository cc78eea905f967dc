"""Finding files in a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

_SYSTEM_FOLDERS = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_MAX_DEPTH = 100
# The names of splits.
TRAINING = re.compile(r"(.*[_\-. ])?train(ing)?([_\-. \d].*|set)?", re.IGNORECASE)
EVALUATION = re.compile(r"(.*[_\-. ])?(val|valid|validation|test|testing|dev|eval)([_\-. \d].*|set)?", re.IGNORECASE)

IsSample = Callable[["os.DirEntry[str]"], bool]


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _SYSTEM_FOLDERS


def visible(folder: Path) -> list["os.DirEntry[str]"]:
    with os.scandir(folder) as entries:
        shown = (entry for entry in entries if is_visible(entry.name))
        return sorted(shown, key=lambda entry: entry.name)


def walk(folder: Path, relative: str, is_sample: IsSample, parents: tuple[str, ...] = ()) -> Iterator[str]:
    """The samples at any depth, with `relative` for the folder's part of their paths."""
    real = os.path.realpath(folder)
    if real in parents:  # a link back up, whose files are listed already
        return
    if len(parents) > _MAX_DEPTH:
        raise ValueError(f"Folders are nested more than {_MAX_DEPTH} deep in {parents[0]}")
    for entry in visible(folder):
        if entry.is_dir():
            yield from walk(folder / entry.name, relative + os.sep + entry.name, is_sample, (*parents, real))
        elif is_sample(entry):
            yield relative + os.sep + entry.name


def is_sample_file(
    entry: "os.DirEntry[str]", endings: tuple[str, ...], other_endings: tuple[str, ...], signatures: re.Pattern[bytes]
) -> bool:
    """By its name if that says, and else by its first bytes."""
    name = entry.name.lower()
    if "." in name and name.rpartition(".")[2] in endings:
        return entry.is_file() or not os.path.exists(entry)  # a broken link is a sample that can't be read
    if name.endswith(other_endings) or not entry.is_file():
        return False
    with open(entry, "rb") as file:
        return signatures.match(file.read(16)) is not None
