"""What the experiments share: their options, a search that can be resumed, and the tables."""

import argparse
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks import harness
from vicinal import search
from vicinal.search.scoring import Interval


def parser(description: str | None, **sizes: int) -> argparse.ArgumentParser:
    options = harness.parser(description, epochs=None, selects=())
    options.add_argument("--runs", type=Path, default=Path("runs"), help="the folder that keeps finished work")
    for name, size in sizes.items():
        options.add_argument(
            f"--{name.replace('_', '-')}", type=int, default=size, help="one of the experiment's sizes"
        )
    return options


def searched(score: search.ChildScore, space: search.Space, trials: int, folder: Path, seed: int = 0) -> search.Result:
    """Several processes may run this at once. Each trial's CPU time is noted, as a busy machine distorts the clock."""
    sizes = {"sizes": [score.epochs, score.samples], "data": score.task.validation.digest}
    since = time.process_time()

    def timed(policy: search.Policy) -> Iterator[float]:
        nonlocal since
        try:
            yield from score(policy)
        finally:
            start, since = since, time.process_time()
            with (folder / "cpu-seconds").open("a") as notes:
                print(since - start, file=notes)

    def note(trial: search.Trial) -> None:
        harness.note(f"trial {trial.number + 1} of {trials}: {trial.score:.3f}")

    return search.run(timed, space, "bayes", trials, seed, folder / "study.db", about=sizes, on_trial=note)


def print_search(result: search.Result, policy: search.Policy, folder: Path) -> None:
    minutes = sum(map(float, (folder / "cpu-seconds").read_text().split())) / 60
    stopped = sum(trial.state == "stopped" for trial in result.trials)
    print(f"{len(result.trials)} trials, {stopped} stopped early, in {minutes:.1f} core-minutes.\n{policy}\n")


def compared(task: search.Task, policies: Mapping[str, Any], options: argparse.Namespace) -> search.Comparison:
    def note(done: int, total: int) -> None:
        harness.note(f"training {done} of {total}")

    store = options.runs / "trainings"
    return search.compare(task, policies, options.seeds, epochs=options.epochs, store=store, progress=note)


def percent(interval: Interval, sign: str = "") -> str:
    mean, low, high = (f"{100 * value:{sign}.1f}" for value in interval)
    return f"{mean} ({low} to {high})"


def print_comparison(title: str, comparison: search.Comparison, against: str) -> None:
    outcomes, best = comparison.outcomes, comparison.best_free
    others = list(dict.fromkeys([against, best]))
    rows = [
        [
            name,
            percent(outcome.accuracy),
            *("" if name == other else percent(comparison.gain(name, other), "+") for other in others),
        ]
        for name, outcome in outcomes.items()
    ]
    harness.table(title, ["Augmentation", "Accuracy, %", *(f"Points over {other}" for other in others)], rows)
    print(f"Recommended: {comparison.recommended}\n")
