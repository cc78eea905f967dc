"""Tables of texts. The record holds each new text, and the table is written from it at the end."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from vicinal.core.errors import RowError
from vicinal.loading.sources.table import Sheet
from vicinal.loading.sources.table.named_files import kind_of_paths
from vicinal.loading.sources.table.reading import FORMATS
from vicinal.loading.sources.table.rewriting import can_hold, rewrite
from vicinal.writing.output import Line, Output, Places
from vicinal.writing.recipe import ORIGINAL, Item, Recipe, Result, Sample
from vicinal.writing.run import DataSet, Made, Progress

_CHUNK_ITEMS, _CHUNK_CHARACTERS = 1024, 1 << 20
_LOOKED_AT = 100  # cells
# Spreadsheets also take the full-width forms of these signs.
_FORMULA = re.compile(r"(?:[^\S\t\r]*([\t\r]))?\s*([=+\-@\uff1d\uff0b\uff0d\uff20])?")


class Texts(DataSet):
    def __init__(self, recipe: Recipe, sheet: Sheet, column: str) -> None:
        self.recipe, self._sheet, self._column = recipe, sheet, sheet.position(column)
        self._cells = sheet.columns[self._column]
        if not any(type(cell) is str for cell in self._cells):
            raise ValueError(f"{sheet.path} has no texts in its column {column!r}.")
        if kind := kind_of_paths(self._cells[:_LOOKED_AT]):
            problem = f"The column {column!r} of {sheet.path} holds the paths of {kind} files, and not texts"
            raise ValueError(f"{problem}. To augment those files, give their folder.")

    def __len__(self) -> int:
        return len(self._cells)

    def places(self, out: Path) -> Places:
        """`out` is the new table, or a folder for it."""
        path = Path(str(self._sheet.path))
        if out.is_dir() or not out.suffix:
            out = out / path.name
        elif FORMATS.get(out.suffix.lower()) != FORMATS.get(path.suffix.lower()):
            raise ValueError(f"The output has the input's format. End '{out}' in {path.suffix}, or name a folder.")
        if out.exists() and os.path.samefile(out, path):
            raise ValueError(f"The output '{out}' is the input. Name another file.")
        return Places.of_file(out)

    def identity(self, progress: Progress) -> Line:
        with open(str(self._sheet.path), "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return {"input": digest, "column": self._sheet.names[self._column], "encoding": self._sheet.layout.encoding}

    def chunks(self, start: int, stop: int) -> Iterator[range]:
        size, each = 0, self.recipe.items_per_sample
        for position in range(start, stop):
            size += len(cell) if type(cell := self._cells[position // each]) is str else 0
            if position + 1 - start >= _CHUNK_ITEMS or size >= _CHUNK_CHARACTERS or position + 1 == stop:
                yield range(start, position + 1)
                start, size = position + 1, 0

    def make(self, items: Sequence[Item], output: Output) -> list[Made]:
        edited = [item for item in items if item.copy != ORIGINAL and type(self._cells[item.sample]) is str]
        try:
            texts = [Sample(self._cells[item.sample]) for item in edited]
            results = dict(zip(edited, self.recipe.applied(edited, texts) if edited else (), strict=True))
        except RowError as cause:
            raise ValueError(f"Cannot augment {self._sheet.place(edited[cause.row].sample)}: {cause}") from cause
        return [Made(self._line(item, results.get(item))) for item in items]

    def _line(self, item: Item, result: Result | None) -> Line:
        sheet, cell = self._sheet, self._cells[item.sample]
        source = f"row {item.sample + 1}" if sheet.lines is None else f"line {sheet.lines[item.sample]}"
        line: Line = {"row": item.sample * self.recipe.items_per_sample + item.copy + self.recipe.keeps_originals}
        if result is None:
            note = None if type(cell) is str else "no text to edit"
        elif sheet.layout.format == "csv" and becomes_formula(cell, result.input):
            note = "not edited, as the cell would have become a formula"
        elif not can_hold(sheet.layout, cell, result.input):
            note = "not edited, as the file could not hold the new text"
        else:
            return line | self.recipe.origin(item, source, result.drawn) | {"text": result.input}
        return line | self.recipe.origin(item, source) | ({"notes": [note]} if note else {})

    def finish(self, output: Output, progress: Progress) -> None:
        lines = progress(output.lines(), len(self) * self.recipe.items_per_sample, "Writing")
        with open(staged := output.staged("table"), "wb") as file:
            rewrite(self._sheet, self._column, ((line["sample"], line.get("text")) for line in lines), file)
        output.place(staged, output.places.out.name)


def becomes_formula(old: str, new: str) -> bool:
    """Whether the new text starts with a sign that makes a spreadsheet run it, and the old one didn't."""
    if new[:1].isalnum():
        return False
    before, after = (_FORMULA.match(text).groups() for text in (old, new))  # type: ignore[union-attr]
    return any(sign not in (None, earlier) for earlier, sign in zip(before, after, strict=True))
