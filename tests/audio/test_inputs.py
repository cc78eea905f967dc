"""What audio ops take, and what they refuse."""

import numpy as np
import pytest
from examples import ALL
from numpy.testing import assert_array_equal
from support.epochs import epochs, make
from support.sounds import RATE, hiss

import vicinal as vc
from vicinal import audio
from vicinal.audio.presets import PRESETS

OPS = {name: example.op for name, example in ALL.items() if name.startswith("audio.")} | PRESETS


@pytest.fixture(params=OPS)
def op(request):
    return OPS[request.param]


def test_a_clip_with_one_channel_is_as_a_mono_one(op):
    for clip in map(hiss, (1, 2, 1001)):
        assert_array_equal(op(clip[None], 0, sample_rate=RATE), op(clip, 0, sample_rate=RATE)[None], strict=True)


def test_silence_gives_a_constant(op):
    result = op(np.zeros((2, 3001), np.float32), 0, sample_rate=RATE)
    assert np.ptp(result) < 1e-4


def test_padding_changes_no_result(op):
    clips, stack = [hiss(1500), hiss(1), hiss(2999)], np.full((3, 3000), np.nan, np.float32)
    for row, clip in zip(stack, clips, strict=True):
        row[: len(clip)] = clip
    results, lengths = op.batch(stack, 0, sample_rate=RATE, lengths=[1500, 1, 2999])
    for result, length, alone in zip(results, lengths, op.batch(clips, 0, sample_rate=RATE), strict=True):
        assert_array_equal(result[..., :length], alone)
        assert not result[..., length:].any()


def test_an_empty_clip_is_refused(op):
    with pytest.raises(ValueError, match="holds no samples"):
        op(np.zeros(0, np.float32), sample_rate=RATE)


@pytest.mark.parametrize("dtype", ["float64", "float16", ">f4"])
def test_other_floats_become_float32(dtype):
    clip = hiss(99).astype(dtype)
    assert_array_equal(audio.Gain(0)(clip), clip.astype(np.float32), strict=True)


def test_a_tensor_gives_a_tensor():
    torch = pytest.importorskip("torch")
    clip, op = hiss((2, 999)), PRESETS["specaugment"]
    result = op(torch.from_numpy(clip), 0, sample_rate=torch.tensor(RATE))
    assert torch.equal(result, torch.from_numpy(op(clip, 0, sample_rate=RATE)))


@pytest.mark.parametrize(
    "maybe",
    [
        vc.RandomApply([audio.Gain()], 0.1),
        vc.OneOf([vc.Compose([]), vc.RandomApply([audio.Gain()])], [9, 1]),
        vc.RandomApply([audio.Gain(), vc.Lambda(lambda clips, rng: clips, batched=True)], 0.1),
    ],
)
def test_a_clip_that_draws_no_op_comes_in_the_same_form_as_the_others(maybe):
    source = vc.Arrays([hiss(50 + number).astype(np.float64) for number in range(40)])
    for threads in (1, 3):
        for batch in make(source, maybe, threads=threads):
            assert batch.inputs.dtype == np.float32
            assert_array_equal(batch.lengths, 50 + batch.indices)
    assert {maybe(source.inputs[0], seed).dtype for seed in range(30)} == {np.dtype(np.float32)}


@pytest.mark.parametrize("rate", [0.2, 250.0, np.float64(1017.25)])
def test_a_sensor_may_have_any_rate(rate):
    ops = [audio.HighPass(rate / 100), audio.TimeStretch(), audio.PinkNoise(), audio.FixLength(300 / rate)]
    loader = make(vc.Arrays(hiss((8, 12, 500)), sample_rate=rate), vc.Compose(ops))
    assert loader.peek().inputs.shape == (8, 12, 300)
    assert np.isfinite(loader.peek().inputs).all()
    first, second = epochs(loader, 2)
    assert sorted(first) != sorted(second)


@pytest.mark.parametrize(
    ("clip", "options", "message"),
    [
        (hiss(9), {"sample_rate": None}, "needs the sample rate. Pass sample_rate="),
        (hiss(9), {"sample_rate": 0}, "sample_rate must be"),
        (hiss(9), {"sample_rate": 0.1}, "would leave no samples"),
        (hiss(9), {"sample_rate": 10**9}, "more than the limit"),
        (hiss(9), {"length": 10}, "from 1 to 9"),
        (hiss(9), {"length": 0.5}, "whole number of samples"),
        (np.ones(9, np.int16), {}, "x / 32768"),
        (np.ones(9, np.complex64), {}, "takes floats"),
        (hiss((1000, 2)), {}, "Pass its transpose"),
        (hiss((4, 1, 99)), {}, r"op\.batch"),
        ("speech.wav", {}, r"audio\.read"),
    ],
)
def test_bad_input_gets_its_way_out(clip, options, message):
    with pytest.raises(ValueError, match=message):
        audio.FixLength(1)(clip, **{"sample_rate": RATE} | options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("step", [1, -1, 2])
def test_an_op_that_draws_nothing_follows_each_calls_clips_and_rate(dtype, step):
    ops = [audio.FixLength(0.1), audio.LowPass(900), audio.Reverb(hiss(99)), audio.LogMel()]
    used, results = vc.Compose(ops), []
    for seed, rate in enumerate([RATE, RATE, 8000, RATE, 8000]):
        stack = hiss((3, 2, 2000), seed).astype(dtype)[..., ::step]
        expected = vc.Compose(ops).batch(list(stack), sample_rate=rate)
        results += [(used.batch(stack, sample_rate=rate), expected), (used(stack[1], sample_rate=rate), expected[1])]
    for actual, expected in results:
        assert_array_equal(actual, expected, strict=True)
    with pytest.raises(ValueError, match="needs the sample rate"):
        used.batch(stack)


def test_a_clip_larger_than_a_threads_own_memory():
    clip = np.resize(hiss(1001), 3 << 20)
    assert_array_equal(vc.Compose([audio.PolarityInversion(1), audio.Clip(0.1)])(clip), (-clip).clip(-0.1, 0.1))
