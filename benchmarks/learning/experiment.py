"""What the experiments share: their options, a search that can be resumed, and the tables."""

import argparse
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks import harness
from vicinal import search
from vicinal.search.candidates import described
from vicinal.search.learning import finalists_of
from vicinal.search.scoring import Interval
from vicinal.search.scoring.store import remembered

_FIRST_FRESH_SEED = 1000


def parser(description: str | None, **sizes: int) -> argparse.ArgumentParser:
    options = harness.parser(description, epochs=None, selects=())
    options.add_argument("--runs", type=Path, default=Path("runs"), help="the folder that keeps finished work")
    for name, size in sizes.items():
        options.add_argument(
            f"--{name.replace('_', '-')}", type=int, default=size, help="one of the experiment's sizes"
        )
    return options


def learned(
    score: search.ChildScore, space: search.Space, trials: int, folder: Path, replays: int = 2
) -> search.Policy:
    """Search, and replay the finalists as `vicinal search` does. Without `replays`, the best trial wins."""
    sizes = {"sizes": [score.epochs, score.samples], "data": score.task.validation.digest}
    since = time.process_time()

    def timed(policy: search.Policy, score: search.ChildScore = score) -> Iterator[float]:
        """A busy machine distorts the clock, so each trial's CPU time is noted."""
        nonlocal since
        try:
            yield from score(policy)
        finally:
            start, since = since, time.process_time()
            with (folder / "cpu-seconds").open("a") as notes:
                print(since - start, file=notes)

    def note(trial: search.Trial) -> None:
        harness.note(f"trial {trial.number + 1} of {trials}: {trial.score:.3f}")

    def replayed(policy: search.Policy, seed: int) -> float:
        fresh = search.ChildScore(score.task, score.epochs, score.samples, seed)
        return remembered(folder, [sizes, described(policy), seed], lambda: list(timed(policy, fresh))[-1])

    result = search.run(timed, space, "bayes", trials, score.seed, folder / "study.db", about=sizes, on_trial=note)
    policies = finalists_of(result)
    seeds = range(_FIRST_FRESH_SEED, _FIRST_FRESH_SEED + replays)
    winner = max(policies, key=lambda name: sum(replayed(policies[name], seed) for seed in seeds))
    minutes = sum(map(float, (folder / "cpu-seconds").read_text().split())) / 60
    stopped = sum(trial.state == "stopped" for trial in result.trials)
    print(f"{len(result.trials)} trials ({stopped} stopped early) and any replays took {minutes:.1f} core-minutes.")
    print(f"Winner: {winner}\n{policies[winner]}\n")
    return policies[winner]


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
