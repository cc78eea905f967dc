"""Finding samples and classes in a folder."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.listing import EVALUATION, TRAINING, IsSample, visible, walk
from vicinal.loading.storage.paths import Paths


class Listing(NamedTuple):
    paths: Paths
    labels: Ints | None
    classes: list[str]


def sort_classes(names: Sequence[str]) -> list[str]:
    """Whole numbers by value, before the other names in the order of their characters."""
    return sorted(names, key=lambda name: (0, int(name), name) if name.isdecimal() else (1, 0, name))


def checked_folder(owner: str, path: str | os.PathLike[str]) -> Path:
    root = Path(path).expanduser()
    if not root.is_dir():
        kind = NotADirectoryError if root.exists() else FileNotFoundError
        raise kind(f"{owner}: there is no folder {root}")
    return Path(os.path.abspath(root))


def all_files(root: Path, is_sample: IsSample) -> list[str]:
    """The samples at any depth, relative to the root."""
    return [relative[1:] for relative in walk(root, "", is_sample, ())]


def list_folder(owner: str, root: Path, classes: Sequence[Any] | None, is_sample: IsSample) -> Listing:
    """Class folders, or a flat folder without labels."""
    root = checked_folder(owner, root)
    folders = class_folders(root)
    loose = [entry.name for entry in visible(root) if not entry.is_dir() and is_sample(entry)]
    counts: list[int] = []

    def in_classes() -> Iterator[str]:
        for folder in folders:
            found = list(walk(root / folder, folder, is_sample, (os.path.realpath(root),)))
            counts.append(len(found))
            yield from found

    paths = Paths(str(root), in_classes())
    if loose and paths:
        problem = f"{root} holds both class folders and files with no class, such as {loose[0]}"
        raise ValueError(f"{owner}: {problem}. Move those into a class folder, or out of this one.")
    if not loose and not paths:
        raise ValueError(f"{owner}: found no samples in {root}. Pass the folder that holds them or their classes.")
    if loose:
        return Listing(Paths(str(root), loose), None, [] if classes is None else given_classes(owner, classes))
    if classes is None:
        _check_splits(owner, root, folders)
    names = folders if classes is None else given_classes(owner, classes)
    numbers = {name: number for number, name in enumerate(names)}
    unknown = [folder for folder, count in zip(folders, counts, strict=True) if count and folder not in numbers]
    if unknown:
        raise ValueError(
            f"{owner}: {root} has classes that classes= lacks: {some(unknown)}. Add them, or remove their folders."
        )
    return Listing(paths, np.repeat([numbers.get(folder, -1) for folder in folders], counts), names)


def class_folders(root: Path) -> list[str]:
    return sort_classes([entry.name for entry in visible(root) if entry.is_dir()])


def given_classes(owner: str, classes: Sequence[Any]) -> list[str]:
    if isinstance(classes, str | Set | Mapping):
        checks.refuse(owner, "classes", "a list of names, in the order of their labels", classes)
    names = [str(name) for name in classes]
    if len(set(names)) < len(names):
        checks.refuse(owner, "classes", "a list with no name twice", names)
    return names


def lone_classes(root: Path) -> list[str] | None:
    """`classes=` for a user who never compares labels, so that a split such as `val` need not match its `train`."""
    return (class_folders(root) or None) if root.is_dir() and EVALUATION.fullmatch(root.absolute().name) else None


def _check_splits(owner: str, root: Path, folders: list[str]) -> None:
    """Refuse the two mistakes that give wrong labels and no other sign."""
    training = [name for name in folders if TRAINING.fullmatch(name)]
    if (
        training
        and all(name in training or EVALUATION.fullmatch(name) for name in folders)
        and (len(folders) > 1 or class_folders(root / training[0]))
    ):
        problem = f"the folders in {root} ({some(folders)}) look like splits, not classes"
        raise ValueError(f"{owner}: {problem}. Pass one of them, or pass classes= if they are classes.")
    if not EVALUATION.fullmatch(root.name) or not os.access(root.parent, os.R_OK):
        return
    siblings = {
        name: class_folders(root.parent / name)
        for name in class_folders(root.parent)
        if _is_training_twin(name, root.name)
    }
    differing = [name for name, classes in siblings.items() if classes and classes != folders]
    if differing and folders not in siblings.values():
        train, different = root.parent / differing[0], sort_classes(list(set(folders) ^ set(siblings[differing[0]])))
        problem = f"{root} and {train} differ in the classes {some(different)}, so their labels would not match"
        raise ValueError(f"{owner}: {problem}. Pass classes={owner}({str(train)!r}).classes.")


def _is_training_twin(name: str, evaluation: str) -> bool:
    """`train` is, and so is `seg_train` for `seg_test`; `cats_train` for `dogs_test` is not."""
    match, other = TRAINING.fullmatch(name), EVALUATION.fullmatch(evaluation)
    return (
        match is not None
        and other is not None
        and name != evaluation
        and (match[1] or "").lower() == (other[1] or "").lower()
    )


def some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
