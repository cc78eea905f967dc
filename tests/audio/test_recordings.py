"""Where BackgroundNoise and Reverb get their recordings."""

import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.epochs import epochs, make
from support.sounds import RATE, drawn, hiss, write

import vicinal as vc
from vicinal import audio
from vicinal.audio import recordings

CLIPS = hiss((60, 400))


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(["a.wav", "deep/down/b.flac", "deep/C.WAV"]):
        write(tmp_path / "noise" / name, hiss(1000, number), 8000)
    (tmp_path / "noise" / "README.txt").write_text("Three noises")
    (tmp_path / "noise" / "._a.wav").write_bytes(b"\0\5\x16\7")
    return tmp_path / "noise"


@pytest.fixture
def decoded(monkeypatch):
    counts = Counter()
    monkeypatch.setattr(recordings, "read", lambda path: counts.update([Path(path).name]) or audio.read(path))
    return counts


def run(op, **options):
    return epochs(make(vc.Arrays(CLIPS, sample_rate=RATE), op, **options), 2)


def test_every_audio_file_below_a_folder_is_drawn(folder):
    counts = Counter(Path(path).name for _, path in drawn(audio.BackgroundNoise(folder), CLIPS, "recording"))
    assert set(counts) == {"a.wav", "b.flac", "C.WAV"}
    assert min(counts.values()) >= 10


def test_a_file_a_list_an_audio_folder_and_an_array_agree(tmp_path):
    path = write(tmp_path / "a.wav", hiss(1000), subtype="FLOAT")
    sources = [
        path,
        str(path),
        [path],
        tmp_path,
        vc.AudioFolder(tmp_path, 8000),
        hiss(1000),
        [hiss(1000).astype(float)],
    ]
    assert len({audio.BackgroundNoise(source)(CLIPS[0], 0, sample_rate=RATE).tobytes() for source in sources}) == 1


@pytest.mark.parametrize("kind", [audio.BackgroundNoise, audio.Reverb])
def test_each_recording_is_decoded_once(folder, decoded, kind):
    op = kind(folder)
    assert not decoded
    run(op, threads=4, batch_size=2)
    assert decoded == {"a.wav": 1, "b.flac": 1, "C.WAV": 1}


def test_recordings_beyond_the_cache_are_decoded_again_to_the_same_bytes(folder, decoded):
    small = run(audio.BackgroundNoise(folder, cache_bytes=9000), threads=1)
    assert sorted(count > 1 for count in decoded.values()) == [False, True, True]
    assert small == run(audio.BackgroundNoise(folder))


def test_a_saved_pipeline_finds_its_noise_from_any_folder(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    pipeline = vc.Compose([audio.BackgroundNoise("noise", (3, 9)), audio.Reverb(["noise/a.wav"], p=0.5)])
    pipeline.save("pipeline.json")
    monkeypatch.chdir(folder)
    assert run(vc.load("../pipeline.json")) == run(pipeline)


def test_arrays_are_copied_and_can_be_pickled_but_not_saved(tmp_path):
    recording = hiss(1000)
    op, expected = audio.BackgroundNoise(recording), run(audio.BackgroundNoise(hiss(1000)))
    recording[:] = 0
    assert run(op) == run(pickle.loads(pickle.dumps(op))) == expected
    with pytest.raises(ValueError, match="in memory, not in files"):
        op.save(tmp_path / "op.json")


def test_a_bad_recording_stops_the_first_sample_that_draws_it(tmp_path):
    paths = [write(tmp_path / f"{number}.wav", hiss(100)) for number in range(12)]
    picks = [path for _, path in drawn(audio.BackgroundNoise(paths), CLIPS, "recording")]
    bad = max(set(picks), key=picks.index)
    Path(bad).write_bytes(b"")
    for options in ({"batch_size": 60}, {"batch_size": 1, "on_error": "skip"}):
        with pytest.raises(vc.SampleError, match=f"sample {picks.index(bad)}: .*{Path(bad).name}: the file is empty"):
            run(audio.BackgroundNoise(paths), shuffle=False, **options)
    with pytest.raises(ValueError, match="can't use one of its recordings") as caught:
        audio.BackgroundNoise(paths).batch(CLIPS, 0, sample_rate=RATE)
    assert caught.value.row == picks.index(bad)


def test_a_bad_source_is_refused_at_once(tmp_path, folder):
    (tmp_path / "empty").mkdir()
    for source, message in [
        (tmp_path / "missing", "no file or folder"),
        (tmp_path / "empty", "no audio files"),
        ([], "must be a folder"),
        ([folder, hiss(9)], "must be a folder"),
        (np.array([0.5, np.nan]), "free of NaN"),
        (np.zeros(0), "no samples"),
        (np.ones(9, np.int16), "32768"),
        (hiss((1000, 2)), "transpose"),
    ]:
        with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
            audio.BackgroundNoise(source)
    with pytest.raises(ValueError, match="source_rate must be left out"):
        audio.Reverb(folder, source_rate=8000)
