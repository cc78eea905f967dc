"""Audio ops that need arguments, or whose defaults would leave the usual clip as it is."""

import tempfile
from pathlib import Path

import numpy as np
from support.sounds import RATE, hiss, room, write

import vicinal as vc
from examples.kinds import Kind
from vicinal import audio

KIND = Kind(
    "audio",
    lambda seed: hiss(3000, seed=seed),
    [hiss(1), hiss((2, 700)), np.zeros(500, np.float32), hiss(9001)],
    {"sample_rate": RATE},
)

_folder = tempfile.TemporaryDirectory(prefix="vicinal-examples-")
_noises = [write(Path(_folder.name, f"noise{length}.wav"), hiss(length, seed=length), 8000) for length in (400, 5000)]
_rooms = [write(Path(_folder.name, f"room{seed}.wav"), room(300, seed)) for seed in range(2)]

EXAMPLES = {
    "BackgroundNoise": audio.BackgroundNoise(_noises, (0, 20)),
    "Clip": audio.Clip((0.05, 0.2)),
    "FixLength": audio.FixLength(0.25),
    "RandomCrop": audio.RandomCrop(0.1),
    "Reverb": audio.Reverb(_rooms),
    "SpecAugment": vc.Compose([audio.LogMel(), audio.SpecAugment()]),
}
