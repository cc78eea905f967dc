import time
from pathlib import Path

import numpy as np
import pytest

import vicinal as vc
from vicinal import audio

soundfile = pytest.importorskip("soundfile")

TONES = 0.8 * np.sin(np.arange(8000)[:, None] * [0.05, 0.08])
EXACT = [
    *(("wav", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW", "ALAW")),
    *(("flac", subtype) for subtype in ("PCM_S8", "PCM_16", "PCM_24")),
    ("aiff", "FLOAT"),
    ("caf", "ALAC_16"),
]
OTHERS = [("wav", "PCM_32"), ("wav", "DOUBLE"), ("ogg", "VORBIS"), ("ogg", "OPUS"), ("mp3", "MPEG_LAYER_III")]


@pytest.fixture
def formats(vicinal):
    """A folder with a file of each format, at two rates, in mono and stereo."""
    Path("in").mkdir()
    for number, (ending, subtype) in enumerate(EXACT + OTHERS):
        samples, rate = TONES[:, : 1 + number % 2], (16000, 48000)[number % 3 == 0]
        soundfile.write(f"in/{ending}_{subtype}.{ending}", samples, rate, subtype)


def pair(ending, subtype):
    return f"in/{ending}_{subtype}.{ending}", f"out/{ending}_{subtype}-1.{ending}"


def test_a_file_keeps_its_format_rate_channels_and_samples(vicinal, formats):
    audio.Gain(0).save("same.json")

    assert vicinal("augment", "in", "out", "-p", "same.json").exit_code == 0

    for kind in EXACT + OTHERS:
        before, after = (soundfile.SoundFile(path) for path in pair(*kind))
        facts = ("format", "subtype", "samplerate", "channels", "frames")
        assert [getattr(after, fact) for fact in facts] == [getattr(before, fact) for fact in facts]
        assert np.abs(after.read() - before.read()).mean() <= (0 if kind in EXACT else 0.02), kind


def test_what_is_too_loud_is_clipped_and_never_wraps_around(vicinal, formats):
    audio.Gain(12).save("loud.json")

    result = vicinal("augment", "in", "out", "-p", "loud.json")

    assert "13 clips: clipped at full scale" in result.stdout
    for kind in EXACT + OTHERS:
        before, after = (soundfile.read(path)[0] for path in pair(*kind))
        louder = before * 10 ** (12 / 20)
        expected = louder if kind[1] in ("FLOAT", "DOUBLE") else np.clip(louder, -1, 1)
        assert np.abs(after - expected)[500:-500].max() < 0.2, kind


def test_a_later_run_gives_the_same_bytes(vicinal, formats, contents):
    vicinal("augment", "in", "first", "--threads", 1)
    time.sleep(1)  # some formats have room for the time, in seconds
    vicinal("augment", "in", "second", "--threads", 3)

    assert contents("first") == contents("second")


def test_each_copy_is_what_a_loader_gives_in_that_epoch(vicinal, clips, record):
    from vicinal.audio.presets import PRESETS

    vicinal("augment", clips, "out", "--copies", 2)

    loader = vc.Loader(vc.AudioFolder(clips, 8000), PRESETS["speech"], batch_size=6, shuffle=False, seed=0)
    epochs = [batch for _ in range(2) for batch in loader]
    assert vc.AudioFolder("out", 8000).labels.tolist() == [0] * 6 + [1] * 6
    for line in record("out/vicinal-record.jsonl"):
        batch, row = epochs[line["copy"] - 1], line["sample"]
        expected = np.clip(batch.inputs[row, : batch.lengths[row]], -1, 1)
        np.testing.assert_allclose(soundfile.read(Path("out", line["file"]))[0], expected, atol=2**-15)


def test_spectrograms_are_refused(vicinal, clips):
    result = vicinal("augment", clips, "out", "-p", "specaugment")

    assert result.exit_code == 2
    assert "LogMel gives spectrograms" in result.stderr
