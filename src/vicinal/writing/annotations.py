"""Finding the annotations that belong to a folder of images. Copies without them would be of no use."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vicinal.core.listing import visible

_IMAGES = re.compile(r"(.*[_\- ])?(images?|imgs?|jpegimages|leftimg8bit)", re.IGNORECASE)
_MASKS = re.compile(r"(.*[_\- ])?(masks?|labels?|annotations?|gt|gtfine|segmentation(class)?s?)", re.IGNORECASE)
_MASK_STEM = re.compile(r"(.+)[_\-.](mask|label|seg|segmentation|gt)", re.IGNORECASE)
_SIDECARS = (".xml", ".txt", ".json", ".npy", ".mat", ".pts")
_COCO_KEYS = re.compile(rb'"(file_name|bbox|image_id)"\s*:')
_BYTES_LOOKED_AT = 1 << 20


def image_and_mask_folders(root: Path, images: Sequence[str]) -> tuple[str, str] | None:
    """Their names, if the root's `images` lie in just such two folders."""
    tops = sorted({file.partition(os.sep)[0] for file in images}, key=lambda name: not _IMAGES.fullmatch(name))
    return (tops[0], tops[1]) if len(tops) == 2 and _IMAGES.fullmatch(tops[0]) and _MASKS.fullmatch(tops[1]) else None


def find(root: Path, images: Sequence[str], others: Sequence[str]) -> Path | None:
    """A file or folder that seems to annotate the images. Both lists are relative to the root."""
    stems = {_stem(file) for file in images}
    for file in others:
        is_sidecar = file.lower().endswith(_SIDECARS) and _stem(file) in stems
        if is_sidecar or _is_coco(root / file):
            return root / file
    for file in images:
        if (match := _MASK_STEM.fullmatch(_stem(file))) and match[1] in stems:
            return root / file
    subfolders = defaultdict[Path, set[str]](set)
    for folder in map(Path, {os.path.dirname(file) for file in (*images, *others)}):
        for inner in (folder, *folder.parents):
            subfolders[inner.parent].add(inner.name)
    for folder, names in sorted(subfolders.items()):
        if any(map(_IMAGES.fullmatch, names)) and (masks := sorted(filter(_MASKS.fullmatch, names))):
            return root / folder / masks[0]
    return _beside(Path(os.path.abspath(root)))


def _beside(root: Path) -> Path | None:
    """As in images/ and masks/, images/train/ and labels/train/, or val2017/ and annotations/instances_val2017.json."""
    with suppress(OSError):
        for folder, rest in ((root, ""), (root.parent, root.name)):
            for entry in visible(folder.parent) if _IMAGES.fullmatch(folder.name) else ():
                if _MASKS.fullmatch(entry.name) and Path(entry, rest).is_dir():
                    return Path(entry, rest)
        for entry in visible(root.parent / "annotations"):
            if root.name in entry.name and _is_coco(Path(entry)):
                return Path(entry)
    return None


def _stem(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]


def _is_coco(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        return _COCO_KEYS.search(file.read(_BYTES_LOOKED_AT)) is not None
