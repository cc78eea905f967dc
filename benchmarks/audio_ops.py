"""Each audio op alone on one thread, on 1 s and on 10 min, beside audiomentations, librosa, SciPy and soxr."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import audiomentations as am
import librosa
import numpy as np
import soundfile
import soxr
from scipy import signal

import vicinal as vc
from benchmarks import harness, speech
from benchmarks.harness import OURS
from benchmarks.speech import RATE
from benchmarks.workloads import files, scratch
from vicinal import audio

BATCH_SIZES = {1: 64, 600: 2}  # by the seconds in a clip
Peers = dict[str, Callable[[np.ndarray], np.ndarray]]


def main() -> None:
    parser = harness.parser(__doc__, epochs=3)
    parser.add_argument("--seconds", type=int, nargs="+", choices=BATCH_SIZES, default=list(BATCH_SIZES))
    options = parser.parse_args()
    spoken = np.concatenate([audio.read(path, RATE)[0] for path in files(options.data / "spoken_digits")])
    with scratch() as noise, scratch() as rooms:
        speech.write_babble(options.data, noise)
        _write_rooms(rooms)
        for seconds in options.seconds:
            stack = np.resize(spoken, (BATCH_SIZES[seconds], seconds * RATE))
            rows = [
                _row(name, op, harness.matching(options.peers, others), stack, options.epochs)
                for name, (op, others) in harness.matching(options.rows, cases(seconds, noise, rooms)).items()
            ]
            title = f"Clips of {seconds} s at 16 kHz, in batches of {len(stack)}: µs for each second of sound"
            harness.table(title, harness.OP_COLUMNS, rows)


def _write_rooms(folder: Path) -> None:
    """Impulse responses of half a second."""
    decay = np.exp(-7 * np.linspace(0, 1, RATE // 2))
    for number in range(4):
        tail = 0.1 * np.random.default_rng(number).standard_normal(len(decay)) * decay
        soundfile.write(folder / f"{number}.wav", np.append(0.9, tail), RATE)


def cases(seconds: int, noise: Path, rooms: Path) -> dict[str, tuple[vc.Op, Peers]]:
    def peer(kind: type, *arguments: Any, name: str = "audiomentations", **keywords: Any) -> Peers:
        return {name: partial(kind(*arguments, **keywords, p=1), sample_rate=RATE)}

    def both_methods(kind: type, *arguments: Any, **keywords: Any) -> Peers:
        vocoder = peer(kind, *arguments, **keywords, name="librosa", method="librosa_phase_vocoder")
        return peer(kind, *arguments, **keywords) | vocoder

    def coloured(slope: float) -> Peers:
        return peer(am.AddColorNoise, 10, 30, slope, slope)

    def butterworth(kind: str, order: int, *edges: tuple[float, float]) -> Peers:
        def run(clip: np.ndarray) -> np.ndarray:
            drawn = np.squeeze([random.uniform(*edge) for edge in edges])
            return signal.sosfilt(signal.butter(order, drawn, kind, fs=RATE, output="sos").astype(np.float32), clip)

        return {"SciPy": run}

    def crop(clip: np.ndarray) -> np.ndarray:
        start = random.randint(0, len(clip) // 2)
        return clip[start : start + len(clip) // 2].copy()

    cut = am.AdjustDuration(duration_seconds=seconds / 2, p=1)  # gives a view, and the others a clip of its own
    crops = {"audiomentations": lambda clip: cut(clip, RATE).copy(), "NumPy": crop}
    powers, rolloff = speech.mel_powers(), {"min_rolloff": 24, "max_rolloff": 24}
    return {
        "FixLength": (audio.FixLength(1.5 * seconds), peer(am.AdjustDuration, duration_seconds=1.5 * seconds)),
        "RandomCrop": (audio.RandomCrop(seconds / 2), crops),
        "Shift": (audio.Shift(), peer(am.Shift, -0.1, 0.1, "seconds", rollover=False, fade_duration=0)),
        "Gain": (audio.Gain(), peer(am.Gain, -6, 6)),
        "PolarityInversion": (audio.PolarityInversion(1), peer(am.PolarityInversion)),
        "Clip": (audio.Clip(0.1), peer(am.Clip, -0.1, 0.1)),
        "ClippingDistortion": (audio.ClippingDistortion(), peer(am.ClippingDistortion, 0, 20)),
        "BackgroundNoise": (
            audio.BackgroundNoise(noise),
            peer(am.AddBackgroundNoise, noise, 0, 20)
            | {"NumPy": partial(speech.noise_from_memory(noise), sample_rate=RATE)},
        ),
        "WhiteNoise": (audio.WhiteNoise(), peer(am.AddGaussianSNR, 10, 30)),
        "PinkNoise": (audio.PinkNoise(), coloured(-3.01)),
        "BrownNoise": (audio.BrownNoise(), coloured(-6.02)),
        "Reverb": (audio.Reverb(rooms), peer(am.ApplyImpulseResponse, rooms)),
        "Speed": (audio.Speed(), {"soxr": lambda clip: soxr.resample(clip, RATE * random.uniform(0.9, 1.1), RATE)}),
        "TimeStretch": (audio.TimeStretch(), both_methods(am.TimeStretch, leave_length_unchanged=False)),
        "PitchShift": (audio.PitchShift(), both_methods(am.PitchShift, -2, 2)),
        "LowPass": (
            audio.LowPass(),
            peer(am.LowPassFilter, 1000, 7500, **rolloff) | butterworth("low", 4, (1000, 7500)),
        ),
        "HighPass": (
            audio.HighPass(),
            peer(am.HighPassFilter, 20, 1000, **rolloff) | butterworth("high", 4, (20, 1000)),
        ),
        "BandPass": (
            audio.BandPass(),
            peer(am.BandPassFilter, min_rolloff=12, max_rolloff=12) | butterworth("band", 2, (50, 500), (2000, 7500)),
        ),
        "LogMel": (audio.LogMel(), {"librosa": lambda clip: librosa.power_to_db(powers(clip), top_db=None)}),
        "SpecAugment": (audio.SpecAugment(), {"NumPy": lambda levels: speech.masked(levels.copy())}),
    }


def _row(name: str, op: Any, others: Peers, stack: np.ndarray, turns: int) -> list[str]:
    harness.note(name)
    seconds = stack.shape[1] / RATE
    if op.takes_spectrograms:
        stack = audio.LogMel().batch(stack, sample_rate=RATE)
    calls = {**others, OURS: partial(op, sample_rate=RATE)}
    for call in calls.values():
        call(stack[0, ..., :RATE])  # compiles, and imports
    single = harness.take_turns({who: partial(call, stack[0]) for who, call in calls.items()}, turns)
    # The peers have no call for a batch. Their results are left in a list, which spares them the stacking.
    fastest = sorted(others, key=single.__getitem__)[:1]
    looped = {who: lambda call=others[who]: [call(clip) for clip in stack] for who in fastest}
    batch = harness.take_turns(looped | {OURS: partial(op.batch, stack, sample_rate=RATE)}, turns)
    goal = harness.target(batch[fastest[0]] / batch[OURS], 1) if fastest else ""
    return [name, *harness.op_cells(single, seconds), *harness.op_cells(batch, seconds * len(stack)), goal]


if __name__ == "__main__":
    main()
