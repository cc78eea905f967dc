"""Image files in folders."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vicinal.core.arrays import Ints
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.image.codec.reading import open_image, read
from vicinal.image.pictures import Pictures
from vicinal.loading.image_files import ImageFiles
from vicinal.loading.job import Job
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.folders import list_folder

# HEIC can't be read, and is listed so that it is refused and not passed over.
_IMAGE_ENDINGS = re.compile(r"\.(jpe?g|jpe|jfif|png|gif|bmp|tiff?|webp|avif|p[pgbn]m|jp2|tga|hei[cf])$")
_OTHER_ENDINGS = (".txt", ".json", ".xml", ".csv", ".md", ".npy", ".db", ".ini")
_SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|....ftypavif", re.DOTALL
)


class ImageFolder(FileSource):
    """A folder with one subfolder for each class, or a flat folder without labels. Pictures come upright, as RGB.

    `classes` fixes the labels' numbering: give a validation set the `.classes` of its training set.
    """

    def __init__(self, root: str | os.PathLike[str], classes: Sequence[Any] | None = None) -> None:
        self.paths, self.labels, self.classes = list_folder("ImageFolder", Path(root).expanduser(), classes, _is_image)

    def __getitem__(self, index: int) -> Any:
        """A picture and its label, so that torch's data set tools take a folder. A loader doesn't come this way."""
        picture = read(self.paths[index])
        return picture if self.labels is None else (picture, self.labels.item(index))

    def read(self, keys: Keys, job: Job) -> Samples:
        return ImageFiles(self).read(keys, job)

    def annotated(self, pictures: Pictures, keys: Keys, job: Job) -> Samples:
        return pictures

    def damaged(self, indices: Ints) -> dict[int, Exception]:
        causes: dict[int, Exception] = {}
        for index in indices.tolist():
            try:
                open_image(self.file_bytes(index)).decode_upright()
            except (OSError, ValueError) as cause:
                causes[index] = cause
        return causes


def _is_image(entry: "os.DirEntry[str]") -> bool:
    name = entry.name.lower()
    if _IMAGE_ENDINGS.search(name):
        return entry.is_file() or not os.path.exists(entry)  # a broken link is a sample that can't be read
    if name.endswith(_OTHER_ENDINGS) or not entry.is_file():
        return False
    with open(entry, "rb") as file:
        return _SIGNATURES.match(file.read(16)) is not None
