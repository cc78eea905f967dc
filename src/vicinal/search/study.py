"""A search's trials, in Optuna's storage. Each is written when it starts and when it ends, so a kill loses no result.

Optuna numbers every attempt, and an attempt may be killed. So our own number is an attribute of each, and the number
of a killed attempt is used again.
"""

import math
import os
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from typing import Any
from uuid import uuid4

import psutil

from vicinal.search import library
from vicinal.search.results import Trial
from vicinal.search.spaces import Point, Space
from vicinal.search.storage import opened

FORMAT = "vicinal.study"
VERSION = 1
_NAME = "vicinal"
_STATES = {"complete": "COMPLETE", "stopped": "PRUNED", "failed": "FAIL"}


class Study:
    """Not for several threads at once. `about` is whatever else must be the same for scores to be compared."""

    def __init__(self, storage: Any, where: str, space: Space, about: Mapping[str, Any]) -> None:
        self._space, self._distributions = space, library.distributions(space.decisions)
        self._state = library.optuna().trial.TrialState
        self._storage = storage
        self.optuna = library.study_in(self._storage, _NAME)
        self._id = self._storage.get_study_id_from_name(_NAME)
        header = {"format": FORMAT, "version": VERSION, "space": space.description(), "about": dict(about)}
        if "header" not in self.optuna.user_attrs:
            self.optuna.set_user_attr("header", header)
        _check_header(self.optuna.user_attrs["header"], header, where)
        self._owner = [socket.gethostname(), os.getpid(), _start_of(psutil.Process()), uuid4().hex]
        self.trials: list[Trial] = []  # in the order in which they were seen to end
        self._numbers: set[int] = set()
        self._lowest_free = 0
        attempts = self._storage.get_all_trials(self._id, deepcopy=False)
        self._seen = len(attempts)
        self._open: dict[int, Any] = {}  # the attempts that may be running, by Optuna's number
        for attempt in attempts:
            self._take_in(attempt)

    def refresh(self) -> None:
        """Read what has changed, and no more."""
        with suppress(KeyError):
            while True:
                self._id_of(self._seen)
                self._open[self._seen], self._seen = None, self._seen + 1
        for place in list(self._open):
            self._take_in(self._storage.get_trial(self._id_of(place)))

    def _id_of(self, place: int) -> int:
        return int(self._storage.get_trial_id_from_study_id_trial_number(self._id, place))

    def _take_in(self, attempt: Any) -> None:
        notes = attempt.user_attrs
        self._open.pop(attempt.number, None)
        if "number" not in notes:  # not one of ours
            return
        if not attempt.state.is_finished():
            if self._may_be_running(*notes["owner"][:3]):
                self._open[attempt.number] = attempt
        elif attempt.state != self._state.FAIL or "error" in notes:
            state: Any = next(ours for ours, theirs in _STATES.items() if theirs == attempt.state.name)
            point = tuple(attempt.params[name] for name in self._distributions)
            stages = tuple(value for _, value in sorted(attempt.intermediate_values.items()))
            score, seconds = math.nan if state == "failed" else attempt.value, attempt.duration.total_seconds()
            self.trials.append(
                Trial(notes["number"], state, score, point, self._space, stages, notes.get("error"), seconds)
            )
            self._numbers.add(notes["number"])

    def _may_be_running(self, host: str, pid: int, started: float) -> bool:
        if host != self._owner[0]:
            return True
        try:
            process = psutil.Process(pid)
            return abs(_start_of(process) - started) < 1 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    @property
    def running(self) -> int:
        """On this machine. One on another may have been killed long ago, so nobody waits for it."""
        return sum(attempt.user_attrs["owner"][0] == self._owner[0] for attempt in self._open.values())

    def free_number(self) -> int:
        while self._lowest_free in self._numbers:
            self._lowest_free += 1
        taken = {attempt.user_attrs["number"] for attempt in self._open.values()}
        return next(
            number for number in count(self._lowest_free) if number not in taken and number not in self._numbers
        )

    def begin(self, number: int, point: Point) -> int | None:
        """The handle of a new attempt, or None if another process got to the number first."""
        self.refresh()
        if self.free_number() != number:
            return None
        template = library.optuna().trial.create_trial(
            state=self._state.RUNNING,
            params=dict(zip(self._distributions, point, strict=True)),
            distributions=self._distributions,
            user_attrs={"number": number, "owner": self._owner},
        )
        template.datetime_start = datetime.now()
        handle: int = self._storage.create_new_trial(self._id, template)
        self.refresh()
        first = next(attempt for attempt in self._open.values() if attempt.user_attrs["number"] == number)
        if number in self._numbers or self._id_of(first.number) != handle:
            self.abandon(handle)
            return None
        return handle

    def report(self, handle: int, stage: int, score: float) -> Any:
        """Record a score so far. Returns the attempt, for a pruner."""
        self._storage.set_trial_intermediate_value(handle, stage, score)
        return self._storage.get_trial(handle)

    def end(self, handle: int, state: str, score: float | None = None, error: str | None = None) -> None:
        if error is not None:
            self._storage.set_trial_user_attr(handle, "error", error)
        self._storage.set_trial_state_values(handle, self._state[_STATES[state]], None if score is None else [score])

    def abandon(self, handle: int) -> None:
        """A failure without an error is no trial at all."""
        self.end(handle, "failed")

    def release(self) -> None:
        """Give up what is still open. This process may live on, and others would wait for it."""
        self.refresh()
        for attempt in self._open.values():
            if attempt.user_attrs["owner"] == self._owner:
                self.abandon(self._id_of(attempt.number))

    def settled(self, name: str, work: Callable[[], Any]) -> Any:
        """The plain value that is kept under a name. The first process to finish `work` sets it for all."""
        if name not in self.optuna.user_attrs:
            value = work()
            if name not in self.optuna.user_attrs:
                self.optuna.set_user_attr(name, value)
        return self.optuna.user_attrs[name]


@contextmanager
def open_study(storage: Any, space: Space, about: Mapping[str, Any]) -> Iterator[Study]:
    with opened(storage) as (database, where):
        study = Study(database, where, space, {str(name): str(value) for name, value in about.items()})
        try:
            yield study
        finally:
            study.release()


def _start_of(process: psutil.Process) -> float:
    """Tells a process from a later one with the same id. Counted from boot, which a change of the clock moves too."""
    return process.create_time() - psutil.boot_time()


def _check_header(stored: Any, ours: dict[str, Any], where: str) -> None:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT or type(stored.get("version")) is not int:
        raise ValueError(f"The study in {where} is not one of vicinal's. Use another storage.")
    if stored["version"] > VERSION:
        problem = f"has format version {stored['version']}, and this release reads {VERSION}"
        raise ValueError(f"The study in {where} {problem}. Upgrade vicinal.")
    way_out = "Go on with the same one, or use another storage for a new search."
    if stored["space"] != ours["space"]:
        raise ValueError(
            f"The study in {where} has another space: {_difference(stored['space'], ours['space'])}. {way_out}"
        )
    for name in sorted(stored["about"].keys() | ours["about"].keys()):
        if (theirs := stored["about"].get(name)) != (given := ours["about"].get(name)):
            raise ValueError(f"The study in {where} differs in its {name}: {theirs}, not {given}. {way_out}")


def _difference(stored: dict[str, Any], ours: dict[str, Any]) -> str:
    if stored["kind"] != ours["kind"]:
        return f"{stored['kind']}, not {ours['kind']}"
    theirs, given = ([name for name, _ in space["ops"]] for space in (stored, ours))
    if theirs != given:
        return f"its ops are {', '.join(theirs)}, not {', '.join(given)}"
    if changed := [op[0] for op, other in zip(stored["ops"], ours["ops"], strict=True) if op != other]:
        return f"its {', '.join(changed)} had other arguments"
    return f"its sizes differ (it has {stored['decisions'][0]} decisions, and this one {ours['decisions'][0]})"
