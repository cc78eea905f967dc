"""Opens Optuna's storage from what the user gave: nothing, a path, a database URL or a storage object."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vicinal.core import checks
from vicinal.search import library

_LOCK_SECONDS = 120
_TRIES = 6


@contextmanager
def opened(storage: Any) -> Iterator[tuple[Any, str]]:
    """The storage, and what to call it in a message."""
    storages = library.optuna().storages
    if storage is None or isinstance(storage, storages.BaseStorage):
        yield storages.get_storage(storage), "the storage"
        return
    if not isinstance(storage, str | os.PathLike) or storage == "":
        checks.refuse("search", "storage", "a path, a database URL or an Optuna storage", storage, TypeError)
    database, where = _database(str(os.fspath(storage)))
    try:
        yield storages.get_storage(database), where
    finally:
        database.remove_session()
        database.engine.dispose()


def _database(given: str) -> tuple[Any, str]:
    from sqlalchemy import URL, exc, make_url

    optuna, where, tries = library.optuna(), "the storage", 0
    while True:
        try:
            url = make_url(given) if "://" in given else URL.create("sqlite", database=_absolute(given))
            where, options = url.render_as_string(hide_password=True) if "://" in given else given, {}
            if url.get_backend_name() == "sqlite":
                options = {"connect_args": {"timeout": _LOCK_SECONDS}}
                if url.database and url.database != ":memory:" and "uri" not in url.query:
                    Path(url.database).parent.mkdir(parents=True, exist_ok=True)
            return optuna.storages.RDBStorage(url.render_as_string(hide_password=False), options), where
        except (exc.SQLAlchemyError, optuna.exceptions.StorageInternalError, AssertionError) as cause:
            tries += 1
            if tries == _TRIES or type(cause) in (exc.ArgumentError, exc.NoSuchModuleError, exc.DatabaseError):
                reason = getattr(cause, "orig", cause)
                raise ValueError(f"Cannot open the study in {where}: {reason}. Name another storage.") from cause
            # Processes that start together race to make the tables.
            time.sleep(random.SystemRandom().uniform(0.05, 0.4))


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())
