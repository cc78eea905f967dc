"""Opens Optuna's storage from what the user gave: nothing, a path, a database URL or a storage object."""

import os
import random
import time
from pathlib import Path
from typing import Any

from vicinal.core import checks
from vicinal.search import library

_SQLITE_START = b"SQLite format 3\0"
_LOCK_SECONDS = 120
_TRIES = 6


def opened(storage: Any) -> tuple[Any, str]:
    """The storage, and what to call it in a message."""
    storages = library.optuna().storages
    if storage is None or isinstance(storage, storages.BaseStorage):
        return storage or storages.InMemoryStorage(), "the storage"
    if not isinstance(storage, str | os.PathLike) or storage == "":
        checks.refuse("search", "storage", "a path, a database URL or an Optuna storage", storage, TypeError)
    from sqlalchemy import URL, exc, make_url

    given = str(os.fspath(storage))
    url = make_url(given) if "://" in given else URL.create("sqlite", database=str(Path(given).expanduser().absolute()))
    where, options = url.render_as_string() if "://" in given else given, {}
    if url.get_backend_name() == "sqlite":
        options = {"connect_args": {"timeout": _LOCK_SECONDS}}
        if url.database and url.database != ":memory:" and "uri" not in url.query:
            _prepare(Path(url.database))
    for tries_left in reversed(range(_TRIES)):
        try:
            return storages.get_storage(storages.RDBStorage(url.render_as_string(False), options)), where
        except (exc.SQLAlchemyError, library.optuna().exceptions.StorageInternalError, AssertionError) as cause:
            if not tries_left or isinstance(cause, exc.ArgumentError):
                raise ValueError(f"Cannot open the study in {where}: {getattr(cause, 'orig', cause)}") from cause
            # Processes that start together race to make the tables.
            time.sleep(random.SystemRandom().uniform(0.05, 0.4))
    raise AssertionError


def _prepare(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab+") as file:
            file.seek(0)
            start = file.read(len(_SQLITE_START))
    except OSError as cause:
        raise ValueError(
            f"Cannot keep a study in {path}: {cause.strerror}. Name a file that can be written."
        ) from cause
    if start and start != _SQLITE_START:
        raise ValueError(f"Cannot keep a study in {path}: the file exists, and is not SQLite's. Name another.")
