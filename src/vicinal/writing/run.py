"""Writing a whole data set: threads make the items, and this one puts them in place, in order."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from vicinal.core.errors import SampleError
from vicinal.core.saving import encoded
from vicinal.loading import machine
from vicinal.loading.workers import Pending, Workers
from vicinal.writing.output import FORMAT, VERSION, Line, Output, Places, opened
from vicinal.writing.recipe import Item, Recipe

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # the steps, how many they are, and what they do


class Made(NamedTuple):
    line: Line  # has "skipped", the cause, if the item could not be made
    files: Sequence[tuple[str, str]] = ()  # where each is staged, and its name in the output


class DataSet(ABC):
    """An original, and how to write others like it."""

    recipe: Recipe

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def places(self, out: Path) -> Places:
        """Refuses an output that would touch the original."""

    @abstractmethod
    def identity(self, progress: Progress) -> Line:
        """All that decides the output besides the recipe. Under "input" it has a digest of the original."""

    @abstractmethod
    def chunks(self, start: int, stop: int) -> Iterator[range]:
        """Runs of items, each enough work for one task and little enough for memory."""

    @abstractmethod
    def make(self, items: Sequence[Item], output: Output) -> list[Made]:
        """Runs on any thread."""

    @abstractmethod
    def finish(self, output: Output, progress: Progress) -> None:
        """Whatever follows the last item."""

    def is_whole(self, line: Line, output: Output) -> bool:
        """Whether what an earlier run recorded is still there."""
        return True


@dataclass
class Summary:
    places: Places
    items: int = 0
    earlier: int = 0  # of those, how many an earlier run had made
    notes: Counter[str] = field(default_factory=Counter)  # how many items each applies to
    examples: dict[str, str] = field(default_factory=dict)  # the first source with each note
    skipped: int = 0
    first_skipped: str = ""

    def add(self, line: Line) -> None:
        self.items += "skipped" not in line
        self.skipped += "skipped" in line
        self.first_skipped = self.first_skipped or line.get("skipped", "")
        for note in line.get("notes", ()):
            self.notes[note] += 1
            self.examples.setdefault(note, line["source"])


class BadSampleError(SampleError):
    """One that `skips_bad` would leave out."""


def write(data: DataSet, out: Path, progress: Progress, threads: int | None = None, skips_bad: bool = False) -> Summary:
    """Write the data set, or go on with it where an earlier run stopped."""
    out = out.resolve() if ".." in out.parts else out  # or a folder on the way there would be made
    recipe, summary = data.recipe, Summary(data.places(out))
    header = {"format": FORMAT, "version": VERSION, "vicinal": version("vicinal"), "seed": recipe.seed}
    header |= {"copies": recipe.copies, "originals": recipe.keeps_originals, **recipe.settings}
    header |= {"pipeline": encoded(recipe.op), **data.identity(progress)}
    with opened(summary.places) as output:
        done = output.go_on(header, partial(data.is_whole, output=output))
        for line in output.lines():
            summary.add(line)
        summary.earlier, total = summary.items, len(data) * recipe.items_per_sample
        with closing(_made(data, output, done, total, threads or machine.cores())) as chunks:
            items = (item for chunk in chunks for item in _placed(chunk, output, skips_bad))
            for item in progress(items, total - done, "Augmenting"):
                summary.add(item.line)
        if not summary.items:
            raise ValueError(f"No sample could be written. The first: {summary.first_skipped}")
        data.finish(output, progress)
    return summary


def _made(data: DataSet, output: Output, start: int, stop: int, threads: int) -> Generator[list[Made], None, None]:
    workers, pending = Workers(threads), deque[Pending[list[Made]]]()
    try:
        for chunk in data.chunks(start, stop):
            pending.append(workers.submit(partial(data.make, list(map(data.recipe.item, chunk)), output)))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        workers.stop()


def _placed(chunk: list[Made], output: Output, skips_bad: bool) -> list[Made]:
    for item in () if skips_bad else chunk:
        if "skipped" in item.line:
            raise BadSampleError(item.line["skipped"])
    for item in chunk:
        for staged, name in item.files:
            output.place(staged, name)
    output.record(item.line for item in chunk)
    return chunk
