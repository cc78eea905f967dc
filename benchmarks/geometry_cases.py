"""The ops that move, erase or mix pixels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from kornia import augmentation as kornia
from PIL import Image
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from benchmarks import peers
from benchmarks.cases import BICUBIC, BILINEAR, BOXES, Case, alike
from benchmarks.peers import DEGREES, SHEAR_DEGREES, SHIFT, SLOPE
from benchmarks.workloads import PADDING
from vicinal import image

CLASSES = 1000


def cases(side: int) -> dict[str, Case]:
    return _crops(side) | _resizes(side) | _turns() | _warps(side) | _covers(side)


def _others(albumentations: Any = None, kornia: Any = None, **fields: Any) -> dict[str, Any]:
    return {"albumentations": albumentations, "kornia": kornia, **fields}


def _crops(side: int) -> dict[str, Case]:
    alb, half = peers.import_albumentations(), side // 2
    padded_crop = peers.chain(alb.Pad(PADDING), alb.RandomCrop(side, side))
    reflected = alb.Pad(side // 8, border_mode=cv2.BORDER_REFLECT_101)
    least = side + side // 4
    return {
        **alike(
            "RandomCrop", side, padding=PADDING, peers=_others(padded_crop, kornia.RandomCrop((side, side), PADDING))
        ),
        **alike("CenterCrop", half, peers=_others(alb.CenterCrop(half, half), kornia.CenterCrop(half))),
        **alike("Pad", side // 8, peers=_others(alb.Pad(side // 8))),
        **alike("Pad", side // 8, padding_mode="reflect", label="reflect", peers=_others(reflected)),
        "PadIfNeeded": Case(
            image.PadIfNeeded(least, least), None, alb.PadIfNeeded(least, least), kornia.PadTo((least, least))
        ),
        **alike("RandomZoomOut", side_range=(1, 2), p=1),
        **alike("RandomIoUCrop", peers={"targets": "boxes"}),
        # Albumentations gets its boxes in the form that it works in, and is spared its Compose's checks.
        "BBoxSafeRandomCrop": Case(
            image.BBoxSafeRandomCrop(), None, partial(alb.BBoxSafeRandomCrop(), bboxes=BOXES), targets="boxes"
        ),
        "SanitizeBoundingBoxes": Case(
            image.SanitizeBoundingBoxes(), v2.SanitizeBoundingBoxes(labels_getter=None), targets="boxes"
        ),
    }


def _resizes(side: int) -> dict[str, Case]:
    alb, half, most = peers.import_albumentations(), side // 2, side * 3 // 4
    cubic = {"interpolation": cv2.INTER_CUBIC}
    letterbox = peers.chain(alb.LongestMaxSize(most), alb.PadIfNeeded(most, side, fill=114))
    sides = [half, most, side + half]
    return {
        **alike(
            "RandomResizedCrop",
            half,
            peers=_others(alb.RandomResizedCrop((half, half)), kornia.RandomResizedCrop((half, half))),
        ),
        **alike(
            "RandomResizedCrop",
            half,
            interpolation=BICUBIC,
            label="bicubic",
            peers=_others(alb.RandomResizedCrop((half, half), **cubic)),
        ),
        **alike("Resize", half, peers=_others(alb.Resize(half, half), kornia.Resize((half, half)))),
        **alike("Resize", most, interpolation=BICUBIC, label="bicubic", peers=_others(alb.Resize(most, most, **cubic))),
        **alike("ScaleJitter", (side, side), peers=_others(alb.RandomScale((-0.9, 1), p=1))),
        **alike("RandomResize", half, 2 * side, peers=_others(alb.RandomScale((-0.5, 1), p=1))),
        "RandomScale": Case(image.RandomScale(p=1), None, alb.RandomScale(p=1)),
        **alike("RandomShortestSize", sides, peers=_others(alb.SmallestMaxSize(sides))),
        "Letterbox": Case(image.Letterbox((most, side)), albumentations=letterbox),
    }


def _turns() -> dict[str, Case]:
    alb = peers.import_albumentations()
    return {
        **alike("RandomHorizontalFlip", p=1, peers=_others(alb.HorizontalFlip(p=1), kornia.RandomHorizontalFlip(1))),
        **alike("RandomVerticalFlip", p=1, peers=_others(alb.VerticalFlip(p=1), kornia.RandomVerticalFlip(1))),
        "Transpose": Case(
            image.Transpose(1),
            None,
            alb.Transpose(p=1),
            pillow=lambda picture: picture.transpose(Image.Transpose.TRANSPOSE),
        ),
        "RandomRotate90": Case(image.RandomRotate90(), None, alb.RandomRotate90(p=1), pillow=_quarter_turns),
    }


def _quarter_turns(picture: Any) -> Any:
    return picture.rotate(90 * np.random.randint(4), expand=True)


def _warps(side: int) -> dict[str, Case]:
    alb, theirs = (
        peers.import_albumentations(),
        {name: ops[0] for name, ops in peers.albumentations_policy_ops().items()},
    )

    def affine(translate: tuple[int, int] = (0, 0), shear: tuple[float, float] = (0, 0)) -> Callable[[Any], Any]:
        geometry = {"angle": 0, "translate": list(translate), "scale": 1, "shear": list(shear), "center": [0, 0]}
        return partial(functional.affine, interpolation=BILINEAR, **geometry)

    fixed = [
        (image.ShearX(SLOPE, "bilinear"), affine(shear=(SHEAR_DEGREES, 0))),
        (image.ShearY(SLOPE, "bilinear"), affine(shear=(0, SHEAR_DEGREES))),
        (image.TranslateX(fraction=SHIFT, interpolation="bilinear"), affine(translate=(int(SHIFT * side), 0))),
        (image.TranslateY(fraction=SHIFT, interpolation="bilinear"), affine(translate=(0, int(SHIFT * side)))),
        (image.Rotate(DEGREES, "bilinear"), partial(functional.rotate, angle=DEGREES, interpolation=BILINEAR)),
    ]
    ranges = 20, (0.1, 0.1), (0.8, 1.2), 10
    their_affine = partial(
        alb.Affine, scale=(0.8, 1.2), translate_percent=(-0.1, 0.1), rotate=(-20, 20), shear=(-10, 10), p=1
    )
    return {
        **{(name := type(ours).__name__): Case(ours, vision, theirs[name]) for ours, vision in fixed},
        **alike(
            "RandomRotation",
            45,
            peers=_others(alb.Rotate(45, cv2.INTER_NEAREST, p=1), kornia.RandomRotation(45, "nearest", p=1)),
        ),
        **alike("RandomAffine", *ranges, BILINEAR, peers=_others(their_affine(), kornia.RandomAffine(*ranges, p=1))),
        "RandomAffine, bicubic": Case(
            image.RandomAffine(*ranges, BICUBIC),
            None,
            their_affine(interpolation=cv2.INTER_CUBIC),
            pillow=v2.RandomAffine(*ranges, BICUBIC),
        ),
        "RandomAffine, reflect": Case(
            image.RandomAffine(*ranges, BILINEAR, padding_mode="reflect"),
            None,
            their_affine(border_mode=cv2.BORDER_REFLECT_101),
        ),
        **alike("RandomPerspective", p=1, peers=_others(alb.Perspective(p=1), kornia.RandomPerspective(p=1))),
        **alike(
            "ElasticTransform",
            peers=_others(alb.ElasticTransform(25, 5, approximate=True, p=1), kornia.RandomElasticTransform(p=1)),
        ),
    }


def _covers(side: int) -> dict[str, Case]:
    alb, quarter = peers.import_albumentations(), side // 4
    dropout = alb.CoarseDropout((1, 1), (quarter, quarter), (quarter, quarter), p=1)
    mosaic, others = (
        alb.Mosaic((2, 2), (side, side), (side, side), p=1),
        [{"image": np.zeros((side, side, 3), np.uint8)}] * 3,
    )
    mixing = {"num_classes": CLASSES, "peers": {"targets": "labels"}}
    return {
        **alike("RandomErasing", 1, peers=_others(alb.Erasing(p=1), kornia.RandomErasing(p=1), takes_pil=False)),
        "Cutout": Case(image.Cutout(quarter), None, dropout),
        "MixUp": Case(image.MixUp(num_classes=CLASSES), _on_floats(v2.MixUp(num_classes=CLASSES)), targets="labels"),
        **alike("CutMix", **mixing),
        "Mosaic": Case(image.Mosaic(), None, partial(mosaic, mosaic_metadata=others), kornia.RandomMosaic(p=1)),
    }


def _on_floats(op: Any) -> Callable[..., Any]:
    """torchvision's MixUp takes no bytes."""
    return lambda batch, labels: op(batch.to(torch.float32), labels)
