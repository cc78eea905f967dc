"""Keeping the output of a pipeline's first stages: a Refurbish, a run of ops that draw nothing, or no stage at all."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vicinal.core.arrays import Bools, Bytes, Ints
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.refurbish import Refurbish
from vicinal.core.samples import Listed, Located, Loose, Samples, Stacked
from vicinal.core.simd import SLACK
from vicinal.core.sink import Fresh, Sink, copy_rows
from vicinal.loading.cache.budget import Budget
from vicinal.loading.cache.store import Store, aligned
from vicinal.loading.job import Job, Reader
from vicinal.loading.storage.requests import Requests

_MAX_RANK = 4
_ARRAYS = ("inputs", "masks")  # lie in the store, one after the other. Other targets are small, and stay objects
_CANNOT_KEEP = (
    f"Refurbish can only keep texts, or arrays of numbers that have one dtype and one rank up to {_MAX_RANK}."
)

Kind = tuple[np.dtype[Any], int, bool]  # dtype, rank, and whether they came as tensors


def kept_bytes(samples: Samples) -> int:
    """Of the first sample."""
    items = [part.copy_of(0) for part in (samples, samples.targets.get("masks")) if part is not None]
    return sum(aligned(item.nbytes) for item in items if isinstance(item, np.ndarray))


class Kept:
    """A reader whose samples have been through `stages`. One that has no room is computed again, to the same bytes."""

    def __init__(
        self, name: str, inner: Reader, stages: Sequence[Op], samples: int, budget: Budget, holds: object
    ) -> None:
        self.inner, self.stages = inner, stages
        self.store = Store(name, samples, budget, _MAX_RANK * len(_ARRAYS), holds)
        self.kinds: dict[str, Kind] = {}
        self._settings: Mapping[str, Any] | None = None  # until this process has computed a sample
        self._objects: dict[str, tuple[bool, dict[int, Any]]] = {}  # by name: whether they stack, and each by index
        self._labels: dict[int, Any] = {}  # of a source that only gives them when it is read

    def stamps(self, indices: Ints) -> Ints:
        return self.inner.stamps(indices)

    def request(self, indices: Ints, requests: Requests) -> None:
        self.inner.request(indices[self.store.sizes[indices] == 0], requests)

    def read(self, keys: Keys, job: Job) -> Samples:
        store, indices, stamps = self.store, keys.indices, self.stamps(keys.indices)
        if self.stages and isinstance(self.stages[0], Refurbish):
            stamps = stamps + self.stages[0].generations(keys.seed, keys.epoch, indices)
        claim = store.claim(indices, stamps, job)
        missing = claim.missing if len(claim.missing) or self._settings is not None else np.zeros(1, np.int64)
        addresses, shapes, sink = store.offsets[indices] + store.address, store.details[indices], None
        fresh: dict[str, dict[int, Any]] = {}  # the objects that were just computed, by index
        if len(missing):
            sink = _StoreSink(self, indices[missing], claim.writable[missing])
            try:
                fresh = self._compute(replace(keys.take(missing), rows=np.arange(len(missing))), sink, job)
            except RowError as error:
                error.row = int(missing[error.row])
                raise
            addresses[missing], shapes[missing] = sink.addresses, sink.shapes
            stored = missing[sink.stored]
            store.details[indices[stored]], claim.written[stored] = shapes[stored], True
            self._labels |= job.labels
        if self._labels:
            job.labels = {index: self._labels[index] for index in indices.tolist()}
        parts: dict[str, Samples] = {}
        for name, (stacks, kept) in list(self._objects.items()):
            found = ChainMap(fresh.get(name, {}), kept)
            parts[name] = (Listed if stacks else Loose)([found[index] for index in indices.tolist()])
        for number, name in enumerate(_ARRAYS):
            if name in self.kinds:
                dtype, rank, tensors = self.kinds[name]
                own = shapes[:, number * _MAX_RANK :][:, :rank].copy()
                parts[name] = Located(addresses, own, None, dtype, (store, sink), tensors)
                addresses = addresses + aligned(own.prod(axis=1) * dtype.itemsize)
        return parts.pop("inputs").beside(parts, self._settings or {})

    def _compute(self, keys: Keys, sink: "_StoreSink", job: Job) -> dict[str, dict[int, Any]]:
        plan, fresh = job.plan(self.inner, enumerate(self.stages), keys), {}
        if "masks" in plan.samples.targets:
            sink.take(plan.result())
        else:
            plan.write(sink)
        for name, rows in sink.objects.items():
            rows = rows.samples() if isinstance(rows, Fresh) else rows
            fresh[name] = {index: rows.copy_of(row) for row, index in enumerate(keys.indices.tolist())}
            kept = self._objects.setdefault(name, (isinstance(rows, Stacked) or type(rows) is Listed, {}))[1]
            kept.update((index, fresh[name][index]) for index in keys.indices[sink.stored].tolist())
        self._settings = sink.settings
        return fresh


class _StoreSink(Sink):
    """Writes into the store, and into memory of its own where that is full."""

    def __init__(self, kept: Kept, indices: Ints, writable: Bools) -> None:
        self._kept, self._indices, self._writable = kept, indices, writable
        self.objects: dict[str, Samples | Fresh] = {}
        self.shapes = np.zeros((len(indices), _MAX_RANK * len(_ARRAYS)), np.int64)

    def part(self, key: int | str) -> Sink:
        part = self.objects[str(key)] = Fresh()
        return part

    def keep(self, name: str, rows: Samples) -> None:
        self.objects[name] = rows

    def place(self, shapes: Ints, dtype: np.dtype[Any], tensors: bool) -> Ints:
        return self._make_room(self._describe("inputs", shapes, dtype, tensors))

    def take(self, samples: Samples) -> None:
        """Samples with masks, whose sizes must both be known before either has a place."""
        self.settings = samples.settings
        self.objects |= {name: rows for name, rows in samples.targets.items() if name != "masks"}
        inputs, masks = samples.locate(dense=True), samples.targets["masks"].locate(dense=True)
        if inputs is None or masks is None:
            raise RowError(_CANNOT_KEEP)
        sizes = self._describe("inputs", inputs.shapes, inputs.dtype, inputs.tensors)
        mask_sizes = self._describe("masks", masks.shapes, masks.dtype, masks.tensors)
        addresses = self._make_room(aligned(sizes) + mask_sizes)
        copy_rows(addresses, inputs.addresses, sizes)
        copy_rows(addresses + aligned(sizes), masks.addresses, mask_sizes)

    def hold(self, items: list[Any]) -> None:
        if "inputs" in self._kept.kinds or not all(isinstance(item, str) for item in items):
            raise RowError(_CANNOT_KEEP)
        self.objects["inputs"] = Listed(items)
        self.addresses, self.stored = np.zeros(len(items), np.int64), self._writable

    def _describe(self, name: str, shapes: Ints, dtype: np.dtype[Any], tensors: bool) -> Ints:
        """Returns each row's bytes."""
        kind, first = (dtype, shapes.shape[1], tensors), _ARRAYS.index(name) * _MAX_RANK
        if kind[1] > _MAX_RANK or self._kept.kinds.setdefault(name, kind) != kind:
            raise RowError(_CANNOT_KEEP)
        self.shapes[:, first : first + kind[1]] = shapes
        return np.asarray(shapes.prod(axis=1) * dtype.itemsize)

    def _make_room(self, sizes: Ints) -> Ints:
        store, offsets = self._kept.store, np.full(len(sizes), -1)
        offsets[self._writable] = store.make_room(self._indices[self._writable], sizes[self._writable])
        self.stored, self.addresses = offsets >= 0, offsets + store.address
        if not self.stored.all():
            needed = aligned(sizes[~self.stored])
            self._overflow: Bytes = np.empty(needed.sum() + SLACK, np.uint8)
            self.addresses[~self.stored] = self._overflow.ctypes.data + needed.cumsum() - needed
        return np.asarray(self.addresses)
