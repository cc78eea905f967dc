"""The loader: a source and a pipeline, as batches."""

import os
from collections.abc import Generator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.adapters import torch
from vicinal.core import checks
from vicinal.core.buffers import Buffers
from vicinal.core.compose import Compose
from vicinal.core.custom import Lambda
from vicinal.core.errors import DecodeError
from vicinal.core.interop import is_tensor
from vicinal.core.keys import Drawn
from vicinal.core.op import Op
from vicinal.core.refurbish import Refurbish
from vicinal.core.seeds import resolve_seed
from vicinal.loading import machine
from vicinal.loading.batch import Batch
from vicinal.loading.cache.layers import MODES, Layers, Settings
from vicinal.loading.epoch import Epoch
from vicinal.loading.job import Reader
from vicinal.loading.order import Order
from vicinal.loading.pace import Pace
from vicinal.loading.sources.arrays import Arrays
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.wrap import Wrap
from vicinal.loading.stats import Stats
from vicinal.loading.work import Work

STATE_VERSION = 1
_MAX_EPOCH = 2**48
_MOST_IDLE = 16  # batches' memory, kept to be used again


class Loader:
    """Batches of augmented samples. Each `iter` is one epoch, in which every sample comes once.

    A sample's bytes depend only on `seed`, the epoch, the sample, and its tiny-batch if `group_size` is above 1.
    `device=None` gives NumPy arrays; "cpu" or "cuda" gives tensors. `cache` is "auto", "none", "index" or "decoded",
    and never changes a byte. `on_error="skip"` leaves unreadable samples out of their batches.
    `stack=False` gives inputs and masks as lists, so that their sizes may differ.
    """

    def __init__(
        self,
        source: Any,
        pipeline: Op | None = None,
        *,
        batch_size: int,
        shuffle: bool,
        seed: int | None = None,
        group_size: int = 1,
        drop_last: bool = False,
        threads: int | None = None,
        device: Any = None,
        cache: str = "auto",
        cache_bytes: int | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        on_error: str = "raise",
        stack: bool = True,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if rank not in (None, 0) or world_size not in (None, 1):
            raise ValueError(
                "Loader: splitting an epoch over ranks is not supported yet. Give each rank its own source."
            )
        if pipeline is not None and not isinstance(pipeline, Op):
            checks.refuse(self, "pipeline", "a vicinal op, such as vc.Compose([...])", pipeline, TypeError)
        self._source = _as_source(source)
        self._pipeline = Compose([]) if pipeline is None else pipeline
        self.batch_size = checks.whole_number(self, "batch_size", batch_size, low=1)
        self.drop_last = checks.flag(self, "drop_last", drop_last)
        self.threads = machine.cores() if threads is None else checks.whole_number(self, "threads", threads, 1, 4096)
        self._skips = checks.option(self, "on_error", on_error, ("raise", "skip")) == "skip"
        self._stacks = checks.flag(self, "stack", stack)
        self._settings = self._checked_settings(cache, cache_bytes, cache_dir)
        self._device = None if device is None else torch.checked_device(device)
        self.order = self._checked_order(shuffle, seed, group_size)
        self._seed_given = seed is not None
        if self.pipeline.mixes and self.batch_size % self._whole_groups:
            raise ValueError(
                "Loader: with a mixing op and a batched Lambda, batch_size must be a multiple of group_size"
            )
        self._layers: Layers | None = None
        self._explained: Work | None = None
        self._buffers, self._pace, self._stats = Buffers(_MOST_IDLE), Pace(self.batch_size), Stats()
        # Each is an epoch and a position in it: where the next iter starts, and how far the user has come.
        self._next = self._reached = (0, 0)
        self._latest = object()  # stands for the only iterator that may move `_reached`

    def _checked_order(self, shuffle: bool, seed: int | None, group_size: int) -> Order:
        samples = len(self.source)
        if samples == 0:
            raise ValueError("Loader: the source has no samples")
        if self.drop_last and samples < self.batch_size:
            raise ValueError(
                f"Loader: drop_last=True would drop all {samples} samples, as batch_size is {self.batch_size}"
            )
        shuffle, group_size = (
            checks.flag(self, "shuffle", shuffle),
            checks.whole_number(self, "group_size", group_size, 1, 2**48),
        )
        if group_size > 1 and not shuffle:
            raise ValueError("Loader: group_size > 1 needs shuffle=True, or the tiny-batches would never change")
        first = next(iter(self.pipeline.stages), None)
        # A loader that draws nothing leaves the user's generator as it was.
        seed = 0 if seed is None and not (shuffle or self.pipeline.is_random) else resolve_seed(self, seed)
        return Order(samples, seed, shuffle, group_size, first if isinstance(first, Refurbish) else None)

    def _checked_settings(self, cache: str, cache_bytes: Any, cache_dir: str | os.PathLike[str] | None) -> Settings:
        mode = checks.option(self, "cache", cache, MODES)
        if mode in ("index", "decoded") and isinstance(self.source, Wrap):
            raise ValueError(
                f"Loader: cache={mode!r} needs files. Your own data set may be random, so it is never cached."
            )
        if cache_bytes is not None:
            cache_bytes = int(checks.number(self, "cache_bytes", cache_bytes, low=0))
        if cache_dir is None:
            return Settings(mode, cache_bytes, None)
        if mode == "none":
            raise ValueError('Loader: cache="none" keeps no index, so there is nothing to put in cache_dir')
        folder = Path(cache_dir).expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(f"Loader: cannot write to cache_dir {folder}")
        return Settings(mode, cache_bytes, folder)

    @property
    def source(self) -> Source:
        """Like the pipeline, it can't be replaced, because the caches hold what came from it."""
        return self._source

    @property
    def pipeline(self) -> Op:
        return self._pipeline

    def __getstate__(self) -> dict[str, Any]:
        """A copy goes on from the same place, with caches of its own."""
        return vars(self) | {"_layers": None, "_explained": None, "_buffers": Buffers(_MOST_IDLE), "_stats": Stats()}

    @property
    def seed(self) -> int:
        return self.order.seed

    def __len__(self) -> int:
        """Batches in a whole epoch."""
        return self.order.samples // self.batch_size if self.drop_last else -(-self.order.samples // self.batch_size)

    def __iter__(self) -> Generator[Batch, None, None]:
        """Start the next epoch, even if the last was left early."""
        number, start = self._next
        epoch = self._epoch(number, start, self._stats)
        self._next, self._reached, self._latest = (number + 1, 0), (number, start), object()
        return self._hand_out(epoch, self._latest)

    def _hand_out(self, epoch: Epoch, token: object) -> Generator[Batch, None, None]:
        position = samples = 0
        try:
            with closing(epoch.batches()) as batches:
                for batch, position in batches:
                    if token is self._latest:
                        self._reached = (epoch.work.epoch, position) if position < epoch.stop else self._next
                    samples += len(batch.indices)
                    yield self._convert(batch)
        finally:
            epoch.layers.save()
        if token is self._latest:
            self._reached = self._next
        if samples == 0 and epoch.start == 0:
            name, cause = next(iter(self.stats()["skipped_samples"].items()))
            raise DecodeError(f"None of the samples can be read. The first is {name}: {cause}.")

    def _convert(self, batch: Batch) -> Batch:
        if self._device is None:
            return batch
        labels = batch.labels if isinstance(batch.labels, list) else torch.move(batch.labels, self._device)
        parts = {
            name: torch.move(part, "cpu" if name in ("indices", "lengths") else self._device)
            for name, part in vars(batch).items()
            if name != "labels"
        }
        return Batch(labels=labels, **parts)

    def set_epoch(self, epoch: int) -> None:
        """Choose the next epoch. If a loaded state stopped within it, the place is kept."""
        epoch = checks.whole_number(self, "epoch", epoch, 0, _MAX_EPOCH)
        self._move_to(self._next if epoch == self._next[0] else (epoch, 0))

    def _move_to(self, place: tuple[int, int]) -> None:
        self._next, self._reached, self._latest = place, place, object()

    def peek(self) -> Batch:
        """The batch that the next epoch starts with, without moving on."""
        with closing(self._epoch(*self._next, Stats()).batches()) as batches:
            for batch, _ in batches:
                return self._convert(batch)
        raise DecodeError('None of the epoch\'s samples can be read. Pass on_error="raise" to see why.')

    def explain(self, index: int, epoch: int) -> list[Drawn]:
        """The ops that ran on a sample in an epoch, and the values that they drew."""
        index = checks.whole_number(self, "index", index, 0, self.order.samples - 1)
        epoch = checks.whole_number(self, "epoch", epoch, 0, _MAX_EPOCH)
        # Explaining many samples shuffles only once.
        work = self._explained
        if work is None or work.epoch != epoch or work.order is not self.order:
            work = self._explained = self._work(self.source, 0, epoch)
        return work.explain(index, self.batch_size)

    def stats(self) -> dict[str, Any]:
        """Counts, seconds for each stage summed over the threads, and the caches, since the loader was made."""
        cache = {"budget_bytes": 0, "layers": {}} if self._layers is None else self._layers.describe(self._stats.tally)
        return self._stats.describe() | {"threads": self.threads, "cache": {"mode": self._settings.mode, **cache}}

    def state_dict(self) -> dict[str, int]:
        """Plain numbers from which `load_state_dict` goes on after the last batch handed out."""
        return {
            "version": STATE_VERSION,
            "epoch": self._reached[0],
            "position": self._reached[1],
            "seed": self.seed,
            **self._identity,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping) or state.get("version") != STATE_VERSION:
            checks.refuse(self, "state", f"the result of state_dict(), in version {STATE_VERSION}", state)
        seed = checks.whole_number(self, "the state's seed", state.get("seed"), low=0)
        for name, value in (self._identity | ({"seed": self.seed} if self._seed_given else {})).items():
            if state.get(name) != value:
                raise ValueError(
                    f"Loader: the state was saved with {name}={state.get(name)}, but this loader has {name}={value}"
                )
        epoch = checks.whole_number(self, "the state's epoch", state.get("epoch"), 0, _MAX_EPOCH)
        position = checks.whole_number(self, "the state's position", state.get("position"), 0, self.order.samples)
        if seed != self.seed:
            self.order = self._checked_order(self.order.shuffle, seed, self.order.group_size)
            self._layers = None
        self._move_to((epoch, position) if position < self._stop(position) else (epoch + 1, 0))

    @property
    def _identity(self) -> dict[str, int]:
        order = self.order
        reuse = 0 if order.refurbish is None else order.refurbish.reuse
        return {"samples": order.samples, "shuffle": int(order.shuffle), "group_size": order.group_size, "reuse": reuse}

    @property
    def _whole_groups(self) -> int:
        needed = any(isinstance(op, Lambda) and op.batched for op in self.pipeline.walk())
        return self.order.group_size if needed else 1

    def _stop(self, start: int) -> int:
        return self.order.samples - ((self.order.samples - start) % self.batch_size if self.drop_last else 0)

    def _work(self, reader: Reader, stages_done: int, epoch: int) -> Work:
        stages = list(enumerate(self.pipeline.stages))[stages_done:]
        mixing = self.pipeline if self.pipeline.mixes else None
        return Work(
            self.source, reader, stages, self.order, epoch, self.order.indices(epoch), self._whole_groups, mixing
        )

    def _epoch(self, number: int, start: int, stats: Stats) -> Epoch:
        if len(self.source) != self.order.samples:
            raise ValueError(
                f"Loader: the source had {self.order.samples} samples, and now has {len(self.source)}. "
                "Make a new loader."
            )
        # Not before now, when the model has taken its share of the memory.
        layers = self._layers = self._layers or Layers(
            self.source, self.pipeline.stages, self.order, number, self._settings
        )
        batch_size = min(self.batch_size, self.order.samples)
        return Epoch(
            self._work(layers.reader, layers.done, number),
            start,
            self._stop(start),
            batch_size,
            self.threads,
            self._skips,
            self._stacks,
            layers,
            self._buffers,
            self._pace,
            stats,
        )


def _as_source(source: Any) -> Source:
    if isinstance(source, Source):
        return source
    # What `random_split` makes of a folder keeps the folder's speed and caches.
    whole = _as_source(source.dataset) if torch.is_subset(source) else None
    if isinstance(whole, FileSource) and type(whole).__module__.startswith("vicinal."):  # a user's may read otherwise
        return whole.subset(source.indices)
    return Arrays(source) if isinstance(source, np.ndarray) or is_tensor(source) else Wrap(source)
