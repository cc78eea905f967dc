"""`vicinal bench`: how fast a pipeline runs here, and where the time goes."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import vicinal as vc
from vicinal.cli.data import NOUNS, Data, EncodingOption, InputOption, LabelOption, SampleRateOption
from vicinal.cli.inputs import DataArgument, PipelineOption, SeedOption, ThreadsOption, open_inputs, pick
from vicinal.cli.sample_photos import sample_photos
from vicinal.cli.terminal import count, progress, say, show

if TYPE_CHECKING:
    from rich.table import Table

_STAGES = ("read", "draw", "decode", "augment")
_FILES, _TEXTS = 1000, 50_000  # in an epoch
_WARM_UP_SAMPLES = 128
_MAX_COPIED_BYTES = 256 * 2**20


class Cache(StrEnum):
    AUTO = "auto"
    NONE = "none"
    INDEX = "index"
    DECODED = "decoded"


class _Epoch(NamedTuple):
    samples: int
    seconds: float
    stages: dict[str, float]  # thread-seconds


def bench(
    data: DataArgument = None,
    pipeline: PipelineOption = None,
    samples: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The most in an epoch.  [default: 1000 files, or 50000 texts]"),
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, metavar="N", help="Epochs to time, the first among them.")] = 4,
    batch_size: Annotated[int, typer.Option(min=1, metavar="N", help="Samples in a batch.")] = 64,
    group_size: Annotated[int, typer.Option(min=1, metavar="N", help="Samples in a tiny-batch.")] = 1,
    threads: ThreadsOption = None,
    cache: Annotated[Cache, typer.Option(help="What the loader may keep between epochs.")] = Cache.AUTO,
    seed: SeedOption = 0,
    input: InputOption = None,
    label: LabelOption = None,
    encoding: EncodingOption = "utf-8",
    sample_rate: SampleRateOption = None,
) -> None:
    """Show throughput, where the time goes and what the cache chose."""
    found, op, pipeline = open_inputs(
        data, pipeline, input=input, label=label, encoding=encoding, sample_rate=sample_rate
    )
    samples = samples or (_TEXTS if found and found.modality == "text" else _FILES)
    options: dict[str, Any] = {"batch_size": batch_size, "group_size": group_size, "threads": threads, "seed": seed}
    options |= {"shuffle": True, "cache": cache.value, "on_error": "skip"}
    with _source(found, samples, seed) as (source, description):
        # A loader of its own loads the kernels, so that the timed one starts with an empty cache.
        _run(vc.Loader(_some(source, _WARM_UP_SAMPLES, seed), op, **options), 2, "Warming up")
        loader = vc.Loader(source, op, **options)
        timed = _run(loader, epochs, "Timing")
    stats = loader.stats()
    say(f"Data: {description}")
    say(f"Pipeline: {pipeline}; batch size {batch_size}; group size {group_size}; threads {stats['threads']}")
    show(_speed_table(timed))
    _show_cache(stats["cache"])
    if stats["skipped"]:
        name, cause = next(iter(stats["skipped_samples"].items()))
        say(f"\nUnreadable files left out: {stats['skipped'] // epochs:,}. The first is {name}: {cause}")


@contextmanager
def _source(data: Data | None, samples: int, seed: int) -> Iterator[tuple[Any, str]]:
    """Up to `samples` samples, and a description of them."""
    if data is not None and (data.path.is_dir() or not data.files):
        source = _some(data.source, samples, seed)
        rate = f", at {data.sample_rate:,} Hz" if data.sample_rate else ""
        yield source, f"{len(source):,} of the {count(len(data.source), NOUNS[data.modality])} in {data.path}{rate}"
        return
    files, rate_hz = (list(sample_photos()), None) if data is None else ([data.path], data.sample_rate)
    # Copies, because an epoch of one file would time the loader's start and a cache of one entry.
    copies = min(samples, max(1, _MAX_COPIED_BYTES // max(file.stat().st_size for file in files)))
    with TemporaryDirectory(prefix="vicinal-bench-") as scratch:
        for number in progress(range(copies), copies, "Copying"):
            file = files[number % len(files)]
            shutil.copyfile(file, Path(scratch, f"{number}-{file.stem[:50]}{file.suffix[:50]}"))
        folder = vc.AudioFolder(scratch, rate_hz) if rate_hz else vc.ImageFolder(scratch)
        yield folder, f"{copies:,} copies of {', '.join(file.name for file in files)}"


def _some(source: Any, most: int, seed: int) -> Any:
    return source.subset(pick(len(source), most, seed))


def _run(loader: vc.Loader, epochs: int, description: str) -> list[_Epoch]:
    timed = []
    for epoch in range(epochs):
        before = loader.stats()["seconds"]
        start = perf_counter()
        batches = progress(loader, len(loader), f"{description}: epoch {epoch + 1} of {epochs}")
        samples = sum(len(batch.indices) for batch in batches)
        seconds = perf_counter() - start
        after = loader.stats()["seconds"]
        timed.append(_Epoch(samples, seconds, {stage: after[stage] - before[stage] for stage in _STAGES}))
    return timed


def _table(first: str, *others: str) -> Table:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(name, justify="right") for name in others)
    return Table(first, *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _speed_table(timed: list[_Epoch]) -> Table:
    parts = {"First epoch": timed[:1], "Later epochs": timed[1:]}
    columns = {name: _speed_column(epochs) for name, epochs in parts.items() if epochs}
    table = _table("", *columns)
    names = ["Samples a second", *(f"{stage.capitalize()}, thread time for a sample" for stage in _STAGES)]
    for row in zip(names, *columns.values(), strict=True):
        table.add_row(*row)
    return table


def _speed_column(epochs: list[_Epoch]) -> list[str]:
    samples = sum(epoch.samples for epoch in epochs)
    stages = [sum(epoch.stages[stage] for epoch in epochs) for stage in _STAGES]
    return [
        f"{median(epoch.samples / epoch.seconds for epoch in epochs):,.0f}",
        *(f"{seconds / samples * 1e6:,.0f} µs {seconds / sum(stages):4.0%}" for seconds in stages),
    ]


def _show_cache(cache: dict[str, Any]) -> None:
    from rich.filesize import decimal

    layers = {name: layer for name, layer in cache["layers"].items() if layer["samples"]}
    if not layers:
        say(f"\nCache: {cache['mode']}. Nothing is kept.")
        return
    say(f"\nCache: {cache['mode']}, with a budget of {decimal(cache['budget_bytes'])}")
    table = _table("Kept", "Samples", "Size", "Hits", "Misses")
    for name, layer in layers.items():
        counts = (f"{layer[count]:,}" for count in ("hits", "misses"))
        table.add_row(name, f"{layer['samples']:,}", decimal(layer["bytes"]), *counts)
    show(table)
