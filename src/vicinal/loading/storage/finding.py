"""From what a user typed to files: a path, a folder, a glob, brace ranges, or a list of those; here or remote."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product
from math import prod
from pathlib import Path
from typing import Any, TypeVar

from vicinal.core import checks
from vicinal.core.listing import EVALUATION, TRAINING, is_visible, walk
from vicinal.loading.storage.files import File, LocalFile
from vicinal.loading.storage.remote import Remote, RemoteFile, is_url, without_secrets

Item = TypeVar("Item")
Result = TypeVar("Result")
Pattern = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

RETRY_SECONDS = 120
_BRACES = re.compile(r"\{(\d{1,18}\.\.\d{1,18}|[^{},]*(?:,[^{},]*)+)\}")
_MOST_FILES = 1_000_000
_FILES_AT_ONCE = 8


class Finder:
    def __init__(self, owner: str, storage_options: Mapping[str, Any] | None, retry_seconds: float) -> None:
        if not isinstance(storage_options, Mapping | None):
            checks.refuse(owner, "storage_options", "a dict of fsspec's options", type(storage_options), TypeError)
        self._owner, self._options = owner, storage_options or {}
        self._retry_seconds = checks.number(owner, "retry_seconds", retry_seconds, low=0)
        self._remotes: dict[str, Remote] = {}

    def remote(self, url: str) -> Remote:
        server = "/".join(url.split("/", 3)[:3])
        return self._remotes.setdefault(server, Remote(url, self._options, self._retry_seconds))

    def files(self, pattern: Pattern, *endings: tuple[str, ...]) -> list[File]:
        """In a folder, the files with the first kind of `endings` that it has."""
        patterns = (
            [pattern] if isinstance(pattern, str | os.PathLike) or not isinstance(pattern, Iterable) else [*pattern]
        )
        if not patterns or not all(isinstance(each, str | os.PathLike) for each in patterns):
            checks.refuse(self._owner, "the files", "a path, a pattern or a list of them", pattern, TypeError)
        names = [name for each in patterns for name in self._expanded(os.fspath(each))]
        found = in_threads(lambda name: self._named(name, endings), names, any(map(is_url, names)))
        files = [file for matches in found for file in matches]
        name, count = Counter(file.name for file in files).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{self._owner}: {name} is named {count} times, which would repeat its samples.")
        return files

    def _expanded(self, pattern: str) -> list[str]:
        pattern = pattern if is_url(pattern) else os.path.expanduser(pattern)
        pieces = [pattern] if os.path.exists(pattern) else _BRACES.split(pattern)
        choices: list[Sequence[Any]] = [_choices(piece) if at % 2 else [piece] for at, piece in enumerate(pieces)]
        if not 0 < prod(map(len, choices)) <= _MOST_FILES:
            raise ValueError(f"{self._owner}: the braces in {pattern} must name 1 to {_MOST_FILES:,} files.")
        widths = [len(piece.partition("..")[0]) * (at % 2) * ("," not in piece) for at, piece in enumerate(pieces)]
        return ["".join(map(str.zfill, map(str, parts), widths)) for parts in product(*choices)]

    def _named(self, name: str, endings: Sequence[tuple[str, ...]]) -> list[File]:
        lister = _RemoteLister(self.remote(name), name) if is_url(name) else _LocalLister(name)
        shown = without_secrets(name) if is_url(name) else name
        try:
            if (file := lister.single()) is not None:
                return [file]
        except FileNotFoundError:
            if not glob.has_magic(shown):
                raise FileNotFoundError(f"{self._owner}: there is no file {shown}. Check the path.") from None
            if matches := lister.matches():
                return sorted(matches, key=_naturally)
            raise FileNotFoundError(f"{self._owner}: the pattern '{shown}' matches no files. Check it.") from None
        for kind in endings:
            if inside := lister.inside(kind):
                self._check_one_split(shown, inside)
                return sorted(inside.values(), key=_naturally)
        raise FileNotFoundError(f"{self._owner}: the folder {shown} has no {endings[0][0]} files. Check the path.")

    def _check_one_split(self, folder: str, names: Iterable[str]) -> None:
        firsts: dict[frozenset[str], str] = {}
        for name in sorted(names):
            if splits := frozenset(_splits(name)):
                firsts.setdefault(splits, name)
        if pair := next(((firsts[a], firsts[b]) for a, b in combinations(firsts, 2) if a.isdisjoint(b)), None):
            problem = f"{folder} holds several splits, such as {pair[0]} and {pair[1]}"
            raise ValueError(f"{self._owner}: {problem}. Name one split's files, with a pattern such as train*.")


class _LocalLister:
    def __init__(self, path: str) -> None:
        self._path = path

    def single(self) -> File | None:
        """None for a folder."""
        return None if os.path.isdir(self._path) else LocalFile(self._path)

    def matches(self) -> list[File]:
        return [LocalFile(path) for path in glob.glob(self._path, recursive=True) if not os.path.isdir(path)]

    def inside(self, endings: tuple[str, ...]) -> dict[str, File]:
        found = walk(Path(self._path), "", lambda entry: entry.name.lower().endswith(endings))
        return {name[1:]: LocalFile(self._path + name) for name in found}


class _RemoteLister:
    def __init__(self, remote: Remote, url: str) -> None:
        self._remote, self._path, self._is_pattern = remote, remote.path_of(url), "*" in url

    def single(self) -> File | None:
        if self._is_pattern:
            raise FileNotFoundError
        info = self._remote.listed("info", self._path)
        return None if info["type"] == "directory" else RemoteFile(self._remote, self._path, info)

    def matches(self) -> list[File]:
        found = self._files("glob")
        return [file for path, file in found.items() if is_visible(path.rpartition("/")[2])]

    def inside(self, endings: tuple[str, ...]) -> dict[str, File]:
        found = {path[len(self._path) :].lstrip("/"): file for path, file in self._files("find").items()}
        return {
            name: file
            for name, file in found.items()
            if name.lower().endswith(endings) and all(map(is_visible, name.split("/")))
        }

    def _files(self, method: str) -> dict[str, File]:
        try:
            found = self._remote.listed(method, self._path, detail=True)
        except FileNotFoundError:
            return {}
        files = {path: info for path, info in found.items() if info["type"] != "directory"}
        # A web page's list of links has no sizes.
        infos = {path: info if info.get("size") else self._remote.listed("info", path) for path, info in files.items()}
        return {path: RemoteFile(self._remote, path, info) for path, info in infos.items()}


def in_threads(function: Callable[[Item], Result], items: Sequence[Item], waits: bool = True) -> list[Result]:
    """For work on many files, if it `waits` for a disk or a network."""
    if len(items) < 2 or not waits:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(_FILES_AT_ONCE, "vicinal-opening")
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


def _splits(name: str) -> Iterator[str]:
    """Those that a file's path speaks of. "val" and "validation" are one."""
    for part in name.replace(os.sep, "/").split("/"):
        if TRAINING.fullmatch(part):
            yield "train"
        if found := EVALUATION.fullmatch(part):
            yield found[2][:3].lower()


def _choices(braced: str) -> Sequence[Any]:
    if "," in braced:
        return braced.split(",")
    first, last = map(int, braced.split(".."))
    return range(first, last + 1)


def _naturally(file: File) -> tuple[list[Any], str]:
    """So that part-2 comes before part-10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d{1,18})", file.name))], file.name
