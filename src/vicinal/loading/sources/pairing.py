"""Finding each image's mask by their names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# Words at either end of a name that say what a file is, and not which.
_IMAGE_WORDS = frozenset(
    "image images img imgs jpegimages sat rgb leftimg8bit training jpg jpeg png tif tiff bmp".split()  # noqa: SIM905
)
_MASK_WORDS = frozenset(
    "mask masks label labels seg segmentation segmentationclass segmentationobject gt groundtruth anno annotation "  # noqa: SIM905
    "annotations gtfine gtcoarse labelids labeltrainids instanceids color l manual1 manual2".split()
)
_ALL_WORDS = _IMAGE_WORDS | _MASK_WORDS
_SEPARATORS = re.compile(r"[_\-. ]+")


class Side(NamedTuple):
    """The images or the masks."""

    root: Path
    files: list[str]  # relative to the root
    suffix: str | None


def paired(images: Side, masks: Side, names: Iterable[str] | None) -> tuple[list[str], list[str]]:
    """The images, or those among `names`, and the one mask of each."""
    images, masks = _separated(images, masks)
    for kind, side in (("image", images), ("mask", masks)):
        if not side.files:
            ending = "" if side.suffix is None else f" whose names end in {side.suffix!r}"
            way_out = " Pass mask_suffix=, the end of their names." if kind == "mask" and not ending else ""
            raise ValueError(
                f"MaskFolder: found no {kind}s{ending} in {side.root}.{way_out if images.root == masks.root else ''}"
            )
    found, chosen = _candidates(images, masks), _chosen(images, names)
    lacking = [number for number in chosen if not found[number]]
    if lacking:
        count = f" Neither have {len(lacking) - 1:,} more of the {len(chosen):,}." if len(lacking) > 1 else ""
        problem = f"{images.root / images.files[lacking[0]]} has no mask in {masks.root}.{count}"
        way_out = "Add the masks, or pass names=, the images to use"
        if len(lacking) == len(chosen):
            way_out = f"Masks have names such as {masks.files[0]}: pass image_suffix= and mask_suffix=, the ends "
            way_out += "by which the names differ"
        raise ValueError(f"MaskFolder: {problem} {way_out}.")
    owners: dict[str, str] = {}
    for number in chosen:
        image, (mask, *others) = images.files[number], found[number]
        if others:
            problem = f"{images.root / image} has {1 + len(others)} masks: {', '.join([mask, *others[:4]])}"
            raise ValueError(f"MaskFolder: {problem}. Pass mask_suffix=, the end of the right ones' names.")
        if owners.setdefault(mask, image) != image:
            problem = f"{masks.root / mask} could be the mask of {owners[mask]} or of {image}"
            raise ValueError(f"MaskFolder: {problem}. Rename one, or pass names=, the images to use.")
    return list(owners.values()), list(owners)


def _separated(images: Side, masks: Side) -> tuple[Side, Side]:
    """Only the files with the suffix, and none as both an image and a mask."""
    image_files, mask_files = ([file for file in side.files if _has_suffix(file, side)] for side in (images, masks))
    image_root, mask_root = (os.path.join(os.path.realpath(side.root), "") for side in (images, masks))
    if image_root == mask_root:
        if masks.suffix:
            taken = set(mask_files)
        elif images.suffix:
            taken = set(mask_files) - set(image_files)
        else:
            taken = set(filter(_looks_like_mask, mask_files))
        mask_files = [file for file in mask_files if file in taken]
        image_files = [file for file in image_files if file not in taken]
    elif mask_root.startswith(image_root):
        image_files = [file for file in image_files if not (image_root + file).startswith(mask_root)]
    elif image_root.startswith(mask_root):
        mask_files = [file for file in mask_files if not (mask_root + file).startswith(image_root)]
    return images._replace(files=image_files), masks._replace(files=mask_files)


def _has_suffix(file: str, side: Side) -> bool:
    """It may include the file's ending."""
    name, suffix = file.casefold(), (side.suffix or "").casefold()
    return not suffix or name.endswith(suffix) or os.path.splitext(name)[0].endswith(suffix)


def _looks_like_mask(file: str) -> bool:
    ends = (_SEPARATORS.split(part) for part in os.path.splitext(file)[0].casefold().split(os.sep))
    return any(words[0] in _MASK_WORDS or words[-1] in _MASK_WORDS for words in ends)


def _candidates(images: Side, masks: Side) -> list[list[str]]:
    """A mask goes to the images whose names are closest to its own. Subfolders count if both sides have some."""
    nested = all(any(os.sep in file for file in side.files) for side in (images, masks))
    exact, alike, bare = (defaultdict[tuple[str, ...], list[int]](list) for _ in range(3))
    for number, file in enumerate(images.files):
        folder, stem = _parts(file, images.suffix, nested)
        forms = _trimmed(stem, _IMAGE_WORDS)
        exact[folder, stem].append(number)
        alike[_bare_folder(folder), forms[0]].append(number)
        bare[_bare_folder(folder), forms[-1]].append(number)

    def closest(folder: str, stem: str) -> list[int]:
        forms = _trimmed(stem, _IMAGE_WORDS if masks.suffix == "" else _ALL_WORDS)
        keys = ((_bare_folder(folder), form) for form in forms)
        return next((table[key] for key in keys for table in (alike, bare) if key in table), [])

    found: list[list[str]] = [[] for _ in images.files]
    for file in masks.files:
        parts = _parts(file, masks.suffix, nested)
        for number in exact.get(parts) or closest(*parts):
            found[number].append(file)
    return found


def _parts(file: str, suffix: str | None, nested: bool) -> tuple[str, str]:
    """Its folder, if that counts, and its name without the suffix and the ending."""
    folder, _, name = file.rpartition(os.sep)
    stem = os.path.splitext(name)[0]
    if suffix:
        stem = (stem if stem.casefold().endswith(suffix.casefold()) else name)[: -len(suffix)]
    return folder if nested else "", stem


@lru_cache(maxsize=64)
def _bare_folder(folder: str) -> str:
    return os.sep.join(filter(None, (_trimmed(part, _ALL_WORDS)[-1] for part in folder.split(os.sep))))


def _trimmed(name: str, ignored: frozenset[str]) -> list[str]:
    """The name's words, with ever more of the ignored ones taken from its ends."""
    words = [word for word in _SEPARATORS.split(name.casefold()) if word]
    kept = [place for place, word in enumerate(words) if word not in ignored] or [len(words), -1]
    cuts = [(start, stop) for start in range(kept[0] + 1) for stop in range(max(kept[-1] + 1, start), len(words) + 1)]
    return [" ".join(words[start:stop]) for start, stop in sorted(cuts, key=lambda cut: cut[0] - cut[1])]


def _chosen(images: Side, names: Iterable[str] | None) -> Sequence[int]:
    if names is None:
        return range(len(images.files))
    wanted = dict.fromkeys(os.path.normpath(name) for name in names)
    spellings = [
        {spelling for name in (file, os.path.basename(file)) for spelling in (name, os.path.splitext(name)[0])}
        & wanted.keys()
        for file in images.files
    ]
    unknown = wanted.keys() - set().union(*spellings)
    if unknown or not wanted:
        problem = f"has {min(unknown)!r}, which is no image in {images.root}" if unknown else "is empty"
        raise ValueError(f"MaskFolder: names= {problem}. List the images' names, with or without their endings.")
    return [number for number, matches in enumerate(spellings) if matches]
