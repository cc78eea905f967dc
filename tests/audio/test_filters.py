"""Filters and rooms, against SciPy."""

import numpy as np
import pytest
from scipy import signal
from support.sounds import RATE, drawn, hiss, room

from vicinal import audio

SHAPES = [1, 3, 513, (2, 3001)]


def butterworth(clip, order, edges, kind, rate=RATE):
    return signal.sosfilt(signal.butter(order, edges, kind, fs=rate, output="sos"), clip.astype(np.float64))


@pytest.mark.parametrize("order", [1, 2, 3, 4, 7, 16])
@pytest.mark.parametrize(
    ("op", "kind", "edges"),
    [
        *((audio.LowPass, "lowpass", [hz]) for hz in (20, 3000, 7900)),
        *((audio.HighPass, "highpass", [hz]) for hz in (0.5, 300, 7000)),
        *((audio.BandPass, "bandpass", band) for band in ([300, 3400], [1000, 1050], [50, 7500])),
    ],
)
def test_a_filter_is_scipys(op, kind, edges, order):
    for clip in map(hiss, SHAPES):
        expected = butterworth(clip, order, np.squeeze(edges), kind)
        np.testing.assert_allclose(op(*edges, order)(clip, sample_rate=RATE), expected, atol=2e-7)


@pytest.mark.parametrize(("op", "kind"), [(audio.LowPass, "lowpass"), (audio.HighPass, "highpass")])
def test_each_clip_gets_the_cutoff_that_it_drew(op, kind):
    clips, cutoffs = hiss((100, 300)), []
    for clip, (result, cutoff) in zip(clips, drawn(op((1, 100)), clips, "cutoff_hz", 250.5), strict=True):
        np.testing.assert_allclose(result, butterworth(clip, 4, cutoff, kind, 250.5), atol=2e-7)
        cutoffs.append(cutoff)
    assert 6 < np.median(cutoffs) < 16  # even in octaves


def test_an_edge_at_half_the_rate_or_above_is_open():
    clip = hiss(999)
    np.testing.assert_array_equal(audio.LowPass(4000)(clip, sample_rate=8000), clip)
    expected = butterworth(clip, 2, 300, "highpass", 8000)
    np.testing.assert_allclose(audio.BandPass(300, 7000)(clip, sample_rate=8000), expected, atol=2e-7)


def test_a_filter_that_passes_nothing_is_refused():
    with pytest.raises(ValueError, match="cutoff_hz reaches 5000"):
        audio.HighPass((20, 5000))(hiss(9), sample_rate=8000)
    with pytest.raises(ValueError, match="above all of low_hz"):
        audio.BandPass((100, 900), (800, 2000))


def in_room(clip, response):
    clip, response = np.atleast_2d(clip).astype(np.float64), np.atleast_2d(response).astype(np.float64)
    peak = np.abs(response).max(axis=0).argmax()
    response = np.broadcast_to(response, (len(clip), response.shape[1]))
    wet = signal.fftconvolve(clip, response, axes=1)[:, peak : peak + clip.shape[1]]
    return wet * np.linalg.norm(clip) / np.linalg.norm(wet)


@pytest.mark.parametrize("length", [1, 2, 100, 1024, 1025, 16_385, 70_001])
@pytest.mark.parametrize(
    ("taps", "delay"), [(1, 0), (2, 1), (65, 0), (512, 511), (513, 20), (8000, 300), (40_000, 9000)]
)
def test_reverb_is_a_convolution(length, taps, delay):
    clip, response = hiss(length), room(taps, 1, delay)
    np.testing.assert_allclose(audio.Reverb(response)(clip), in_room(clip, response)[0], atol=1e-6)


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_room_goes_channel_to_channel_or_as_its_mean(channels):
    clip, response = hiss((channels, 3000)), np.stack([0.8 * room(700, 1, 30), -room(700, 2, 37)])
    expected = in_room(clip, response if channels == 2 else response.mean(axis=0))
    np.testing.assert_allclose(audio.Reverb(response)(clip), expected, atol=1e-6)


def test_each_clip_gets_the_room_that_it_drew():
    rooms, clips = [room(taps, taps, 3) for taps in (90, 900, 9000)], [hiss(300 * n, n) for n in range(1, 13)]
    results = list(drawn(audio.Reverb(rooms), clips, "recording"))
    assert {number for _, number in results} == {0, 1, 2}
    for clip, (result, number) in zip(clips, results, strict=True):
        np.testing.assert_allclose(result, in_room(clip, rooms[number])[0], atol=1e-6)


def test_silence_in_the_clip_or_the_room_changes_nothing():
    assert not audio.Reverb(room(99))(np.zeros(500, np.float32)).any()
    np.testing.assert_array_equal(audio.Reverb(np.zeros(99))(hiss(500)), hiss(500))


def test_a_response_of_minutes_is_refused():
    with pytest.raises(ValueError, match="responses of up to 4,194,304 samples"):
        audio.Reverb(np.ones(2**22 + 1, np.float32))(hiss(9))
