from pathlib import Path

import numpy as np
import pytest

import vicinal as vc
from vicinal import audio
from vicinal.audio.presets import PRESETS

soundfile = pytest.importorskip("soundfile")


@pytest.mark.parametrize("preset", PRESETS)
def test_each_tile_names_a_clip_of_its_length(vicinal, clips, strips, preset):
    assert vicinal("preview", clips, "-p", preset, "--samples", 2, "--draws", 2).exit_code == 0

    headings = [tile.lines[0] for strip in strips for tile in strip]
    files = Path("preview-clips").iterdir()
    assert sorted(headings) == sorted(f"{file.name}, {soundfile.info(file).duration:.2f} s" for file in files)
    assert len(headings) == 6


@pytest.mark.parametrize("ending", [[], [audio.LogMel(256, 80, 40)]])
def test_a_label_says_what_was_done_to_its_clip(vicinal, clips, strips, ending):
    vc.Compose([audio.Gain((-20, 0)), *ending]).save("gain.json")

    vicinal("preview", clips / "no/0.wav", "-p", "gain.json", "--draws", 3)

    original = soundfile.read(clips / "no/0.wav")[0]
    for number, tile in enumerate(strips[0][1:], 1):
        db = float(tile.lines[1].removeprefix("Gain(db=").removesuffix(")"))
        heard = soundfile.read(f"preview-clips/1-draw-{number}.wav")[0]
        np.testing.assert_allclose(heard, original * 10 ** (db / 20), atol=1e-3)


def test_a_faster_clip_is_drawn_shorter_and_higher(vicinal, clips, strips):
    audio.Speed(2).save("fast.json")

    vicinal("preview", clips / "no/0.wav", "-p", "fast.json")

    before, after = (np.asarray(tile.picture, int).sum(axis=2) for tile in strips[0])
    assert after[:, 50].argmax() < before[:, 50].argmax() - 20
    assert np.ptp(after[:, 105]) > 0 == np.ptp(after[:, 120])


def test_only_an_earlier_previews_clips_are_removed(vicinal, clips):
    vicinal("preview", clips, "--draws", 3)
    Path("preview-clips/mine.wav").touch()

    vicinal("preview", clips, "--samples", 1, "--draws", 1)

    assert {path.name for path in Path("preview-clips").iterdir()} == {"1-original.wav", "1-draw-1.wav", "mine.wav"}


@pytest.mark.parametrize("arguments", [["clips", "-o", "clips/sheet.png"], ["preview-clips/1-draw-1.wav"]])
def test_the_clips_never_land_among_the_data(vicinal, clips, contents, arguments):
    vicinal("preview", clips, "--samples", 1, "--draws", 1)
    before = contents(".")

    assert "among the data" in vicinal("preview", *arguments).stderr
    assert contents(".") == before
