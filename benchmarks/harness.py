"""The method that the benchmarks share: their options, taking turns, and Markdown tables."""

import argparse
import gc
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

WORKERS = 2
OURS = "vicinal"
_TURN_SECONDS = 0.02
_SLOW_SECONDS = 1  # a call that takes longer is timed once

# Called before each epoch, off the clock. What it returns yields that epoch's (inputs, labels).
Contender = Callable[[], Iterable[Any]]


def parser(
    description: str | None,
    samples: int | None = None,
    epochs: int | None = 5,
    selects: Sequence[str] = ("rows", "peers"),
) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    options.add_argument("data", nargs="?", type=_folder, default="../shared/data", help="holds photos/ and cifar10/")
    for kind in selects:
        options.add_argument(f"--{kind}", type=_pattern, default="", help=f"run only the {kind} that match this regex")
    if epochs:
        options.add_argument("--epochs", type=_count, default=epochs, help="how many times each row is measured")
    if samples:
        options.add_argument("--samples", type=_count, default=samples, help="samples in an epoch")
    return options


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return Path(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as cause:
        raise argparse.ArgumentTypeError(str(cause)) from cause


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def matching(pattern: re.Pattern[str], named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in named.items() if pattern.search(name)}


def reusing(loader: Iterable[Any]) -> Contender:
    """A contender that runs one loader in every epoch."""
    return lambda: loader


@dataclass
class Timing:
    rates: list[float] = field(default_factory=list)  # samples a second, for each epoch
    waits: list[float] = field(default_factory=list)  # seconds, for each batch

    @property
    def rate(self) -> float:
        return median(self.rates)

    def cells(self) -> list[str]:
        """The cells under `RATE_COLUMNS`."""
        low, high = min(self.rates), max(self.rates)
        return [figure(self.rate), f"{figure(low)} to {figure(high)}", str(len(self.rates))]


RATE_COLUMNS = ("Samples/s", "Range", "Epochs")


def race(ours: Mapping[str, Contender], *fields: Mapping[str, Contender], epochs: int) -> dict[str, Timing]:
    """Time the contenders in turn, an epoch each, after one round that isn't counted.

    Each field holds peers that do the same work. One that has run at under half the speed of its field's fastest in
    every round so far stops after one counted epoch.
    """
    running = {name: contender for group in (*fields, ours) for name, contender in group.items()}
    timings = {name: Timing() for name in running}
    warm_up = {name: Timing() for name in running}
    for turn in range(epochs + 1):
        for name, contender in running.items():
            note(f"{f'epoch {turn} of {epochs}' if turn else 'warming up'}: {name}")
            _time_epoch(contender, timings[name] if turn else warm_up[name])
        for peers in filter(None, fields) if turn == 1 else ():
            fastest = max(timings[name].rate for name in peers)
            slow = {name for name in peers if 2 * max(timings[name].rate, warm_up[name].rate) < fastest}
            running = {name: contender for name, contender in running.items() if name not in slow}
    note("")
    return timings


def _time_epoch(contender: Contender, timing: Timing) -> None:
    gc.collect()
    loader = contender()
    samples = 0
    start = last = time.perf_counter()
    for inputs, _ in loader:
        samples += len(inputs)
        now = time.perf_counter()
        timing.waits.append(now - last)
        last = now
    timing.rates.append(samples / (time.perf_counter() - start + _settle()))


def _settle(pause: float = 0.02) -> float:
    """Wait until this process's threads rest, and return how long they worked on.

    So a loader that starts on its next epoch pays for that work, and doesn't slow the next contender. DataLoader's
    worker processes need no such watch: they get no work before `iter`.
    """
    busy = 0.0
    while True:
        before = time.process_time()
        time.sleep(pause)
        used = time.process_time() - before
        if used < pause / 10:
            return busy
        busy += min(used, pause)


def take_turns(calls: Mapping[str, Callable[[], Any]], turns: int) -> dict[str, float]:
    """Each one's median seconds for a call."""
    times: dict[str, list[float]] = {who: [] for who in calls}
    for _ in range(turns):
        for who, call in calls.items():
            if not times[who] or times[who][0] < _SLOW_SECONDS:
                count, began = 0, time.perf_counter()
                while (taken := time.perf_counter() - began) < _TURN_SECONDS:
                    call()
                    count += 1
                times[who].append(taken / count)
    return {who: median(found) for who, found in times.items()}


OP_COLUMNS = ("Op", "One call", "Fastest peer", "Speed", "In a batch", "Fastest peer", "Speed", "Target")


def op_cells(times: Mapping[str, float], units: float) -> list[str]:
    """Three cells: our µs for each of the units in a call, the fastest peer's, and their ratio."""
    ours, fastest = times[OURS], min(set(times) - {OURS}, key=times.__getitem__, default=None)
    if fastest is None:
        return [figure(1e6 * ours / units), "", ""]
    theirs = f"{figure(1e6 * times[fastest] / units)} ({fastest})"
    return [figure(1e6 * ours / units), theirs, f"{times[fastest] / ours:.2f}x"]


def best_rate(timings: Mapping[str, Timing], names: Iterable[str]) -> float | None:
    return max((timings[name].rate for name in names), default=None)


def against(value: float, base: float | None, least: float | None = None, most: float | None = None) -> list[str]:
    """Two cells: the ratio of a value to its base, and its target if it has one."""
    if base is None:
        return ["", ""]
    return [f"{value / base:.2f}x", target(value / base, least, most)]


def target(value: float, least: float | None = None, most: float | None = None, form: str = "{:g}x") -> str:
    if least is not None:
        return f"{form.format(least)} or more: {'met' if value >= least else 'MISSED'}"
    if most is not None:
        return f"{form.format(most)} or less: {'met' if value <= most else 'MISSED'}"
    return ""


def compare(
    title: str, timings: Mapping[str, Timing], peers: Iterable[str], targets: Mapping[str, float | None]
) -> None:
    """Print the rows in `targets` that ran, then the peers, each against the fastest of those peers."""
    peers = sorted(peers, key=lambda name: -timings[name].rate)
    fastest = best_rate(timings, peers)
    rows = [
        [name, *timings[name].cells(), *against(timings[name].rate, fastest, targets.get(name))]
        for name in [*(name for name in targets if name in timings), *peers]
    ]
    table(title, ["Loader", *RATE_COLUMNS, "Against the fastest peer", "Target"], rows)


def table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    note("")
    if rows:
        lines = (f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])
        print(f"### {title}\n", *lines, "", sep="\n", flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def note(text: str) -> None:
    """Say on a terminal what is running, in one line that the next note replaces."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
