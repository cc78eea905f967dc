"""Choosing a loader's caches."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError, UnreadableError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.refurbish import Refurbish
from vicinal.image import pictures
from vicinal.image.codec.jpeg import index as jpeg_index
from vicinal.loading.cache.budget import Budget
from vicinal.loading.cache.index_file import IndexFile
from vicinal.loading.cache.kept import Kept, kept_bytes
from vicinal.loading.cache.store import Store
from vicinal.loading.image_files import ImageFiles
from vicinal.loading.job import Job, Reader
from vicinal.loading.order import Order
from vicinal.loading.sources.audio_folder import AudioFolder
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.image_folder import ImageFolder

MODES = ("auto", "none", "index", "decoded")
_PROBES = 8  # samples from which sizes are estimated


class Settings(NamedTuple):
    mode: str
    cache_bytes: int | None
    cache_dir: Path | None


class Layers:
    """A source behind its caches. `reader` gives samples that have been through the first `done` stages."""

    def __init__(self, source: Source, stages: Sequence[Op], order: Order, epoch: int, settings: Settings) -> None:
        self.reader: Reader = source
        self.done = 0
        self._stores: list[Store] = []
        self._budget: Budget | None = None
        self._index_file: IndexFile | None = None
        self._in_use, self._released = np.zeros(len(source), bool), threading.Condition()
        files = source if isinstance(source, ImageFolder) and settings.mode != "none" else None
        keeps_clips = isinstance(source, AudioFolder) and settings.mode in ("auto", "decoded")
        if files is None and order.refurbish is None and not keeps_clips:
            return
        self._budget = budget = Budget(settings.cache_bytes)
        kept = None if order.refurbish is None else _refurbished(source, order, epoch, budget)
        if files is not None:
            estimate = _estimate(files)
            # A kept box would lose its outline, and so differ from one that is not kept.
            if (
                kept is None
                and settings.mode == "auto"
                and "boxes" not in source.target_names
                and "keypoints" not in source.target_names
            ):
                kept = _fixed_output(files, stages, estimate, budget)
            self.reader = self._cached_files(files, estimate, settings, budget, kept)
        if keeps_clips:
            self.reader = clips = Kept("decoded", source, (), len(source), budget)
            self._stores.append(clips.store)
        if kept is not None:
            kept.inner, self.reader, self.done = self.reader, kept, len(kept.stages)
            self._stores.append(kept.store)

    def _cached_files(
        self, files: ImageFolder, estimate: "_Estimate", settings: Settings, budget: Budget, kept: Kept | None
    ) -> Reader:
        # Pictures that only feed fixed ops are decoded once anyway.
        keeps_pixels = settings.mode != "index" and (kept is None or isinstance(kept.stages[0], Refurbish))
        index = Store("index", len(files), budget)
        if settings.cache_dir is not None:
            self._index_file = IndexFile(settings.cache_dir, files.paths, index)
            self._index_file.load()
        # Byte for byte, an index saves far more time than pixels do, so it comes first when not everything fits.
        if settings.mode != "index" and estimate.decoded > 0.8 * budget.left:
            index.set_aside(max(min(estimate.indexed - index.used, budget.left), 0))
        decoded = Store("decoded", len(files), budget, pictures.TABLE_WIDTH) if keeps_pixels else None
        keeps_masks = keeps_pixels and files.mask_files is not None
        masks = Store("decoded masks", len(files), budget, pictures.TABLE_WIDTH) if keeps_masks else None
        self._stores += [store for store in (index, decoded, masks) if store is not None]
        waits = np.zeros(len(files), np.uint8) if settings.mode == "auto" else None
        return ImageFiles(files, decoded, index, waits, masks)

    @contextmanager
    def using(self, indices: Ints) -> Iterator[None]:
        """Keep other threads off these samples' entries. They only meet when two epochs are open at once."""
        if not self._stores:
            yield
            return
        with self._released:
            self._released.wait_for(lambda: not self._in_use[indices].any())
            self._in_use[indices] = True
        try:
            yield
        finally:
            with self._released:
                self._in_use[indices] = False
                self._released.notify_all()

    def save(self) -> None:
        if self._index_file is not None:
            self._index_file.save()

    def describe(self, tally: Mapping[str, float]) -> dict[str, Any]:
        layers = {
            store.name: {
                "samples": int(np.count_nonzero(store.sizes)),
                "bytes": store.nbytes,
                "hits": int(tally.get(f"{store.name} hits", 0)),
                "misses": int(tally.get(f"{store.name} misses", 0)),
            }
            for store in self._stores
            if store.used
        }
        return {"budget_bytes": self._budget.limit if self._budget else 0, "layers": layers}


class _Estimate(NamedTuple):
    """Bytes for the whole source."""

    indexed: int
    decoded: int
    probes: Ints  # the readable samples that it comes from


def _estimate(files: ImageFolder) -> _Estimate:
    sizes = {}
    for index in np.unique(np.linspace(0, len(files) - 1, _PROBES).astype(np.int64)).tolist():
        with suppress(OSError, ValueError):
            data = files.file_bytes(index)
            file = files.open(data)
            mask = 0 if files.mask_files is None else file.height * file.width * files.mask_files.dtype.itemsize
            sizes[index] = (jpeg_index.SHARE * len(data) * (file.index_bytes > 0), file.nbytes + mask)
    index_bytes, decoded = np.mean(list(sizes.values()) or [(0, 0)], axis=0) * len(files)
    return _Estimate(int(index_bytes), int(decoded), np.array(list(sizes), np.int64))


def _fixed_output(files: ImageFolder, stages: Sequence[Op], estimate: _Estimate, budget: Budget) -> Kept | None:
    """For the leading ops that draw nothing, unless their output is larger than the pictures and doesn't fit."""
    fixed = list(takewhile(lambda op: not op.is_random and not any(inner.changes_dtype for inner in op.walk()), stages))
    sizes = []
    for probe in estimate.probes[:, None] if fixed else ():
        with suppress(RowError, UnreadableError):  # the epoch reports it, when it gets there
            sizes.append(kept_bytes(Job().plan(files, enumerate(fixed), Keys.start(0, 0, probe)).result()))
    if not sizes or np.mean(sizes) * len(files) > max(estimate.decoded, budget.left):
        return None
    return Kept("fixed ops", files, fixed, len(files), budget)


def _refurbished(source: Source, order: Order, epoch: int, budget: Budget) -> Kept:
    """Computes a few of the epoch's samples, which stay kept, to learn how much room all of them need."""
    assert order.refurbish is not None
    left = budget.left
    kept = Kept("refurbish", source, [order.refurbish], len(source), budget)
    sizes: list[int] = []
    for index in order.indices(epoch)[:: max(len(source) // (4 * _PROBES), 1)].tolist():
        with suppress(RowError, UnreadableError):  # the epoch reports it, when it gets there
            output = kept.read(Keys.start(order.seed, epoch, np.array([index])), Job())
            sizes.append(kept_bytes(output))
        if len(sizes) == _PROBES and len(set(sizes)) == 1:
            break
    needed = int(np.mean(sizes or 0) * len(source))
    if not kept.store.set_aside(max(needed - kept.store.used, 0)):
        problem = f"Refurbish needs about {needed / 1e6:,.1f} MB to keep its outputs"
        problem += f", but the cache's budget is {left / 1e6:,.1f} MB"
        raise ValueError(f"{problem}. Raise cache_bytes, end it with an op that makes samples smaller, or take it out.")
    return kept
