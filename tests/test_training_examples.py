"""The training examples, stopped and resumed: every sample comes once, with the bytes that one process gives."""

import hashlib
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import folders, jobs
from support.epochs import epochs

import vicinal as vc

EXAMPLES = Path(__file__).parents[1] / "examples"
COUNT = 37  # five steps of two ranks with batches of 4
# The script, steps between checkpoints, the steps that its first run takes and has saved, and its second run's ranks.
RUNS = {
    "DDP": ("train_ddp.py", 2, 8, 7, 3),
    "Accelerate": ("train_accelerate.py", 2, 3, 2, 2),
    "Lightning, within the first epoch": ("train_lightning.py", 3, 4, 3, 2),
    "Lightning, within a later epoch": ("train_lightning.py", 7, 8, 7, 2),
    "Lightning, at the last batch": ("train_lightning.py", 5, 6, 5, 2),
    "Lightning, at the end of an epoch": ("train_lightning.py", None, 7, 5, 2),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return folders.photos(tmp_path_factory.mktemp("photos"), COUNT)


@pytest.fixture(scope="module")
def taken(data, tmp_path_factory):
    """For each of the runs: each rank's steps before the stop, and after it."""
    wanted, folder = [], tmp_path_factory.mktemp("runs")
    for number, (script, every, steps, _, ranks) in enumerate(RUNS.values()):
        command = [script, str(data), str(folder / f"run{number}"), "--batch-size=4"]
        command += [f"--save-every={every}"] if every else []
        wanted += [(2, command, steps), (ranks, command, None)]
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("training_runs.py"), folder / "taken.json"],
        input=json.dumps(wanted),
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    results = json.loads((folder / "taken.json").read_text())
    return dict(zip(RUNS, zip(results[::2], results[1::2], strict=True), strict=True))


@jobs.linux_only
def test_a_stopped_run_goes_on_from_its_checkpoint(data, taken):
    make_loader = runpy.run_path(str(EXAMPLES / "classifier.py"))["make_loader"]
    alone = epochs(make_loader(SimpleNamespace(data=data, batch_size=COUNT), None), 3)
    expected = [[index, hashlib.md5(pixels).hexdigest()] for epoch in alone for index, _, pixels in epoch]
    for name, (before, after) in taken.items():
        *_, steps, saved, _ = RUNS[name]
        assert [len(mine) for mine in before] == [steps] * 2, name
        assert jobs.interleaved(mine[:saved] for mine in before) + jobs.interleaved(after) == expected, name


def test_the_numpy_loop_sees_each_sample_once_an_epoch(data, monkeypatch, capsys):
    seen, start = [], vc.Loader.__iter__
    monkeypatch.setattr(vc.Loader, "__iter__", lambda self: (seen.extend(each.indices) or each for each in start(self)))
    monkeypatch.setattr(sys, "argv", ["train_numpy.py", str(data)])
    weights = runpy.run_path(str(EXAMPLES / "train_numpy.py"))["weights"]
    assert [sorted(seen[first : first + COUNT]) for first in range(0, len(seen), COUNT)] == [list(range(COUNT))] * 3
    assert weights.any()
    assert "epoch 2" in capsys.readouterr().out
