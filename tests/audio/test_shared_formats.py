"""Every audio file in ../shared/formats gives what its README states."""

import hashlib
import re

import numpy as np
import pytest
from scipy.io import wavfile
from support.shared import FORMATS, needs_formats
from support.sounds import pitch

import vicinal as vc
from vicinal import audio

pytestmark = needs_formats


def files(folder):
    return pytest.mark.parametrize("path", sorted((FORMATS / "audio" / folder).glob("*")), ids=lambda path: path.name)


@files("wav")
@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_wav_files_are_what_scipy_reads(path):
    clip, rate = audio.read(path)
    assert f"-{rate}Hz-" in path.name
    assert f"-{len(np.atleast_2d(clip))}ch-" in path.name
    if "ulaw" in path.name:  # which SciPy doesn't read. This is G.711's rule
        data = path.read_bytes()
        codes = 255 - np.frombuffer(data, np.uint8, 9, data.index(b"data") + 8).astype(int)
        expected = np.where(codes & 128, -1, 1) * (((codes & 15) * 8 + 132 << (codes >> 4 & 7)) - 132) / 2**15
    else:
        levels = wavfile.read(path)[1].T
        scale = 1 if levels.dtype.kind == "f" else 2.0 ** (8 * levels.dtype.itemsize - 1)
        expected = levels / scale - (levels.dtype.kind == "u")
    np.testing.assert_allclose(clip, expected, rtol=0, atol=1e-7)


@files("flac")
def test_flac_files_match_the_checksum_in_their_header(path):
    header, (clip, rate) = path.read_bytes()[:42], audio.read(path)
    fields = int.from_bytes(header[18:26])
    bits = (fields >> 36 & 31) + 1
    assert (rate, len(np.atleast_2d(clip))) == (fields >> 44, (fields >> 41 & 7) + 1)
    levels = (clip.T * 2 ** (bits - 1)).astype(f"<i{-(-bits // 8)}")
    assert hashlib.md5(levels.tobytes()).digest() == header[26:]


@files("lossy")
def test_lossy_files_hold_two_seconds(path):
    clip, rate = audio.read(path)
    assert rate == int(re.search(r"_(\d+)_", path.name)[1])
    assert clip.shape == ((2 * rate,) if "mono" in path.name else (2, 2 * rate))
    (source,) = (FORMATS / "audio" / "flac").glob({22_050: "21 *", 48_000: "47 *", 44_100: "60 *"}[rate])
    assert np.corrcoef(clip.ravel(), audio.read(source)[0][..., : 2 * rate].ravel())[0, 1] > 0.8


@pytest.mark.parametrize(
    ("name", "rate", "frames", "peaks", "levels", "pitches"),
    [
        ("float32_over_one.wav", 16_000, 4000, [1.5], [1.06], [500]),
        ("pcm24.wav", 48_000, 12_000, [0.5], [0.35], [500]),
        ("pcm8_unsigned.wav", 8000, 2000, [0.5], [0.36], [500]),
        ("stereo_44100.wav", 44_100, 11_025, [0.8, 0.2], [0.57, 0.14], [440, 880]),
    ],
)
def test_everyday_files(name, rate, frames, peaks, levels, pitches):
    clip, actual_rate = audio.read(FORMATS / "everyday" / name)
    clip = np.atleast_2d(clip)
    assert (actual_rate, clip.shape) == (rate, (len(peaks), frames))
    np.testing.assert_allclose(np.abs(clip).max(axis=1), peaks, atol=0.01)
    np.testing.assert_allclose(np.sqrt(np.mean(clip**2, axis=1)), levels, atol=0.01)
    np.testing.assert_allclose(clip.mean(axis=1), 0, atol=0.01)
    np.testing.assert_allclose([pitch(channel, rate) for channel in clip], pitches, atol=0.5)


def test_the_everyday_folder_loads_but_for_its_two_bad_files():
    source = vc.AudioFolder(FORMATS / "everyday", 16_000)
    loader = vc.Loader(source, batch_size=9, shuffle=False, on_error="skip")
    (batch,) = loader
    assert batch.lengths.tolist() == [4000, 4000, 4000, 8000, 4000]
    assert not batch.inputs[3].any()  # silence.wav
    for name, cause in {"truncated.wav": "it is truncated", "zero_length.wav": "it holds no samples"}.items():
        with pytest.raises(vc.DecodeError, match=f"{name}: {cause}"):
            audio.read(FORMATS / "everyday" / name)


def test_all_the_audio_folders_load_at_one_rate():
    source = vc.AudioFolder(FORMATS / "audio", 8000)
    (batch,) = vc.Loader(source, audio.FixLength(0.1), batch_size=99, shuffle=False)
    assert np.bincount(batch.labels).tolist() == [9, 6, 18]
    assert np.isfinite(batch.inputs).all()
