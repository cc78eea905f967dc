"""The benchmarks' data, and our side of each workload. Imports are late so that a peer's start-up pays for none."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import vicinal as vc
from benchmarks.harness import WORKERS

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PADDING, NUM_OPS, MAGNITUDE = 4, 2, 9


@dataclass(frozen=True)
class Workload:
    """A crop, a flip, RandAugment with bilinear warps, and normalised float32 batches with channels first."""

    side: int
    resizes: bool  # RandomResizedCrop, or else RandomCrop with padding
    batch_size: int
    samples: int  # in an epoch

    def pipeline(self) -> "vc.Compose":
        return vc.Compose(self.stages(vc.image, "bilinear", vc.image.ToTensor()))

    def stages(self, ops: Any, interpolation: Any, *to_float: Any, **normalize: bool) -> list[Any]:
        """The pipeline from `ops`, a module with torchvision's names."""
        return [
            ops.RandomResizedCrop(self.side) if self.resizes else ops.RandomCrop(self.side, padding=PADDING),
            ops.RandomHorizontalFlip(),
            ops.RandAugment(num_ops=NUM_OPS, magnitude=MAGNITUDE, interpolation=interpolation),
            *to_float,
            ops.Normalize(MEAN, STD, **normalize),
        ]

    def loader(self, source: Any, pipeline: "vc.Op | None" = None, **options: Any) -> "vc.Loader":
        """Our loader, over a source or a folder of images."""
        source = vc.ImageFolder(source) if isinstance(source, Path) else source
        pipeline = pipeline or self.pipeline()
        return vc.Loader(source, pipeline, batch_size=self.batch_size, shuffle=True, seed=0, threads=WORKERS, **options)


PHOTOS = Workload(side=224, resizes=True, batch_size=64, samples=2000)
SMALL = Workload(side=32, resizes=False, batch_size=256, samples=20_000)


def files(folder: Path) -> list[Path]:
    """The files in a folder's class folders."""
    found = sorted(path for path in folder.glob("*/*") if not path.name.startswith("."))
    if not found:
        raise SystemExit(f"{folder} must hold class folders of images.")
    return found


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="vicinal-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def photo_folder(data: Path, samples: int) -> Iterator[Path]:
    """The photos, copied until they are `samples` files, so that no cache can serve one sample from another."""
    with scratch() as folder:
        for number, photo in enumerate(islice(cycle(files(data / "photos")), samples)):
            (folder / photo.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(photo, folder / photo.parent.name / f"{number}{photo.suffix}")
        yield folder


def cifar(data: Path, samples: int) -> Any:
    """CIFAR-10's training images as one array."""
    return labelled_cifar(data, "train", samples)[0]


def labelled_cifar(data: Path, split: str, samples: int | None = None) -> tuple[Any, Any]:
    import numpy as np
    from PIL import Image
    from pyarrow import parquet

    rows = parquet.read_table(data / "cifar10" / f"{split}.parquet").slice(0, samples).to_pydict()
    images = np.stack([Image.open(io.BytesIO(cell["bytes"])).convert("RGB") for cell in rows["img"]])
    return images, np.array(rows["label"])


def arrays(images: Any) -> "vc.Arrays":
    """Our source for images in memory. Like the peers' data sets, it labels each with its index."""
    import numpy as np

    return vc.Arrays(images, np.arange(len(images)))
