import base64
import io
import re
from pathlib import Path

import pytest
from PIL import Image

import vicinal as vc
from vicinal.cli.search import _seconds
from vicinal.search import learning

pytest.importorskip("optuna")
pytest.importorskip("torch")

QUICK = ("--budget", "1s", "--seeds", 2, "--workers", 1)


@pytest.fixture(autouse=True)
def _untimed(monkeypatch):
    monkeypatch.setattr(vc.search.Task, "samples_per_second", 100)


@pytest.mark.parametrize(("data", "options"), [("photos", ["--size", 8]), ("clips", []), ("texts", [])])
def test_each_modality_gets_a_policy_and_a_report(vicinal, data, options, request):
    result = vicinal("search", request.getfixturevalue(data), *QUICK, *options)

    folder = Path(f"search-{data}")
    report = (folder / "report.html").read_text()
    pictures = [Image.open(io.BytesIO(base64.b64decode(each))) for each in re.findall('base64,(.*?)"', report)]
    assert result.exit_code == 0, result.stderr
    assert not result.stderr
    assert re.search("Recommended: (.*?)\\. ", result.stdout)[1] in report
    assert "few trials" in result.stdout
    assert str(vc.load(folder / "learned.json")) in result.stdout
    assert isinstance(vc.load(folder / "policy.json"), vc.Op)
    assert len(pictures) == (0 if data == "texts" else 12)


def test_it_goes_on_after_an_interrupt_and_repeats_no_training(vicinal, texts, monkeypatch):
    monkeypatch.setattr(learning, "_MOST_EPOCHS", 1)
    monkeypatch.setattr(learning, "_MOST_TIMING", 0)
    monkeypatch.setattr(vc.search.Task, "samples_per_second", 0.01)
    arguments, trainings = ("search", texts, "--budget", "9h", "--trials", 4, "--seeds", 2, "--workers", 1), []
    make_child = vc.search.Task.child

    def child(*given, **options):
        trainings.append(given)
        if len(trainings) == 3:
            raise KeyboardInterrupt
        return make_child(*given, **options)

    monkeypatch.setattr(vc.search.Task, "child", child)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")

    interrupted = vicinal(*arguments)
    finished = vicinal(*arguments)
    done = len(trainings)

    assert interrupted.exit_code == 130
    assert "Searching: trial 2" in interrupted.stderr
    assert "Run the same command again" in interrupted.stderr
    assert "after 4 trials" in finished.stdout
    assert trainings[3][1] == trainings[2][1] != trainings[0][1]
    assert vicinal(*arguments).stdout == finished.stdout
    assert len(trainings) == done
    for option, said in (["--ops", "SwapWords"], "has another space"), (["--seed", 1], "differs in its data"):
        refused = vicinal(*arguments, *option)
        assert (refused.exit_code, said in refused.stderr) == (2, True)


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("20m", 1200), ("1.5H", 5400), ("1h 30 min", 5400)])
def test_a_budget_is_read_as_people_write_it(text, seconds):
    assert _seconds(text) == seconds


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--budget", "20"], "a time with its unit"),
        (["--budget", "-5m"], "a time with its unit"),
        (["--budget", "0s"], "a time with its unit"),
        (["--ops", "Rotat"], "Did you mean 'Rotate'"),
        (["--ops", "Gain"], "no op 'image.Gain'"),
        (["--output", "photos/out"], "would pass for a class"),
        (["--output", "notes.txt"], "notes.txt"),
        (["--storage", "notes.txt"], "not a database"),
        (["--test", "photos/cat"], "has no labels"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(vicinal, photos, arguments, said):
    Path("notes.txt").write_text("mine\n" * 100)
    result = vicinal("search", "photos", *arguments)
    assert (result.exit_code, result.stderr.count("Error:"), result.stdout) == (2, 1, "")
    assert said in result.stderr


def test_a_class_too_small_to_split_and_a_bad_file_are_named(vicinal, photos):
    (photos / "[red]rare").mkdir()
    (photos / "cat" / "0.jpg").rename(photos / "[red]rare" / "0.jpg")
    (photos / "owl" / "1.jpg").write_text("no picture")

    unreadable, small = vicinal("search", photos), vicinal("search", photos, "--skip-bad")

    assert unreadable.exit_code == small.exit_code == 2
    assert re.search("1.jpg.*--skip-bad", unreadable.stderr, re.DOTALL)
    assert "'[red]rare' has 1" in small.stderr
