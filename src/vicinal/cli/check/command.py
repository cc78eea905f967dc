"""The command: its options, and its exit status."""

from pathlib import Path
from typing import Annotated

import typer

from vicinal.cli.data import DATA_HELP, EncodingOption, InputOption, LabelOption, open_data
from vicinal.cli.inputs import ThreadsOption
from vicinal.cli.terminal import count, progress, say


def check(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help=f"{DATA_HELP} Several, or a folder of splits, are compared."),
    ],
    lists_all: Annotated[bool, typer.Option("--all", help="List every unreadable sample and empty class.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail for odd samples too.")] = False,
    input: InputOption = None,
    label: LabelOption = None,
    encoding: EncodingOption = "utf-8",
    threads: ThreadsOption = None,
) -> None:
    """Read everything once. Unreadable samples, empty classes and splits that differ give exit status 1."""
    from vicinal.cli.check.report import Report
    from vicinal.cli.check.samples import all_seen
    from vicinal.cli.check.splits import differences, splits_in
    from vicinal.loading import machine

    splits = {name: paths for path in data for name, paths in splits_in(path).items()}
    classes, problems, oddities = dict[str, list[str]](), 0, 0
    for name, paths in splits.items():
        found = open_data(
            paths[0],
            more=paths[1:],
            input=input,
            label=label,
            encoding=encoding,
            is_checked=True,
            is_split=len(splits) > 1,
        )
        seen = all_seen(found.source.behind, found.modality, threads or machine.cores())
        report = Report(found, progress(seen, len(found.source), "Reading"))
        report.show(name, lists_all)
        classes[name], problems, oddities = report.classes, problems + report.problems, oddities + report.oddities
        say()
    for difference in differences(classes):
        say(difference)
        problems += 1
    odd = f" Noted {count(oddities, 'oddity', 'oddities')}, which a loader can read." * bool(oddities)
    say(f"Found {count(problems, 'problem') if problems else 'no problems'}.{odd}")
    if problems or (strict and oddities):
        raise typer.Exit(1)
