"""A loader whose reading, decoding and augmenting happen on a Ray cluster."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from vicinal.adapters import ray
from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.custom import Lambda
from vicinal.core.errors import RowError, UnreadableError
from vicinal.core.keys import Keys, words
from vicinal.core.op import Op
from vicinal.core.samples import Samples
from vicinal.image.ops.floats import ToTensor
from vicinal.loading import loader
from vicinal.loading.cache.layers import Layers, Settings
from vicinal.loading.job import Job
from vicinal.loading.order import Order
from vicinal.loading.pace import Pace
from vicinal.loading.sources.base import Source
from vicinal.ray.parcels import joined, packed

_MAX_WORKERS = 4096


class Loader(loader.Loader):
    """`vicinal.Loader`, with the same batches. Each sample always goes to the same worker, which caches it.

    There is a worker on every node, unless `workers` gives another number. `actor_options` are Ray's.
    Pictures come back as bytes: `ToTensor`, mixing, a batched `Lambda` and whatever follows them run here.
    """

    def __init__(
        self,
        source: Any,
        pipeline: Op | None = None,
        *,
        workers: int | None = None,
        actor_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if options.get("cache_dir") is not None:
            raise ValueError("ray.Loader: each worker indexes only its own samples, so there is no cache_dir")
        super().__init__(source, pipeline, **options)
        self._workers = None if workers is None else checks.whole_number(self, "workers", workers, 1, _MAX_WORKERS)
        self._actor_options = dict(actor_options or {})

    @cached_property
    def _places(self) -> list[ray.Node]:
        nodes = ray.nodes()
        return [nodes[number % len(nodes)] for number in range(self._workers or len(nodes))]

    @property
    def threads(self) -> int:
        """They mostly wait. Each has a piece of its chunk with every worker."""
        return self._threads or max(node.cpus for node in self._places) + 1

    def _new_layers(self, order: Order, epoch: int) -> Any:
        stages = list(takewhile(lambda stage: not _runs_here(stage, order), self.pipeline.stages))
        build = partial(_Worker, self.source.behind, stages, order, epoch, self._settings, len(set(self._places)))
        actors = ray.start_actors(build, self._places, self._actor_options)
        # Here Ctrl-C can end the wait for actors that never get their room. In a thread it could not.
        ray.results([actor.call("describe", {}) for actor in actors])
        self._pace = Pace(self.batch_size, pieces=len(actors))
        return _Workers(actors, self._places, len(stages))


def _runs_here(stage: Op, order: Order) -> bool:
    """Floats are four times the size, and the others need rows that other workers have."""
    needs_group = order.group_size > 1 and any(isinstance(op, Lambda) and op.batched for op in stage.walk())
    return isinstance(stage, ToTensor) or stage.mixes or needs_group


class _Answer(NamedTuple):
    parcel: Samples | RowError | UnreadableError
    cause: BaseException | None  # pickling drops an error's own
    labels: dict[int, Any]
    tally: dict[str, float]


class _Worker:
    """The actor. It keeps nothing but caches, so a restart changes no byte."""

    def __init__(
        self, source: Source, stages: Sequence[Op], order: Order, epoch: int, settings: Settings, machines: int
    ) -> None:
        self._stages = list(enumerate(stages))
        self._layers = Layers(source, stages, order, epoch, settings, has_company=True, machines=machines)

    def run(self, keys: Keys) -> _Answer:
        job, layers = Job(), self._layers
        # Arrays that Ray hands over are read-only, for which every kernel would be compiled again.
        keys = replace(keys.take(np.arange(len(keys))), rows=np.arange(len(keys)))
        try:
            with closing(job):
                parcel = packed(job.plan(layers.reader, self._stages[layers.done :], keys))
        except (RowError, UnreadableError) as error:
            return _Answer(error, error.__cause__, {}, {})
        job.enter("augment")
        return _Answer(parcel, None, job.labels, dict(job.tally))

    def describe(self, tally: Mapping[str, float]) -> dict[str, Any]:
        return self._layers.describe(tally)


class _Workers:
    """Stands in for a loader's caches, and is their reader."""

    def __init__(self, actors: Sequence[ray.Actor], places: Sequence[ray.Node], done: int) -> None:
        self._actors, self._places, self.done = actors, places, done

    @property
    def reader(self) -> "_Workers":
        return self

    def request(self, indices: Any, requests: Any) -> None:
        """The workers fetch remote samples themselves."""

    def read(self, keys: Keys, job: Job) -> Samples:
        job.enter("elsewhere")
        owners = words(0, keys.indices) % np.uint64(len(self._actors))
        pieces = {owner: np.flatnonzero(owners == owner) for owner in np.unique(owners).tolist()}
        answers = ray.results([self._actors[owner].call("run", keys.take(rows)) for owner, rows in pieces.items()])
        _raise_failures(answers, list(pieces.values()))
        for answer in answers:
            job.labels |= answer.labels
            for name, amount in answer.tally.items():
                job.tally[name] += amount
        return joined([answer.parcel for answer in answers], np.concatenate(list(pieces.values())).argsort())

    def save(self) -> None:
        pass

    def describe(self, tally: Mapping[str, float]) -> dict[str, Any]:
        """Summed over the machines. The workers of one share their caches."""
        each = dict(zip(self._places, self._actors, strict=True)).values()
        total, *others = ray.results([actor.call("describe", dict(tally)) for actor in each])
        for other in others:
            total["budget_bytes"] += other["budget_bytes"]
            for name, layer in other["layers"].items():
                summed = total["layers"].setdefault(name, layer | {"samples": 0, "bytes": 0})
                summed |= {count: summed[count] + layer[count] for count in ("samples", "bytes")}
        return dict(total)


def _raise_failures(answers: Sequence[_Answer], pieces: Sequence[Ints]) -> None:
    """As one plan for the whole chunk would."""
    causes, refusals = dict[int, Exception](), list[RowError]()
    for (error, cause, _, _), rows in zip(answers, pieces, strict=True):
        if isinstance(error, UnreadableError):
            causes |= error.causes
        elif isinstance(error, RowError):
            error.row, error.__cause__ = rows.item(error.row), cause
            refusals.append(error)
    if causes:
        raise UnreadableError(causes)
    if refusals:
        raise min(refusals, key=lambda error: error.row)
