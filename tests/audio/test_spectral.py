"""Log-mel against librosa, and SpecAugment."""

from unittest import mock

import librosa
import numpy as np
import pytest
from support.sounds import RATE, drawn, hiss, tone

import vicinal as vc
from vicinal import audio

pytestmark = pytest.mark.filterwarnings("ignore:n_fft=.* is too large", "ignore:Empty filters")

# On import librosa compiles its functions for pitch and zero crossings, which takes 20 s with a cold cache.
with mock.patch("numba.guvectorize", return_value=lambda function: function):
    melspectrogram, power_to_db = librosa.feature.melspectrogram, librosa.power_to_db


def log_mel(clip, rate, top_db=None, **options):
    return power_to_db(melspectrogram(y=clip.astype(np.float64), sr=rate, **options), top_db=top_db)


@pytest.mark.parametrize(
    ("rate", "sizes", "options"),
    [
        (RATE, (512, 160, 64), {}),
        (RATE, (400, 160, 80), {"top_db": 20}),
        (RATE, (512, 160, 40), {"win_length": 401, "fmin": 20, "fmax": 7600, "htk": True}),
        (22_050, (2048, 512, 128), {"fmin": 1500}),
        (44_100, (882, 441, 64), {}),  # 2 x 3 x 3 x 7 x 7
        (8000, (254, 1000, 200), {}),  # a large prime, gaps between frames, and empty bands
        (250.5, (6, 1, 2), {}),
    ],
)
def test_log_mel_is_librosas(rate, sizes, options):
    options = dict(zip(("n_fft", "hop_length", "n_mels"), sizes, strict=True)) | options
    for clip in (hiss(1), hiss(159), hiss(1280), hiss((2, 4001)), tone(440) + hiss(RATE) / 10):
        actual, expected = audio.LogMel(**options)(clip, sample_rate=rate), log_mel(clip, rate, **options)
        assert actual.dtype == np.float32
        np.testing.assert_allclose(actual, expected, atol=0.01)


def test_one_op_serves_several_rates():
    op = audio.LogMel(512, 160, 64)
    for rate in (8000, RATE, 8000):
        expected = log_mel(hiss(999), rate, n_fft=512, hop_length=160, n_mels=64)
        np.testing.assert_allclose(op(hiss(999), sample_rate=rate), expected, atol=0.001)


def test_silence_is_minus_100_decibels_and_nan_is_not_hidden():
    clip = np.zeros(2000, np.float32)
    np.testing.assert_allclose(audio.LogMel()(clip, sample_rate=RATE), -100, atol=1e-4)
    clip[0] = np.nan
    assert np.isnan(audio.LogMel()(clip, sample_rate=RATE)[:, 0]).all()


def test_sizes_that_cannot_work_are_refused():
    for n_fft in (511, 2 * 131):
        with pytest.raises(ValueError, match="n_fft must be even"):
            audio.LogMel(n_fft)
    with pytest.raises(ValueError, match="bands above 4000 Hz"):
        audio.LogMel(fmax=8000)(hiss(99), sample_rate=8000)


@pytest.mark.parametrize("fill", ["mean", -80])
@pytest.mark.parametrize("shape", [(20, 1), (20, 57), (2, 20, 1100)])
def test_masks_hide_what_was_drawn_and_nothing_else(shape, fill):
    op, stack = audio.SpecAugment(8, 20, 2, 3, fill), hiss((12, *shape)) + 3
    for given, (result, bands), (_, frames) in zip(
        stack, drawn(op, stack, "bands"), drawn(op, stack, "frames"), strict=True
    ):
        assert (len(bands), len(frames)) == (2, 3)
        expected, value = given.copy(), given.mean() if fill == "mean" else fill
        for start, stop in bands:
            expected[..., start:stop, :] = value
        for start, stop in frames:
            expected[..., start:stop] = value
        np.testing.assert_allclose(result, expected, rtol=1e-6)


def test_masks_have_every_width_and_place():
    hidden = audio.SpecAugment(5, 7, fill=0).batch(np.ones((2000, 12, 30), np.float32), 0) == 0
    for lines, widest in ((hidden.all(axis=2), 5), (hidden.all(axis=1), 7)):
        np.testing.assert_allclose(np.bincount(lines.sum(axis=1)), 2000 / (widest + 1), rtol=0.2)
        assert lines.any(axis=0).all()


def test_time_masks_and_their_fill_keep_to_the_signal():
    front, clips = [audio.FixLength(1, "center"), audio.LogMel()], hiss((200, 3200))
    clean = vc.Compose(front).batch(clips, sample_rate=RATE)
    masked = vc.Compose([*front, audio.SpecAugment(0, 100)]).batch(clips, 0, sample_rate=RATE)
    hidden = (masked != clean).any(axis=1)
    assert np.flatnonzero(hidden.any(axis=0)).tolist() == list(range(40, 61))
    assert hidden.sum(axis=1).max() == 10
    row = hidden.sum(axis=1).argmax()
    np.testing.assert_allclose(masked[row][:, hidden[row]], clean[row, :, 40:61].mean(), rtol=1e-5)


def test_waveforms_and_spectrograms_are_not_taken_for_each_other():
    for clip in (hiss(999), hiss((1, 999)), hiss((2, 999))):
        with pytest.raises(ValueError, match="Put LogMel first"):
            audio.SpecAugment()(clip)
    with pytest.raises(ValueError, match="Put it after LogMel"):
        vc.Compose([audio.Gain(), audio.SpecAugment()])(hiss((9, 99)))
    for between in ([], [vc.Lambda(lambda levels, rng: levels)]):
        with pytest.raises(ValueError, match="Put it before LogMel"):
            vc.Compose([audio.LogMel(), *between, audio.Gain()])(hiss(999), sample_rate=RATE)


def test_time_masks_together_leave_half_of_a_short_word():
    masked = audio.SpecAugment(0, 20, 0, 3, fill=0).batch(np.ones((300, 8, 12), np.float32), seed=0)
    assert (masked[:, 0] == 0).sum(axis=1).max() == 6
