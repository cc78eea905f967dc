"""Folders with masks, COCO files, and comparing loaders' targets."""

import io
import json

import numpy as np
from PIL import Image

from support import folders, jpegs
from support.epochs import make

PARTS = ("inputs", "masks", "boxes", "box_labels", "keypoints")


def encoded(array, kind="PNG", palette=None, **options):
    picture, stream = Image.fromarray(array), io.BytesIO()
    if palette is not None:
        picture.putpalette(palette)
    picture.save(stream, kind, **options)
    return stream.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


def regions(height, width, seed, ids=(0, 1, 2, 7, 255), dtype=np.uint8):
    coarse = np.random.default_rng(seed).choice(ids, (height // 9 + 1, width // 13 + 1))
    return coarse.repeat(9, 0).repeat(13, 1)[:height, :width].astype(dtype)


def _photo(number, height, width):
    """Of that size once it is upright."""
    orientation = 1 + number % 8
    stored = (width, height) if orientation > 4 else (height, width)
    return jpegs.encode(jpegs.scene(*stored, number), quality=96, orientation=orientation)


def mask_folders(root, count):
    """Returns the masks."""
    masks = [regions(100 + number, 140 - number, number) for number in range(count)]
    for number, mask in enumerate(masks):
        folders.write(root / "images" / f"{number:03}.jpg", _photo(number, *mask.shape))
        palette = list(range(255, -1, -1)) * 3 if number % 2 else None
        folders.write(root / "masks" / f"{number:03}.png", encoded(mask, palette=palette))
    return masks


def coco(root, count):
    """Returns the document. Image n has n % 4 objects."""
    rng, images, annotations = np.random.default_rng(0), [], []
    for number in range(count):
        height, width = 100 + number, 140 - number
        folders.write(root / "images" / f"{number:03}.jpg", _photo(number, height, width))
        images.append({"id": 900 - number, "file_name": f"{number:03}.jpg", "height": height, "width": width})
        for _ in range(number % 4):
            corners = (rng.random((5, 2)) * (width, height)).round(2)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": 900 - number,
                    "category_id": int(rng.choice([1, 5, 90])),
                    "bbox": [*corners.min(axis=0), *np.ptp(corners, axis=0).round(2)],
                    "segmentation": [corners.reshape(-1).tolist()],
                    "keypoints": [value for x, y in corners[:3].tolist() for value in (int(x), int(y), 2)],
                    "iscrowd": 0,
                }
            )
    points = ["nose", "left_eye", "right_eye"]
    categories = [{"id": id, "name": name, "keypoints": points} for id, name in [(1, "owl"), (5, "cat"), (90, "bee")]]
    document = {"images": images, "annotations": annotations[::-1], "categories": categories}
    (root / "coco.json").write_text(json.dumps(document))
    return document


def samples(source, pipeline=None, **options):
    """One epoch's samples in index order, each as a dict of its parts."""
    found = {}
    for batch in make(source, pipeline, **{"stack": False} | options):
        for row, index in enumerate(batch.indices.tolist()):
            found[index] = {name: getattr(batch, name)[row] for name in PARTS if getattr(batch, name) is not None}
    return [found[index] for index in sorted(found)]


def fingerprint(loader, views=False):
    """One epoch's samples in the order in which they come, as bytes."""
    found = []
    for batch in loader:
        parts = [part for name in PARTS if (part := getattr(batch, name)) is not None]
        parts = [view for part in parts for view in part] if views else parts
        found += [[(part[row].shape, part[row].tobytes()) for part in parts] for row in range(len(batch.indices))]
    assert found
    return found
