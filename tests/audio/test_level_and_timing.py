"""The ops that NumPy does in a line."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.sounds import drawn, hiss

import vicinal as vc
from vicinal import audio

RAMP = np.arange(1, 6, dtype=np.float32)
CLIPS = [hiss((2, length), length) for length in (1, 7, 64, 1001)]


def test_gain_polarity_and_clip():
    for clip, (result, db) in zip(CLIPS, drawn(audio.Gain((-20, 40)), CLIPS, "db"), strict=True):
        assert_allclose(result, clip * 10 ** (db / 20), rtol=1e-6)
    for clip, (result, level) in zip(CLIPS, drawn(audio.Clip((0.01, 0.2)), CLIPS, "level"), strict=True):
        assert_array_equal(result, clip.clip(-level, level))
    assert_array_equal(audio.PolarityInversion(1)(CLIPS[-1]), -CLIPS[-1])


def test_p_is_each_clips_chance():
    ones = np.ones((4000, 1), np.float32)
    assert np.mean(audio.PolarityInversion().batch(ones, 0) < 0) == pytest.approx(0.5, abs=0.03)
    assert np.mean(audio.Gain(6, p=0.2).batch(ones, 0) == 1) == pytest.approx(0.8, abs=0.03)
    assert_array_equal(audio.Speed(2, p=0)(RAMP), RAMP)


@pytest.mark.parametrize("percent", [0, 0.5, 10, 50, 100])
def test_clipping_distortion_cuts_off_its_share_of_the_signal(percent):
    for clip in (*CLIPS, np.round(hiss(3000) * 20)):
        sizes = np.sort(np.abs(clip[clip != 0]))[::-1]
        level = sizes[min(int(len(sizes) * percent / 100), len(sizes) - 1)]
        padded = vc.Compose([audio.FixLength(5000), audio.ClippingDistortion(percent)])(clip, sample_rate=1)
        assert_array_equal(padded[..., : clip.shape[-1]], clip.clip(-level, level))
    assert not audio.ClippingDistortion(percent)(np.zeros(9)).any()


@pytest.mark.parametrize(
    ("ops", "expected"),
    [
        ([audio.FixLength(3)], [1, 2, 3]),
        ([audio.FixLength(7)], [1, 2, 3, 4, 5, 0, 0]),
        ([audio.FixLength(3, "center")], [2, 3, 4]),
        ([audio.FixLength(8, "center")], [0, 1, 2, 3, 4, 5, 0, 0]),
        ([audio.RandomCrop(7)], [1, 2, 3, 4, 5, 0, 0]),
        ([audio.RandomCrop(7, pad=False)], [1, 2, 3, 4, 5]),
        ([audio.Shift(2)], [0, 0, 1, 2, 3]),
        ([audio.Shift(-2)], [3, 4, 5, 0, 0]),
        ([audio.Shift(-1e9)], [0, 0, 0, 0, 0]),
        ([audio.Shift(2, wrap=True)], [4, 5, 1, 2, 3]),
        ([audio.Shift(-11, wrap=True)], [2, 3, 4, 5, 1]),
        ([audio.FixLength(7, "center"), audio.Shift(1, wrap=True)], [0, 5, 1, 2, 3, 4, 0]),
        ([audio.FixLength(99, "center"), audio.RandomCrop(5)], [1, 2, 3, 4, 5]),
    ],
    ids=repr,
)
def test_cuts_pads_and_shifts(ops, expected):
    assert vc.Compose(ops)(RAMP, sample_rate=1).tolist() == expected
    assert_array_equal(vc.Compose(ops)(np.stack([RAMP, -RAMP]), sample_rate=1), [expected, np.negative(expected)])


@pytest.mark.parametrize("before", [[], [audio.FixLength(50, "center")]])
def test_a_crop_starts_anywhere_in_the_signal(before):
    crops = vc.Compose([*before, audio.RandomCrop(2)]).batch(np.tile(RAMP, (2000, 1)), 0, sample_rate=1)
    found, counts = np.unique(crops, axis=0, return_counts=True)
    assert found.tolist() == [[1, 2], [2, 3], [3, 4], [4, 5]]
    assert_allclose(counts, 500, rtol=0.15)


def test_a_shift_is_the_one_drawn():
    clips = hiss((20, 500))
    for clip, (result, seconds) in zip(clips, drawn(audio.Shift(), clips, "seconds", 1000), strict=True):
        assert abs(seconds) <= 0.1
        assert_array_equal(result, np.roll(np.pad(clip, 100), round(1000 * seconds))[100:-100])
