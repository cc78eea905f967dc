"""Spoken digits to batches of augmented log-mel spectrograms, against audiomentations with librosa."""

import random
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import audiomentations
import librosa
import numpy as np
import soundfile
import soxr
import torch

import vicinal as vc
from benchmarks import harness, peers
from benchmarks.workloads import files, scratch
from vicinal import audio

RATE, BATCH_SIZE, SAMPLES = 16_000, 64, 2500
SHIFT, GAIN, SNR = (-0.1, 0.1), (-6, 6), (0, 20)
N_FFT, HOP, BANDS, FREQ_MASK, TIME_MASK = 512, 160, 64, 8, 20
FIRST = {"first epoch, defaults": "auto"}
LATER = {'cache="none"': "none", "later epochs, defaults": "auto"}
DECODED = "the same, tuned, on DataLoader, from decoded clips"
TARGETS = {'cache="none"': 3, "first epoch, defaults": None, "later epochs, defaults": 5}


def main() -> None:
    options = harness.parser(__doc__, SAMPLES).parse_args()
    digits = vc.AudioFolder(options.data / "spoken_digits", RATE)
    source = digits.subset(list(islice(cycle(range(len(digits))), options.samples)))
    with scratch() as noise:
        write_babble(options.data, noise)
        libraries = {"audiomentations, librosa": as_documented, "the same, tuned": tuned}
        others = {
            f"{library}, on {name}": runner(peers.Batches(build(noise), list(map(Path, source.paths)), BATCH_SIZE))
            for library, build in libraries.items()
            for name, runner in peers.RUNNERS.items()
            if options.peers.search(f"{library}, on {name}")
        }
        decoded = {}
        if options.peers.search(DECODED):
            clips = [source[index][0] for index in range(len(source))]
            decoded[DECODED] = peers.on_dataloader(peers.Batches(tuned(noise), clips, BATCH_SIZE))
        ours = {name: partial(loader, source, noise, mode) for name, mode in FIRST.items()}
        ours |= {name: harness.reusing(loader(source, noise, mode)) for name, mode in LATER.items()}
        timings = harness.race(harness.matching(options.rows, ours), others, decoded, epochs=options.epochs)
    harness.compare(f"Speech: {len(source):,} WAV files", timings, others, TARGETS)
    if decoded:
        harness.compare("Speech, with the peer given decoded clips", timings, decoded, {"later epochs, defaults": None})


def write_babble(data: Path, folder: Path, recordings: int = 6, seconds: int = 10) -> None:
    """Recordings of several people talking at once, at the workload's rate."""
    clips, rng = files(data / "spoken_digits"), np.random.default_rng(0)
    for number in range(recordings):
        babble = np.zeros(seconds * RATE, np.float32)
        for pick in rng.integers(len(clips), size=10 * seconds):
            clip = audio.read(clips[pick], RATE)[0]
            start = rng.integers(len(babble) - len(clip))
            babble[start : start + len(clip)] += clip
        soundfile.write(folder / f"{number}.wav", babble / np.abs(babble).max(), RATE)


def loader(source: vc.AudioFolder, noise: Path, cache: str) -> vc.Loader:
    ops = [audio.FixLength(1.0), audio.Shift(SHIFT), audio.Gain(GAIN), audio.BackgroundNoise(noise, SNR)]
    pipeline = vc.Compose([*ops, audio.LogMel(N_FFT, HOP, BANDS), audio.SpecAugment(FREQ_MASK, TIME_MASK)])
    options = {"batch_size": BATCH_SIZE, "shuffle": True, "seed": 0, "threads": harness.WORKERS}
    return vc.Loader(source, pipeline, cache=cache, **options)


def as_documented(noise: Path) -> peers.Peer:
    spectrogram = partial(librosa.feature.melspectrogram, sr=RATE, n_fft=N_FFT, hop_length=HOP, n_mels=BANDS)
    add_noise = audiomentations.AddBackgroundNoise(noise, *SNR, p=1)
    return _peer(lambda path: librosa.load(path, sr=RATE)[0], add_noise, lambda clip: spectrogram(y=clip))


def tuned(noise: Path) -> peers.Peer:
    """With what those libraries work out again for each clip done once: the noise, the window and the mel bands."""

    def read(path: Path) -> np.ndarray:
        clip, rate = soundfile.read(path, dtype="float32")
        return soxr.resample(clip, rate, RATE)

    return _peer(read, noise_from_memory(noise), mel_powers())


def noise_from_memory(noise: Path) -> Callable[..., np.ndarray]:
    """AddBackgroundNoise reads its file in every call."""
    recordings = [soundfile.read(path, dtype="float32")[0] for path in sorted(noise.iterdir())]
    rms = audiomentations.core.utils.calculate_rms

    def add(samples: np.ndarray, sample_rate: int) -> np.ndarray:
        recording = random.choice(recordings)
        start = random.randint(0, max(len(recording) - len(samples), 0))
        part = (
            recording[start : start + len(samples)]
            if len(recording) >= len(samples)
            else np.resize(recording, len(samples))
        )
        return samples + part * np.float32(rms(samples) / rms(part) * 10 ** (-random.uniform(*SNR) / 20))

    return audiomentations.Lambda(add, p=1)


def mel_powers() -> Callable[[np.ndarray], np.ndarray]:
    bands = librosa.filters.mel(sr=RATE, n_fft=N_FFT, n_mels=BANDS)
    window = librosa.filters.get_window("hann", N_FFT).astype(np.float32)
    return lambda clip: bands @ np.abs(librosa.stft(clip, n_fft=N_FFT, hop_length=HOP, window=window)) ** 2


def masked(levels: np.ndarray) -> np.ndarray:
    """One mask on each axis, in place. audiomentations has none for spectrograms."""
    mean = levels.mean()
    for lines, widest in ((levels, FREQ_MASK), (levels.T, TIME_MASK)):
        width = random.randint(0, widest)
        start = random.randint(0, len(lines) - width)
        lines[start : start + width] = mean
    return levels


def _peer(read: Callable[[Path], np.ndarray], add_noise: Callable[..., np.ndarray], powers: Callable) -> peers.Peer:
    steps = [
        audiomentations.AdjustDuration(duration_samples=RATE, p=1),
        audiomentations.Shift(*SHIFT, shift_unit="seconds", rollover=False, fade_duration=0, p=1),
        audiomentations.Gain(*GAIN, p=1),
        add_noise,
    ]
    pipeline = audiomentations.Compose(steps)

    def augment(clip: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(masked(librosa.power_to_db(powers(pipeline(clip, RATE)), top_db=None)))

    return peers.Peer(read, np.asarray, augment)


if __name__ == "__main__":
    main()
