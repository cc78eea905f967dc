"""From the values in a column, or in a shard's members, to labels."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array
from vicinal.loading.sources.folders import given_classes, some, sort_classes

_NUMBER = re.compile(r"[-+]?\d{1,18}(\.\d+)?")
_MOST_NUMBERED = 1_000_000  # classes that get their numbers as names
_MOST_WORDS_IN_A_NAME = 2


class Column(NamedTuple):
    values: list[Any]
    codes: Array  # each sample's place in `values`. One with -1 gets the label -1
    name: str = ""


def joined(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    seen: dict[tuple[type, Any], tuple[int, Any]] = {}

    def code(value: Any) -> int:
        return seen.setdefault((type(value), value if isinstance(value, Hashable) else id(value)), (len(seen), value))[
            0
        ]

    codes = [np.array([*map(code, column.values), -1], np.int32)[column.codes] for column in columns]
    return Column([value for _, value in seen.values()], np.concatenate(codes), columns[0].name)


def labels_and_classes(
    owner: str,
    whole: str,
    column: Column,
    place: Callable[[int], str],
    classes: Sequence[Any] | None,
    *,
    keeps_numbers: bool = False,
    takes_texts: bool = False,
) -> tuple[Array, list[str]]:
    """Each sample's class by its number. Fractions are targets for regression, and have no classes.

    With `keeps_numbers`, whole numbers are the labels themselves, and `classes` may name them.
    With `takes_texts`, captions and transcripts stay as they are.
    """
    values, codes, kinds = column.values, column.codes, set(map(type, column.values))
    names = [value.strip() if type(value) is str else _name(value) for value in values]

    def place_of(name: str | None) -> str:
        return place(int(np.argmax(codes == names.index(name))))

    if not all(names):
        name = next(name for name in names if not name)
        found = (
            "no label" if name == "" else f"the label {values[names.index(name)]!r:.60}, which is no name or number,"
        )
        raise ValueError(f"{owner}: {place_of(name)} has {found} in {column.name!r}. Give it one, or remove the row.")
    found_names = {name for name in names if name}
    ordered = None if classes is None else given_classes(owner, classes)
    if ordered is None and float in kinds and kinds <= {int, float} and any(value % 1 for value in values):
        return np.array([*values, -1], np.float32)[codes], []
    if ordered is None and takes_texts and _are_sentences(found_names, len(codes)):
        return np.array([*names, ""], np.dtypes.StringDType())[codes], []
    if keeps_numbers and kinds == {int} and not found_names <= set(ordered or ()):
        low, high = min(values), max(values)
        if low >= -(2**63) and high < 2**63 if ordered is None else low >= 0 and high < len(ordered):
            numbered = list(map(str, range(high + 1))) if low >= 0 and high < _MOST_NUMBERED else []
            return np.array([*values, -1], np.int64)[codes], ordered or numbered
    if ordered is None:
        ordered = _sorted(list(found_names))
        if twins := _spelt_alike(ordered):
            first, second = (f"{name!r} ({place_of(name)})" for name in twins)
            way_out = "Spell them alike, or list both in classes= if they are two classes."
            raise ValueError(f"{owner}: the labels {first} and {second} look like one class. {way_out}")
    if unknown := found_names.difference(ordered):
        problem = f"{whole} has classes that classes= lacks: {some(_sorted(list(unknown)))}"
        raise ValueError(f"{owner}: {problem}. Add them, or remove their samples.")
    numbers: dict[Any, int] = {name: number for number, name in enumerate(ordered)}
    return np.array([*(numbers[name] for name in names), -1], np.int64)[codes], ordered


def _name(value: Any) -> str | None:
    if value is None or value is ... or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if isinstance(value, list | dict | bytes) else str(value)


def _are_sentences(names: set[str], samples: int) -> bool:
    """Most have several words, and few come twice."""
    return (
        len(names) > samples / 2 and sum(len(name.split()) > _MOST_WORDS_IN_A_NAME for name in names) > len(names) / 2
    )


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
