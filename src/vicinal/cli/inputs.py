"""What the commands are given: a pipeline, some images and a file to write."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vicinal as vc

if TYPE_CHECKING:
    from vicinal.core.op import Op

PipelineOption = Annotated[
    str,
    typer.Option(
        "--pipeline",
        "-p",
        metavar="NAME|FILE",
        help="A preset (imagenet, imagenet-eval, cifar, trivialaugment, autoaugment, augmix, deit, simclr) "
        "or a file that op.save wrote.",
    ),
]
DataArgument = Annotated[
    Path | None,
    typer.Argument(metavar="DATA", help="A folder of images, or one image. Without it, sample photos are used."),
]
SeedOption = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same draws.")]


def load_pipeline(name_or_path: str | Path) -> "Op":
    """The preset of that name, or else the pipeline saved at that path."""
    from vicinal.image.presets import PRESETS

    if name_or_path in PRESETS:
        return PRESETS[str(name_or_path)]
    if not Path(name_or_path).is_file():
        raise ValueError(
            f"There is no preset or pipeline file called '{name_or_path}'. "
            f"Give one of {', '.join(PRESETS)}, or a file that op.save wrote."
        )
    return vc.load(name_or_path)


def is_folder(data: Path) -> bool:
    """Whether DATA is a folder and not one image. Anything else is refused."""
    if not (data.is_dir() or data.is_file()):
        raise ValueError(f"There is no folder or image at '{data}'. Check the path, or leave it out for sample photos.")
    return data.is_dir()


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
