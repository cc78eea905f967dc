"""The `vicinal` command."""

from collections.abc import Callable, Sequence
from functools import wraps

import typer

from vicinal.cli.augment import augment
from vicinal.cli.bench import bench
from vicinal.cli.check.command import check
from vicinal.cli.diversity import diversity
from vicinal.cli.preview.command import preview
from vicinal.cli.search import search
from vicinal.cli.terminal import complain
from vicinal.core.errors import StorageError

app = typer.Typer(
    help="Fast, exactly repeatable data augmentation.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _register(command: Callable[..., None]) -> None:
    """Add a command. The library's errors name the cause and the way out, so their text is the whole message."""

    @wraps(command)
    def guarded(**arguments: object) -> None:
        try:
            command(**arguments)
        except BrokenPipeError:
            raise  # as after `| head`; Typer ends quietly
        except (ValueError, OSError, MemoryError, ImportError, StorageError) as mistake:
            complain(mistake)
            raise typer.Exit(2) from mistake

    app.command()(guarded)


_register(preview)
_register(bench)
_register(diversity)
_register(search)
_register(augment)
_register(check)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    app(arguments, prog_name="vicinal")
