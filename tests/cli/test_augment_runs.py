"""The output is safe, whatever the modality: nothing is overwritten, and a run goes on after any end."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from vicinal.writing import output, tables

RUN = ("augment", "photos", "out", "-p", "cifar", "--copies", 20)


@pytest.fixture
def interrupted(vicinal, monkeypatch):
    """Runs a command as far as Ctrl-C at the given call of a method of the output."""

    def run(arguments, method="place", call=100):
        calls, real = iter(range(call - 1, -1, -1)), getattr(output.Output, method)

        def counted(*given):
            if not next(calls):
                raise KeyboardInterrupt
            return real(*given)

        with monkeypatch.context() as patch:
            patch.setattr(output.Output, method, counted)
            assert vicinal(*arguments).exit_code == 130

    return run


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_process_that_is_stopped_goes_on_to_the_same_bytes(vicinal, photos, contents, ending):
    arguments = ["-p", "cifar", "--copies", "100"]
    vicinal("augment", "photos", "whole", *arguments, "--threads", 1)
    whole = contents("whole")
    # A shell starts background jobs with Ctrl-C ignored.
    program = "import signal; signal.signal(2, signal.default_int_handler); import vicinal.cli.main as cli; cli.main()"
    command = [sys.executable, "-c", program, "augment", "photos", "out", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not Path("out/cat/2-001.jpg").exists():
            time.sleep(0.001)
        process.send_signal(getattr(signal, ending))
        said = process.stderr.read()

    assert process.returncode == (130 if ending == "SIGINT" else -9)
    assert said == ("Interrupted. Run the same command again to go on.\n" if ending == "SIGINT" else "")
    visible = {name: data for name, data in contents("out").items() if not name.startswith(".")}
    assert 0 < len(visible) < len(whole)
    assert visible.items() <= whole.items()
    assert "An earlier run had made" in vicinal("augment", "photos", "out", *arguments, "--threads", 3).stdout
    assert contents("out") == whole


@pytest.mark.parametrize(("method", "call"), [("place", 2), ("place", 100), ("record", 1), ("record", 3)])
def test_it_goes_on_from_anywhere(vicinal, photos, contents, interrupted, method, call):
    interrupted(RUN, method, call)

    assert vicinal(*RUN).exit_code == 0

    Path("out").rename("resumed")
    vicinal(*RUN)
    assert contents("resumed") == contents("out")


@pytest.mark.parametrize(("method", "call"), [("record", 3), ("place", 1)])
def test_a_table_goes_on_and_is_never_half_there(vicinal, texts, contents, interrupted, monkeypatch, method, call):
    vicinal("augment", texts, "whole", "--copies", 3)
    monkeypatch.setattr(tables, "_CHUNK_ITEMS", 5)

    interrupted(["augment", texts, "out", "--copies", 3], method, call)

    assert not Path("out/texts.csv").exists()
    assert "An earlier run had made" in vicinal("augment", texts, "out", "--copies", 3).stdout
    assert contents("out") == contents("whole")


def test_a_line_cut_short_and_a_missing_file_are_made_again(vicinal, photos, contents, interrupted):
    interrupted(RUN)
    journal = Path("out/.vicinal-unfinished/record")
    journal.write_bytes(journal.read_bytes()[:-9])
    vicinal(*RUN)
    whole = contents("out")
    Path("out/cat/2-07.jpg").unlink()

    assert "had made 26 of them" in vicinal(*RUN).stdout
    assert "had made all of them" in vicinal(*RUN).stdout
    assert contents("out") == whole
    assert len(whole) == 201


def change_a_byte(photos):
    path = photos / "owl/9.jpg"
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"JFIF\0\1\1", b"JFIF\0\1\2"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (["--seed", 1], "with seed 0, and this run has 1"),
        (["--copies", 21], "with copies 20"),
        (["--keep-originals"], "with originals False"),
        (["--mask-fill", 1], "with mask_fill 0"),
        (["-p", "imagenet"], "another pipeline"),
        (change_a_byte, "input has changed"),
        (lambda photos: (photos / "owl/9.jpg").rename(photos / "owl/99.jpg"), "input has changed"),
    ],
)
def test_going_on_with_something_else_is_refused(vicinal, photos, contents, interrupted, is_finished, change, said):
    vicinal(*RUN) if is_finished else interrupted(RUN)
    before = contents("out")

    if callable(change):
        change(photos)

    result = vicinal(*RUN, *([] if callable(change) else change))

    assert (result.exit_code, contents("out")) == (2, before)
    assert said in result.stderr


@pytest.mark.parametrize(
    "out", ["photos", "photos/new", "mine/../photos/owl", "link", "link/new", "far/new", ".", "mine", "mine/notes"]
)
def test_the_input_and_other_files_are_left_alone(vicinal, photos, contents, out):
    Path("link").symlink_to(photos)
    shutil.move(photos / "cat", "far")
    (photos / "cat").symlink_to(Path("far").absolute())
    Path("mine").mkdir()
    Path("mine/notes").write_text("mine")
    before = contents("."), sorted(Path().rglob("*"))

    result = vicinal("augment", "photos", out, "-p", "cifar")

    assert (result.exit_code, result.stderr.count("Error:")) == (2, 1)
    assert (contents("."), sorted(Path().rglob("*"))) == before


def test_a_file_that_came_between_two_runs_is_left_alone(vicinal, photos, interrupted):
    interrupted(RUN)
    Path("out/owl").mkdir()
    Path("out/owl/9-20.jpg").write_text("mine")

    result = vicinal(*RUN)

    assert (result.exit_code, Path("out/owl/9-20.jpg").read_text()) == (2, "mine")
    assert "9-20.jpg' exists" in result.stderr


def test_a_link_that_came_between_two_runs_is_not_followed(vicinal, photos, interrupted):
    interrupted(RUN)
    Path("out/owl").symlink_to(photos / "owl")

    assert "is a link" in vicinal(*RUN).stderr
    assert len(list(photos.glob("*/*"))) == 10


@pytest.mark.skipif(sys.platform == "win32", reason="needs flock")
def test_two_runs_never_write_one_output(vicinal, photos):
    with output.opened(output.Places.of_folder(Path("out"))):
        assert "Another run is writing" in vicinal(*RUN).stderr


def test_a_bad_file_stops_the_run_unless_it_is_to_be_left_out(vicinal, photos, record):
    (photos / "owl/7.jpg").write_text("not a picture")
    Image.new("RGB", (4, 4)).save(photos / "owl/9.jpg")

    stopped, skipped = vicinal(*RUN), vicinal(*RUN, "--skip-bad")

    assert (stopped.exit_code, skipped.exit_code) == (2, 0)
    assert "7.jpg" in stopped.stderr
    assert "Left out 40 copies" in skipped.stdout
    left_out = {line["source"] for line in record("out/vicinal-record.jsonl") if "skipped" in line}
    assert (left_out, len(list(Path("out").glob("*/*")))) == ({"owl/7.jpg", "owl/9.jpg"}, 160)
