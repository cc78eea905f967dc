import re
import tempfile

import pytest


def row(result, name):
    """The cells after the first in the table row that starts with `name`."""
    (line,) = (line for line in result.stdout.splitlines() if line.startswith(name))
    return re.split(r"\s{2,}", line.strip())[1:]


def test_it_reports_speed_and_stages_for_first_and_later_epochs(vicinal, photos):
    result = vicinal("bench", photos, "--threads", 3, "--batch-size", 4, "--cache", "none")

    assert result.exit_code == 0
    assert "10 of the 10 images" in result.stdout
    assert "threads 3" in result.stdout
    assert "Nothing is kept" in result.stdout
    assert len(row(result, "Samples a second")) == 2
    shares = [int(share) for share in re.findall(r"(\d+)%", result.stdout)]
    assert len(shares) == 8
    assert sum(shares[::2]) == pytest.approx(100, abs=2)
    assert sum(shares[1::2]) == pytest.approx(100, abs=2)


def test_one_epoch_has_no_later_ones(vicinal, photos):
    assert len(row(vicinal("bench", photos, "--epochs", 1), "Samples a second")) == 1


def test_the_timed_loader_starts_with_an_empty_cache(vicinal, photos):
    result = vicinal("bench", photos, "--cache", "decoded", "--samples", 6, "--epochs", 3)

    samples, _, hits, misses = row(result, "decoded")
    assert (samples, hits, misses) == ("6", "12", "6")


def test_without_data_it_times_copies_and_removes_them(vicinal, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    result = vicinal("bench", "--samples", 5, "--epochs", 2)

    assert result.exit_code == 0
    assert "5 copies of grace_hopper.jpg" in result.stdout
    assert not list(tmp_path.iterdir())


def test_unreadable_files_are_left_out_and_named_as_text(vicinal, photos):
    (photos / "owl" / "[bold]x.jpg").write_text("not a picture")

    result = vicinal("bench", photos)

    assert result.exit_code == 0
    assert "left out: 1." in result.stdout
    assert "[bold]x.jpg" in result.stdout


def test_a_folder_with_nothing_readable_is_refused(vicinal, photos):
    for path in photos.glob("*/*"):
        path.write_text("not a picture")

    result = vicinal("bench", photos)

    assert result.exit_code == 2
    assert ".jpg" in result.stderr


@pytest.mark.parametrize("preset", ["deit", "simclr"])
def test_it_times_presets_that_mix_or_give_views(vicinal, photos, preset):
    result = vicinal("bench", photos, "-p", preset, "--epochs", 2, "--batch-size", 4)

    assert result.exit_code == 0
    assert "Samples a second" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["clips"], "5 of the 6 clips in clips, at 8,000 Hz\nPipeline: speech"),
        (["clips", "--sample-rate", 16000, "-p", "specaugment"], "at 16,000 Hz"),
        (["clips/no/0.wav"], "5 copies of 0.wav\nPipeline: speech"),
        (["texts.csv"], "5 of the 12 texts in texts.csv\nPipeline: text"),
    ],
)
def test_it_times_audio_and_text(vicinal, clips, texts, arguments, said):
    result = vicinal("bench", *arguments, "--samples", 5, "--epochs", 2)

    assert said in result.stdout
    assert len(row(result, "Samples a second")) == 2
