"""The output while it is being written. A file gets its name only once it is whole, and replaces nothing.

The record grows in a hidden folder, and tells a later run how far this one came. It moves out of there last of all.
"""

import filecmp
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from vicinal.core.listing import visible

FORMAT = "vicinal.record"
VERSION = 1
FOLDER_RECORD = "vicinal-record.jsonl"

Line = dict[str, Any]


class Places(NamedTuple):
    out: Path
    record: Path
    workshop: Path

    @classmethod
    def of_folder(cls, out: Path) -> "Places":
        return cls(out, out / FOLDER_RECORD, out / ".vicinal-unfinished")

    @classmethod
    def of_file(cls, out: Path) -> "Places":
        """The record's name doesn't end in .jsonl, or `*.jsonl` would take it for a part of the data set."""
        return cls(out, out.with_name(f"{out.name}.vicinal-record"), out.with_name(f".{out.name}.vicinal-unfinished"))

    @property
    def root(self) -> Path:
        """The folder that files go into."""
        return self.record.parent

    @property
    def journal(self) -> Path:
        return self.workshop / "record"

    def is_occupied(self) -> bool:
        if self.out != self.root:
            return os.path.lexists(self.out)
        return self.out.is_dir() and bool(visible(self.out))


class Output:
    def __init__(self, places: Places, journal: BinaryIO) -> None:
        self.places, self._journal = places, journal
        self._folders: dict[str, tuple[int, int]] = {}  # the device and inode of each, by its name
        self._identities: set[tuple[int, int]] = set()

    def lines(self) -> Iterator[Line]:
        """The items' lines so far."""
        with self.places.journal.open("rb") as file:
            file.readline()
            yield from map(json.loads, file)

    def staged(self, name: str) -> str:
        """Where to write a file that is not whole yet."""
        return os.path.join(self.places.workshop, f"{name}.part")

    def place(self, staged: str, relative: str) -> None:
        path = os.path.join(self.places.root, relative)
        self.make_folder(os.path.dirname(relative))
        if not os.path.lexists(path):
            os.rename(staged, path)
        elif os.path.isfile(path) and filecmp.cmp(staged, path, shallow=False):
            os.remove(staged)  # an earlier run put it there
        else:
            raise ValueError(f"'{path}' exists, and is not what this command writes. Move it away, and run again.")

    def make_folder(self, relative: str) -> None:
        if not relative or relative in self._folders:
            return
        self.make_folder(os.path.dirname(relative))
        path = self.places.root / relative
        if path.is_symlink():
            raise ValueError(f"'{path}' is a link, and files would land outside the output. Remove it.")
        path.mkdir(exist_ok=True)
        identity = self._folders[relative] = (status := path.stat()).st_dev, status.st_ino
        if status.st_ino and identity in self._identities:
            raise ValueError(f"On this disk, '{path}' and a folder whose name differs only in case are one. Rename it.")
        self._identities.add(identity)

    def record(self, lines: Iterable[Line]) -> None:
        self._journal.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._journal.flush()

    def go_on(self, header: Line, is_whole: Callable[[Line], bool]) -> int:
        """Keep the lines of an earlier run as far as their items are there. Returns how many those are."""
        journal, places = self._journal, self.places
        if os.path.lexists(places.record):
            with places.record.open("rb") as finished:
                _check_same(places, _parsed(finished.readline()), header)
                finished.seek(0)
                journal.truncate(0)
                shutil.copyfileobj(finished, journal)
        journal.seek(0)
        earlier = _parsed(journal.readline())
        if earlier is None:
            if places.is_occupied():
                raise ValueError(f"'{places.out}' exists, and this command didn't write it. Name a new output.")
            journal.truncate(0)
            self.record([header])
            return 0
        _check_same(places, earlier, header)
        done, end = 0, journal.tell()
        while (line := _parsed(journal.readline())) and is_whole(line):
            done, end = done + 1, journal.tell()
        journal.truncate(end)
        return done


@contextmanager
def opened(places: Places) -> Iterator[Output]:
    """The record is put in its place if the block ends well. A run that fails before its first item leaves nothing."""
    new_folders = [folder for folder in (places.root, *places.root.parents) if not folder.exists()]
    places.workshop.mkdir(parents=True, exist_ok=True)
    with places.journal.open("a+b") as journal:
        _lock(journal, places.out)
        output = Output(places, journal)
        try:
            yield output
            if sys.platform == "win32":
                journal.close()  # which can't move an open file
            places.journal.replace(places.record)
        finally:
            _tidy(places, new_folders)


def _tidy(places: Places, new_folders: list[Path]) -> None:
    for part in places.workshop.glob("*.part"):
        part.unlink()
    with suppress(OSError):
        with places.journal.open("rb") as journal:
            header, first = journal.readline(), journal.readline()
        if places.record.exists() or not header or not (first or places.is_occupied()):
            places.journal.unlink()
    with suppress(OSError):
        for folder in (places.workshop, *new_folders):
            folder.rmdir()


def _lock(journal: BinaryIO, out: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"Another run is writing '{out}'. Wait for it, or name another output.") from None


def _parsed(line: bytes) -> Line | None:
    """None for a line that was cut short."""
    with suppress(ValueError, RecursionError):
        if line.endswith(b"\n") and isinstance(parsed := json.loads(line), dict):
            return parsed
    return None


def _check_same(places: Places, earlier: Line | None, header: Line) -> None:
    if earlier is None or earlier.get("format") != FORMAT:
        raise ValueError(f"'{places.record}' exists, and this command didn't write it. Name a new output.")
    for name, value in json.loads(json.dumps(header)).items():
        if earlier.get(name) != value:
            difference = {"pipeline": "with another pipeline", "input": "from other input, or the input has changed"}
            problem = difference.get(name, f"with {name} {earlier.get(name)}, and this run has {value}")
            ours = [path for path in (places.out, places.record, places.workshop) if path.parent != places.out]
            doomed = " and ".join(f"'{path}'" for path in ours if path != places.workshop or not places.record.exists())
            raise ValueError(f"'{places.out}' was begun {problem}. Name a new output, or delete {doomed}.")
