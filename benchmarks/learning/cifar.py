"""CIFAR-10 with 4,000 training images: one search, and then its policy beside the free recipes on the test set."""

from pathlib import Path

import vicinal as vc
from benchmarks import workloads
from benchmarks.learning import experiment
from vicinal import search
from vicinal.search.scoring.parts import choose

IMAGES = 4000


def task(data: Path) -> search.Task:
    """The search's validation images are among the 4,000."""
    images, labels = workloads.labelled_cifar(data, "train")
    rows = choose(labels, IMAGES, seed=0)
    test = vc.Arrays(*workloads.labelled_cifar(data, "test"))
    return search.Task(vc.Arrays(images[rows], labels[rows]), validation=0.45, test=test)


def main() -> None:
    parser = experiment.parser(__doc__, epochs=200, seeds=3, trials=20, replays=0, trial_epochs=100, trial_samples=1000)
    parser.add_argument("--only", choices=["baselines", "search"], help="do this part, so that two processes can share")
    options = parser.parse_args()
    cifar, folder, policies = task(options.data), options.runs / "cifar", {}
    if options.only != "baselines":
        score = search.ChildScore(cifar, options.trial_epochs, options.trial_samples)
        policies["learned"] = experiment.learned(score, search.WeightSpace(), options.trials, folder, options.replays)
    if options.only != "search":
        title = f"CIFAR-10: {len(cifar.final)} images, {options.epochs} epochs, {options.seeds} seeds"
        experiment.print_comparison(title, experiment.compared(cifar, policies, options), "standard")


if __name__ == "__main__":
    main()
