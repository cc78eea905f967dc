"""`vicinal diversity`: what tiny-batches and reuse cost, before training."""

from __future__ import annotations

import json
import re
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vicinal as vc
from vicinal.cli.data import DATA_HELP, EncodingOption, InputOption, LabelOption
from vicinal.cli.inputs import SeedOption, check_output, load_pipeline, open_inputs
from vicinal.cli.terminal import progress, say, show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from vicinal.core.arrays import Floats
    from vicinal.diversity import Analysis

Row = dict[str, Any]

MAX_VALUES = 1000  # of --epochs, and of --group-size
MAX_ROWS = 100_000
MAX_TABLE_ROWS = 200
_GROUP_SIZES = (1, 4, 16, 64)
_FORMATS = (".png", ".svg", ".pdf")
_FIGURES = ("mean", "variance", "standard_variance", "std_ratio", "std_share", "generations")


def _option(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def diversity(
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help=f"{DATA_HELP} It gives the defaults of --samples and --pipeline."),
    ] = None,
    samples: Annotated[int | None, _option("The size of the data set.", "N")] = None,
    epochs: Annotated[str | None, _option("One number, several (10,90) or a range (2..140).", "LIST")] = None,
    group_size: Annotated[str | None, _option("Tiny-batch sizes, likewise.  [default: 1,4,16,64]", "LIST")] = None,
    pipeline: Annotated[
        str | None,
        _option(
            "A preset, or a file that op.save wrote.  [default: imagenet, or DATA's]", "NAME|FILE", "--pipeline", "-p"
        ),
    ] = None,
    augmentations: Annotated[
        str | None, _option("In place of a pipeline: a count (16) or weights (2,1,1).", "COUNT|WEIGHTS")
    ] = None,
    kept: Annotated[str | None, _option("With --augmentations: a choice kept for --reuse.", "COUNT|WEIGHTS")] = None,
    reuse: Annotated[int | None, _option("Epochs for which --kept, or the pipeline's Refurbish, lasts.", "N")] = None,
    max_std_ratio: Annotated[
        float | None, _option("Plan the largest group within this ratio.  [default: 1.01]", "X")
    ] = None,
    max_std_share: Annotated[float | None, _option("Plan within this share of the mean, such as 0.001.", "X")] = None,
    simulate: Annotated[int | None, _option("Also estimate each row from this many random runs.", "RUNS")] = None,
    seed: SeedOption = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    plot: Annotated[Path | None, _option("Draw the results to a PNG, SVG or PDF file.", "FILE")] = None,
    figure1: Annotated[Path | None, _option("Only redraw Figure 1 of Kim et al., to this file.", "FILE")] = None,
    input: InputOption = None,
    label: LabelOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Predict how many distinct augmented samples a run sees, and plan its tiny-batches."""
    import numpy as np

    if figure1 is not None:
        if data or samples is not None or epochs or group_size or pipeline or augmentations or plot or as_json:
            raise ValueError("--figure1 has the paper's own sizes and takes no other options. For yours, use --plot.")
        from vicinal.diversity.plotting import paper_figure

        check_output(figure1, _FORMATS)
        _save(paper_figure(), figure1)
        say(f"Wrote {figure1}.")
        return
    if augmentations is not None and pipeline is not None:
        raise ValueError("Give either --pipeline or --augmentations, not both.")
    if data is not None:
        found, _, default = open_inputs(data, pipeline, input=input, label=label, encoding=encoding)
        samples = len(found.source) if found and samples is None else samples
        pipeline = default if augmentations is None else None
    if samples is None or epochs is None:
        raise ValueError("Give --samples and --epochs, as in: vicinal diversity --samples 50000 --epochs 30")
    if plot is not None:
        check_output(plot, _FORMATS)
    lengths = _counts("--epochs", epochs)
    groups = [n for n in _GROUP_SIZES if n <= samples] if group_size is None else _counts("--group-size", group_size)
    if len(lengths) * len(groups) > (most := MAX_ROWS if simulate is None else MAX_TABLE_ROWS):
        raise ValueError(f"--epochs and --group-size make {len(lengths) * len(groups):,} rows; the limit is {most:,}.")
    run: dict[str, Any] = {
        "samples": samples,
        "kept": None if kept is None else _weights("--kept", kept),
        "reuse": reuse,
    }
    if augmentations is None:
        run["augmentations"] = load_pipeline(pipeline := pipeline or "imagenet")
    else:
        run["augmentations"] = _weights("--augmentations", augmentations)

    column = np.array(lengths)[:, None]
    analysis = vc.diversity.analyze(epochs=column, group_size=groups, **run)
    rows = _rows(analysis, vc.diversity.analyze(epochs=column, **run), lengths, groups)
    bounds, largest = _plan(run, lengths, max_std_ratio=max_std_ratio, max_std_share=max_std_share)
    if simulate is not None:
        for row in rows:
            row["simulated"] = _simulated(run, row, simulate, seed)
    title = _title(analysis, samples, pipeline)
    if plot is not None:
        from vicinal.diversity.plotting import grid_figure

        _save(grid_figure(analysis, np.array(lengths), np.array(groups), title), plot)

    if as_json:
        facts = {name: getattr(analysis, name) for name in ("outcomes", "reuse", "not_counted")}
        say(json.dumps({"samples": samples, **facts, **bounds, "largest_group": largest, "rows": rows}, indent=2))
        return
    say(title)
    _tables(rows)
    within = " and ".join(f"{name}={bound:g}" for name, bound in bounds.items())
    bounded = analysis.generations is not None and largest < samples
    say(f"Largest group within {within}: {'at least ' if bounded else ''}{largest:,}")
    if analysis.not_counted:
        say("\n  ".join(["Not counted:", *analysis.not_counted]))
    if plot is not None:
        say(f"Wrote {plot}.")


def _counts(option: str, text: str) -> list[int]:
    """The numbers of a list such as 1,4,10..20, in order."""
    counts: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})(?:\.\.(\d{1,18}))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise ValueError(f"{option} takes positive whole numbers, as in 8, 1,4,16 or 2..140, and got '{text}'.")
        if len(counts) + len(span) > MAX_VALUES:
            raise ValueError(f"{option} has more than {MAX_VALUES:,} values.")
        counts.update(span)
    return sorted(counts)


def _weights(option: str, text: str) -> int | list[float]:
    try:
        return [float(part) for part in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise ValueError(
            f"{option} takes a count (16) or weights (2,1,1), and got '{text}'. A preset or a file goes to --pipeline."
        ) from None


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=110)


def _title(analysis: Analysis[Floats], samples: int, pipeline: str | None) -> str:
    parts = [f"Samples: {samples:,}", f"Augmentations: {analysis.outcomes:,}"]
    if pipeline is not None:
        parts.append(f"Pipeline: {pipeline}")
    if analysis.generations is not None:
        parts.append(f"Reuse: {analysis.reuse}")
    return "   ".join(parts)


def _rows(grid: Analysis[Floats], alone: Analysis[Floats], lengths: list[int], groups: list[int]) -> list[Row]:
    rows = []
    for (down, length), (across, size) in product(enumerate(lengths), enumerate(groups)):
        # Under reuse, more is known of group size 1 than of a whole grid.
        figures = {name: getattr(alone if size == 1 else grid, name) for name in _FIGURES}
        cells = {name: None if values is None else float(values[down, across]) for name, values in figures.items()}
        rows.append({"epochs": length, "group_size": size, **cells})
    return rows


def _plan(run: dict[str, Any], lengths: list[int], **given: float | None) -> tuple[dict[str, float], int]:
    """The bounds in force, and the largest group that keeps them in a run of any of the lengths."""
    from vicinal.diversity.planning import DEFAULT_RATIO, largest_group

    bounds = {name: bound for name, bound in given.items() if bound is not None} or {"max_std_ratio": DEFAULT_RATIO}
    arguments: dict[str, Any] = run | bounds
    sizes = [largest_group(epochs=length, **arguments) for length in progress(lengths, len(lengths), "Planning")]
    return bounds, min(sizes)


def _simulated(run: dict[str, Any], row: Row, runs: int, seed: int) -> Row:
    label = f"Simulating {row['epochs']} epochs in groups of {row['group_size']}"
    estimate = vc.diversity.simulate(
        epochs=row["epochs"],
        group_size=row["group_size"],
        runs=runs,
        seed=seed,
        progress=lambda steps: progress(steps, runs, label),
        **run,
    )
    return {name: value for name, value in asdict(estimate).items() if name != "not_counted"}


def _tables(rows: list[Row]) -> None:
    if len(rows) > MAX_TABLE_ROWS:
        say(f"{len(rows):,} rows are too many for a table: --json lists them, and --plot draws them.")
        return
    predicted = {
        "Mean": [_cell(row["mean"], ",.1f") for row in rows],
        "Std": [_deviation(row["variance"]) for row in rows],
        "Std ratio": [_cell(row["std_ratio"], ".6f") for row in rows],
        "Std / mean": [_cell(row["std_share"], ".4%") for row in rows],
    }
    if rows[0]["generations"] is not None:
        predicted["Generations"] = [_cell(row["generations"], ",.1f") for row in rows]
    _table(rows, predicted)
    if "simulated" in rows[0]:
        estimates = [row["simulated"] for row in rows]
        simulated = {
            "Simulated mean (95%)": ["{:,.1f} to {:,.1f}".format(*one["mean_interval"]) for one in estimates],
            "Simulated std (95%)": [" to ".join(map(_deviation, one["variance_interval"])) for one in estimates],
        }
        _table(rows, simulated)
    say()
    if any(row["variance"] is None for row in rows):
        say("A dash marks a figure with no formula under reuse. --simulate RUNS estimates it.")


def _table(rows: list[Row], columns: dict[str, list[str]]) -> None:
    from rich.table import Column, Table

    headers = (Column(name, justify="right", overflow="fold") for name in ("Epochs", "Group", *columns))
    table = Table(*headers, box=None, pad_edge=False)
    for row, *cells in zip(rows, *columns.values(), strict=True):
        table.add_row(f"{row['epochs']:,}", f"{row['group_size']:,}", *cells)
    show(table)


def _deviation(variance: float | None) -> str:
    return _cell(None if variance is None else variance**0.5, ",.2f")


def _cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
