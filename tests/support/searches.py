"""Scores whose best policy is known, and a search that kills its own process."""

import os
import signal
import sys
import time
from itertools import count

from vicinal import search

OPS = ["Rotate", "Invert", "Color", "Equalize"]


def small_space():
    return search.AutoAugmentSpace(OPS, sub_policies=2)


def likes_rotation(policy):
    """At most 2: two sure rotations at full strength in each sub-policy."""
    return sum(uses * (step.strength if step.name == "Rotate" else -0.2) for step, uses in policy.uses())


def summary(result):
    return [(trial.number, trial.state, trial.params, trial.score) for trial in result.trials]


if __name__ == "__main__":
    storage, method, trials, fatal_call = sys.argv[1:]
    calls = count()

    def score(policy):
        if next(calls) == int(fatal_call):
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return likes_rotation(policy)

    search.run(lambda policy: 0, small_space(), method, 1)  # loads everything
    print("ready", flush=True)
    sys.stdin.readline()
    print(len(search.run(score, small_space(), method, int(trials), storage=storage).trials), next(calls))
