"""Jobs of real processes on loopback. Their ranks are forks, which spares each the import of torch."""

import gc
import multiprocessing
import os
import socket
import sys
import traceback
import warnings
from contextlib import contextmanager
from multiprocessing.connection import wait

import pytest
import torch
import torch.distributed as dist

TIMEOUT = 400  # seconds, which only a hang takes
FORK = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
LOOPBACK = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's fork, signals and /proc")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def started(count, work, joins=True, **environment):
    """Each rank's process, which runs `work(rank)`, and the pipe that its outcome comes through."""
    environment = LOOPBACK | {"MASTER_PORT": free_port(), "WORLD_SIZE": count} | environment
    processes, pipes = [], []
    try:
        for rank in range(count):
            pipe, end = FORK.Pipe(duplex=False)
            processes.append(FORK.Process(target=_be_rank, args=(rank, work, joins, environment, end)))
            processes[-1].start()
            end.close()
            pipes.append(pipe)
        yield processes, pipes
    finally:
        for process in processes:
            process.kill()
            process.join()


def _be_rank(rank, work, joins, environment, pipe):
    os.environ.update(
        {name: str(value) for name, value in (environment | {"RANK": rank, "LOCAL_RANK": rank}).items()},
    )
    gc.freeze()  # or the collector would copy the parent's whole heap
    warnings.filterwarnings("error", "Loader")
    torch.set_num_threads(1)
    try:
        if joins:
            dist.init_process_group("gloo")
            dist.barrier()
        pipe.send((work(rank), None))
    except BaseException:
        pipe.send((None, f"Rank {rank}: {traceback.format_exc()}"))


def run(count, work, joins=True, **environment):
    """What `work(rank)` returns on each rank. A loader's warning is an error."""
    with started(count, work, joins, **environment) as (_, pipes):
        results = {}
        while waiting := [pipe for pipe in pipes if pipe not in results]:
            ready = wait(waiting, TIMEOUT)
            assert ready, "The job hangs"
            for pipe in ready:
                results[pipe], problem = pipe.recv()
                assert problem is None, problem
        return [results[pipe] for pipe in pipes]


def training(loader):
    """The batches, with a collective after each, as a model's gradients need."""
    for batch in loader:
        yield batch
        dist.all_reduce(torch.ones(1))


def interleaved(steps_of_ranks):
    """The rows of all ranks, step by step."""
    return [row for step in zip(*steps_of_ranks, strict=True) for batch in step for row in batch]
