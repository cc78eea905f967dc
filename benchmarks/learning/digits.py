"""scikit-learn's digits: does a search drop the ops that destroy a label, and find the one that undoes a shift?"""

import argparse

import numpy as np
from scipy import ndimage
from sklearn.datasets import load_digits

import vicinal as vc
from benchmarks import harness
from benchmarks.learning import experiment
from vicinal import image, search

TRAIN, VALIDATION = 200, 600
HARMLESS = {name: name for name in ("Rotate", "TranslateX", "Contrast", "Sharpness", "Posterize")}
HARMFUL = {
    "Mirror": image.RandomHorizontalFlip(1),
    "Upside down": image.RandomVerticalFlip(1),
    "Half turn": image.Rotate(180),
}


def task(shifted: bool) -> search.Task:
    """The shift turns each validation and test digit by 30 to 50 degrees, either way, with SciPy's code."""
    digits, rng = load_digits(), np.random.default_rng(0)
    order = rng.permutation(len(digits.target))
    pictures, labels = ndimage.zoom(digits.images[order] * 255 / 16, (1, 2, 2), order=1), digits.target[order]
    for picture in pictures[TRAIN:] if shifted else ():
        picture[:] = ndimage.rotate(picture, rng.choice([-1, 1]) * rng.uniform(30, 50), reshape=False, order=1)
    parts = np.split(np.arange(len(labels)), [TRAIN, TRAIN + VALIDATION])
    return search.Task(*(vc.Arrays(pictures[rows].round().astype(np.uint8), labels[rows]) for rows in parts))


def show(name: str, digits: search.Task, ops: dict[str, object], options: argparse.Namespace) -> None:
    space, policies, rows = search.WeightSpace(ops), {}, []
    for seed in range(options.searches):
        score = search.ChildScore(digits, options.trial_epochs, seed=seed)
        folder = options.runs / "digits" / f"{name}-{seed}"
        policy = policies[f"search {seed + 1}"] = experiment.learned(score, space, options.trials, folder)
        rows.append([f"search {seed + 1}", *(f"{policy.usage.get(op, 0):.2f}" for op in ops)])
    harness.table(f"Digits, {name}: uses of each op for a sample", ["Policy", *ops], rows)
    print(f"The standard recipe {'flips' if digits.flips else 'does not flip'}.\n")
    comparison = experiment.compared(digits, {"all ops alike": space.policy({}), **policies}, options)
    experiment.print_comparison(
        f"Digits, {name}: {options.epochs} epochs, {options.seeds} seeds", comparison, "standard"
    )


def main() -> None:
    options = experiment.parser(__doc__, epochs=30, seeds=3, searches=2, trials=24, trial_epochs=20).parse_args()
    show("upright", task(shifted=False), HARMFUL | HARMLESS, options)
    show("turned", task(shifted=True), HARMFUL | HARMLESS, options)


if __name__ == "__main__":
    main()
