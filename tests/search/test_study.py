import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import searches
from support.searches import OPS, likes_rotation, small_space, summary

import vicinal as vc
from vicinal import image, search

optuna = pytest.importorskip("optuna")

FIXTURE = Path(__file__).with_name("study-v1.sql")


def started(*arguments):
    """A search in another process, which waits for a line."""
    command = [sys.executable, "-m", "support.searches", *map(str, arguments)]
    tests = Path(searches.__file__).parents[1]
    return subprocess.Popen(command, cwd=tests, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def counting(calls):
    return lambda policy: calls.append(policy) or likes_rotation(policy)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_after_a_kill_the_controller_goes_on_as_if_there_had_been_none(tmp_path):
    path, calls = tmp_path / "odd ?%20# name" / "study.db", []
    with started(path, "rl", 24, 13) as process:
        process.communicate("\n")
    assert process.returncode == -signal.SIGKILL

    resumed = search.run(counting(calls), small_space(), "rl", 24, storage=path)

    assert path.stat().st_size
    assert len(calls) == 24 - 13
    assert summary(resumed) == summary(search.run(likes_rotation, small_space(), "rl", 24))


def test_processes_that_start_together_share_one_budget(tmp_path):
    url = f"sqlite:///{tmp_path}/study.db"
    with started(url, "random", 30, -1) as one, started(url, "random", 30, -1) as other:
        assert [one.stdout.readline(), other.stdout.readline()] == ["ready\n"] * 2
        for process in (one, other):
            print(file=process.stdin, flush=True)
        (seen, calls), (other_seen, other_calls) = (map(int, each.stdout.read().split()) for each in (one, other))

    assert seen == other_seen == calls + other_calls == 30
    shared = search.run(len, small_space(), "random", 30, storage=url)
    assert summary(shared) == summary(search.run(likes_rotation, small_space(), "random", 30))


def test_version_1_goes_on(tmp_path):
    """It has four complete trials, a failed one, a stopped one, and one that was killed."""
    path, calls = tmp_path / "study.db", []
    with closing(sqlite3.connect(path)) as database:
        database.executescript(FIXTURE.read_text())
    space = search.AutoAugmentSpace(["Rotate", "Invert"], 1, 1)

    result = search.run(counting(calls), space, "rl", 8, storage=path, about={"data": "digits"})

    assert [trial.state for trial in result.trials[:6]] == ["complete"] * 4 + ["failed", "stopped"]
    assert result.trials[4].error == "ZeroDivisionError: division by zero"
    for trial in result.trials[:4]:
        assert trial.stages == (likes_rotation(trial.policy) - 1, likes_rotation(trial.policy)) != (-1, 0)
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("space", "about", "said"),
    [
        (search.WeightSpace(OPS), {}, "another space: AutoAugmentSpace, not WeightSpace"),
        (search.AutoAugmentSpace(OPS[::-1], 2), {}, "its ops are Rotate, Invert"),
        (search.AutoAugmentSpace([image.Rotate(5), *OPS[1:]], 2), {}, "its Rotate had other arguments"),
        (search.AutoAugmentSpace(OPS, 4, 1), {}, "its sizes differ"),
        (small_space(), {"data": "cats"}, "differs in its data: None, not cats"),
    ],
)
def test_another_search_is_refused_and_the_study_stays(space, about, said):
    storage = optuna.storages.InMemoryStorage()
    first = search.run(likes_rotation, small_space(), "random", 2, storage=storage)
    with pytest.raises(ValueError, match=said):
        search.run(likes_rotation, space, "random", 4, storage=storage, about=about)
    assert search.run(len, small_space(), "bayes", 2, storage=storage).trials == first.trials


def test_users_functions_are_told_apart_by_name_and_not_by_address():
    def ops(name):
        function = lambda sample, rng: sample  # noqa: E731
        function.__name__ = name
        return search.WeightSpace({"mine": vc.Lambda(function)}).description()

    assert ops("blur") == ops("blur") != ops("sharpen")


def test_a_later_version_is_refused():
    storage = optuna.storages.InMemoryStorage()
    search.run(likes_rotation, small_space(), "random", 1, storage=storage)
    study = optuna.load_study(study_name="vicinal", storage=storage)
    study.set_user_attr("header", {**study.user_attrs["header"], "version": 2})
    with pytest.raises(ValueError, match=r"version 2, .* Upgrade vicinal"):
        search.run(likes_rotation, small_space(), "random", 2, storage=storage)


@pytest.mark.parametrize(
    ("storage", "said"), [("notes.txt", "notes.txt: file is not a database"), ("no://where", "no")]
)
def test_a_storage_that_is_none_is_named_and_left_alone(storage, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine\n" * 100)
    with pytest.raises(ValueError, match=f"Cannot open the study in {said}"):
        search.run(likes_rotation, small_space(), "random", 1, storage=storage)
    assert Path("notes.txt").read_text() == "mine\n" * 100
