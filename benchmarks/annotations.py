"""Masks and a COCO file for photos that have none, with about as many objects and corners as COCO's have."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

CLASSES, BORDER = 80, 255
_MEAN_OBJECTS, _CORNERS = 7.3, 30


def objects(rng: np.random.Generator, width: int, height: int) -> list[dict[str, Any]]:
    """Ragged blobs, the largest first. Their sides run from 4% to 90% of the picture's."""
    found = []
    for share in sorted(np.geomspace(0.04, 0.9, 100)[rng.integers(0, 100, rng.geometric(1 / _MEAN_OBJECTS))])[::-1]:
        angles = np.sort(rng.uniform(0, 2 * np.pi, _CORNERS))
        reach = 1 + 0.3 * np.sin(rng.integers(2, 6) * angles) + rng.normal(0, 0.08, _CORNERS)
        offsets = (reach * [np.cos(angles), np.sin(angles)]).T * share / 2 * rng.uniform(0.6, 1, 2)
        corners = ((rng.uniform(0.1, 0.9, 2) + offsets).clip(0, 1) * (width, height)).round(2)
        found.append(
            {
                "category_id": int(rng.integers(1, CLASSES + 1)),
                "bbox": [*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).round(2).tolist()],
                "segmentation": [corners.reshape(-1).tolist()],
                "iscrowd": 0,
            }
        )
    return found


def write(photos: Path, paths: list[Path], folder: Path) -> dict[str, Any]:
    """Write `masks/` with grey PNGs, whose objects have borders as in VOC, and `coco.json`. Returns the latter."""
    rng, images, annotations = np.random.default_rng(0), [], []
    for number, path in enumerate(paths):
        with Image.open(path) as photo:
            width, height = photo.size[:: -1 if photo.getexif().get(274, 1) > 4 else 1]
        mask, own = Image.new("L", (width, height)), objects(rng, width, height)
        for entry in own:
            ImageDraw.Draw(mask).polygon(entry["segmentation"][0], entry["category_id"], BORDER)
            annotations.append({"id": len(annotations), "image_id": number, **entry})
        mask_path(folder, path).parent.mkdir(parents=True, exist_ok=True)
        mask.save(mask_path(folder, path))
        images.append({"id": number, "file_name": str(path.relative_to(photos)), "width": width, "height": height})
    categories = [{"id": number, "name": str(number)} for number in range(1, CLASSES + 1)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "coco.json").write_text(json.dumps(document))
    return document


def mask_path(folder: Path, photo: Path) -> Path:
    return folder / "masks" / photo.parent.name / f"{photo.stem}.png"
