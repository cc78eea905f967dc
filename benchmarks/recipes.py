"""Whole recipes from files, with no cache: segmentation and detection against Albumentations, DeiT against timm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import vicinal as vc
from benchmarks import annotations, harness, peers
from benchmarks.workloads import MEAN, STD, files, photo_folder, scratch
from vicinal import image
from vicinal.image.presets import PRESETS

TARGET = 1.5
SAMPLES, BATCH_SIZE, TARGETS_BATCH_SIZE = 2000, 64, 16
# DeepLab's on VOC: half to twice the usual size, and a crop.
SHORT_SIDES, CROP = list(range(192, 769, 64)), 321
# As YOLO's without its mosaic: a letterbox, then a random scale and shift.
CANVAS, GREY, SCALE, SHIFT = 416, 114, (0.5, 1.5), 0.1
JITTER = {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}


@dataclass
class Data:
    photos: Path
    folder: Path  # for the annotations

    @cached_property
    def paths(self) -> list[Path]:
        return files(self.photos)

    @cached_property
    def coco(self) -> dict[str, Any]:
        """Written, with the masks, when it is first needed."""
        return annotations.write(self.photos, self.paths, self.folder)


@dataclass(frozen=True)
class WithTargets(peers.Batches):
    """`items` are pairs of a path and its annotation. The peer's `augment` takes both, and gives both back."""

    def __getitem__(self, indices: list[int]) -> tuple[torch.Tensor, Any]:
        batch, targets = None, []
        for row, index in enumerate(indices):
            path, annotation = self.items[index]
            picture, target = self.peer.augment(self.peer.read(path), annotation)
            if batch is None:
                batch = peers.empty_batch(len(indices), picture)
            batch.numpy()[row] = picture.numpy()
            targets.append(target)
        if targets[0].dtype == np.uint8:
            masks = peers.empty_batch(len(targets), torch.from_numpy(targets[0].copy()))
            np.stack(targets, out=masks.numpy())
            return batch, masks
        # One tensor crosses between processes faster than many.
        return batch, (torch.from_numpy(np.concatenate(targets)), [len(target) for target in targets])


def _albumentations(augment: Callable[..., Any], items: Sequence[Any]) -> peers.Batches:
    return WithTargets(peers.Peer(peers.read_array, peers.as_tensor, augment), items, TARGETS_BATCH_SIZE)


def _endings(alb: Any, jitters: bool) -> tuple[list[vc.Op], list[Any]]:
    ours = [image.RandomHorizontalFlip(), *[image.ColorJitter(**JITTER)] * jitters, image.ToTensor()]
    theirs = [alb.HorizontalFlip(), *[alb.ColorJitter(**JITTER, p=1)] * jitters]
    return [*ours, image.Normalize(MEAN, STD)], [*theirs, alb.Normalize(MEAN, STD)]


def segmentation(data: Data, jitters: bool) -> tuple[Any, vc.Op, str, peers.Batches]:
    import cv2

    alb = peers.import_albumentations()
    assert data.coco
    ours = [image.RandomShortestSize(SHORT_SIDES), image.RandomCrop(CROP, pad_if_needed=True)]
    our_end, their_end = _endings(alb, jitters)
    theirs = peers.chain(
        alb.SmallestMaxSize(SHORT_SIDES),
        alb.RandomCrop(CROP, CROP, pad_if_needed=True, fill_mask=annotations.BORDER),
        *their_end,
    )

    def augment(picture: np.ndarray, mask_path: str) -> tuple[torch.Tensor, np.ndarray]:
        done = theirs(image=picture, mask=cv2.imread(mask_path, cv2.IMREAD_UNCHANGED))
        return peers.as_tensor(done["image"]), done["mask"]

    items = [(path, str(annotations.mask_path(data.folder, path))) for path in data.paths]
    source = vc.MaskFolder(data.photos, data.folder / "masks", mask_fill=annotations.BORDER)
    return source, vc.Compose([*ours, *our_end]), "Albumentations", _albumentations(augment, items)


def detection(data: Data, jitters: bool) -> tuple[Any, vc.Op, str, peers.Batches]:
    alb = peers.import_albumentations()
    ours = [image.Letterbox(CANVAS, fill=GREY), image.RandomAffine(0, (SHIFT, SHIFT), SCALE, None, "bilinear", GREY)]
    our_end, their_end = _endings(alb, jitters)
    theirs = peers.chain(
        alb.LongestMaxSize(CANVAS),
        alb.PadIfNeeded(CANVAS, CANVAS, fill=GREY),
        alb.Affine(SCALE, (-SHIFT, SHIFT), keep_ratio=True, fill=GREY, p=1),
        *their_end,
    )

    def augment(picture: np.ndarray, boxes: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
        done = theirs(image=picture, bboxes=boxes)
        boxes = np.array(done["bboxes"], np.float32).reshape(-1, 5)
        boxes[:, :4] = boxes[:, :4].clip(0, 1) * CANVAS
        return peers.as_tensor(done["image"]), boxes[(boxes[:, 2:4] > boxes[:, :2]).all(axis=1)]

    # In Albumentations' own form, which spares it Compose's conversions and checks: shares of the sides, and a label.
    rows: list[list[Any]] = [[] for _ in data.paths]
    for entry in data.coco["annotations"]:
        (left, top, width, height), picture = entry["bbox"], data.coco["images"][entry["image_id"]]
        corners = np.divide([left, top, left + width, top + height], [picture["width"], picture["height"]] * 2)
        rows[entry["image_id"]].append([*corners, entry["category_id"]])
    items = [(path, np.array(boxes, np.float32)) for path, boxes in zip(data.paths, rows, strict=True)]
    source = vc.Coco(data.photos, data.folder / "coco.json")
    return source, vc.Compose([*ours, *our_end]), "Albumentations", _albumentations(augment, items)


def deit(data: Data) -> tuple[Any, vc.Op, str, peers.Batches]:
    from timm.data import Mixup, create_transform

    policy = {"auto_augment": "rand-m9-mstd0.5-inc1", "interpolation": "bicubic", "re_prob": 0.25, "re_mode": "pixel"}
    transform, mixup = create_transform(224, is_training=True, **policy), Mixup(0.8, 1.0, label_smoothing=0.1)
    transform.transforms[-2].inplace = True

    def mixed(batch: torch.Tensor) -> torch.Tensor:
        return mixup(batch, torch.arange(len(batch)))[0] if len(batch) % 2 == 0 else batch

    peer = peers.Peer(peers.read_pil, peers.as_pil, transform, mixed)
    return vc.ImageFolder(data.photos), PRESETS["deit"], "timm", peers.Batches(peer, data.paths, BATCH_SIZE)


# Colour jitter takes most of Albumentations' time, so it could hide what masks and boxes cost.
RECIPES = {
    "Segmentation": partial(segmentation, jitters=True),
    "Segmentation, geometry only": partial(segmentation, jitters=False),
    "Detection": partial(detection, jitters=True),
    "Detection, geometry only": partial(detection, jitters=False),
    "DeiT": deit,
}


def main() -> None:
    options = harness.parser(__doc__, SAMPLES).parse_args()
    with photo_folder(options.data, options.samples) as photos, scratch() as folder:
        data = Data(photos, folder)
        for name, build in harness.matching(options.rows, RECIPES).items():
            source, pipeline, library, batches = build(data)
            settings = {"batch_size": batches.batch_size, "shuffle": True, "seed": 0, "threads": harness.WORKERS}
            ours = {"vicinal": harness.reusing(vc.Loader(source, pipeline, cache="none", **settings))}
            runners = {f"{library} on {runner}": start for runner, start in peers.RUNNERS.items()}
            theirs = {label: start(batches) for label, start in harness.matching(options.peers, runners).items()}
            timings = harness.race(ours, theirs, epochs=options.epochs)
            harness.compare(f"{name}: {len(data.paths):,} JPEG files", timings, theirs, {"vicinal": TARGET})


if __name__ == "__main__":
    main()
