"""Output. Results go to stdout, and progress and errors to stderr."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import typer

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

Step = TypeVar("Step")

_HARMLESS = "\n\u200c\u200d\u00a0\u3000"  # the joiners and spaces of ordinary writing


def printable(text: str) -> str:
    """Text with control characters and undecodable bytes, which a file name may hold, written as escapes."""
    return "".join(char if char.isprintable() or char in _HARMLESS else ascii(char)[1:-1] for char in text)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def say(text: str = "") -> None:
    typer.echo(printable(text))


def complain(mistake: Exception) -> None:
    if isinstance(mistake, OSError) and mistake.filename:
        message = f"Cannot use '{mistake.filename}': {mistake.strerror}."
    else:
        message = str(mistake) or type(mistake).__name__
    message = re.sub(r'\bencoding="([\w-]+)"', r"--encoding=\1", message)  # the library names its own argument
    typer.echo(f"Error: {printable(message)}", err=True)


def show(table: "Table") -> None:
    say()
    _console().print(table)


def show_line(line: "Text") -> None:
    _console().print(line, soft_wrap=True)


def has_colours() -> bool:
    console = _console()
    return console.color_system is not None and not console.no_color


def progress(steps: Iterable[Step], total: int, description: str) -> Iterator[Step]:
    """The steps, with a bar while they last if stderr is a terminal."""
    from rich.progress import Progress

    console = _console(stderr=True)
    if not console.is_terminal:
        yield from steps
        return
    with Progress(console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=total)
        for step in steps:
            yield step
            bar.advance(task)


@contextmanager
def countdown(seconds: float) -> Iterator[Callable[[str], None]]:
    """A bar that fills with time, if stderr is a terminal. Gives a function that sets the words beside it."""
    from rich.progress import Progress, TextColumn, TimeElapsedColumn
    from rich.progress_bar import ProgressBar

    class Clock(TimeElapsedColumn):
        def render(self, task: Any) -> Any:
            return ProgressBar(seconds, task.elapsed or 0, width=20)

    console, columns = _console(stderr=True), (Clock(), TimeElapsedColumn(), TextColumn("{task.description}"))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2
    ) as bar:
        task = bar.add_task("")
        yield lambda words: bar.update(task, description=words)


def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
