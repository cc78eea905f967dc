"""Speed, time stretch and pitch shift, on sounds whose right result is known."""

import numpy as np
import pytest
from scipy import signal
from support.sounds import RATE, drawn, hiss, pitch, power_db, tone

from vicinal import audio

FACTORS = [0.25, 0.8, 0.97, 1.1, 1.5, 4]


def middle(clip):
    return clip[..., clip.shape[-1] // 8 : -clip.shape[-1] // 8]


def assert_steady_tone(clip, hz, rate):
    """Of the right pitch to four cents, and with no dips or clicks where pieces were joined."""
    assert pitch(clip, rate) == pytest.approx(hz, rel=0.0023)
    envelope = middle(np.abs(signal.hilbert(clip)))
    np.testing.assert_allclose(envelope, 0.5, atol=0.025)


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("share_of_band", [0.02, 0.4, 0.83])
def test_speed_gives_the_faster_tone_sample_for_sample(factor, share_of_band):
    hz = share_of_band * RATE / 2 / max(factor, 1)
    expected = tone(hz * factor, round(RATE / factor))
    np.testing.assert_allclose(middle(audio.Speed(factor)(tone(hz))), middle(expected), atol=3e-4)


@pytest.mark.parametrize("factor", [1.1, 2, 4])
@pytest.mark.parametrize("beyond", [1.005, 1.08])
def test_speed_does_not_alias(factor, beyond):
    clip = tone(beyond * RATE / 2 / factor)
    assert power_db(middle(audio.Speed(factor)(clip))) < power_db(clip) - 79


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize(("hz", "rate"), [(85, 8000), (440, RATE), (1234, 44_100)])
def test_time_stretch_keeps_the_pitch(factor, hz, rate):
    result = audio.TimeStretch(factor)(tone(hz, rate, rate), sample_rate=rate)
    assert len(result) == round(rate / factor)
    assert_steady_tone(result, hz, rate)


@pytest.mark.parametrize("semitones", [-24, -7, -0.5, 2, 12, 24])
@pytest.mark.parametrize(("hz", "rate"), [(110, 8000), (440, RATE), (1234, 44_100)])
def test_pitch_shift_gives_the_right_pitch_at_the_same_length(semitones, hz, rate):
    result = audio.PitchShift(semitones)(tone(hz, rate + 1, rate), sample_rate=rate)
    assert len(result) == rate + 1
    assert_steady_tone(result, hz * 2 ** (semitones / 12), rate)


@pytest.mark.parametrize(
    ("op", "factor"),
    [(audio.TimeStretch(0.7), 0.7), (audio.TimeStretch(1.6), 1.6), (audio.PitchShift(5), 1), (audio.PitchShift(-5), 1)],
)
def test_a_sound_keeps_its_place_in_time(op, factor):
    clip = np.concatenate([np.zeros(20_000, np.float32), tone(300, 4000), np.zeros(8000, np.float32)])
    loud = np.flatnonzero(np.abs(op(clip, sample_rate=RATE)) > 0.25)
    np.testing.assert_allclose(loud[[0, -1]], np.array([20_000, 24_000]) / factor, atol=0.025 * RATE)


@pytest.mark.parametrize("op", [audio.Speed((0.25, 4)), audio.TimeStretch((0.25, 4))], ids=repr)
def test_the_length_follows_the_factor_drawn(op):
    clips = [hiss((2, length)) for length in (1, 2, 3, 100, 257, 4001)]
    for clip, (result, factor) in zip(clips, drawn(op, clips, "factor"), strict=True):
        assert result.shape == (2, max(round(clip.shape[1] / factor), 1))


@pytest.mark.parametrize("op", [audio.Speed(1.2), audio.TimeStretch(1.2), audio.PitchShift(3)], ids=repr)
def test_channels_stay_in_step(op):
    silent, left, right = op(hiss(5000) * np.float32([[0], [1], [-0.5]]), sample_rate=RATE)
    assert not silent.any()
    np.testing.assert_allclose(left, op(hiss(5000), sample_rate=RATE), atol=1e-6)
    np.testing.assert_allclose(right, -0.5 * left, atol=1e-6)


@pytest.mark.parametrize("op", [audio.Speed(1), audio.TimeStretch(1), audio.PitchShift(0)], ids=repr)
def test_no_change_is_exact(op):
    np.testing.assert_array_equal(op(hiss(999), sample_rate=RATE), hiss(999))
