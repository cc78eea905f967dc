"""Banking77 with 10 examples of each class."""

from pathlib import Path

import vicinal as vc
from benchmarks.learning import experiment
from vicinal import search
from vicinal.search.scoring.parts import choose

EXAMPLES = 10


def task(data: Path) -> search.Task:
    """The search validates on three of each class's ten."""
    train, test = (vc.Table(data / "banking77" / name, "text", "category") for name in ("train.csv", "test.csv"))
    texts, rows = train.inputs, choose(train.labels, count=0, seed=0, least=EXAMPLES)
    few = vc.Arrays([texts[row] for row in rows], [train.classes[label] for label in train.labels[rows]])
    return search.Task(few, validation=0.3, test=test)


def main() -> None:
    options = experiment.parser(__doc__, epochs=40, seeds=5, trials=20, trial_epochs=30).parse_args()
    banking, folder = task(options.data), options.runs / "banking"
    score = search.ChildScore(banking, options.trial_epochs)
    policy = experiment.learned(score, search.WeightSpace("text"), options.trials, folder)
    title = f"Banking77: {len(banking.final)} sentences, {options.epochs} epochs, {options.seeds} seeds"
    experiment.print_comparison(title, experiment.compared(banking, {"learned": policy}, options), "none")


if __name__ == "__main__":
    main()
