"""Data sets with a file for each sample."""

import hashlib
import os
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vicinal.core.errors import RowError, cause_in_words
from vicinal.loading.storage import places
from vicinal.loading.storage.files import read_range
from vicinal.writing.names import Names
from vicinal.writing.output import Line, Output, Places
from vicinal.writing.recipe import ORIGINAL, Item, Recipe, Result, Sample
from vicinal.writing.run import DataSet, Made, Progress

# In a chunk. Each item counts with the bytes of its source.
_ENOUGH_ITEMS, _ENOUGH_BYTES, _MOST_ITEMS, _MOST_BYTES = 32, 4 << 20, 64, 16 << 20


class Part(NamedTuple):
    """The samples' files, or those of their masks."""

    root: Path
    files: Sequence[str]  # relative to the root
    folder: str = ""  # of the output, in which their copies go
    prefix: str = ""  # of their entries in the record

    @classmethod
    def of(cls, root: Path, paths: places.Places, folder: str = "", prefix: str = "") -> "Part":
        return cls(root, [os.fsdecode(paths.relative(index)) for index in range(len(paths))], folder, prefix)

    def path(self, index: int) -> str:
        return os.path.join(self.root, self.files[index])


class Decoded(NamedTuple):
    sample: Sample
    form: Any  # all that it takes to write a file like this one
    sample_rate: int | None = None


class Encoded(NamedTuple):
    data: bytes
    ending: str | None = None  # of its name, if its format is not the original's
    notes: Sequence[str] = ()  # what was lost or changed


class Files(DataSet):
    def __init__(self, recipe: Recipe, path: Path, parts: Sequence[Part], classes: Sequence[str] = ()) -> None:
        self.recipe, self.parts, self._classes, self._is_one_file = recipe, parts, classes, not path.is_dir()
        self._names = Names(parts[0].files, recipe.copies)
        self._sizes = [0] * len(self)

    @abstractmethod
    def decode(self, files: Sequence[bytes], index: int) -> Decoded:
        """From the bytes of each part."""

    @abstractmethod
    def encode(self, result: Result, original: Decoded) -> Sequence[Encoded]:
        """A file for each part."""

    def why_refused(self, cause: RowError, original: Decoded) -> str:
        return str(cause)

    def __len__(self) -> int:
        return len(self.parts[0].files)

    def places(self, out: Path) -> Places:
        if os.path.lexists(out) and not out.is_dir():
            raise ValueError(f"'{out}' is no folder. Name a new folder for the output.")
        real = Path(os.path.realpath(out))
        around = {_identity(folder) for folder in (real, *real.parents) if folder.exists()}
        # Each folder is looked at, as any of them may be a link to somewhere else.
        for folder in () if self._is_one_file else self._folders():
            if _identity(folder) in around:
                raise ValueError(f"The output '{out}' would be within the input '{folder}'. Name a folder outside it.")
        return Places.of_folder(out)

    def _folders(self) -> list[Path]:
        """Those that make up the input."""
        found = {self.parts[0].root / name for name in self._classes}
        for part in self.parts:
            deepest = map(Path, set(map(os.path.dirname, part.files)))
            found |= {part.root / folder for own in deepest for folder in (own, *own.parents)}
        return sorted(found)

    def identity(self, progress: Progress) -> Line:
        digest = hashlib.sha256(ascii(list(self._classes)).encode())
        for index in progress(range(len(self)), len(self), "Reading"):
            for part in self.parts:
                data = b""
                with suppress(OSError, ValueError):  # it is reported when its turn comes
                    data = read_range(part.path(index))
                digest.update(ascii((part.folder, part.files[index], len(data))).encode())
                digest.update(data)
                self._sizes[index] += len(data)
        return {"input": digest.hexdigest()}

    def chunks(self, start: int, stop: int) -> Iterator[range]:
        size, each = 0, self.recipe.items_per_sample
        for end in range(start + 1, stop + 1):
            size += self._sizes[(end - 1) // each]
            # A sample whose copies are in two chunks is decoded twice.
            is_enough = end % each == 0 and (end - start >= _ENOUGH_ITEMS or size >= _ENOUGH_BYTES)
            if is_enough or end - start == _MOST_ITEMS or size >= _MOST_BYTES or end == stop:
                yield range(start, end)
                start, size = end, 0

    def make(self, items: Sequence[Item], output: Output) -> list[Made]:
        files: dict[int, list[bytes]] = {}
        originals: dict[int, Decoded] = {}
        unreadable: dict[int, str] = {}
        for index in dict.fromkeys(item.sample for item in items):
            try:
                files[index] = [read_range(part.path(index)) for part in self.parts]
                originals[index] = self.decode(files[index], index)
            except (OSError, ValueError) as cause:
                unreadable[index] = cause_in_words(cause)
        made: dict[Item, Made] = {}
        together = defaultdict[int | None, list[Item]](list)
        for item in items:
            if item.sample in unreadable:
                made[item] = self._skipped(item, "read", unreadable[item.sample])
            elif item.copy == ORIGINAL:
                made[item] = self._staged(item, list(map(Encoded, files[item.sample])), (), output)
            else:
                together[originals[item.sample].sample_rate].append(item)
        for group in together.values():
            made.update(zip(group, self._augmented(group, originals, output), strict=True))
        return [made[item] for item in items]

    def _augmented(self, items: list[Item], originals: dict[int, Decoded], output: Output) -> list[Made]:
        """Items of one rate."""
        first = originals[items[0].sample]
        settings = {"sample_rate": first.sample_rate} if first.sample_rate else {}
        try:
            results = self.recipe.applied(items, [originals[item.sample].sample for item in items], **settings)
        except RowError as cause:
            # Either one is at fault, or they are of kinds that can't be worked on together.
            if len(items) > 1:
                return [made for item in items for made in self._augmented([item], originals, output)]
            return [self._skipped(items[0], "augment", self.why_refused(cause, first))]
        made = []
        for item, result in zip(items, results, strict=True):
            try:
                files = self.encode(result, originals[item.sample])
            except (OSError, ValueError) as cause:
                made.append(self._skipped(item, "write a copy of", cause_in_words(cause)))
            else:
                made.append(self._staged(item, files, result.drawn, output))
        return made

    def _skipped(self, item: Item, verb: str, cause: str) -> Made:
        problem = f"Cannot {verb} {self.parts[0].path(item.sample)}: {cause.rstrip('.')}."
        return Made(self.recipe.origin(item, self.parts[0].files[item.sample]) | {"skipped": problem})

    def _staged(self, item: Item, files: Sequence[Encoded], drawn: Any, output: Output) -> Made:
        line: Line = {}
        moves = []
        for part, file in zip(self.parts, files, strict=True):
            source, staged = part.files[item.sample], output.staged(f"{part.prefix}{item.sample}-{item.copy}")
            name = os.path.join(part.folder, self._names.stem(*item) + (file.ending or os.path.splitext(source)[1]))
            with open(staged, "wb") as stream:
                stream.write(file.data)
            line |= {f"{part.prefix}file": name, f"{part.prefix}bytes": len(file.data), f"{part.prefix}source": source}
            moves.append((staged, name))
        line |= self.recipe.origin(item, line["source"], drawn)
        notes = [note for file in files for note in file.notes]
        return Made(line | {"notes": notes} if notes else line, moves)

    def is_whole(self, line: Line, output: Output) -> bool:
        try:
            return "skipped" in line or all(
                os.path.getsize(output.places.root / line[f"{part.prefix}file"]) == line[f"{part.prefix}bytes"]
                for part in self.parts
            )
        except (OSError, KeyError, TypeError):
            return False

    def finish(self, output: Output, progress: Progress) -> None:
        for name in self._classes:  # an empty class counts in the numbering of labels too
            output.make_folder(name)


def _identity(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_dev, status.st_ino
