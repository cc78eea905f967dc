"""A table's cells as they were typed, and what it takes to write them back in the same layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vicinal.loading.storage.files import File

Readable = Path | File

ABSENT: Any = ...  # the cell of a JSON object that lacks the key
_MOST_LISTED = 50


@dataclass(frozen=True)
class Layout:
    format: str  # "csv", whatever its delimiter, "jsonl" or "parquet"
    encoding: str = "utf-8"
    has_bom: bool = False  # one that `encoding` doesn't write by itself
    newline: str = "\n"
    delimiter: str = ","
    quoting: bool = True  # False where a quotation mark is a character like any other
    preamble: str = ""  # the lines above the header
    schema: Any = None  # PyArrow's, of the columns that were read


@dataclass(frozen=True)
class Sheet:
    path: Readable
    layout: Layout
    names: list[str]
    columns: list[list[Any]]  # each has a cell for every row. Empty rows are left out
    lines: Sequence[int] | None = None  # on which each row starts

    def column(self, name: str) -> list[Any]:
        return self.columns[self.position(name)]

    def position(self, name: str) -> int:
        return position(self.path, self.names, name)

    def place(self, row: int) -> str:
        return place(self.path, self.lines, row)


def place(path: object, lines: Sequence[int] | None, row: int) -> str:
    return f"row {row + 1} of {path}" if lines is None else f"line {lines[row]} of {path}"


def matches(names: Sequence[str], name: str) -> list[int]:
    """The columns of that name, or else those that differ only in case and in the spaces around them."""
    exact = [at for at, other in enumerate(names) if other == name]
    return exact or [at for at, other in enumerate(names) if other.strip().casefold() == name.strip().casefold()]


def position(path: object, names: Sequence[str], name: str) -> int:
    found = matches(names, name)
    if len(found) > 1:
        raise ValueError(f"{path} has {len(found)} columns named {name!r}. Rename all but one.")
    if not found:
        listed = ", ".join(f"{other!r:.80}" for other in names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
        raise ValueError(f"{path} has no column {name!r}. Its columns are: {listed}.")
    return found[0]
