"""Noise at a signal-to-noise ratio, generated and recorded."""

import numpy as np
import pytest
from scipy import signal, stats
from support.sounds import RATE, drawn, hiss, pitch, power_db, snr_db, tone, write

import vicinal as vc
from vicinal import audio

KINDS = {
    "white": audio.WhiteNoise,
    "pink": audio.PinkNoise,
    "brown": audio.BrownNoise,
    "recorded": lambda snr: audio.BackgroundNoise([hiss(700, 1), 5 * hiss((2, 30_000), 2), tone(50)], snr),
}
SILENCE = np.zeros(1000, np.float32)


@pytest.fixture(params=KINDS)
def noise(request):
    return KINDS[request.param]


def added(op, clip, seed=0):
    return op(clip, seed, sample_rate=RATE).astype(np.float64) - clip


@pytest.mark.parametrize("channels", [(), (1,), (2,), (5,)])
def test_the_snr_is_the_one_drawn(noise, channels):
    clips = [hiss((*channels, length), length) for length in (1, 2, 511, 1025, 4001, 20_000)]
    for clip, (result, wanted) in zip(clips, drawn(noise((-10, 40)), clips, "snr_db"), strict=True):
        assert -10 <= wanted <= 40
        assert snr_db(clip, clip, result) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("scale", [1e-25, 1e-12, 32768, 1e25])
def test_the_snr_holds_at_any_level(noise, scale):
    clip = hiss(3000) * np.float32(scale)
    assert snr_db(clip, clip, noise(7)(clip)) == pytest.approx(7, abs=0.01)


def test_the_snr_holds_for_a_long_clip(noise):
    clip = np.tile(hiss(RATE), 120)
    assert snr_db(clip, clip, noise(7)(clip)) == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize(
    "padding",
    [
        [audio.FixLength(1)],
        [audio.FixLength(1, "center"), audio.Gain(3)],
        [audio.RandomCrop(1)],
        [audio.Shift(0.1)],
        [audio.FixLength(1), audio.Shift(-0.1)],
        [audio.FixLength(1), audio.Shift(0.1, wrap=True)],
        [audio.FixLength(1, "center"), audio.RandomCrop(0.5)],
        [audio.FixLength(1), vc.Lambda(lambda clip, rng: 2 * clip)],
        [vc.Refurbish([audio.FixLength(1)], 2)],
    ],
    ids=lambda ops: "-".join(type(op).__name__ for op in ops),
)
def test_padding_never_counts_as_signal(noise, padding):
    clip = hiss(3000)
    clean = vc.Compose(padding)(clip, 0, sample_rate=RATE)
    noisy = vc.Compose([*padding, noise(12)])(clip, 0, sample_rate=RATE)
    assert (clean == 0).sum() >= 1600
    assert snr_db(clean[clean != 0], clean, noisy) == pytest.approx(12, abs=0.01)
    assert np.mean(noisy[clean == 0] != 0) > 0.98


@pytest.mark.parametrize(
    "op", [audio.Speed(0.5), audio.Speed(2), audio.TimeStretch(0.5), audio.PitchShift(5)], ids=repr
)
def test_padding_is_known_after_a_change_of_tempo(op):
    padded = [audio.FixLength(2, "center"), op]
    clean = vc.Compose(padded)(tone(440), sample_rate=RATE)
    noisy = vc.Compose([*padded, audio.WhiteNoise(10)])(tone(440), sample_rate=RATE)
    quarter = len(clean) // 4
    assert snr_db(clean[quarter:-quarter], clean, noisy) == pytest.approx(10, abs=0.01)


def test_what_lies_beyond_the_lengths_is_ignored(noise):
    stack = np.full((2, 4000), np.nan, np.float32)
    stack[0, :1000], stack[1] = hiss(1000), hiss(4000)
    noisy, lengths = noise(5).batch(stack, lengths=[1000, 4000])
    assert lengths.tolist() == [1000, 4000]
    assert snr_db(stack[0, :1000], stack[0, :1000], noisy[0, :1000]) == pytest.approx(5, abs=0.01)
    assert not noisy[0, 1000:].any()


def test_a_silent_clip_stays_silent(noise):
    assert not noise(0)(SILENCE).any()
    assert not vc.Compose([audio.Shift(1), noise(0)])(hiss(100), sample_rate=RATE).any()


@pytest.mark.parametrize("clip", [hiss(500), SILENCE])
def test_silent_noise_adds_nothing(clip):
    np.testing.assert_array_equal(audio.BackgroundNoise(SILENCE)(clip), clip)


def test_all_but_silent_noise_gives_finite_samples():
    assert np.isfinite(audio.BackgroundNoise(np.full(9, 1e-44, np.float32), -20)(hiss(99))).all()


@pytest.mark.parametrize(("name", "db_per_octave"), [("white", 0), ("pink", -3.01), ("brown", -6.02)])
def test_the_spectrum_has_its_slope(name, db_per_octave):
    hz, density = signal.welch(added(KINDS[name](0), np.ones(2**20, np.float32)), RATE, nperseg=4096)
    edges = 31.25 * 2 ** np.arange(0, 8.1, 0.5)
    flattened = 10 * np.log10(density[1:]) - db_per_octave * np.log2(hz[1:])
    levels = stats.binned_statistic(hz[1:], flattened, bins=edges).statistic
    assert np.ptp(levels) < 1
    assert abs(np.polyfit(np.log2(edges[:-1]), levels, 1)[0]) < 0.1


def test_white_noise_is_gaussian_and_each_channel_has_its_own():
    left, right = added(audio.WhiteNoise(0), np.ones((2, 20_001), np.float32))
    assert stats.kstest(left, "norm").pvalue > 0.001
    assert np.abs(signal.correlate(left, right)).max() < 0.05 * len(left)


@pytest.mark.parametrize("name", ["pink", "brown"])
def test_coloured_noise_does_not_fade_in(name):
    noises = KINDS[name](0).batch(np.ones((600, 4000), np.float32), 0) - 1
    assert power_db(noises[:, :10]) == pytest.approx(power_db(noises), abs=0.7)


@pytest.mark.parametrize("length", [1, 300, 1000, 1001, 5000])
def test_a_recording_is_cut_or_else_looped(length):
    recording, clips = hiss(length, 1), hiss((40, 1000))
    starts = set()
    for clip, (result, first) in zip(
        clips, drawn(audio.BackgroundNoise(recording, 0), clips, "first_sample"), strict=True
    ):
        assert length < 1000 or first + 1000 <= length
        part = np.resize(np.roll(recording, -first), 1000)
        np.testing.assert_allclose(result - clip, part * np.linalg.norm(clip) / np.linalg.norm(part), atol=1e-6)
        starts.add(first)
    assert len(starts) >= {1: 1, 1000: 1, 1001: 2}.get(length, 30)


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_recording_goes_channel_to_channel_or_as_its_mean(channels):
    recording = hiss((2, 500), 1)
    expected = np.broadcast_to(recording if channels == 2 else recording.mean(axis=0), (channels, 500))
    actual = added(audio.BackgroundNoise(recording, 0), hiss((channels, 500)))
    np.testing.assert_allclose(actual / np.linalg.norm(actual), expected / np.linalg.norm(expected), atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 44_100])
def test_a_recording_is_resampled_to_each_clips_rate(tmp_path, rate):
    hum = tone(1000, 3 * rate, rate)
    for op in (
        audio.BackgroundNoise(write(tmp_path / "a.wav", hum, rate)),
        audio.BackgroundNoise(hum, source_rate=rate),
    ):
        for clip_rate in (RATE, 22_050):
            clip = np.ones(clip_rate, np.float32)
            assert pitch(op(clip, sample_rate=clip_rate) - clip, clip_rate) == pytest.approx(1000, abs=0.2)
