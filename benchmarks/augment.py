"""`vicinal augment` on the photos, beside a Pillow and torchvision loop that writes the same kind of files."""

import contextlib
import io
import multiprocessing
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from pathlib import Path

import torch
from PIL import Image
from torchvision.transforms import v2

from benchmarks import harness
from benchmarks.workloads import files, scratch
from vicinal.cli.main import app
from vicinal.writing.image_formats import QUALITY

TRANSFORM = v2.Compose(
    [
        v2.RandomResizedCrop(224),
        v2.RandomHorizontalFlip(),
        v2.RandAugment(2, 9, interpolation=v2.InterpolationMode.BILINEAR),
    ]
)


def main() -> None:
    parser = harness.parser(__doc__, epochs=3, selects=())
    parser.add_argument("--copies", type=int, default=3, help="of each photo")
    options = parser.parse_args()
    root, copies = options.data / "photos", options.copies
    photos = files(root)
    torch.set_num_threads(1)
    with multiprocessing.Pool(harness.WORKERS) as pool, scratch() as folder:
        writers = {
            harness.OURS: partial(augment, root, copies),
            "Pillow and torchvision, a plain loop": partial(loop, map, photos, copies),
            f"The same in {harness.WORKERS} processes": partial(loop, partial(pool.map, chunksize=16), photos, copies),
        }
        new_folders = (folder / str(number) for number in count())  # all removed at the end, off the clock
        calls = {name: lambda write=write: write(next(new_folders)) for name, write in writers.items()}
        rounds = [harness.take_turns(calls, 1) for _ in range(1 + options.epochs)][1:]
    timings = {name: harness.Timing([copies * len(photos) / taken[name] for taken in rounds]) for name in calls}
    title = f"Files written: {copies} copies of {len(photos):,} photos"
    harness.compare(title, timings, set(calls) - {harness.OURS}, {harness.OURS: None})


def augment(root: Path, copies: int, out: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        arguments = ["augment", root, out, "--copies", copies, "--threads", harness.WORKERS]
        if app(list(map(str, arguments)), standalone_mode=False):
            raise SystemExit("vicinal augment failed")


def loop(mapped: Callable[..., Iterable[None]], photos: list[Path], copies: int, out: Path) -> None:
    list(mapped(partial(write_copies, copies, out), photos))


def write_copies(copies: int, out: Path, photo: Path) -> None:
    picture, folder = Image.open(photo).convert("RGB"), out / photo.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    for copy in range(copies):
        TRANSFORM(picture).save(folder / f"{photo.stem}-{copy}.jpg", quality=QUALITY, subsampling="4:4:4")


if __name__ == "__main__":
    main()
