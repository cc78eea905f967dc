"""What the commands are given: a pipeline, a seed and a file to write."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vicinal as vc
from vicinal.cli.data import DATA_HELP, PLURALS, Data, Modality, open_data

if TYPE_CHECKING:
    from vicinal.core.op import Op

# Spelled out, so that neither `--help` nor a preset of one modality loads the others. The first is the default.
PRESET_NAMES: dict[Modality, tuple[str, ...]] = {
    "image": ("imagenet", "imagenet-eval", "cifar", "trivialaugment", "autoaugment", "augmix", "deit", "simclr"),
    "audio": ("speech", "keywords", "music", "telephone", "specaugment"),
    "text": ("text", "typos", "eda"),
}
_LISTED = "; ".join(f"for {PLURALS[modality]}: {', '.join(names)}" for modality, names in PRESET_NAMES.items())

PipelineOption = Annotated[
    str | None,
    typer.Option(
        "--pipeline",
        "-p",
        metavar="NAME|FILE",
        help=f"A file that op.save wrote, or a preset ({_LISTED}).  [default: the first preset for the data]",
    ),
]
DataArgument = Annotated[
    Path | None, typer.Argument(metavar="DATA", help=f"{DATA_HELP} Without it, sample photos are used.")
]
SeedOption = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same draws.")]
ThreadsOption = Annotated[
    int | None, typer.Option(min=1, max=4096, metavar="N", help="Worker threads.  [default: the usable cores]")
]


def pipeline_name(given: str | None, modality: Modality) -> str:
    return PRESET_NAMES[modality][0] if given is None else given


def load_pipeline(name_or_path: str | Path | None, modality: Modality | None = None) -> "Op":
    """The preset of that name, the pipeline saved at that path, or the default. It must suit `modality`, if given."""
    name = pipeline_name(None if name_or_path is None else str(name_or_path), modality or "image")
    home = next((home for home, names in PRESET_NAMES.items() if name in names), None)
    offered = _LISTED if modality is None else ", ".join(PRESET_NAMES[modality])
    way_out = f"Give a preset ({offered}), or a file that op.save wrote."
    if home is None and not Path(name).is_file():
        raise ValueError(f"There is no preset or pipeline file called '{name}'. {way_out}")
    op: Op = vc.load(name) if home is None else import_module(f"vicinal.{home}.presets").PRESETS[name]
    if modality and (other := pipeline_modality(op)) and other != modality:
        raise ValueError(f"The pipeline '{name}' is for {PLURALS[other]}, not for {PLURALS[modality]}. {way_out}")
    return op


def pipeline_modality(op: "Op") -> Modality | None:
    """That of its first op that has one. `GaussianNoise` and `MixUp` have none."""
    homes = (type(part).__module__ for part in op.walk())
    return next((name for home in homes for name in PRESET_NAMES if home.startswith(f"vicinal.{name}.")), None)


def open_inputs(data: Path | None, pipeline: str | None, **options: Any) -> tuple[Data | None, "Op", str]:
    """DATA, a pipeline that suits it, and the pipeline's name. Without DATA, it suits the sample photos."""
    wanted = None if pipeline is None else pipeline_modality(load_pipeline(pipeline))
    if data is None and wanted in ("audio", "text"):
        raise ValueError(
            f"The pipeline '{pipeline}' is for {PLURALS[wanted]}, and only photos come as samples. Give DATA."
        )
    found = None if data is None else open_data(data, prefer=wanted, **options)
    modality = found.modality if found else "image"
    return found, load_pipeline(pipeline, modality), pipeline_name(pipeline, modality)


def check_output(path: Path, suffixes: Sequence[str]) -> Path:
    """Refuse a file that can't be written, before any work is done for it."""
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write '{path}': its name must end in one of {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write '{path}': there is no folder '{path.parent}'.")
    return path


def pick(total: int, count: int, seed: int) -> list[int]:
    """Up to `count` of `total` indices, in order. They are random, as a folder's first files are all of one class."""
    import numpy as np

    return sorted(np.random.default_rng(seed).choice(total, min(count, total), replace=False).tolist())
