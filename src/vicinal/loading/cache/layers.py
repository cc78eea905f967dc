"""Choosing a loader's caches."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError, UnreadableError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.refurbish import Refurbish
from vicinal.image.codec.jpeg import index as jpeg_index
from vicinal.loading.cache.block import name_for
from vicinal.loading.cache.budget import Budget
from vicinal.loading.cache.index_file import IndexFile
from vicinal.loading.cache.kept import Kept, kept_bytes
from vicinal.loading.cache.store import Store
from vicinal.loading.image_files import DETAILS, ImageFiles
from vicinal.loading.job import Job, Reader
from vicinal.loading.order import Order
from vicinal.loading.sources.audio_folder import AudioFolder
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.image_folder import ImageFolder
from vicinal.loading.sources.wrap import Wrap

MODES = ("auto", "none", "index", "decoded")
_PROBES = 8  # samples from which sizes are estimated


class Settings(NamedTuple):
    mode: str
    cache_bytes: int | None
    cache_dir: Path | None

    @classmethod
    def checked(cls, source: Source, cache: str, cache_bytes: Any, cache_dir: Any) -> "Settings":
        mode = checks.option("Loader", "cache", cache, MODES)
        if mode in ("index", "decoded") and isinstance(source.behind, Wrap):
            raise ValueError(
                f"Loader: cache={mode!r} needs files. Your own data set may be random, so it is never cached."
            )
        if cache_bytes is not None:
            cache_bytes = int(checks.number("Loader", "cache_bytes", cache_bytes, low=0))
        if cache_dir is None:
            return cls(mode, cache_bytes, None)
        if mode == "none":
            raise ValueError('Loader: cache="none" keeps no index, so there is nothing to put in cache_dir')
        folder = Path(cache_dir).expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(f"Loader: cannot write to cache_dir {folder}")
        return cls(mode, cache_bytes, folder)


class Layers:
    """A source behind its caches. `reader` gives samples that have been through the first `done` stages.

    With `has_company`, the caches of files are shared with the machine's other ranks. If the samples are divided
    between several `machines` for good, the caches are planned for one's part.
    """

    def __init__(
        self,
        source: Source,
        stages: Sequence[Op],
        order: Order,
        epoch: int,
        settings: Settings,
        has_company: bool,
        machines: int = 1,
    ) -> None:
        self.reader: Reader = source
        self.done = 0
        self._stores: list[Store] = []
        self._budget: Budget | None = None
        self._index_file: IndexFile | None = None
        files = source if isinstance(source, ImageFolder) and settings.mode != "none" else None
        keeps_clips = isinstance(source, AudioFolder) and settings.mode in ("auto", "decoded")
        if files is None and order.refurbish is None and not keeps_clips:
            return
        # A file's stamp vouches for an entry in any process. Nothing does so for arrays, or for a user's code.
        is_ours = isinstance(source, ImageFolder | AudioFolder) and type(source).__module__.startswith("vicinal.")
        name = name_for(source, settings) if has_company and is_ours else None
        self._budget = budget = Budget(settings.cache_bytes, name, has_company)
        kept = None if order.refurbish is None else _refurbished(source, order, epoch, budget, machines)
        if files is not None:
            estimate = _estimate(files, len(files) / machines)
            # A kept box would lose its outline, and so differ from one that is not kept.
            if kept is None and settings.mode == "auto" and not {"boxes", "keypoints"} & set(source.target_names):
                kept = _fixed_output(files, stages, estimate, budget)
            self.reader = self._cached_files(files, estimate, settings, budget, kept)
        if keeps_clips:
            self.reader = clips = _kept("decoded", source, (), budget)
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
            if index.is_new:
                self._index_file.load()
        # Byte for byte, an index saves far more time than pixels do, so it comes first when not everything fits.
        if index.is_new and settings.mode != "index" and estimate.decoded > 0.8 * budget.left:
            index.set_aside(min(estimate.indexed, index.used + budget.left))
        decoded = Store("decoded", len(files), budget, DETAILS) if keeps_pixels else None
        keeps_masks = keeps_pixels and files.mask_files is not None
        masks = Store("decoded masks", len(files), budget, DETAILS) if keeps_masks else None
        self._stores += [store for store in (index, decoded, masks) if store is not None]
        return ImageFiles(files, decoded, index, settings.mode == "auto", masks)

    def save(self) -> None:
        if self._index_file is not None:
            self._index_file.save()

    def describe(self, tally: Mapping[str, float]) -> dict[str, Any]:
        layers = {
            store.name: {
                "samples": int(np.count_nonzero(store.sizes)),
                "bytes": store.used + store.table_bytes,
                "hits": int(tally.get(f"{store.name} hits", 0)),
                "misses": int(tally.get(f"{store.name} misses", 0)),
            }
            for store in self._stores
            if store.used
        }
        limit, name = (self._budget.limit, self._budget.name) if self._budget else (0, None)
        return {"budget_bytes": limit, "shared": name is not None, "layers": layers}


class _Estimate(NamedTuple):
    """Bytes for so many samples."""

    samples: float
    indexed: int
    decoded: int
    probes: Ints  # the readable samples that it comes from


def _estimate(files: ImageFolder, samples: float) -> _Estimate:
    sizes = {}
    for index in np.unique(np.linspace(0, len(files) - 1, _PROBES).astype(np.int64)).tolist():
        with suppress(OSError, ValueError):
            data = files.file_bytes(index)
            file = files.open(data)
            mask = 0 if files.mask_files is None else file.height * file.width * files.mask_files.dtype.itemsize
            sizes[index] = (jpeg_index.SHARE * len(data) * (file.index_bytes > 0), file.nbytes + mask)
    index_bytes, decoded = np.mean(list(sizes.values()) or [(0, 0)], axis=0) * samples
    return _Estimate(samples, int(index_bytes), int(decoded), np.array(list(sizes), np.int64))


def _fixed_output(files: ImageFolder, stages: Sequence[Op], estimate: _Estimate, budget: Budget) -> Kept | None:
    """For the leading ops that draw nothing, unless their output is larger than the pictures and doesn't fit."""
    fixed = list(takewhile(lambda op: not op.is_random and not any(inner.changes_dtype for inner in op.walk()), stages))
    sizes = []
    for probe in estimate.probes[:, None] if fixed else ():
        with suppress(RowError, UnreadableError):  # the epoch reports it, when it gets there
            sizes.append(kept_bytes(Job().plan(files, enumerate(fixed), Keys.start(0, 0, probe)).result()))
    if not sizes or np.mean(sizes) * estimate.samples > max(estimate.decoded, budget.at_first):
        return None
    return _kept("fixed ops", files, fixed, budget)


def _kept(name: str, source: Source, stages: Sequence[Op], budget: Budget, seed: int = 0) -> Kept:
    """Private if it holds Python objects, such as boxes, or what a user's code made."""
    is_flat = set(source.target_names) <= {"masks"} and not any(stage.calls_users_code for stage in stages)
    return Kept(name, source, stages, len(source), budget, (stages, seed) if is_flat else None)


def _refurbished(source: Source, order: Order, epoch: int, budget: Budget, machines: int) -> Kept:
    """Computes a few of the epoch's samples, which stay kept, to learn how much room all of them need."""
    assert order.refurbish is not None
    kept = _kept("refurbish", source, [order.refurbish], budget, order.seed)
    sizes: list[int] = []
    for index in order.indices(epoch)[:: max(len(source) // (4 * _PROBES), 1)].tolist():
        with suppress(RowError, UnreadableError), closing(Job()) as job:  # the epoch reports it, when it gets there
            output = kept.read(Keys.start(order.seed, epoch, np.array([index])), job)
            sizes.append(kept_bytes(output))
        if len(sizes) == _PROBES and len(set(sizes)) == 1:
            break
    needed = int(np.mean(sizes or 0) * len(source) / machines)
    if not kept.store.set_aside(needed):
        problem = f"Refurbish needs about {needed / 1e6:,.1f} MB to keep its outputs"
        problem += f", but the cache's budget is {budget.at_first / 1e6:,.1f} MB"
        raise ValueError(f"{problem}. Raise cache_bytes, end it with an op that makes samples smaller, or take it out.")
    return kept
