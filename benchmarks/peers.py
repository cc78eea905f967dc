"""The other libraries, each with its fastest settings. Each imports only what it needs, as its users would."""

import math
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, get_worker_info

from benchmarks.harness import WORKERS, Contender, reusing
from benchmarks.workloads import MAGNITUDE, MEAN, NUM_OPS, PADDING, STD, Workload

# What torchvision's RandAugment does at MAGNITUDE.
_STRENGTH = MAGNITUDE / 30
SLOPE, SHIFT, DEGREES, ENHANCE = (most * _STRENGTH for most in (0.3, 150 / 331, 30, 0.9))
SHEAR_DEGREES, BITS, THRESHOLD = math.degrees(math.atan(SLOPE)), round(8 - 4 * _STRENGTH), 255 * (1 - _STRENGTH)


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Peer:
    read: Callable[[Path], Any]  # a file as the library's kind of image
    adopt: Callable[[np.ndarray], Any]  # an array as that kind; done beforehand, off the clock
    augment: Callable[[Any], torch.Tensor] = _unchanged
    augment_batch: Callable[[torch.Tensor], torch.Tensor] = _unchanged


def read_pil(path: Path) -> Any:
    from PIL import Image

    picture = Image.open(path)
    picture.load()
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _read_tensor(path: Path) -> torch.Tensor:
    from torchvision.io import decode_image, read_file

    return decode_image(read_file(str(path)), mode="RGB")


def read_array(path: Path) -> np.ndarray:
    """simplejpeg, which decodes faster than OpenCV or torchvision; OpenCV for other formats."""
    import cv2
    import simplejpeg

    data = path.read_bytes()
    if data.startswith(b"\xff\xd8"):
        return simplejpeg.decode_jpeg(data, strict=False)
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)


def as_pil(array: np.ndarray) -> Any:
    from PIL import Image

    return Image.fromarray(array)


def as_tensor(array: np.ndarray) -> torch.Tensor:
    # Channels stay last in memory, as after decode_jpeg: torch resizes that layout fastest.
    return torch.from_numpy(array).movedim(-1, -3)


def _torchvision(workload: Workload, pil: bool) -> Peer:
    from torchvision.transforms import v2

    to_float = [*([v2.PILToTensor()] if pil else []), v2.ToDtype(torch.float32, scale=True)]
    pipeline = v2.Compose(workload.stages(v2, v2.InterpolationMode.BILINEAR, *to_float, inplace=True))
    return Peer(read_pil, as_pil, pipeline) if pil else Peer(_read_tensor, as_tensor, pipeline)


def _timm(workload: Workload) -> Peer:
    from timm.data import create_transform
    from torchvision import transforms

    # timm counts magnitudes to 10 and not to 30, and without p1 it skips half of the ops that it draws.
    pipeline = create_transform(
        workload.side,
        is_training=True,
        auto_augment=f"rand-m{MAGNITUDE // 3}-n{NUM_OPS}-p1-inc1",
        interpolation="bilinear",
        mean=MEAN,
        std=STD,
    )
    if not workload.resizes:
        pipeline.transforms[0] = transforms.RandomCrop(workload.side, padding=PADDING)
    pipeline.transforms[-1].inplace = True
    return Peer(read_pil, as_pil, pipeline)


def import_albumentations() -> Any:
    import albumentations
    import cv2

    cv2.setNumThreads(0)
    return albumentations


def albumentations_policy_ops() -> dict[str, list[Any]]:
    """RandAugment's 14 ops at torchvision's magnitudes. A signed op has one entry for each sign."""
    alb = import_albumentations()
    affine = partial(alb.Affine, p=1)
    jitter = partial(alb.ColorJitter, brightness=0, contrast=0, saturation=0, hue=0, p=1)
    still = (0, 0)
    signed = {
        "ShearX": (SHEAR_DEGREES, lambda by: affine(shear={"x": (by, by), "y": still})),
        "ShearY": (SHEAR_DEGREES, lambda by: affine(shear={"x": still, "y": (by, by)})),
        "TranslateX": (SHIFT, lambda by: affine(translate_percent={"x": (by, by), "y": still})),
        "TranslateY": (SHIFT, lambda by: affine(translate_percent={"x": still, "y": (by, by)})),
        "Rotate": (DEGREES, lambda by: alb.Rotate((by, by), p=1)),
        # Albumentations' "contrast" here is a plain product, which is what torchvision calls brightness.
        "Brightness": (ENHANCE, lambda by: alb.RandomBrightnessContrast(still, (by, by), p=1)),
        "Color": (ENHANCE, lambda by: jitter(saturation=(1 + by, 1 + by))),
        "Contrast": (ENHANCE, lambda by: jitter(contrast=(1 + by, 1 + by))),
        # Sharpen can't blur, but its 3x3 filter costs the same either way.
        "Sharpness": (ENHANCE, lambda by: alb.Sharpen((abs(by), abs(by)), (1, 1), p=1)),
    }
    return {name: [build(amount), build(-amount)] for name, (amount, build) in signed.items()} | {
        "Identity": [alb.NoOp()],
        "Posterize": [alb.Posterize(BITS, p=1)],
        "Solarize": [alb.Solarize((THRESHOLD / 255, THRESHOLD / 255), p=1)],
        "AutoContrast": [alb.AutoContrast(method="pil", p=1)],
        "Equalize": [alb.Equalize(p=1)],
    }


def albumentations_randaugment() -> Callable[..., dict[str, Any]]:
    choices = list(albumentations_policy_ops().values())
    # random.choice and `chain`, since OneOf and Compose take longer than many of the ops do on a small image.
    return lambda image: chain(*(random.choice(random.choice(choices)) for _ in range(NUM_OPS)))(image=image)


def chain(*ops: Any) -> Callable[..., dict[str, Any]]:
    """Albumentations' ops, one after another."""
    return lambda **data: reduce(lambda done, op: op(**done), ops, data)


def _albumentations(workload: Workload) -> Peer:
    alb, side = import_albumentations(), workload.side
    crop = [alb.RandomResizedCrop((side, side))] if workload.resizes else [alb.Pad(PADDING), alb.RandomCrop(side, side)]
    pipeline = chain(*crop, alb.HorizontalFlip(), albumentations_randaugment(), alb.Normalize(MEAN, STD))
    return Peer(read_array, _unchanged, lambda array: as_tensor(pipeline(image=array)["image"]))


def _kornia(workload: Workload) -> Peer:
    """Kornia works on whole batches of one size, and makes one choice of ops for each."""
    from kornia import augmentation
    from kornia.augmentation.auto import RandAugment

    pipeline = torch.nn.Sequential(
        augmentation.RandomCrop((workload.side, workload.side), padding=PADDING),
        augmentation.RandomHorizontalFlip(),
        RandAugment(NUM_OPS, MAGNITUDE, transformation_matrix_mode="skip"),
        augmentation.Normalize(torch.tensor(MEAN), torch.tensor(STD)),
    )
    return Peer(_read_tensor, as_tensor, augment_batch=torch.no_grad()(lambda batch: pipeline(batch / 255)))


TORCHVISION = {
    "torchvision (PIL)": partial(_torchvision, pil=True),
    "torchvision (tensors)": partial(_torchvision, pil=False),
}
LIBRARIES = {**TORCHVISION, "timm": _timm, "Albumentations": _albumentations}
BATCHED_LIBRARIES = {"Kornia": _kornia}


def empty_batch(rows: int, like: torch.Tensor) -> torch.Tensor:
    """In a DataLoader worker, shared memory, which saves a copy. Else NumPy's, which has fewer page faults."""
    if get_worker_info() is None:
        return torch.from_numpy(np.empty((rows, *like.shape), like.numpy().dtype))
    return like.new(torch.UntypedStorage._new_shared(rows * like.nbytes)).view(rows, *like.shape)


@dataclass(frozen=True)
class Batches:
    """A data set whose key is a batch's indices, so that a worker gets a whole batch in one call."""

    peer: Peer
    items: Sequence[Any]  # paths, or the peer's own images
    batch_size: int

    def __getitem__(self, indices: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        batch = None
        for row, index in enumerate(indices):
            item = self.items[index]
            image = self.peer.augment(self.peer.read(item) if isinstance(item, Path) else item)
            if batch is None:
                batch = empty_batch(len(indices), image)
            # Copying each image while it is in the CPU's cache is faster than default_collate's stacking at the end.
            batch.numpy()[row] = image.numpy()
        return self.peer.augment_batch(batch), torch.tensor(indices)

    def order(self) -> Iterable[list[int]]:
        return BatchSampler(RandomSampler(self.items), self.batch_size, drop_last=False)


def on_dataloader(batches: Batches) -> Contender:
    options = {"num_workers": WORKERS, "persistent_workers": True, "multiprocessing_context": "fork"}
    return reusing(DataLoader(batches, batch_size=None, sampler=batches.order(), **options))


def on_spdl(batches: Batches) -> Contender:
    from spdl.pipeline import PipelineBuilder

    # A pipeline for each epoch, since one that lasted would run on while another contender is timed.
    def epoch() -> Iterator[Any]:
        builder = PipelineBuilder().add_source(batches.order()).pipe(batches.__getitem__, concurrency=WORKERS)
        pipeline = builder.add_sink().build(num_threads=WORKERS)
        with pipeline.auto_stop():
            yield from pipeline

    return epoch


RUNNERS = {"DataLoader": on_dataloader} | ({"SPDL": on_spdl} if find_spec("spdl") else {})


def contenders(
    workload: Workload, data: Sequence[Any], pattern: re.Pattern[str], suffix: str = ""
) -> dict[str, Contender]:
    """Each library on each runner, if its name matches. `data` holds paths or arrays."""
    found = {}
    for library, build in (LIBRARIES if workload.resizes else LIBRARIES | BATCHED_LIBRARIES).items():
        runners = {f"{library} on {name}{suffix}": runner for name, runner in RUNNERS.items()}
        if chosen := [name for name in runners if pattern.search(name)]:
            peer = build(workload)
            items = data if isinstance(data[0], Path) else [peer.adopt(array) for array in data]
            found |= {name: runners[name](Batches(peer, items, workload.batch_size)) for name in chosen}
    return found
