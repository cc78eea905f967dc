"""The loader: a source and a pipeline, as batches."""

import os
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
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
from vicinal.loading import machine, state
from vicinal.loading.batch import Batch
from vicinal.loading.cache.layers import Layers, Settings
from vicinal.loading.epoch import Epoch
from vicinal.loading.job import Reader
from vicinal.loading.order import Order
from vicinal.loading.pace import Pace
from vicinal.loading.ranks import Team, local_ranks
from vicinal.loading.sampling import OCCURRENCE, Sampling
from vicinal.loading.share import Share
from vicinal.loading.sources.arrays import Arrays
from vicinal.loading.sources.base import Source, digest
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.stored import Stored
from vicinal.loading.sources.wrap import Wrap
from vicinal.loading.state import MAX_EPOCH, Place
from vicinal.loading.stats import Stats
from vicinal.loading.work import Work

_MOST_IDLE = 16  # batches' memory, kept to be used again


class Loader:
    """Batches of augmented samples. Each `iter` is one epoch, in which every sample comes once.

    A sample's bytes depend only on `seed`, the epoch, the sample, and its tiny-batch if `group_size` is above 1.
    `device=None` gives NumPy arrays; "cpu" or "cuda" gives tensors. `cache` is "auto", "none", "index" or "decoded",
    and never changes a byte. `on_error="skip"` leaves unreadable samples out of their batches.
    `stack=False` gives inputs and masks as lists, so that their sizes may differ.

    A shuffled epoch is split over the ranks of torch.distributed, and any epoch over `rank` and `world_size` if given.
    With `weights` ("balanced", or one for each sample), samples come in proportion to them, `epoch_size` in all.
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
        weights: Any = None,
        epoch_size: int | None = None,
    ) -> None:
        if pipeline is not None and not isinstance(pipeline, Op):
            checks.refuse(self, "pipeline", "a vicinal op, such as vc.Compose([...])", pipeline, TypeError)
        self._source = _as_source(source)
        self._pipeline = Compose([]) if pipeline is None else pipeline
        self.batch_size = checks.whole_number(self, "batch_size", batch_size, 1, 2**40)
        self.drop_last = checks.flag(self, "drop_last", drop_last)
        self._threads = None if threads is None else checks.whole_number(self, "threads", threads, 1, 4096)
        self._skips = checks.option(self, "on_error", on_error, ("raise", "skip")) == "skip"
        self._stacks = checks.flag(self, "stack", stack)
        self._settings = Settings.checked(self.source, cache, cache_bytes, cache_dir)
        self._device = None if device is None else torch.checked_device(device)
        self._order = self._checked_order(shuffle, seed, group_size, weights, epoch_size)
        self._given_seed = None if seed is None else self._order.seed
        self._team = Team(rank, world_size, self._order.shuffle, has_seed=seed is not None)
        self._share(0)
        if self.pipeline.mixes and self.batch_size % self._whole_groups:
            raise ValueError(
                "Loader: with a mixing op and a batched Lambda, batch_size must be a multiple of group_size"
            )
        self._layers: Layers | None = None
        self._explained: Work | None = None
        self._buffers, self._pace, self._stats = Buffers(_MOST_IDLE), Pace(self.batch_size), Stats()
        self._next = self._reached = Place(0, 0)  # where the next iter starts, and how far the user has come
        self._latest = object()  # stands for the only iterator that may move `_reached`
        self._unbegun: object = None  # and for the last that was made, until it is asked for a batch

    def _checked_order(self, shuffle: bool, seed: int | None, group_size: int, weights: Any, size: int | None) -> Order:
        if len(self.source) == 0:
            raise ValueError("Loader: the source has no samples")
        shuffle = checks.flag(self, "shuffle", shuffle)
        group_size = checks.whole_number(self, "group_size", group_size, 1, 2**48)
        if group_size > 1 and not shuffle:
            raise ValueError("Loader: group_size > 1 needs shuffle=True, or the tiny-batches would never change")
        sampling = None if weights is None and size is None else Sampling.checked(self.source, weights, size)
        if sampling is not None and not shuffle:
            raise ValueError("Loader: weights and epoch_size pick samples at random, so they need shuffle=True")
        first = next(iter(self.pipeline.stages), None)
        # A loader that draws nothing leaves the user's generator as it was.
        seed = 0 if seed is None and not (shuffle or self.pipeline.is_random) else resolve_seed(self, seed)
        refurbish = first if isinstance(first, Refurbish) else None
        return Order(len(self.source), seed, shuffle, group_size, refurbish, sampling)

    @property
    def source(self) -> Source:
        """Like the pipeline, it can't be replaced, because the caches hold what came from it."""
        return self._source

    @property
    def pipeline(self) -> Op:
        return self._pipeline

    @property
    def order(self) -> Order:
        """With the seed that the ranks have agreed on."""
        self._use_seed(self._team.common_seed(self._order.seed, lambda: self._identity))
        return self._order

    def _use_seed(self, seed: int) -> None:
        if seed != self._order.seed:
            self._order, self._layers = replace(self._order, seed=seed), None

    @property
    def seed(self) -> int:
        return self.order.seed

    @property
    def rank(self) -> int:
        return self._team.ranks().rank

    @property
    def world_size(self) -> int:
        """The ranks over which an epoch is split."""
        return self._team.ranks().size

    @property
    def threads(self) -> int:
        return self._threads or machine.cores(local_ranks())

    @property
    def sampler(self) -> "Loader":
        """For loops and frameworks that call `loader.sampler.set_epoch`."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A copy goes on from the same place, with caches of its own."""
        fresh = {"_buffers": Buffers(_MOST_IDLE), "_stats": Stats(), "_team": self._team.copy()}
        return vars(self) | {"_layers": None, "_explained": None, **fresh}

    def __len__(self) -> int:
        """This rank's batches in a whole epoch."""
        return len(self._share(0))

    def __iter__(self) -> Generator[Batch, None, None]:
        """Start the next epoch, even if the last was left early."""
        place = self._start()
        # Ranks meet first. Then all of a machine's are known, and none joins a cache that another is about to drop.
        epoch = None if self._team.ranks().group else self._epoch(place, self._stats)
        self._unbegun = token = self._enter(place)
        return self._hand_out(place, epoch, token)

    def _enter(self, place: Place) -> object:
        self._next, self._reached, self._latest = Place(place.epoch + 1, 0), place, object()
        return self._latest

    def _hand_out(self, place: Place, epoch: Epoch | None, token: object) -> Generator[Batch, None, None]:
        if token is self._unbegun:
            self._unbegun = None
            if token is not self._latest:  # Lightning calls set_epoch after iter
                place, epoch = self._start(), None
                token = self._enter(place)
        share, steps = self._share(place.position), 0
        sizes = {"batch_size": self.batch_size, "steps": len(share)}
        claim = self._team.start_epoch(lambda: self._identity | {"seed": self.seed} | place._asdict() | sizes)
        try:
            epoch = epoch or self._epoch(place, self._stats)
            with closing(epoch.batches()) as batches:
                for batch, steps in batches:
                    if claim:
                        claim.take_batch()
                    if token is self._latest:
                        is_last = steps == share.all_steps
                        self._reached = self._next if is_last else Place(place.epoch, share.after(steps))
                    yield self._convert(batch)
        finally:
            if claim:
                claim.leave()
            if self._layers:
                self._layers.save()
        if token is self._latest:
            self._reached = self._next
        if steps == 0 and share.start == 0 and share.ranks == 1:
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
        """Choose the next epoch, also for an iterator that has given nothing yet. A loaded place within it is kept."""
        epoch = checks.whole_number(self, "epoch", epoch, 0, MAX_EPOCH)
        chosen = self._reached if self._unbegun else self._next
        self._move_to(chosen if epoch == chosen.epoch else Place(epoch, 0))

    def _move_to(self, place: Place) -> None:
        self._next, self._reached, self._latest = place, place, object()

    def peek(self) -> Batch:
        """The batch that the next epoch starts with, without moving on."""
        with closing(self._epoch(self._start(), Stats()).batches()) as batches:
            for batch, _ in batches:
                return self._convert(batch)
        raise DecodeError('None of the epoch\'s samples can be read. Pass on_error="raise" to see why.')

    def explain(self, index: int, epoch: int, occurrence: int = 0) -> list[Drawn]:
        """The ops that ran on a sample in an epoch, and the values that they drew. With weights, it may come again."""
        index = checks.whole_number(self, "index", index, 0, self.order.samples - 1)
        epoch = checks.whole_number(self, "epoch", epoch, 0, MAX_EPOCH)
        occurrence = checks.whole_number(self, "occurrence", occurrence, 0, self.order.length)
        # Explaining many samples shuffles only once.
        work = self._explained
        if work is None or work.epoch != epoch or work.order is not self.order:
            work = self._explained = self._work(self.source, 0, epoch)
        position = int(np.argmax(work.items == index | occurrence << OCCURRENCE))
        if work.items[position] != index | occurrence << OCCURRENCE:
            times = np.count_nonzero(self.order.indices_of(work.items) == index)
            raise ValueError(f"Loader: sample {index} comes {times} times in epoch {epoch}; occurrences count from 0")
        return work.explain(position, self._share(0))

    def stats(self) -> dict[str, Any]:
        """Counts, seconds for each stage summed over the threads, and the caches, since the loader was made."""
        cache = (
            self._layers.describe(self._stats.tally)
            if self._layers
            else {"budget_bytes": 0, "shared": False, "layers": {}}
        )
        return self._stats.describe() | {"threads": self.threads, "cache": {"mode": self._settings.mode, **cache}}

    def state_dict(self) -> dict[str, int]:
        """Plain numbers, the same on every rank, from which `load_state_dict` goes on after the last batch."""
        return state.written(self._reached, self.seed, self._identity)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        place, seed = state.read(state_dict, self._identity, self._given_seed, self._order.length)
        self._use_seed(seed)
        self._team.has_seed = True
        self._move_to(place)
        self._move_to(self._start())

    @cached_property
    def _identity(self) -> dict[str, int]:
        order, sampling = self._order, self._order.sampling
        return {
            "samples": order.samples,
            "data": self.source.fingerprint(),
            "shuffle": int(order.shuffle),
            "group_size": order.group_size,
            "reuse": 0 if order.refurbish is None else order.refurbish.reuse,
            "weights": 0 if sampling is None else digest(sampling.weights, sampling.size),
        }

    @property
    def _whole_groups(self) -> int:
        needed = any(isinstance(op, Lambda) and op.batched for op in self.pipeline.walk())
        return self._order.group_size if needed else 1

    def _start(self) -> Place:
        """Where the next epoch starts, unless nothing is left of it."""
        left = self._order.length - self._next.position
        is_over = self._next.position and left < (self.batch_size * self.world_size if self.drop_last else 1)
        return Place(self._next.epoch + 1, 0) if is_over else self._next

    def _share(self, start: int) -> Share:
        share = Share(start, self._order.length, self.batch_size, self.drop_last, *self._team.ranks()[:2])
        share.check(in_step=self._order.shuffle, skips=self._skips)
        return share

    def _work(self, reader: Reader, stages_done: int, epoch: int) -> Work:
        stages, order = list(enumerate(self.pipeline.stages))[stages_done:], self.order
        mixing = self.pipeline if self.pipeline.mixes else None
        return Work(self.source.behind, reader, stages, order, epoch, order.items(epoch), self._whole_groups, mixing)

    def _new_layers(self, order: Order, epoch: int) -> Layers:
        return Layers(self.source.behind, self.pipeline.stages, order, epoch, self._settings, self._team.has_company)

    def _epoch(self, place: Place, stats: Stats) -> Epoch:
        number, share, order = place.epoch, self._share(place.position), self.order
        if len(self.source) != order.samples:
            raise ValueError(
                f"Loader: the source had {order.samples} samples, and now has {len(self.source)}. Make a new loader."
            )
        # Not before now, when the model has taken its share of the memory.
        layers = self._layers = self._layers or self._new_layers(order, number)
        work = self._work(layers.reader, layers.done, number)
        return Epoch(work, share, self.threads, self._skips, self._stacks, self._buffers, self._pace, stats)


def _as_source(source: Any) -> Source:
    if isinstance(source, Source):
        return source
    # What `random_split` makes of a folder keeps the folder's speed and caches. A user's subclass may read otherwise.
    whole = _as_source(source.dataset) if torch.is_subset(source) else None
    if isinstance(whole, FileSource | Stored) and type(whole).__module__.startswith("vicinal."):
        return whole.subset(source.indices)
    return Arrays(source) if isinstance(source, np.ndarray) or is_tensor(source) else Wrap(source)
