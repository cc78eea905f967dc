"""From a file to its cells."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vicinal.loading.sources.table import delimited
from vicinal.loading.sources.table.parquet import opened
from vicinal.loading.sources.table.sheet import ABSENT, Layout, Readable, Sheet, position
from vicinal.loading.storage.files import File, LocalFile

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}


def read_sheet(
    path: str | os.PathLike[str],
    wanted: Sequence[str] = (),
    *,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    only_wanted: bool = False,
) -> Sheet:
    """Read a table that has the `wanted` columns. With `only_wanted`, others may be left out."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise (IsADirectoryError if path.is_dir() else FileNotFoundError)(f"There is no file {path}")
    return sheet_in(path, wanted, encoding, delimiter, only_wanted)


def sheet_in(
    path: Readable, wanted: Sequence[str], encoding: str, delimiter: str | None, only_wanted: bool = True
) -> Sheet:
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise ValueError(f"Cannot read {path} as a table. Save it as one of: {', '.join(FORMATS)}.")
    if kind == "parquet":
        sheet = _parquet(path, wanted if only_wanted else None)
    else:
        text, layout = _decoded(path, kind, encoding)
        sheet = delimited.read(path, text, layout, wanted, delimiter) if kind == "csv" else _jsonl(path, text, layout)
    for name in wanted:
        sheet.position(name)
    return sheet


def _decoded(path: Readable, kind: str, encoding: str) -> tuple[str, Layout]:
    data = path.read_bytes()
    way_out = 'Pass its encoding, such as encoding="cp1252" or encoding="utf-16".'
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as cause:
        line = data.count(b"\n", 0, cause.start) + 1
        raise ValueError(f"Line {line} of {path} is not {encoding}: {cause.reason}. {way_out}") from cause
    except (LookupError, UnicodeError) as cause:
        raise ValueError(f"Cannot read {path} with encoding={encoding!r}: {cause}") from cause
    if "\0" in text[:2]:
        raise ValueError(f"{path} is not {encoding}: it starts with a zero byte. {way_out}")
    if not text.lstrip("\ufeff").strip():
        raise ValueError(f"{path} is empty.")
    newline = re.search(r"\r\n?|\n", text)
    return text.lstrip("\ufeff"), Layout(kind, encoding, text[0] == "\ufeff", newline[0] if newline else "\n")


def _jsonl(path: Readable, text: str, layout: Layout) -> Sheet:
    wanted = 'JSON Lines has an object such as {"text": "..."} on each line.'
    if text.lstrip().startswith("["):
        raise ValueError(f"{path} holds a JSON array. {wanted} pandas writes that with lines=True.")
    rows, lines = list[dict[str, Any]](), []
    # Not `splitlines`: a JSON string may hold U+2028 and the like as they are.
    for line, typed in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if typed.strip():
            try:
                rows.append(json.loads(typed))
                if not isinstance(rows[-1], dict):
                    raise ValueError(f"it is a {type(rows[-1]).__name__}")
            except (ValueError, RecursionError) as cause:
                problem = f"Line {line} of {path} is not a JSON object ({getattr(cause, 'msg', cause)})"
                raise ValueError(f"{problem}. {wanted}") from cause
            lines.append(line)
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) * len(rows) > 10 * len(text) + 10**6:
        raise ValueError(f"{path} is no table: its {len(rows):,} lines have {len(names):,} different keys.")
    return Sheet(path, layout, names, [[row.get(name, ABSENT) for row in rows] for name in names], lines)


def _parquet(path: Readable, only: Sequence[str] | None) -> Sheet:
    with opened(path if isinstance(path, File) else LocalFile(str(path))) as file:
        names = file.schema_arrow.names
        chosen = None if only is None else list({names[position(path, names, name)]: 0 for name in only})
        table = file.read(columns=chosen, use_threads=False)
        columns = [column.to_pylist() for column in table.columns]
    return Sheet(path, Layout("parquet", schema=table.schema), table.column_names, columns)
