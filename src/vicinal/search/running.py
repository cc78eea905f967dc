"""The loop of a search: ask, score, record, tell."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

from vicinal.core import checks
from vicinal.search import library
from vicinal.search.methods import METHODS, Method
from vicinal.search.policy import Policy
from vicinal.search.results import Result, SearchError, Trial
from vicinal.search.spaces import Params, Point, Space
from vicinal.search.study import Study, open_study

Score = Callable[[Policy], Any]
MAX_WORKERS = 256
_FAILURES = 12  # with no success, after which a search gives up
_RECENT = 30  # complete trials that stand for the usual one
_POLL_SECONDS = 0.1


def run(
    score: Score,
    space: Space,
    method: str = "bayes",
    trials: int | None = None,
    seed: int = 0,
    storage: Any = None,
    *,
    seconds: float | None = None,
    workers: int = 1,
    start: Sequence[Params] | None = None,
    pruner: Any = None,
    about: Mapping[str, Any] | None = None,
    on_trial: Callable[[Trial], object] | None = None,
) -> Result:
    """Look for the policy of `space` with the highest `score(policy)`, by "bayes", "rl" or "random".

    The search ends when the study has `trials` trials, earlier ones included, or after `seconds` of this call.
    `score` returns a number, or yields its score so far at a few fixed stages; then Optuna's `pruner` may stop it.
    `storage` is a path or a database URL. With it, the same call goes on after a kill, and processes share the work;
    it is refused if the space or the strings in `about` have changed. `workers` trials run at once, on threads.
    `start` has the `params` to try first, in place of the space's own. `on_trial` gets each trial, earlier ones too.
    """
    if not callable(score):
        checks.refuse("run", "score", "a function of a policy", score, TypeError)
    if not isinstance(space, Space):
        checks.refuse("run", "space", "a space, such as search.AutoAugmentSpace()", space, TypeError)
    if trials is None and seconds is None:
        raise ValueError("run: give a budget, as trials= or seconds=")
    most = math.inf if trials is None else checks.whole_number("run", "trials", trials, low=1)
    end = time.monotonic() + (math.inf if seconds is None else checks.number("run", "seconds", seconds, low=0))
    workers = checks.whole_number("run", "workers", workers, 1, MAX_WORKERS)
    starts = [space.point(params) for params in (space.starts if start is None else checks.listed(start))]
    seed = checks.whole_number("run", "seed", seed, low=0)
    chosen = METHODS[checks.option("run", "method", method, METHODS)](space.decisions, seed)
    # Strong augmentation starts slowly, so only the weakest third is stopped.
    pruner = pruner or library.optuna().pruners.PercentilePruner(67, n_startup_trials=5)
    with open_study(storage, space, about or {}) as study:
        return _Search(score, space, chosen, study, starts, pruner, most, end, on_trial).run(workers)


class _Search:
    def __init__(
        self,
        score: Score,
        space: Space,
        method: Method,
        study: Study,
        starts: list[Point],
        pruner: Any,
        most: float,
        end: float,
        on_trial: Callable[[Trial], object] | None,
    ) -> None:
        self._score, self._space, self._method, self._study = score, space, method, study
        self._starts, self._pruner, self._end, self._on_trial = starts, pruner, end, on_trial
        # A study that gave up had a broken score, and gets its whole budget again.
        gave_up = len(study.trials) >= min(most, _FAILURES) and all(trial.state == "failed" for trial in study.trials)
        self._old_failures = len(study.trials) if gave_up else 0
        self._most = most + self._old_failures
        self._lock, self._halt = threading.Lock(), threading.Event()
        self._told = 0
        self._complete: list[Trial] = []
        self._cause: Exception | None = None

    def run(self, workers: int) -> Result:
        with ThreadPoolExecutor(workers, "vicinal-search") as pool:
            others = [pool.submit(self._work) for _ in range(workers - 1)]
            try:
                self._work()
                for other in others:
                    other.result()
            finally:
                self._halt.set()
        self._catch_up()
        trials = sorted(self._study.trials, key=lambda trial: trial.number)
        if not self._complete:
            error = next((trial.error for trial in reversed(trials) if trial.error), "they were all stopped early")
            count = len(trials) - self._old_failures
            raise SearchError(
                f"All {count} trials failed, so the search has stopped. The last: {error}"
            ) from self._cause
        return Result(trials)

    def _work(self) -> None:
        try:
            while begun := self._begin():
                self._try(*begun)
        except BaseException:
            self._halt.set()
            raise

    def _catch_up(self) -> None:
        self._study.refresh()
        for trial in self._study.trials[self._told :]:
            self._told += 1
            if self._told > self._old_failures:
                self._method.tell(trial.point, trial.score)
            if trial.state == "complete":
                self._complete.append(trial)
            if self._on_trial:
                self._on_trial(trial)

    def _begin(self) -> tuple[int, Point] | None:
        study = self._study
        while not self._halt.is_set():
            with self._lock:
                self._catch_up()
                if len(study.trials) >= self._most or self._is_hopeless() or self._is_too_late():
                    return None
                if len(study.trials) + study.running < self._most:
                    number = study.free_number()
                    fresh = number - self._old_failures
                    point = self._starts[fresh] if 0 <= fresh < len(self._starts) else self._method.ask(number)
                    if (handle := study.begin(number, point)) is not None:
                        return handle, point
                    continue
            # The last trials are running. If one is killed, it falls to us.
            self._halt.wait(_POLL_SECONDS)
        return None

    def _is_hopeless(self) -> bool:
        return not self._complete and self._told - self._old_failures >= _FAILURES

    def _is_too_late(self) -> bool:
        """For another trial. However short the time, a search gives one score."""
        recent = self._complete[-_RECENT:]
        return bool(recent) and time.monotonic() + fmean(trial.seconds for trial in recent) > self._end

    def _try(self, handle: int, point: Point) -> None:
        ending: dict[str, Any] = {"state": "failed"}  # without an error, as if it had never begun
        try:
            ending = self._scored(handle, self._space.policy(self._space.params(point))) or ending
        except _ScoreError as failure:
            cause = self._cause = failure.args[0]
            ending = {"state": "failed", "error": f"{type(cause).__name__}: {cause!s:.2000}"}
        finally:
            with self._lock:
                self._study.end(handle, **ending)

    def _scored(self, handle: int, policy: Policy) -> dict[str, Any] | None:
        """How the trial ends, or None if it is cut off."""
        outcome = _guarded(self._score, policy)
        if not isinstance(outcome, Iterator):
            return {"state": "complete", "score": _guarded(_number, outcome)}
        try:
            stage, score, done = 0, None, object()
            while (given := _guarded(next, outcome, done)) is not done:
                score = _guarded(_number, given)
                with self._lock:
                    attempt = self._study.report(handle, stage, score)
                    ahead = [trial for trial in self._complete[-_RECENT:] if len(trial.stages) > stage + 1]
                    if ahead and self._pruner.prune(self._study.optuna, attempt):
                        gain = fmean(trial.score - trial.stages[stage] for trial in ahead)
                        return {"state": "stopped", "score": score + gain}
                if self._halt.is_set() or (ahead and time.monotonic() > self._end):
                    return None
                stage += 1
            return {"state": "complete", "score": _guarded(_number, score)}
        finally:
            _guarded(getattr(outcome, "close", object))


class _ScoreError(Exception):
    """Carries what the user's score raised. An error of the storage is not the trial's fault, and ends the search."""


def _guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as cause:
        raise _ScoreError(cause) from cause


def _number(value: Any) -> float:
    value = value.item() if hasattr(value, "item") else value
    if not hasattr(value, "__float__"):
        raise TypeError(f"score must give a number, got {value!r:.100}")
    if not math.isfinite(value):
        raise ValueError(f"the score is {'NaN' if math.isnan(value) else value}")
    return float(value)
