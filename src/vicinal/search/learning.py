"""A whole search within one budget: trials, a play-off of the best, and a comparison with the free recipes."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from itertools import takewhile
from pathlib import Path
from statistics import fmean, median
from typing import Any

from vicinal.core import checks
from vicinal.core.compose import OneOf
from vicinal.core.extras import require
from vicinal.core.keys import stream
from vicinal.core.op import Op
from vicinal.loading.machine import cores
from vicinal.search.candidates import described
from vicinal.search.findings import LEARNED, RANDOM, RUNNER_UP, Finalist, Findings, can_save
from vicinal.search.methods import METHODS
from vicinal.search.policy import Policy
from vicinal.search.results import Result, Trial
from vicinal.search.running import MAX_WORKERS, Score, run
from vicinal.search.scoring import ChildScore, Comparison, DensityScore, Task, compare
from vicinal.search.scoring.store import remembered
from vicinal.search.spaces import Space, WeightSpace
from vicinal.search.study import open_study

_SCORES = ("child", "density")
_SEARCH_SHARE, _PLAY_OFF_SHARE = 0.42, 0.16  # of the budget, at most. The comparison gets the rest
_TRIALS = 36  # whole ones, for which the children are sized. Stopping weak ones makes room for more
_FINALISTS = 3
_MOST_EPOCHS, _MOST_WORKERS = 200, 8
_MARGIN, _REPORT_SECONDS = 0.95, 1.0
_TIMING_SHARE, _MOST_TIMING, _NEVER_ENDING = 0.025, 6.0, 100_000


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
    finalists = learning.play_off(result, child)
    findings = Findings(task, result, finalists, learning.compare(finalists, seeds), method)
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


def finalists_of(result: Result) -> dict[str, Policy]:
    policies = {f"Trial {trial.number + 1}": trial.policy for trial in result.top(_FINALISTS)}
    if len(policies) > 1:
        joined = policies[f"The best {len(policies)} joined"] = result.join(_FINALISTS).without()
        # One trial can hardly feel a small dose of a harmful op, but all of them together can.
        known = [effect for effect in result.effects() if not math.isnan(effect.mean)]
        bar = min(0, median(effect.mean for effect in known)) if known else 0
        worst = [each.op for each in known if each.op in joined.usage and (each.mean < bar or each.verdict == "hurt")]
        if worst:
            policies[f"Those joined, without {', '.join(worst)}"] = joined.without(*worst)
    return policies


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
        task, workers = self._task, self._workers
        self._about |= {"method": method, "score": kind}
        self._progress("Timing a child model")

        def sizes() -> list[int]:
            density_epochs = min(task.epochs_within(_SEARCH_SHARE * self._budget / 4), _MOST_EPOCHS)
            # The task has timed one training alone, and several slow each other down.
            crowding = self._speed([task.recipe(task.form.preset)]) / task.samples_per_second if workers > 1 else 1
            seconds = _SEARCH_SHARE * self._left() * workers / max(_TRIALS, trials or 0)
            sized = ChildScore.within(task, seconds * min(crowding, 1))
            return [sized.epochs, sized.samples, density_epochs]

        with open_study(storage, self._space, self._about) as study:
            earlier, (epochs, samples, density_epochs) = study.trials, study.settled("child", sizes)
        child = ChildScore(task, epochs, samples, task.seed)
        score: Score = child if kind == "child" else DensityScore(task, density_epochs, task.seed)
        searched = partial(run, score, self._space, method, seed=task.seed, storage=storage, about=self._about)
        ended, best = 0, 0.0

        def note(trial: Trial) -> None:
            nonlocal ended, best
            ended, best = ended + 1, max(best, trial.score if trial.state == "complete" else 0)
            self._progress(f"Searching: trial {ended}, best score {best:.4f}")

        def within_share() -> int:
            self._progress("Searching")
            seconds = max(0, _SEARCH_SHARE * self._left() - sum(trial.seconds for trial in earlier) / workers)
            return len(searched(trials, seconds=seconds, workers=workers, on_trial=note).trials)

        return searched(self._kept(["trials", self._budget, trials], within_share), workers=workers), child

    def play_off(self, result: Result, child: ChildScore) -> list[Finalist]:
        """The best of many noisy scores is partly luck, so the best trials run again."""
        policies = finalists_of(result)
        one_seed = len(policies) * fmean(trial.seconds for trial in result.top(_FINALISTS)) / self._workers
        seeds = 2 if 2 * one_seed <= _PLAY_OFF_SHARE * self._budget else 1
        halt, jobs = threading.Event(), [(name, seed) for name in policies for seed in range(seeds)]

        def final_score(policy: Policy, seed: int) -> float:
            stages = ChildScore(self._task, child.epochs, child.samples, stream("play-off", self._task.seed, seed))
            running, score = stages(policy), math.nan
            while not halt.is_set():
                try:
                    score = next(running)
                except StopIteration:
                    return score
            raise CancelledError

        def kept(job: tuple[str, int]) -> Any:
            what = ["play-off", described(policies[job[0]]), child.epochs, child.samples, job[1]]
            return self._kept(what, partial(final_score, policies[job[0]], job[1]))

        scores = {name: list[float]() for name in policies}
        self._progress("Training the finalists again")
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                for done, ((name, _), score) in enumerate(zip(jobs, pool.map(kept, jobs), strict=True), 1):
                    scores[name].append(score)
                    self._progress(f"Training the finalists again: {done} of {len(jobs)}")
            finally:
                halt.set()
        finalists = [Finalist(name, policy, fmean(scores[name])) for name, policy in policies.items()]
        return sorted(finalists, key=lambda finalist: -finalist.score)

    def compare(self, finalists: list[Finalist], seeds: int) -> Comparison:
        task = self._task
        policies = dict(zip((LEARNED, RUNNER_UP), (each.policy for each in finalists), strict=False))
        policies[RANDOM] = self._space.sample(stream("random policy", task.seed))
        rounds = math.ceil((len(task.baselines) + len(policies)) * seeds / self._workers)

        def affordable() -> int:
            speed = self._speed([*task.baselines.values(), *map(task.recipe, policies.values())])
            seconds = _MARGIN * min(self._left(), (1 - _SEARCH_SHARE) * self._budget) - _REPORT_SECONDS
            samples = speed * seconds / rounds - len(task.test) / 3  # testing costs a third of training
            return min(max(int(samples / len(task.final)), 1), _MOST_EPOCHS)

        def note(done: int, total: int) -> None:
            self._progress(f"Comparing with the free recipes: {done} of {total}")

        self._progress("Comparing with the free recipes")
        epochs = self._kept(["epochs", self._budget, seeds], affordable)
        return compare(task, policies, seeds, epochs=epochs, workers=self._workers, store=self._store, progress=note)

    def _speed(self, recipes: list[Op]) -> float:
        """The samples a second that each worker trains on, while all are busy with a mix of these recipes."""
        part, seconds = self._task.final, min(_TIMING_SHARE * self._left(), _MOST_TIMING)

        def timed(worker: int) -> float:
            child, samples = self._task.child(OneOf(recipes), _NEVER_ENDING, worker, part), 0
            start = time.monotonic()

            def is_over() -> bool:
                return samples > 0 and time.monotonic() > start + seconds

            def batches() -> Iterator[Any]:
                nonlocal samples
                for batch in takewhile(lambda _: not is_over(), child.loader):
                    samples += len(batch.indices)
                    yield batch

            while not is_over():
                child.learn(batches())
            return samples / (time.monotonic() - start)

        with ThreadPoolExecutor(self._workers) as pool:
            return fmean(pool.map(timed, range(self._workers)))
