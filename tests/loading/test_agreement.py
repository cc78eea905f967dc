"""Ranks that disagree all raise. Those that are late, absent or only have a look cause no error and no hang."""

import itertools
import os

import numpy as np
import pytest
import torch
import torch.distributed as dist
from support import jobs
from support.epochs import Dataset, make, numbers, rows
from support.jobs import training

import vicinal as vc
from vicinal.loading import agreement, board

pytestmark = jobs.linux_only
NOISE = vc.GaussianNoise(1)


def loader_of(source=None, **options):
    return make(source or numbers(50), NOISE, **{"batch_size": 4, "threads": 1} | options)


def steps(batches):
    return [rows([batch]) for batch in batches]


def alone(epoch=0, **options):
    loader = loader_of(**options)
    loader.set_epoch(epoch)
    return rows(loader)


@pytest.fixture(autouse=True)
def _kernels_before_the_forks():
    alone()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(agreement, "PATIENCE", 0.05)
    monkeypatch.setattr(agreement, "MOMENT", 0.02)


def test_without_a_seed_all_take_that_of_rank_0_even_if_made_before_the_group():
    def work(rank):
        torch.manual_seed(rank)
        first, second = loader_of(seed=None), loader_of(seed=None)
        own = first.seed
        dist.init_process_group("gloo")
        if rank == 0:
            first.state_dict(), first.peek()
        return own, first.seed, second.seed, steps(training(first)), first.state_dict()

    own, first, second, taken, states = zip(*jobs.run(3, work, joins=False), strict=True)
    assert len(set(own)) == 3
    assert set(first) == {own[0]} != set(second)
    assert len(set(second)) == 1
    assert states == states[:1] * 3
    assert jobs.interleaved(taken) == alone(seed=own[0])


def test_without_shuffling_each_rank_gets_everything_even_alone():
    def work(rank):
        early = rows(loader_of(shuffle=False, threads=None)) if rank == 0 else None
        dist.barrier()
        return early, rows(loader_of(shuffle=False)), rows(loader_of(shuffle=False, rank=rank, world_size=2))

    (early, *first), (_, *second) = jobs.run(2, work)
    assert early == first[0] == second[0] == alone(shuffle=False)
    assert sorted(first[1] + second[1]) == early


def at_epoch(epoch):
    loader = loader_of()
    loader.set_epoch(epoch)
    return loader


def at_position(position):
    loader = loader_of()
    loader.load_state_dict(loader.state_dict() | {"position": position})
    return loader


DISAGREEMENTS = [
    ("seed", lambda odd: loader_of(seed=odd)),
    ("seed", lambda odd: loader_of(seed=1 - odd)),
    ("epoch", at_epoch),
    ("epoch", at_position),
    ("data", lambda odd: loader_of(numbers(50 + odd))),
    ("data", lambda odd: loader_of(numbers(50 + odd), seed=None)),
    ("data", lambda odd: loader_of(vc.Arrays(np.arange(50.0) + odd))),
    ("batch_size", lambda odd: loader_of(batch_size=4 + odd)),
    ("weights", lambda odd: loader_of(weights=np.arange(50) + odd)),
]


def test_ranks_that_disagree_all_raise_before_a_batch_and_can_go_on_afterwards():
    def work(rank):
        for (name, build), odd_rank in itertools.product(DISAGREEMENTS, (0, 2)):
            with pytest.raises(RuntimeError, match=f"the ranks disagree on the {name}"):
                next(iter(build(int(rank == odd_rank))))
            list(training(loader_of(seed=None)))
        return steps(training(loader_of()))

    assert jobs.interleaved(jobs.run(4, work)) == alone()


def test_a_rank_that_comes_after_the_others_have_given_up_still_finds_the_difference(monkeypatch):
    monkeypatch.setattr(agreement, "PATIENCE", 0.05)
    monkeypatch.setattr(agreement, "MOMENT", jobs.TIMEOUT)
    begun = jobs.FORK.Event()

    def work(rank):
        batches = training(loader_of(seed=rank))
        if rank:
            begun.wait()
        next(batches)
        begun.set()
        with pytest.raises(RuntimeError, match="disagree on the seed"):
            next(batches)

    jobs.run(2, work)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("looks", [0, 1, 3])
def test_a_late_rank_is_no_error(looks):
    """Not even after all have left an epoch early, and still hold its iterator."""
    begun = jobs.FORK.Semaphore(0)

    def work(rank):
        loader, taken = loader_of(), []
        held = iter(loader) if looks else ()
        list(itertools.islice(held, looks))
        for late in (1, 0):
            batches = training(loader)
            if rank == late:
                begun.acquire()
            taken.append(rows([next(batches)]))
            if rank != late:
                begun.release()
            taken += steps(batches)
        return taken

    first = int(looks > 0)
    assert jobs.interleaved(jobs.run(2, work)) == alone(first) + alone(first + 1)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("looker", [0, 1])
def test_a_look_on_one_rank_is_no_error_if_the_epoch_is_then_set(looker):
    def work(rank):
        loader, other, taken = loader_of(), loader_of(numbers(20)), []
        for epoch in range(2):
            if rank == looker:
                next(iter(loader)), next(iter(loader)), next(iter(other)), other.peek()
                list(itertools.islice(loader, 3))
            dist.barrier()
            loader.set_epoch(epoch)
            taken += steps(training(loader))
        return taken

    assert jobs.interleaved(jobs.run(2, work)) == alone(0) + alone(1)


@pytest.mark.parametrize("looks", [1, 3])
def test_a_look_that_puts_one_rank_an_epoch_ahead_is_an_error_on_all(monkeypatch, looks):
    monkeypatch.setattr(agreement, "PATIENCE", 0.05)
    monkeypatch.setattr(agreement, "MOMENT", 1.5)

    def work(rank):
        loader = loader_of()
        if rank == 0:
            list(itertools.islice(loader, looks))
        dist.barrier()
        with pytest.raises(RuntimeError, match=r"disagree on the epoch.*peek"):
            list(training(loader))

    jobs.run(2, work)


@pytest.mark.usefixtures("impatient")
def test_a_rank_that_never_iterates_gets_the_other_a_warning_or_an_error_about_the_seed(monkeypatch):
    monkeypatch.setattr(agreement, "SEED_PATIENCE", 0.05)
    monkeypatch.setattr(board, "MOMENT", 0.05)

    def work(rank):
        if rank == 1:
            assert len(rows(loader_of(seed=None, rank=0, world_size=1))) == 50
            with pytest.warns(UserWarning, match="other ranks have not started.*rank=0, world_size=1"):
                assert len(rows(loader_of())) == 25
            with pytest.raises(RuntimeError, match="needs the seed of rank 0"):
                rows(loader_of(seed=None))
        dist.barrier()

    jobs.run(2, work)


def test_a_rank_goes_on_when_the_store_has_ended_with_rank_0():
    def work(rank):
        loader = loader_of()
        rows(loader)
        if rank == 0:
            return dist.barrier()
        dist.barrier()
        with pytest.raises(RuntimeError):
            dist.distributed_c10d._get_default_store().get("a key that never comes")
        return len(rows(loader)), len(rows(loader_of(shuffle=False, threads=None)))

    assert jobs.run(2, work)[1] == (25, 50)


def test_a_restarted_job_reads_nothing_that_the_last_left_in_the_store(tmp_path):
    """As under torchrun, whose count of restarts is only right on the machine where a rank failed."""

    def attempt(number, order):
        """The ranks' seeds, after each in `order` has had its turn."""
        turns = [jobs.FORK.Event() for _ in range(len(order) + 1)]
        turns[0].set()

        def work(rank):
            os.environ["TORCHELASTIC_RESTART_COUNT"] = str(number * rank)
            dist.init_process_group("fake", store=dist.FileStore(str(tmp_path / "store"), -1), rank=rank, world_size=2)
            torch.manual_seed(2 * number + rank)
            if rank in order:
                turns[order.index(rank)].wait()
                loader = loader_of(seed=None, threads=None)
                assert loader.threads  # it has now used the store
                turns[order.index(rank) + 1].set()
                turns[-1].wait()
                return loader.seed

        return jobs.run(2, work, joins=False)

    import torch.testing._internal.distributed.fake_pg

    seeds = [attempt(number, order) for number, order in enumerate([(0, 1), (1, 0), (0,), (1, 0), (0, 1)])]
    assert all(second in (first, None) for first, second in seeds)
    assert len({first for first, _ in seeds}) == len(seeds)


def test_a_fork_of_a_rank_keeps_its_part_and_leaves_the_store_alone():
    def work(rank):
        loader = loader_of(Dataset(50), seed=None)
        held = iter(loader)
        next(held), next(held)
        store = dist.distributed_c10d._get_default_store()
        dist.barrier()
        before = store.num_keys()
        [forked] = jobs.run(1, lambda _: steps(loader), joins=False)
        dist.barrier()
        assert store.num_keys() == before
        dist.barrier()
        assert steps(training(loader)) == forked

    jobs.run(2, work)
