"""Two ranks with one thread each against one process with two threads: later epochs of the photos, with defaults."""

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

import vicinal as vc
from benchmarks import harness
from benchmarks.workloads import PHOTOS, photo_folder, scratch

TARGET, MAX_MEMORY = 0.9, 1.0
ALONE, RANKS = "One process, two threads", "Two ranks, one thread each"


class Job:
    """Processes that run an epoch whenever they are told to."""

    def __init__(self, pipes: list[Connection]) -> None:
        self._pipes = pipes

    def ask(self, request: str) -> list[Any]:
        for pipe in self._pipes:
            pipe.send(request)
        return [pipe.recv() for pipe in self._pipes]

    def __call__(self) -> Iterator[tuple[range, None]]:
        yield range(sum(self.ask("epoch"))), None


@contextmanager
def job(size: int, folder: Path) -> Iterator[Job]:
    context, pipes = multiprocessing.get_context("spawn"), []
    with scratch() as meeting, ExitStack() as stack:
        for rank in range(size):
            ours, theirs = context.Pipe()
            process = context.Process(target=serve, args=(rank, size, folder, meeting / "store", theirs))
            process.start()
            theirs.close()
            stack.callback(process.join)
            stack.callback(process.kill)
            pipes.append(ours)
        yield Job(pipes)


def serve(rank: int, size: int, folder: Path, store: Path, pipe: Connection) -> None:
    import torch.distributed as dist

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=size)
    source, threads = vc.ImageFolder(folder), harness.WORKERS // size
    loader = vc.Loader(source, PHOTOS.pipeline(), batch_size=PHOTOS.batch_size, shuffle=True, seed=0, threads=threads)
    while True:
        if pipe.recv() == "epoch":
            pipe.send(sum(len(inputs) for inputs, _ in loader))
        else:
            pipe.send(cache_pss(loader))


def cache_pss(loader: vc.Loader) -> int:
    """This process's share of the pages that lie in the caches' own mappings."""
    arenas, total = [store.address for store in loader._layers._stores], 0
    ends = [store.address + len(store.arena) for store in loader._layers._stores]
    for mapped in psutil.Process().memory_maps(grouped=False):
        start, stop = (int(address, 16) for address in mapped.addr.split("-"))
        total += mapped.pss * any(start < end and first < stop for first, end in zip(arenas, ends, strict=True))
    return total


def main() -> None:
    options = harness.parser(__doc__, PHOTOS.samples, epochs=9, selects=()).parse_args()
    with photo_folder(options.data, options.samples) as folder, job(1, folder) as alone, job(2, folder) as ranks:
        jobs = {ALONE: alone, RANKS: ranks}
        timings = harness.race(jobs, epochs=options.epochs)
        memory = {name: sum(found.ask("memory")) for name, found in jobs.items()}
    rows = [
        [
            name,
            *timings[name].cells(),
            *harness.against(timings[name].rate, timings[ALONE].rate, least=TARGET if name == RANKS else None),
            f"{memory[name] / 1e6:,.1f}",
            *harness.against(memory[name], memory[ALONE], most=MAX_MEMORY if name == RANKS else None),
        ]
        for name in jobs
    ]
    columns = ["", *harness.RATE_COLUMNS, "Speed", "Target", "Caches' PSS, MB", "Memory", "Target"]
    harness.table(f"Ranks on one machine: {options.samples:,} photos", columns, rows)


if __name__ == "__main__":
    main()
