"""Which of a table's columns hold its inputs and labels, where the user didn't say."""

from collections.abc import Sequence
from typing import Any, NoReturn

from vicinal.loading.sources.table import Layout, Sheet
from vicinal.loading.sources.table.named_files import kind_of_paths
from vicinal.loading.sources.table.parquet import ParquetTable
from vicinal.loading.sources.table.reading import FORMATS, sheet_in
from vicinal.loading.storage.files import File

_TEXT_NAMES = ("text", "sentence", "utterance", "review", "content", "message", "comment", "tweet")
_LABEL_NAMES = ("label", "labels", "class", "category", "intent", "sentiment", "target")
_ROWS_LOOKED_AT = 1000
_MOST_WORDS_IN_A_NAME = 3


def first_rows(file: File, wanted: Sequence[str], encoding: str) -> Sheet:
    """Enough to choose columns by. Cells that hold files' bytes are not read, and stand as one empty bytes object."""
    if FORMATS.get(file.suffix) != "parquet":
        return sheet_in(file, wanted, encoding, None)
    table = ParquetTable(file)
    columns = [[b""] if table.holds_bytes(name) else table.first_cells(name) for name in table.names]
    return Sheet(file, Layout("parquet"), table.names, columns)


def column_of_files(sheet: Sheet, is_preferred: bool) -> str | None:
    """That holds pictures or sounds, or their paths. Paths beside sentences count only if files are asked for."""
    columns = {name: cells[:_ROWS_LOOKED_AT] for name, cells in zip(sheet.names, sheet.columns, strict=True)}
    found = [name for name, cells in columns.items() if cells == [b""]]
    if not found and (is_preferred or not any(map(_has_sentences, columns.values()))):
        found = [name for name, cells in columns.items() if kind_of_paths(cells)]
    if len(found) > 1:
        _refuse(sheet, "inputs", "--input")
    return found[0] if found else None


def chosen_columns(
    sheet: Sheet, input: str | None, label: str | None, needs_labels: bool | None = False
) -> tuple[str, str | None]:
    """The given columns, and any that is needed and obvious. Where none is, the error lists them all.

    If `needs_labels` is None, a column is taken for them only if its name says so.
    """
    given = [name for name in (input, label) if name is not None]
    taken = [sheet.position(name) for name in given]
    free = {
        name: cells for at, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True)) if at not in taken
    }
    if input is None:
        input = _texts(sheet, free)
        del free[input]
    if label is None and needs_labels:
        label = _labels(sheet, free)
    elif label is None and needs_labels is None:
        label = next(iter(_named(free, _LABEL_NAMES[:1]) or _named(free, _LABEL_NAMES)), None)
    return input, label


def _texts(sheet: Sheet, free: dict[str, list[Any]]) -> str:
    if not any(isinstance(cell, str) for cells in free.values() for cell in cells):
        raise ValueError(f"{sheet.path} has no rows with texts, which this command or pipeline needs.")
    wordy = [name for name, cells in free.items() if _has_sentences(cells[:_ROWS_LOOKED_AT])]
    found = _named(free, _TEXT_NAMES[:1]) or _named(wordy or free, _TEXT_NAMES) or wordy or list(free)
    if len(found) != 1:
        _refuse(sheet, "texts", "--input")
    # In a list of sentences, the first one with a comma would pass for the header.
    may_be_prose = sheet.path.suffix.lower() == ".txt" and len(sheet.names) > 1 and sheet.layout.delimiter in ",;"
    is_sentence = sheet.layout.format == "csv" and len(found[0].split()) > _MOST_WORDS_IN_A_NAME
    if is_sentence or (may_be_prose and not _named(sheet.names, _TEXT_NAMES + _LABEL_NAMES)):
        raise ValueError(
            f"{sheet.path} seems to have no header: {found[0]!r:.80} would be a column's name. "
            "Add a line that names the columns, or give that name with --input."
        )
    return found[0]


def _labels(sheet: Sheet, free: dict[str, list[Any]]) -> str:
    repeating = [name for name, cells in free.items() if 1 < len(set(map(str, cells))) <= len(cells) / 2]
    found = _named(free, _LABEL_NAMES[:1]) or _named(free, _LABEL_NAMES) or repeating
    if len(found) != 1:
        _refuse(sheet, "labels", "--label")
    return found[0]


def _named(names: Sequence[str] | dict[str, Any], usual: Sequence[str]) -> list[str]:
    return [name for name in names if name.strip().casefold() in usual]


def _has_sentences(cells: list[Any]) -> bool:
    """Most cells have several words that start with a letter, as dates and codes don't."""
    words = (sum(word[0].isalpha() for word in cell.split()) for cell in cells if isinstance(cell, str))
    return sum(count > 2 for count in words) > len(cells) / 2


def _refuse(sheet: Sheet, what: str, option: str) -> NoReturn:
    listed = ", ".join(f"{name!r:.80}" for name in sheet.names[:50]) + ", ..." * (len(sheet.names) > 50)
    raise ValueError(
        f"Name the column of {sheet.path} that holds the {what}, with {option}. Its columns are: {listed}."
    )
