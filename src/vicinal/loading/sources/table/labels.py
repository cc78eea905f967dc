"""From a column's cells to labels."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.loading.sources.folders import given_classes, some, sort_classes
from vicinal.loading.sources.table.sheet import ABSENT, Sheet

_NUMBER = re.compile(r"[-+]?\d{1,18}(\.\d+)?")


def labels_and_classes(sheet: Sheet, column: str, classes: Sequence[Any] | None) -> tuple[Array, list[str]]:
    """Each row's class by its number. Fractions in a typed column are targets for regression, and have no classes."""
    cells = sheet.column(column)
    names = [cell.strip() if type(cell) is str else _name(cell) for cell in cells]
    if not all(names):
        row = next(row for row, name in enumerate(names) if not name)
        found = "no label" if names[row] == "" else f"the label {cells[row]!r:.60}, which is no name or number,"
        raise ValueError(f"Table: {sheet.place(row)} has {found} in {column!r}. Give it one, or remove the row.")
    kinds = set(map(type, cells))
    if classes is None and float in kinds and kinds <= {int, float} and any(cell % 1 for cell in cells):
        return np.array(cells, np.float32), []
    found_names = {name for name in names if name}
    ordered = _sorted(list(found_names)) if classes is None else given_classes("Table", classes)
    if classes is None and (twins := _spelt_alike(ordered)):
        first, second = (f"{name!r} ({sheet.place(names.index(name))})" for name in twins)
        way_out = "Spell them alike, or list both in classes= if they are two classes."
        raise ValueError(f"Table: the labels {first} and {second} look like one class. {way_out}")
    if unknown := found_names.difference(ordered):
        problem = f"{sheet.path} has classes that classes= lacks: {some(_sorted(list(unknown)))}"
        raise ValueError(f"Table: {problem}. Add them, or remove their rows.")
    numbers: dict[Any, int] = {name: number for number, name in enumerate(ordered)}
    return np.array([numbers[name] for name in names], np.int64), ordered


def _name(cell: Any) -> str | None:
    if cell is None or cell is ABSENT or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return None if isinstance(cell, list | dict | bytes) else str(cell)


def _spelt_alike(names: list[str]) -> tuple[str, str] | None:
    """Two that differ only as "Yes" and "yes" do, or "1" and "1.0"."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.casefold().removesuffix(".0"), name)) != name:
            return other, name
    return None


def _sorted(names: list[str]) -> list[str]:
    """As folders sort, but -1 comes before 0 where all are numbers."""
    names = sort_classes(names)
    return sorted(names, key=float) if all(map(_NUMBER.fullmatch, names)) else names
