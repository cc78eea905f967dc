"""Search methods on an objective with a known best policy: `python -m benchmarks.planted [overhead]`. It needs no data.

Each seed plants five sub-policies. A policy's score is its likeness to them, under the best pairing of sub-policies:
a step with the right op earns from half a point to one, by how near its probability and magnitude are. The planted
policy scores 1.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment

from vicinal import search

METHODS = ("random", "bayes", "rl")


def planted(target: search.Policy):
    def likeness(step: search.Step, wanted: search.Step) -> float:
        distance = abs(step.probability - wanted.probability) + abs(step.magnitude - wanted.magnitude) / 9
        return (step.name == wanted.name) * (1 - distance / 4)

    def score(policy: search.Policy) -> float:
        table = np.array(
            [[sum(map(likeness, ours, theirs)) for theirs in target.sub_policies] for ours in policy.sub_policies]
        )
        return table[linear_sum_assignment(table, maximize=True)].sum() / len(target.steps)

    return score


def quality(trials: int, seeds: int) -> None:
    space, curves = search.AutoAugmentSpace(), {}
    for method in METHODS:
        runs = (search.run(planted(space.sample(seed)), space, method, trials, seed) for seed in range(seeds))
        curves[method] = np.maximum.accumulate([[trial.score for trial in run.trials] for run in runs], axis=1)
    bar = curves["random"][:, -1:]
    print(f"Best score after {trials} trials, over {seeds} seeds, and the trials needed to reach random's best:")
    for method, curve in curves.items():
        best = curve[:, -1]
        line = f"{method:7} {best.mean():.3f} +- {stats.t.ppf(0.975, seeds - 1) * stats.sem(best):.3f}"
        if method != "random":
            needed = np.where(best >= bar[:, 0], (curve < bar).sum(axis=1) + 1, np.inf)
            line += f", ahead on {(best > bar[:, 0]).sum()} seeds; median {np.median(needed):g}, most {needed.max():g}"
        print(line)


def overhead(trials: int) -> None:
    print(f"Milliseconds of CPU for each trial, in the first and the last tenth of {trials}:")
    space, rng = search.AutoAugmentSpace(), np.random.default_rng(0)
    search.run(lambda policy: 0, space, "bayes", 10)  # loads Optuna
    with tempfile.TemporaryDirectory() as folder:
        for method, storage in [*itertools.product(METHODS, [None]), ("random", Path(folder, "study.db"))]:
            ends = []
            note = lambda trial, ends=ends: ends.append(time.process_time())  # noqa: E731
            search.run(lambda policy: rng.random(), space, method, trials, storage=storage, on_trial=note)
            first, *_, last = (1e3 * tenth.mean() for tenth in np.array_split(np.diff(ends), 10))
            print(f"{method:7} {'in SQLite' if storage else 'in memory'}: {first:.1f}, {last:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["quality", "overhead"], default="quality")
    parser.add_argument("--trials", type=int, help="300, or 2,000 for the overhead")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    if options.what == "quality":
        quality(options.trials or 300, options.seeds)
    else:
        overhead(options.trials or 2000)
