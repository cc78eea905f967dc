"""The splits within a folder, and how their classes differ."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from vicinal.cli.data import as_typed, packed_kind
from vicinal.core.listing import EVALUATION, TRAINING, visible
from vicinal.loading.sources.folders import some
from vicinal.loading.storage.remote import without_secrets

_SPLIT = re.compile(r"(?:.*[_\-. ])?(train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?|dev|eval)(?![a-z])", re.IGNORECASE)


def splits_in(path: Path) -> dict[str, list[Path]]:
    """Each one's folder, or its tables or shards. Data that isn't split is one split."""
    entries = visible(path) if path.is_dir() else []
    splits: dict[str, list[Path]] = {}
    folders = [entry.name for entry in entries if entry.is_dir()]
    if all(TRAINING.fullmatch(name) or EVALUATION.fullmatch(name) for name in folders):
        splits = {str(path / name): [path / name] for name in folders}
    for entry in () if folders else entries:
        if packed_kind(entry.name) and (found := _SPLIT.match(entry.name)):
            splits.setdefault(f"{path / found[0]}*", []).append(path / entry.name)
    named = {str(paths[0]) if len(paths) == 1 else name: paths for name, paths in splits.items()}
    in_order = sorted(named, key=lambda name: not TRAINING.fullmatch(named[name][0].name))
    return {name: named[name] for name in in_order} or {without_secrets(as_typed(path)): [path]}


def differences(splits: Mapping[str, list[str]]) -> Iterator[str]:
    """Of each split's classes from those of the first one that has any."""
    labelled = [(name, classes) for name, classes in splits.items() if classes]
    for name, classes in labelled[1:]:
        first, expected = labelled[0]
        if lacking := _without(expected, classes):
            yield f"{name} lacks classes that {first} has: {some(lacking)}."
        if extra := _without(classes, expected):
            yield f"{name} has classes that {first} lacks: {some(extra)}."
        if not lacking and not extra and classes != expected:
            yield f"{name} and {first} have the same classes in another order, so their labels don't match."


def _without(names: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [name for name in names if name not in known]
