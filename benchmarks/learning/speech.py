"""Spoken digits from a speaker whom neither the training nor the search has heard, clean and in noise."""

from pathlib import Path

import numpy as np

import vicinal as vc
from benchmarks.learning import experiment
from vicinal import search

RATE, SNR_DB = 8000, 10


def task(data: Path) -> search.Task:
    """By name, the last speaker is tested and the one before validates. Their clips come clean, and again in noise."""
    folder, rng = vc.AudioFolder(data / "spoken_digits", RATE), np.random.default_rng(0)
    speakers = np.array([Path(path).name.split("_")[1] for path in folder.paths])
    *trained, validated, tested = sorted(set(speakers))

    def clean_and_noisy(speaker: str) -> vc.Arrays:
        clips, labels = zip(*(folder[row] for row in np.flatnonzero(speakers == speaker)), strict=True)
        levels = [np.sqrt(np.mean(clip**2) / 10 ** (SNR_DB / 10)) for clip in clips]
        noisy = [
            clip + level * rng.standard_normal(len(clip), np.float32) for clip, level in zip(clips, levels, strict=True)
        ]
        return vc.Arrays([*clips, *noisy], labels * 2, sample_rate=RATE)

    train = folder.subset(np.flatnonzero(np.isin(speakers, trained)))
    return search.Task(train, clean_and_noisy(validated), clean_and_noisy(tested))


def main() -> None:
    options = experiment.parser(__doc__, epochs=20, seeds=5, trials=20, trial_epochs=20, trial_samples=500).parse_args()
    speech, folder = task(options.data), options.runs / "speech"
    score = search.ChildScore(speech, options.trial_epochs, options.trial_samples)
    policy = experiment.learned(score, search.WeightSpace("audio"), options.trials, folder)
    both = experiment.compared(speech, {"learned": policy}, options)
    recipes = {name: outcome.recipe for name, outcome in both.outcomes.items()}
    for half, kind in enumerate(("clean", f"in white noise at {SNR_DB} dB")):
        right = {name: np.split(outcome.right, 2, axis=1)[half] for name, outcome in both.outcomes.items()}
        title = f"Spoken digits, {kind}: {options.epochs} epochs, {options.seeds} seeds"
        experiment.print_comparison(title, search.Comparison.of(speech, recipes, right, options.epochs), "none")


if __name__ == "__main__":
    main()
