"""The seek index on disk. It is only a cache: whatever is wrong with the file, the index is built again."""

import hashlib
import os
import tempfile
import warnings
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.errors import cause_in_words
from vicinal.image.codec.jpeg.index import VERSION
from vicinal.loading.cache.store import Store
from vicinal.loading.storage.places import Places


class IndexFile:
    """Entries are matched to files by a hash of the name. A wrong match is harmless, as its seal won't agree."""

    def __init__(self, folder: Path, paths: Places, store: Store) -> None:
        self._paths, self._store = paths, store
        root = hashlib.blake2b(os.fsencode(paths.root), digest_size=8).hexdigest()
        self._path = folder / f"jpeg-index-{root}.v{VERSION}.npz"

    @cached_property
    def _names(self) -> Ints:
        return np.fromiter((zlib.crc32(self._paths.relative(index)) for index in range(len(self._paths))), np.int64)

    def load(self) -> None:
        with suppress(Exception), self._path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            if saved["version"] == VERSION:
                self._adopt(saved["entries"].astype(np.int64), saved["arena"])

    def _adopt(self, entries: Ints, arena: Ints) -> None:
        store = self._store
        names, offsets, sizes = entries[entries[:, 0].searchsorted(self._names).clip(max=len(entries) - 1)].T
        found = (names == self._names) & (offsets >= 0) & (sizes > 0) & (sizes <= len(arena) - offsets)
        # Entry by entry, so that those of removed files take no memory, and a small budget keeps what it can.
        for index in np.flatnonzero(found).tolist():
            room = store.room(index, sizes.item(index))
            if room is None:
                break
            room[:] = arena[offsets.item(index) :][: len(room)]

    def save(self) -> None:
        if self._store.take_change():
            try:
                self._write()
            except OSError as cause:
                problem = f"Cannot save the seek index as {self._path}: {cause_in_words(cause)}"
                warnings.warn(f"{problem}. The next run will build it again.", stacklevel=1)

    def _write(self) -> None:
        store = self._store
        entries = np.stack([self._names, store.offsets, store.sizes], axis=1)[store.sizes > 0]
        # Other processes may be reading or writing it, and this one may be killed.
        with tempfile.TemporaryDirectory(dir=self._path.parent, prefix=".") as folder:
            whole = Path(folder, self._path.name)
            np.savez(whole, version=VERSION, entries=entries[entries[:, 0].argsort()], arena=store.arena[: store.used])
            whole.replace(self._path)
