"""Writing a table's rows again with new texts in one column. All else is copied from the file as it was typed."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from typing import BinaryIO

from vicinal.core.extras import require
from vicinal.loading.sources.table.sheet import Layout, Sheet

Rows = Iterable[tuple[int, str | None]]  # each one's row in the sheet, and its new text if it has one

_LINE_END = re.compile(r"\r\n?|\n")
_BETWEEN_JSON = re.compile(r"[\s{:,]*")
_DECODER = json.JSONDecoder()
_ROW_GROUP = 1 << 16


def can_hold(layout: Layout, old: str, new: str) -> bool:
    """Whether `new` would be read back as it is, in place of `old`."""
    if layout.format == "jsonl":
        return True
    if not layout.quoting and new != old:
        looks_quoted = new.startswith('"') and (new.endswith('"') or not old.startswith('"'))
        if looks_quoted or _breaks_cell(new, layout):
            return False
    return _is_encodable(new, layout)


def rewrite(sheet: Sheet, column: int, rows: Rows, file: BinaryIO) -> None:
    layout = sheet.layout
    if sheet.lines is None:
        return _parquet(sheet, sheet.names[column], rows, file)
    text = sheet.path.read_bytes().decode(layout.encoding).lstrip("\ufeff")
    lines, starts = io.StringIO(text, newline="").readlines(), sheet.lines
    find, spelled = (_csv_cell, _csv_text) if layout.format == "csv" else (_json_value, _json_text)

    @lru_cache(maxsize=1)
    def typed(row: int) -> str:
        breaks = sum(len(_LINE_END.findall(cells[row])) for cells in sheet.columns) if layout.format == "csv" else 0
        return "".join(lines[starts[row] - 1 : starts[row] + breaks]).rstrip("\r\n")

    encode: Callable[[str], bytes] = codecs.getincrementalencoder(layout.encoding)().encode
    file.write(encode("\ufeff" * layout.has_bom + "".join(lines[: starts[0] - 1])))
    for row, new in rows:
        line = typed(row)
        if new is not None and new != sheet.columns[column][row]:
            start, end = find(line, sheet, row, column)
            line = line[:start] + spelled(new, line[start:end], layout) + line[end:]
        file.write(encode(line + layout.newline))


def _csv_cell(line: str, sheet: Sheet, row: int, column: int) -> tuple[int, int]:
    """The cells are known, so each is looked for in its two spellings and nothing is parsed again."""
    start = end = 0
    for number, cells in enumerate(sheet.columns[: column + 1]):
        at = line.index(sheet.layout.delimiter, end) + 1 if number else 0
        quoted = _quoted(cells[row])
        is_quoted = sheet.layout.quoting and line[at:].lstrip(" ").startswith(quoted)
        start = line.index(quoted if is_quoted else cells[row], at)
        end = start + len(quoted if is_quoted else cells[row])
    return start, end


def _csv_text(new: str, old: str, layout: Layout) -> str:
    # Programs that put tabs between cells often take a quotation mark within one as it is.
    has_mark = new.startswith('"') if layout.delimiter == "\t" else '"' in new
    loses_spaces = new.startswith(" ") and not old.startswith(" ")
    needs_quotes = old.startswith('"') or has_mark or loses_spaces or _breaks_cell(new, layout)
    return _quoted(new) if layout.quoting and needs_quotes else new


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _breaks_cell(text: str, layout: Layout) -> bool:
    return layout.delimiter in text or "\n" in text or "\r" in text


def _json_value(line: str, sheet: Sheet, row: int, column: int) -> tuple[int, int]:
    """Of a key that comes twice, the last counts, as it does in reading."""

    def skipped(at: int) -> int:
        return _BETWEEN_JSON.match(line, at).end()  # type: ignore[union-attr]

    found, at = (0, 0), skipped(0)
    while line[at] != "}":
        key, at = _DECODER.raw_decode(line, at)
        start = len(line) - len(line[line.index(":", at) + 1 :].lstrip())
        end = _DECODER.raw_decode(line, start)[1]
        found, at = (start, end) if key == sheet.names[column] else found, skipped(end)
    return found


def _json_text(new: str, old: str, layout: Layout) -> str:
    return json.dumps(new, ensure_ascii=old.isascii() or not _is_encodable(new, layout))


def _is_encodable(text: str, layout: Layout) -> bool:
    try:
        text.encode(layout.encoding)
    except UnicodeError:
        return False
    return True


def _parquet(sheet: Sheet, name: str, rows: Rows, file: BinaryIO) -> None:
    """The other columns never leave Arrow, so they keep their types."""
    parquet, arrow = (require(module, "parquet", "Writing Parquet") for module in ("pyarrow.parquet", "pyarrow"))
    old, rows = sheet.column(name), iter(rows)
    try:
        with parquet.ParquetFile(sheet.path) as original:
            table = original.read()
        column = table.schema.get_field_index(name)
        field = table.field(column)
        if arrow.types.is_dictionary(field.type):  # whose indices may be too narrow for the new texts
            field = field.with_type(arrow.dictionary(arrow.int32(), field.type.value_type))
        with parquet.ParquetWriter(file, table.schema.set(column, field)) as writer:
            while group := list(islice(rows, _ROW_GROUP)):
                texts = arrow.array([old[row] if new is None else new for row, new in group], field.type)
                part = table.slice(first := group[0][0], group[-1][0] + 1 - first)
                writer.write_table(part.take([row - first for row, _ in group]).set_column(column, field, texts))
    except arrow.ArrowException as cause:
        raise ValueError(f"Cannot write the columns of {sheet.path} as Parquet: {cause}") from cause
