"""`vicinal search`: learn a policy, and find out whether it beats the free ones."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import vicinal as vc
from vicinal.cli.data import Data, EncodingOption, InputOption, LabelOption, SampleRateOption, open_data
from vicinal.cli.inputs import SeedOption
from vicinal.cli.terminal import count, countdown, say, show

if TYPE_CHECKING:
    from vicinal.search import Findings

_UNITS = {"h": 3600, "m": 60, "s": 1}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(h|m|s)(?:ours?|in|inutes?|ec|econds?)? ?")
_SPACES = {"weights": "WeightSpace", "autoaugment": "AutoAugmentSpace", "randaugment": "RandAugmentSpace"}
_START_AND_EXIT_SECONDS = 2.0
_INTERRUPTED = 130


def search(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="Class folders of images or audio, or a labelled table.")
    ],
    budget: Annotated[str, typer.Option(metavar="TIME", help="For the whole command, as in 90s, 20m or 1.5h.")] = "20m",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="For all files.  [default: search-DATA]")
    ] = None,
    method: Annotated[Literal["bayes", "rl", "random"], typer.Option(help="rl needs hundreds of trials.")] = "bayes",
    space: Annotated[
        Literal["weights", "autoaugment", "randaugment"], typer.Option(help="autoaugment needs hundreds of trials.")
    ] = "weights",
    ops: Annotated[str | None, typer.Option(metavar="NAMES", help="The ops to try, as in Rotate,Color.")] = None,
    score: Annotated[
        Literal["child", "density"], typer.Option(help="Train a child for each trial, or train once and only evaluate.")
    ] = "child",
    trials: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Size trials to fit so many, and stop there.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=2, max=1000, metavar="N", help="Final trainings of each recipe.")] = 3,
    test: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Held-out data.  [default: a fifth of DATA]")
    ] = None,
    max_samples: Annotated[int, typer.Option(min=1, metavar="N", help="Use about so many, at most.")] = 10_000,
    size: Annotated[int, typer.Option(min=8, max=256, metavar="PIXELS", help="Shrink images to this side.")] = 32,
    storage: Annotated[
        str | None, typer.Option(metavar="FILE|URL", help="Optuna's storage.  [default: study.db in the output]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, metavar="N", help="Trainings at once.  [default: the cores, up to 8]")
    ] = None,
    seed: SeedOption = 0,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Leave out files that can't be read.")] = False,
    input: InputOption = None,
    label: LabelOption = None,
    encoding: EncodingOption = "utf-8",
    sample_rate: SampleRateOption = None,
) -> None:
    """Learn a policy, and compare it with the free ones on unseen data. Run it again to go on after an interruption."""
    started, seconds = time.monotonic() - _START_AND_EXIT_SECONDS, _seconds(budget)
    found = open_data(data, input=input, label=label, encoding=encoding, sample_rate=sample_rate, needs_labels=True)
    folder = _folder(output, [data, test])
    names = found.modality if ops is None else [f"{found.modality}.{name}" for name in ops.replace(",", " ").split()]
    options: dict[str, Any] = {"space": getattr(vc.search, _SPACES[space])(names), "method": method, "score": score}
    options |= {"trials": trials, "seeds": seeds, "workers": workers, "storage": storage}
    try:
        with countdown(seconds) as progress:
            progress("Reading the data")
            held_out, on_error = 0.2 if test is None else _like(found, test, encoding), "skip" if skip_bad else "raise"
            task = vc.search.Task(
                found.source, test=held_out, size=size, max_samples=max_samples, seed=seed, on_error=on_error
            )
            spent = time.monotonic() - started
            findings = vc.search.learn(task, folder, seconds, spent=spent, progress=progress, **options)
    except vc.DecodeError as cause:
        raise ValueError(str(cause).replace('pass on_error="skip"', "pass --skip-bad")) from cause
    except vc.search.SearchError as cause:
        raise ValueError(str(cause)) from cause
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to go on.", err=True)
        raise typer.Exit(_INTERRUPTED) from None
    _summarise(findings, folder)


def _seconds(budget: str) -> float:
    text = budget.strip().lower()
    seconds = sum(float(number) * _UNITS[unit] for number, unit in _DURATION.findall(text))
    if _DURATION.sub("", text) or not seconds:
        raise ValueError(f"--budget must be a time with its unit, such as 90s, 20m or 1h30m, not '{budget}'.")
    return seconds


def _folder(output: Path | None, inputs: list[Any]) -> Path:
    folder = output or Path(f"search-{inputs[0].resolve().stem}")
    for path in filter(None, inputs):
        if folder.resolve().is_relative_to(path.resolve()):
            raise ValueError(f"'{folder}' lies in '{path}', and would pass for a class. Name another with --output.")
    return folder


def _like(found: Data, path: Path, encoding: str) -> object:
    options: dict[str, Any] = {"input": found.input, "label": found.label, "sample_rate": found.sample_rate}
    return open_data(path, encoding=encoding, needs_labels=True, prefer=found.modality, **options).source


def _summarise(findings: Findings, folder: Path) -> None:
    from rich.table import Table

    from vicinal.search.findings import title

    comparison = findings.comparison
    say(f"The learned policy, after {count(len(findings.result.trials), 'trial')}:")
    say(str(findings.learned))
    table = Table("Trained with", "Accuracy", "95% interval", box=None, pad_edge=False)
    for name, outcome in comparison.outcomes.items():
        mean, low, high = outcome.accuracy
        table.add_row(title(name), f"{mean:.1%}", f"{low:.1%} to {high:.1%}")
    show(table)
    trainings = f"{comparison.seeds} trainings of {count(comparison.epochs, 'epoch')}"
    say(f"Each from {trainings}, on {len(findings.task.test):,} samples that the search never saw.\n")
    say(f"Recommended: {title(findings.recommended)}. {findings.reason} {findings.advice}")
    for caveat in findings.caveats:
        say(f"Note: {caveat}")
    say(f"Wrote {folder / 'policy.json'} (the recommended policy), learned.json and report.html.")
