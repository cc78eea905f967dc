"""CSV and TSV. The names of the wanted columns tell the header from a title, and with it the delimiter."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from vicinal.loading.sources.table.sheet import Layout, Readable, Sheet, matches, position

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100  # lines
_LARGEST_CELL = 2**31 - 1


class _Header(NamedTuple):
    found: int  # of the wanted columns
    names: list[str]
    line: int  # how many come before it
    delimiter: str
    padded: bool  # a space follows each delimiter


def read(path: Readable, text: str, layout: Layout, wanted: Sequence[str], delimiter: str | None) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
    lines = io.StringIO(text, newline="").readlines()
    delimiters = delimiter or ("\t" if path.suffix.lower() in (".tsv", ".tab") else "") + _DELIMITERS
    headers = [header for mark in dict.fromkeys(delimiters) for header in _headers(lines, mark, wanted)]
    if not headers:
        raise ValueError(f"{path} has no header in its first {_HEADER_WITHIN} lines.")
    best = max(headers, key=_rank)
    for name in wanted:
        position(path, best.names, name)
    layout = replace(layout, preamble="".join(lines[: best.line]))
    errors = []
    # The header of a single column shows no delimiter, so the rows must.
    for mark in (header.delimiter for header in headers if _rank(header) == _rank(best)):
        read_as = _tab_separated if mark == "\t" == best.delimiter else _sheet
        try:
            return read_as(path, lines, best, replace(layout, delimiter=mark))
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _rank(header: _Header) -> tuple[int, ...]:
    """The first row with the most wanted names. Failing any, the first that has several cells and so is no title."""
    several = not header.found and sum(bool(name.strip()) for name in header.names) > 1
    return header.found, several, -header.line, len(header.names)


def _headers(lines: list[str], delimiter: str, wanted: Sequence[str]) -> Iterator[_Header]:
    """The rows that may be the header."""
    begun = set[tuple[int, bool]]()  # the shapes of the full rows since the last empty one
    for line in range(min(len(lines), _HEADER_WITHIN)):
        if not lines[line].strip(' \t\r\n"' + delimiter):
            begun.clear()
            continue
        row = lines[line : line + 3]  # a name may hold a line break
        names = next(csv.reader(row, delimiter=delimiter))
        padded = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        names = next(csv.reader(row, delimiter=delimiter, skipinitialspace=True)) if padded else names
        found = sum(bool(matches(names, name)) for name in wanted)
        # Inside a table, one cell that reads like a wanted name is only a value.
        if found > 1 or (len(names), padded) not in begun:
            yield _Header(found, names, line, delimiter, padded)
            if wanted and found == len(wanted):
                return
        if len(names) > 1 and all(map(str.strip, names[1:])):
            begun.add((len(names), padded))


def _tab_separated(path: Readable, lines: list[str], header: _Header, layout: Layout) -> Sheet:
    """Many programs write tabs between cells and never quote. Their stray quotation marks must not join rows."""
    try:
        quoted = _sheet(path, lines, header, layout)
    except ValueError:
        with suppress(ValueError):
            return _sheet(path, lines, header, replace(layout, quoting=False))
        raise
    if any("\t" in cell for column in quoted.columns for cell in column):
        with suppress(ValueError):
            return _sheet(path, lines, header, replace(layout, quoting=False))
    return quoted


def _sheet(path: Readable, lines: list[str], header: _Header, layout: Layout) -> Sheet:
    reader = csv.reader(
        islice(lines, header.line, None),
        delimiter=layout.delimiter,
        quoting=csv.QUOTE_MINIMAL if layout.quoting else csv.QUOTE_NONE,
        skipinitialspace=header.padded,
        strict=True,
    )
    rows, numbers, width, line = list[list[str]](), [], len(header.names), header.line + 1
    # Files that were joined end to end bring their headers along.
    repeats = [header.names, ["\ufeff" + header.names[0], *header.names[1:]]] if width > 1 else []
    try:
        for row in reader:
            if "".join(row).strip() and not (rows and row in repeats):
                if len(row) != width:
                    if width == 1 or "".join(row[width:]).strip() or not layout.quoting:
                        raise ValueError(
                            f"Line {line} of {path} has {len(row)} cells, but the header has {width}. "
                            f"Put quotation marks around a text that holds {layout.delimiter!r}."
                        )
                    row = row[:width] + [""] * (width - len(row))
                rows.append(row)
                numbers.append(line)
            line = header.line + reader.line_num + 1
    except csv.Error as cause:
        raise ValueError(
            f"The quotation marks of the row at line {line} of {path} don't match ({cause}). "
            'A cell that starts with " must end with one, and any inside it must be doubled.'
        ) from cause
    return Sheet(path, layout, header.names, [[row[at] for row in rows[1:]] for at in range(width)], numbers[1:])
