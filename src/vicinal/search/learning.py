"""A whole search within one budget: trials, a play-off of the best, and a comparison with the free recipes."""

import math
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

from vicinal.core import checks
from vicinal.core.extras import require
from vicinal.core.keys import stream
from vicinal.loading.machine import cores
from vicinal.search.candidates import described
from vicinal.search.findings import LEARNED, RANDOM, RUNNER_UP, Finalist, Findings, can_save
from vicinal.search.methods import METHODS
from vicinal.search.policy import Policy
from vicinal.search.results import Result, Trial
from vicinal.search.running import MAX_WORKERS, run
from vicinal.search.scoring import ChildScore, Comparison, DensityScore, Task, compare
from vicinal.search.scoring.store import remembered
from vicinal.search.spaces import Space, WeightSpace
from vicinal.search.study import Study, settled

_SCORES = ("child", "density")
_SEARCH_SHARE = 0.42  # of the budget. The play-off takes about a fifth as long, and the comparison the rest
_TRIALS = 36  # whole ones, for which the children are sized. Stopping weak ones makes room for more
_FINALISTS, _PLAY_OFF_SEEDS = 3, 2
_MOST_EPOCHS, _MOST_WORKERS = 200, 8
_MARGIN, _REPORT_SECONDS = 0.95, 1.0


def learn(
    task: Task,
    folder: str | os.PathLike[str],
    seconds: float,
    *,
    space: Space | None = None,
    method: str = "bayes",
    score: str = "child",
    trials: int | None = None,
    seeds: int = 3,
    workers: int | None = None,
    storage: Any = None,
    spent: float = 0.0,
    progress: Callable[[str], object] = lambda state: None,
) -> Findings:
    """Search, choose among the best without the test samples, and compare the winner with the free recipes on them.

    All that takes about `seconds`, of which `spent` are gone already. `score` is "child" or "density", `trials` caps
    the search, and `seeds` are the comparison's. `progress` gets a few words whenever a training ends.
    `folder` gets policy.json (the recommended one), learned.json, report.html, and all that is needed to go on after a
    kill: the finished trainings and, unless `storage` names another place, the study.
    """
    if not isinstance(task, Task):
        checks.refuse("learn", "task", "a search.Task", task, TypeError)
    space = WeightSpace(task.modality) if space is None else space
    if not isinstance(space, Space):
        checks.refuse("learn", "space", "a space, such as search.WeightSpace()", space, TypeError)
    workers = min(cores(), _MOST_WORKERS) if workers is None else workers
    learning = _Learning(
        task,
        space,
        Path(folder),
        checks.number("learn", "seconds", seconds, low=0),
        checks.number("learn", "spent", spent, low=0),
        checks.whole_number("learn", "workers", workers, 1, MAX_WORKERS),
        progress,
    )
    method, score = checks.option("learn", "method", method, METHODS), checks.option("learn", "score", score, _SCORES)
    trials = None if trials is None else checks.whole_number("learn", "trials", trials, low=1)
    seeds = checks.whole_number("learn", "seeds", seeds, 2, 1000)
    require("jinja2", "search", "The report")
    _check_ops(task, space)
    result, child = learning.search(Path(folder, "study.db") if storage is None else storage, method, score, trials)
    finalists, pace = learning.play_off(result, child)
    findings = Findings(task, result, finalists, learning.compare(finalists, pace, seeds), method)
    _write(findings, Path(folder))
    return findings


def _check_ops(task: Task, space: Space) -> None:
    """An op for other data would fail most trials, but not all, and so waste the whole budget."""
    samples, rate = list(task.train.inputs[:2]), {"sample_rate": task.sample_rate} if task.sample_rate else {}
    for each in space.candidates:
        try:
            each.at(0.5).batch(samples, 0, **rate)
        except (ValueError, TypeError) as cause:
            raise ValueError(f"The op {each.name!r} can't take this {task.modality} data: {cause}") from cause


def _write(findings: Findings, folder: Path) -> None:
    from vicinal.search.report import page

    (folder / "report.html").write_text(page(findings), encoding="utf-8", errors="backslashreplace")
    for name, policy in (("policy.json", findings.policy), ("learned.json", findings.learned)):
        # An earlier run's file must not pass for this one's, if a user's op can't be saved.
        (folder / name).unlink(missing_ok=True)
        if can_save(policy):
            policy.save(folder / name)


class _Learning:
    """Each choice that depends on the clock is kept, so that a second run finds the first one's work."""

    def __init__(
        self,
        task: Task,
        space: Space,
        folder: Path,
        budget: float,
        spent: float,
        workers: int,
        progress: Callable[[str], object],
    ) -> None:
        self._task, self._space, self._store, self._workers = task, space, folder / "trainings", workers
        self._budget, self._end, self._progress = budget, time.monotonic() + budget - spent, progress
        sizes, digest = f"{len(task.train)}+{len(task.validation)}", task.train.digest[:8] + task.validation.digest[:8]
        self._about = {"data": f"{sizes} samples, split with seed {task.seed} (digest {digest})"}

    def _left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def _kept(self, what: list[Any], work: Callable[[], Any]) -> Any:
        return remembered(self._store, [self._about, self._space.description(), *what], work)

    def search(self, storage: Any, method: str, kind: str, trials: int | None) -> tuple[Result, ChildScore]:
        task, share = self._task, _SEARCH_SHARE * self._budget
        self._about["scoring"] = kind
        earlier = Study(storage, self._space, self._about).trials
        self._progress("Timing a child model")

        def sizes() -> list[int]:
            task.epochs_within(0)  # times a training, which comes out of the budget too
            sized = ChildScore.within(task, _SEARCH_SHARE * self._left() * self._workers / max(_TRIALS, trials or 0))
            return [sized.epochs, sized.samples, min(task.epochs_within(share / 4), _MOST_EPOCHS)]

        epochs, samples, density_epochs = settled(storage, "child", sizes)
        child, seen = ChildScore(task, epochs, samples, task.seed), list[Trial]()
        score = child if kind == "child" else DensityScore(task, density_epochs, task.seed)

        def note(trial: Trial) -> None:
            seen.append(trial)
            best = max((each.score for each in seen if each.state == "complete"), default=math.nan)
            self._progress(f"Searching: {len(seen)} trials, best score {best:.4f}")

        def searched(trials: int | None, seconds: float | None) -> Result:
            seen.clear()
            options: dict[str, Any] = {"seconds": seconds, "workers": self._workers, "about": self._about}
            return run(score, self._space, method, trials, task.seed, storage, on_trial=note, **options)

        self._progress("Searching")
        seconds = max(0, _SEARCH_SHARE * self._left() - sum(trial.seconds for trial in earlier) / self._workers)
        count = self._kept(["trials", self._budget, trials], lambda: len(searched(trials, seconds).trials))
        return searched(count, None), child

    def play_off(self, result: Result, child: ChildScore) -> tuple[list[Finalist], float]:
        """The best of many noisy scores is partly luck, so the best trials run again. Also gives seconds a sample."""
        policies = {f"Trial {trial.number + 1}": trial.policy for trial in result.top(_FINALISTS)}
        if len(policies) > 1:
            policies[f"The best {len(policies)} joined"] = result.join(_FINALISTS)
        halt, jobs = threading.Event(), [(name, seed) for name in policies for seed in range(_PLAY_OFF_SEEDS)]

        def timed(name: str, seed: int) -> list[float]:
            start, fresh = time.monotonic(), stream("play-off", self._task.seed, seed)
            scores = []
            for score in ChildScore(self._task, child.epochs, child.samples, fresh)(policies[name]):
                if halt.is_set():
                    raise CancelledError
                scores.append(score)
            return [scores[-1], time.monotonic() - start]

        def kept(job: tuple[str, int]) -> Any:
            what = ["play-off", described(policies[job[0]]), child.epochs, child.samples, job[1]]
            return self._kept(what, lambda: timed(*job))

        scores, seconds = {name: list[float]() for name in policies}, []
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                self._progress("Training the finalists again")
                for (name, _), (score, taken) in zip(jobs, pool.map(kept, jobs), strict=True):
                    scores[name].append(score)
                    seconds.append(taken)
                    self._progress(f"Training the finalists again: {len(seconds)} of {len(jobs)}")
            finally:
                halt.set()
        finalists = [Finalist(name, policy, fmean(scores[name])) for name, policy in policies.items()]
        # A trial's three looks at the validation samples cost about as much as training on them once.
        work = child.epochs * len(self._task.some(child.samples)) + len(self._task.validation)
        return sorted(finalists, key=lambda finalist: -finalist.score), fmean(seconds) / work

    def compare(self, finalists: list[Finalist], pace: float, seeds: int) -> Comparison:
        task = self._task
        policies: dict[str, Policy] = dict(zip((LEARNED, RUNNER_UP), (each.policy for each in finalists), strict=False))
        policies[RANDOM] = self._space.sample(stream("random policy", task.seed))
        rounds = math.ceil((len(task.baselines) + len(policies)) * seeds / self._workers)

        def affordable() -> int:
            seconds = _MARGIN * min(self._left(), (1 - _SEARCH_SHARE) * self._budget) - _REPORT_SECONDS
            samples = seconds / rounds / pace - len(task.test) / 3
            return min(max(int(samples / (len(task.train) + len(task.validation))), 1), _MOST_EPOCHS)

        def note(done: int, total: int) -> None:
            self._progress(f"Comparing with the free recipes: {done} of {total}")

        self._progress("Comparing with the free recipes")
        epochs = self._kept(["epochs", self._budget, seeds], affordable)
        return compare(task, policies, seeds, epochs=epochs, workers=self._workers, store=self._store, progress=note)
