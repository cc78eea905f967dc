"""The loader among the other tools of a training script."""

import copy
import pickle
import subprocess
import sys

import pytest
import torch
from PIL import Image
from support import folders
from support.epochs import TRAINING, layers, make, rows

import vicinal as vc

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, fork and limits")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return vc.ImageFolder(folders.photos(tmp_path_factory.mktemp("photos"), 12))


def run(program, *arguments):
    command = [sys.executable, "-c", "import numpy as np, vicinal as vc\n" + program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("name", ["source", "pipeline"])
def test_what_the_caches_depend_on_cannot_be_replaced(source, name):
    loader = make(source, TRAINING)
    with pytest.raises(AttributeError):
        setattr(loader, name, getattr(loader, name))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda loader: pickle.loads(pickle.dumps(loader))])
def test_a_copy_of_a_used_loader_gives_the_same_next_epoch(source, clone):
    loader = make(source, TRAINING, device="cpu")
    rows(loader)
    assert rows(clone(loader)) == rows(loader)


def test_a_random_split_keeps_the_caches(source):
    part, _ = torch.utils.data.random_split(source, [9, 3], torch.Generator().manual_seed(0))
    loader = make(part, shuffle=False)
    assert rows(loader) == [(row, part[row][1], part[row][0].tobytes()) for row in range(9)]
    assert layers(loader)["decoded"]["samples"] == 9


def test_joined_folders_load(source):
    assert len(rows(make(torch.utils.data.ConcatDataset([source, source]), TRAINING))) == 24


def test_a_batchs_own_index_can_be_explained(source):
    loader = make(source, TRAINING, device="cpu")
    index = loader.peek().indices[0]
    assert loader.explain(index, 0) == loader.explain(int(index), 0)


def test_a_mapping_of_classes_is_refused(source):
    with pytest.raises(ValueError, match="in the order of their labels"):
        vc.ImageFolder(source.paths.root, classes={name: -number for number, name in enumerate(source.classes)})


def test_positions_may_count_from_the_end():
    loader = make(vc.Wrap([(1.0, "note", 7)] * 2, input=0, label=-1))
    assert loader.peek().labels.tolist() == [7, 7]


def test_a_lazy_pil_image_that_is_truncated_is_skipped(source, tmp_path):
    with open(source.paths[0], "rb") as file:
        folders.write(tmp_path / "cut.jpg", file.read(2000))
    with Image.open(source.paths[1]) as whole, Image.open(tmp_path / "cut.jpg") as cut:
        assert [index for index, *_ in rows(make(vc.Arrays([cut, whole]), on_error="skip"))] == [1]


@linux_only
def test_interrupts_at_any_moment_leave_no_thread_and_no_hang():
    program = """
import signal, threading
loader = vc.Loader(np.zeros((100_000, 1)), batch_size=2, shuffle=False, threads=2)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for delay in np.random.default_rng(0).uniform(1e-4, 3e-3, 1000):
    try:
        for number, batch in enumerate(loader):
            if number == 0:  # not sooner: CPython's own Thread.start can turn an interrupt into a RuntimeError
                signal.setitimer(signal.ITIMER_REAL, delay)
    except KeyboardInterrupt:
        pass
print(threading.active_count())
"""
    assert run(program) == "1"


def test_an_iterator_that_is_still_held_does_not_block_the_exit():
    assert (
        run("held = iter(vc.Loader(np.zeros((99, 1)), batch_size=2, shuffle=False)); print(len(next(held)[0]))") == "2"
    )


@linux_only
def test_the_default_cache_works_under_an_address_space_limit(source):
    program = """
import psutil, resource, sys
source = vc.ImageFolder(sys.argv[1])
list(vc.Loader(source, batch_size=4, shuffle=False, threads=2))
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30, -1))
loader = vc.Loader(source, batch_size=4, shuffle=False, threads=2)
list(loader)
print(loader.stats()["cache"]["layers"]["decoded"]["samples"])
"""
    assert run(program, source.paths.root) == "12"


@linux_only
def test_a_child_forked_while_a_data_set_is_being_read_can_load():
    program = """
import os, signal, threading
inside, go_on = threading.Event(), threading.Event()
class Slow(list):
    def __getitem__(self, index):
        if index == 1:
            inside.set()
            go_on.wait()
        return np.zeros(1)
held = iter(vc.Loader(Slow([0, 0]), batch_size=1, shuffle=False, threads=1))
next(held)
inside.wait()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(len(list(vc.Loader([np.zeros(1)] * 3, batch_size=1, shuffle=False))))
go_on.set()
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run(program) == "3"
