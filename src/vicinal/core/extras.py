"""Libraries that only some users need."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str, user: str) -> Any:
    """Import a module, or say which of vicinal's extras brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as cause:
        way_out = f'In vicinal\'s folder, run: pip install ".[{extra}]"'
        raise ImportError(f"{user} needs {cause.name}, which the `{extra}` extra brings. {way_out}") from cause
