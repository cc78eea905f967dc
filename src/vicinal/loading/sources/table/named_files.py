"""The files that a column of paths names."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from vicinal.loading.sources.kinds import Kind, kind_by_name
from vicinal.loading.storage.files import File
from vicinal.loading.storage.finding import Finder
from vicinal.loading.storage.paths import Paths, RemotePaths, common_folder
from vicinal.loading.storage.remote import Remote, RemoteFile, is_url, without_secrets

_LOOKED_FOR = 20  # files, of which one must be there


def path_in(cell: Any) -> str:
    """Empty if it has none. JSON that Hugging Face wrote has {"bytes": null, "path": ...}."""
    cell = cell.get("path") if isinstance(cell, dict) else cell
    return cell.strip() if isinstance(cell, str) else ""


def kind_of_paths(cells: Sequence[Any]) -> Kind | None:
    """If most of them end as a picture's or a sound's name does."""
    kinds = [kind_by_name(path) for path in map(path_in, cells) if path]
    commonest = max(set(kinds), key=kinds.count, default=None)
    return commonest if kinds.count(commonest) > len(kinds) / 2 else None


def named_files(tables: Sequence[File], names: Sequence[list[str]], root: str | None, finder: Finder) -> Paths | None:
    """Relative paths start at `root`, or else at their table's folder."""
    remotes, paths = set[Remote | None](), list[str]()
    for table, own in zip(tables, names, strict=True):
        if own:
            remote, folder = _start(table, root, finder)
            remotes.add(remote)
            paths += (_joined(remote, folder, name, root, table) for name in own)
    if len(remotes) > 1:
        raise ValueError("Table: the tables are on several file systems. Say where their files are, with root=.")
    if not paths:
        return None
    remote, (folder, relative) = remotes.pop(), common_folder(paths)
    for path in paths[:: -(-len(paths) // _LOOKED_FOR)]:
        with suppress(FileNotFoundError):
            if remote is None and os.path.exists(path):
                return Paths(folder, relative)
            if remote is not None and remote.listed("info", path):
                return RemotePaths(remote, folder, relative, path)
    problem = (
        f"the files that {tables[0]} names are not there, such as {remote.name_of(paths[0]) if remote else paths[0]}"
    )
    raise FileNotFoundError(f'Table: {problem}. Pass their folder as root=, or kind="text" if the cells are texts.')


def _start(table: File, root: str | None, finder: Finder) -> tuple[Remote | None, str]:
    if root is not None and is_url(root):
        return finder.remote(root), finder.remote(root).path_of(root).rstrip("/")
    if root is None and isinstance(table, RemoteFile):
        return table.remote, table.path.rpartition("/")[0]
    return None, os.path.dirname(table.name) if root is None else os.path.abspath(os.path.expanduser(root))


def _joined(remote: Remote | None, folder: str, name: str, root: str | None, table: File) -> str:
    """A table can't send requests, with the user's credentials, anywhere that the user didn't name."""
    if "://" in name and is_url(name):
        start = f"{(root or '').rpartition('::')[2].rstrip('/')}/"
        if remote is None or root is None or not name.startswith(start):
            problem = f"{table} names {without_secrets(name):.200}, and a URL is only followed within root="
            raise ValueError(f"Table: {problem}. If you trust it, pass its start as root=.")
        name = name.removeprefix(start)
    name = name.replace("\\", "/").removeprefix("./")  # as Windows writes them
    if remote is None:
        return os.path.join(folder, name)
    while name.startswith("../") and folder.count("/") > 2 * ("://" in folder):
        folder, name = folder.rpartition("/")[0], name[3:]
    return f"{folder}/{name.lstrip('/')}"
