"""Loaders that are left early, interrupted or forked leave nothing behind, with shared caches too."""

import gc
import signal
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
import torch.distributed as dist
from support import folders, jobs
from support.epochs import epochs, make, rows, workers

import vicinal as vc
from vicinal import image

pytestmark = jobs.linux_only
CROP = image.RandomCrop(8)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    source = vc.ImageFolder(folders.photos(tmp_path_factory.mktemp("photos"), 12))
    rows(make(source, CROP))
    return source


def holdings():
    process = psutil.Process()
    blocks = sum("memfd:vicinal" in mapped.path for mapped in process.memory_maps())
    return {"threads": len(workers()), "files": process.num_fds(), "blocks": blocks}, process.memory_info().rss


def test_a_thousand_loaders_that_are_left_early(photos):
    """Over two ranks, and without help from the garbage collector. Every other has the caches to itself."""

    def glance(count):
        for number in range(count):
            source = photos.subset(range(dist.get_rank(), 12)) if number % 2 else photos
            for _ in make(source, CROP, batch_size=1, shuffle=source is photos, seed=number):
                break
        dist.barrier()

    def work(rank):
        gc.disable()
        glance(2)
        before, memory = holdings()[0], []
        for _ in range(5):
            glance(100)
            after, resident = holdings()
            assert after == before
            memory.append(resident)
        # The allocator grows in rare steps, and a leak in every round: one picture from each loader would be 3.7 MB.
        assert np.diff(memory).min() < 1e6

    jobs.run(2, work)


def test_ctrl_c_while_a_rank_waits_for_another_or_for_a_batch(photos):
    def work(rank):
        if rank == 1:
            return dist.barrier()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        before, _ = holdings()
        for options in ({}, {"rank": 0, "world_size": 3}):
            loader = make(photos, CROP, batch_size=2, epoch_size=10**5, **options)
            batches = iter(loader)
            next(batches) if options else None
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            with pytest.raises(KeyboardInterrupt):
                list(batches)
        del loader, batches
        gc.collect()
        assert holdings()[0]["threads"] == 0
        assert holdings()[0]["files"] <= before["files"]
        return dist.barrier()

    jobs.run(2, work)


@pytest.mark.parametrize("options", [{}, {"rank": 0, "world_size": 2}], ids=["private", "shared"])
def test_a_fork_in_mid_epoch_can_use_the_loader_and_make_another(photos, options):
    expected = epochs(make(photos, CROP, batch_size=2, cache="none", **options), 2)
    loader = make(photos, CROP, batch_size=2, **options)
    held = iter(loader)
    first = next(held)

    def work(_):
        held.close()
        return rows(loader), rows(make(photos, CROP, batch_size=2, **options))

    with ExitStack() as job:
        with loader._layers._stores[-1]._block.locked():  # as if the fork came while another thread had it
            _, [outcome] = job.enter_context(jobs.started(1, work, joins=False))
        assert outcome.poll(jobs.TIMEOUT)
        assert outcome.recv() == ((expected[1], expected[0]), None)
    assert (rows([first, *held]), rows(loader)) == tuple(expected)
