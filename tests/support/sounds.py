"""Sounds for tests."""

import numpy as np
import soundfile

import vicinal as vc

RATE = 16_000


def hiss(shape, seed=0):
    return (0.1 * np.random.default_rng(seed).standard_normal(shape)).astype(np.float32)


def tone(hz, length=RATE, rate=RATE):
    return (0.5 * np.sin(2 * np.pi * hz / rate * np.arange(length))).astype(np.float32)


def room(length, seed=0, delay=0):
    """An impulse response whose peak comes after `delay` samples."""
    response = hiss(length, seed) * np.exp(-5 * np.arange(length) / length).astype(np.float32)
    response[delay] = 1
    return response


def write(path, clip, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, clip.T, rate, **options)
    return path


def power_db(clip):
    return 10 * np.log10(np.mean(np.square(clip, dtype=np.float64)))


def pitch(clip, rate=RATE):
    """The strongest frequency."""
    size = 1 << 19
    return np.abs(np.fft.rfft(clip * np.hanning(len(clip)), size)).argmax() * rate / size


def snr_db(signal, clean, noisy):
    """`signal` is `clean` without its padding."""
    return power_db(signal) - power_db(noisy.astype(np.float64) - clean)


def drawn(op, clips, name, rate=RATE):
    """Each clip's result, and the value that the last op says it drew."""
    source = vc.Arrays(clips, sample_rate=rate)
    loader = vc.Loader(source, op, batch_size=len(clips), shuffle=False, seed=0, stack=False)
    values = [loader.explain(index, 0)[-1].values[name] for index in range(len(clips))]
    return zip(loader.peek().inputs, values, strict=True)
