"""Small labelled sources that a child model can learn in a moment."""

import numpy as np

import vicinal as vc


def bars(count=120, sides=("left", "right"), size=12, seed=0):
    """Noise with a bright bar along one side. Mirroring swaps "left" and "right", and keeps "top" and "bottom"."""
    rng = np.random.default_rng(seed)
    pictures, labels = rng.integers(0, 90, (count, size, size, 3), np.uint8), np.arange(count) % len(sides)
    turns = {"top": 0, "left": 1, "bottom": 2, "right": 3}
    for picture, label in zip(pictures, labels, strict=True):
        picture[size // 6 : size // 3] += 120
        picture[size // 3 : size // 2] //= 8  # a dark line tells on which side the bar is, wherever it is shifted to
        picture[:] = np.rot90(picture.copy(), turns[sides[label]])
    return vc.Arrays(pictures, labels)


def tones(count=60, rate=8000):
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    times = [np.arange(rng.integers(rate // 8, rate // 4)) / rate for _ in labels]
    pitches = (400 + 1200 * labels) * rng.uniform(0.9, 1.1, count)
    clips = [np.sin(2 * np.pi * pitch * time).astype(np.float32) for pitch, time in zip(pitches, times, strict=True)]
    return vc.Arrays(clips, labels, sample_rate=rate)


def sentences(count=60):
    topics = ["weather", "футбол"]
    texts = [f"note {row} is about {topics[row % 2]} today" for row in range(count)]
    return vc.Arrays(texts, [topics[row % 2] for row in range(count)])
