"""Ranks as real processes: their union, their one cache, and what a kill leaves."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch.distributed as dist
from support import folders, jobs, stored
from support.epochs import TRAINING, epochs, layers, make, rows
from support.jobs import training

import vicinal as vc
from vicinal import image
from vicinal.loading import machine
from vicinal.loading.cache.budget import _taken_by_all

pytestmark = jobs.linux_only
KILLS = int(os.environ.get("VICINAL_TEST_KILLS", "3"))
COUNT, PICTURE = 40, 96 * 128 * 3
CROP = image.RandomCrop(8)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    source = vc.ImageFolder(folders.photos(tmp_path_factory.mktemp("photos"), COUNT))
    rows(make(source, CROP))  # so that the forks find the kernels loaded
    return source


@pytest.mark.parametrize(("count", "options"), [(2, []), (3, ["--start-method=fork", "--run-path"])])
def test_under_torchrun_the_union_is_the_epoch_of_one_process(train, tmp_path, count, options):
    source = vc.ImageFolder(shutil.copytree(train, tmp_path / "train"))
    for index in range(0, 70, 3):  # so many that whole batches are lost
        Path(source.paths[index]).write_bytes(Path(source.paths[index]).read_bytes()[:100])
    launch = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={count}", *options]
    script = [Path(__file__).with_name("torchrun_job.py"), source.paths.root, tmp_path]
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    done = subprocess.run(
        [*launch, "--master-addr=127.0.0.1", f"--master-port={jobs.free_port()}", *script],
        env=os.environ | jobs.LOOPBACK | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=jobs.TIMEOUT,
    )
    assert done.returncode == 0, done.stderr
    taken, stats = zip(*(pickle.loads((tmp_path / str(rank)).read_bytes()) for rank in range(count)), strict=True)
    in_order = []
    for loader, batch_size in zip(zip(*taken, strict=True), (3, 5, 23), strict=True):
        [(seed, steps)] = {(seed, steps) for seed, steps, _ in loader}
        for number, expected in enumerate(epochs(make(source, TRAINING, seed=seed, group_size=3, on_error="skip"), 2)):
            found = jobs.interleaved(mine[number] for *_, mine in loader)
            assert sorted(found) == sorted(expected)
            in_order.append(found == expected)
            assert all(len(mine[number]) == steps and max(map(len, mine[number])) <= batch_size for *_, mine in loader)
    assert set(in_order) == {True, False}  # only making up for a lost batch changes the order
    assert all(mine["cache"]["shared"] and mine["threads"] == machine.cores(count) for mine in stats)


@pytest.mark.parametrize(
    ("kind", "environment"), [("folder", {}), ("shards", {"LOCAL_WORLD_SIZE": 3}), ("tables", {"LOCAL_WORLD_SIZE": 3})]
)
def test_ranks_fill_one_cache_and_divide_the_cores(photos, tmp_path, monkeypatch, kind, environment):
    stored.write_shards(tmp_path, photos), stored.write_tables(tmp_path, photos)
    opened = {
        "folder": lambda: vc.ImageFolder(photos.paths.root),
        "shards": lambda: vc.Shards(f"{tmp_path}/*.tar"),
        "tables": lambda: vc.Table(f"{tmp_path}/*.parquet", "file", "label"),
    }[kind]
    expected = epochs(make(opened(), CROP, cache="none"), 3)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(7)))
    monkeypatch.setattr(machine, "_groups", lambda _: ())

    def work(rank):
        loader = make(opened(), CROP, threads=None, batch_size=3)
        taken = [rows([batch]) for _ in range(3) for batch in training(loader)]
        return taken, layers(loader)["decoded"], loader.threads

    taken, caches, threads = zip(*jobs.run(3, work, **environment), strict=True)
    assert jobs.interleaved(taken) == [row for epoch in expected for row in epoch]
    assert sum(cache["misses"] for cache in caches) == COUNT
    assert {cache["samples"] for cache in caches} == {COUNT}
    assert threads == (2, 2, 2)


@pytest.mark.parametrize("has_own_data", [False, True])
def test_ranks_keep_to_one_budget_whatever_they_load(photos, monkeypatch, has_own_data):
    monkeypatch.setattr("vicinal.loading.cache.budget._ledgers", weakref.WeakValueDictionary())  # no other test's
    budget = COUNT * PICTURE // 2
    monkeypatch.setattr(machine, "available_bytes", lambda: 4 * budget - _taken_by_all())

    def work(rank):
        part = photos.subset(range(rank, COUNT, 2))
        loader = make(part, CROP, rank=0, world_size=1) if has_own_data else make(photos, CROP)
        rows(loader)
        dist.barrier()
        return sum(layer["bytes"] for layer in layers(loader).values())

    kept = jobs.run(2, work)
    assert 0.8 * budget < (sum(kept) if has_own_data else max(kept)) <= budget


def shared_memory(*processes):
    """The names of the blocks that these have mapped."""
    paths = (mapped.path for process in processes for mapped in psutil.Process(process.pid).memory_maps())
    return {path.split(":")[1].split()[0] for path in paths if path.startswith("/memfd:vicinal")}


def test_a_cache_outlives_its_killed_maker_and_ends_with_the_last_rank(photos):
    expected, filled, killed = epochs(make(photos, CROP), 2), jobs.FORK.Barrier(3), jobs.FORK.Event()
    made = jobs.FORK.Event()

    def work(rank):
        loader = make(photos, CROP, rank=rank, world_size=2, batch_size=COUNT // 2)
        made.wait() if rank else None
        rows(loader)
        made.set()
        filled.wait()
        killed.wait() if rank else signal.pause()
        return rows(loader), layers(loader)["decoded"]["hits"]

    with jobs.started(2, work, joins=False) as ((maker, other), (_, outcome)):
        filled.wait(jobs.TIMEOUT)
        names = shared_memory(maker) - shared_memory(psutil.Process())
        assert names
        assert names <= shared_memory(other)
        maker.kill(), maker.join(), killed.set()
        assert outcome.recv() == ((expected[1][COUNT // 2 :], COUNT // 2), None)
    traces = Path("/proc/net/unix").read_text() + "".join(os.listdir("/dev/shm"))
    assert not any(name in traces for name in names)


@pytest.mark.parametrize("trial", range(KILLS))
def test_after_kill_9_a_job_goes_on_exactly_on_another_world_size(train, tmp_path, trial):
    """Rank 0 saves the state every other step. It and the others are killed at any point of a later step."""
    rng, source, saved = np.random.default_rng(trial), vc.ImageFolder(train), tmp_path / "state.json"
    first, second = rng.permutation([1, 2, 3])[:2].tolist()
    batch_size = int(rng.choice([2, 3, 5]))
    steps = -(-70 // (first * batch_size))
    last_step, reached = int(rng.integers(2, 2 * steps)), jobs.FORK.Event()
    options = {"pipeline": TRAINING, "group_size": 4, "threads": None}
    rows(make(source, **options))

    def before_the_kill(rank):
        loader = make(source, seed=None, batch_size=batch_size, **options)
        with (tmp_path / f"{rank}.log").open("wb", buffering=0) as log:
            for step, batch in enumerate((batch for _ in range(2) for batch in loader), 1):
                pickle.dump(rows([batch]), log)
                dist.barrier()
                if rank == 0 and step % 2 == 0:
                    (tmp_path / "new").write_text(json.dumps([step, loader.state_dict()]))
                    (tmp_path / "new").replace(saved)
                if rank == 0 and step == last_step:
                    reached.set()
                if step == min(last_step + 2, 2 * steps - 1):
                    signal.pause()

    with jobs.started(first, before_the_kill) as (processes, _):
        assert reached.wait(jobs.TIMEOUT)
    assert -signal.SIGKILL in {process.exitcode for process in processes}
    done, state = json.loads(saved.read_text())

    def after_it(rank):
        loader = make(source, seed=None, batch_size=4, **options)
        loader.load_state_dict(state)
        return [rows([batch]) for _ in range(state["epoch"], 3) for batch in training(loader)]

    def logged(rank):
        with (tmp_path / f"{rank}.log").open("rb") as log:
            return [pickle.load(log) for _ in range(done)]

    found = jobs.interleaved(map(logged, range(first))) + jobs.interleaved(jobs.run(second, after_it))
    assert found == [row for epoch in epochs(make(source, seed=state["seed"], **options), 3) for row in epoch]
