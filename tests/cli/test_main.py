import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import vicinal as vc
from vicinal.cli.inputs import PipelineOption, load_pipeline
from vicinal.image.presets import PRESETS

COMMANDS = ["preview", "bench"]


def test_help_lists_the_commands_without_loading_the_library():
    command = [sys.executable, "-X", "importtime", "-m", "vicinal", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "matplotlib", "PIL", "torch"}
    assert all(name in result.stdout for name in [*COMMANDS, "diversity", "augment"])


@pytest.mark.parametrize("modality", ["image", "audio", "text"])
def test_help_names_every_preset(modality):
    assert ", ".join(import_module(f"vicinal.{modality}.presets").PRESETS) in PipelineOption.__metadata__[0].help


def test_a_pipeline_is_a_preset_or_a_saved_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved = vc.Compose([vc.image.Resize(8), vc.image.RandomVerticalFlip()])
    saved.save("cifar")

    assert load_pipeline("cifar") is PRESETS["cifar"]
    assert load_pipeline("./cifar") == saved


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere"], "no folder or file at 'nowhere'"),
        (["[red]x[/bold] :smile:"], "'[red]x[/bold] :smile:'"),
        (["bell\a\x1b[2J\udcff"], r"'bell\x07\x1b[2J\udcff'"),
        (["x" * 5000], "File name too long"),
        (["empty"], "empty"),
        (["notes.jpg"], "notes.jpg"),
        (["photos", "--pipeline", "imagnet"], "Give a preset (for images: imagenet, "),
        (["photos", "--pipeline", "photos"], "no preset or pipeline file called 'photos'"),
        (["photos", "--pipeline", "notes.jpg"], "Cannot load a pipeline from notes.jpg"),
        (["photos", "--pipeline", "crop.json"], "pad_if_needed"),
        (["photos", "--seed", "-1"], "--seed"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(vicinal, photos, command, arguments, said):
    Path("empty").mkdir()
    Path("notes.jpg").write_text("not a picture")
    vc.image.RandomCrop(500).save("crop.json")

    result = vicinal(command, *arguments)

    assert result.exit_code == 2
    assert result.stderr.count("Error:") == 1
    assert said in result.stderr
    assert not result.stdout
    assert not Path("preview.png").exists()


@pytest.mark.parametrize("command", ["preview photos", "bench photos", "augment photos out"])
def test_progress_shows_only_on_a_terminal(vicinal, photos, command, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    assert "%" not in vicinal(*command.split()).stderr
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    assert "100%" in vicinal(*command.split()).stderr


def test_without_extras_images_work_and_the_rest_names_its_extra(photos, clips, texts, tmp_path):
    program = """
import sys
sys.modules.update(dict.fromkeys("soundfile soxr regex pyarrow tifffile imagecodecs torch optuna".split()))
from vicinal.cli.main import main
for command in ("preview {}", "bench {} --epochs 1", "augment {} out"):
    for data in ("clips", "texts.csv", "photos"):
        try:
            main(command.format(data).split())
        except SystemExit as ended:
            print("status", ended.code)
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)

    assert re.findall(r"status (\d)", result.stdout) == ["2", "2", "0"] * 3
    assert re.findall(r"the `(\w+)` extra", result.stderr) == ["audio", "text"] * 3
