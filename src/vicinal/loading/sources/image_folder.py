"""Image files in folders."""

import copy
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.image.codec.reading import open_image, read
from vicinal.image.pictures import Pictures
from vicinal.loading.image_files import ImageFiles
from vicinal.loading.job import Job
from vicinal.loading.sources.base import Source
from vicinal.loading.sources.folders import list_folder
from vicinal.loading.sources.paths import Paths

MAX_FILE_BYTES = 2**31
# HEIC can't be read, and is listed so that it is refused and not passed over.
_IMAGE_ENDINGS = re.compile(r"\.(jpe?g|jpe|jfif|png|gif|bmp|tiff?|webp|avif|p[pgbn]m|jp2|tga|hei[cf])$")
_OTHER_ENDINGS = (".txt", ".json", ".xml", ".csv", ".md", ".npy", ".db", ".ini")
_SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|....ftypavif", re.DOTALL
)


class ImageFolder(Source):
    """A folder with one subfolder for each class, or a flat folder without labels. Pictures come upright, as RGB.

    `classes` fixes the labels' numbering: give a validation set the `.classes` of its training set.
    """

    def __init__(self, root: str | os.PathLike[str], classes: Sequence[Any] | None = None) -> None:
        self.paths, self.labels, self.classes = list_folder("ImageFolder", Path(root).expanduser(), classes, _is_image)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        """A picture and its label, so that torch's data set tools take a folder. A loader doesn't come this way."""
        picture = read(self.paths[index])
        return picture if self.labels is None else (picture, self.labels.item(index))

    def subset(self, indices: Sequence[int]) -> "ImageFolder":
        """A source of just these samples, with the same classes."""
        picks, part = np.arange(len(self))[np.asarray(indices) if len(indices) else []], copy.copy(self)
        part.paths = Paths(self.paths.root, (os.fsdecode(self.paths.relative(index)) for index in picks))
        part.labels = None if self.labels is None else self.labels[picks]
        return part

    def name(self, index: int) -> str:
        return f"{self.paths[index]} (sample {index})"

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

    def file_bytes(self, index: int) -> bytes:
        # Half the system calls of open().read(), each of which hands the GIL over.
        file = os.open(self.paths[index], os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            size = os.fstat(file).st_size
            if size > MAX_FILE_BYTES:
                raise ValueError(f"the file is larger than {MAX_FILE_BYTES // 2**30} GiB")
            parts = []
            while size > 0 and (part := os.read(file, size)):
                parts.append(part)
                size -= len(part)
            return b"".join(parts)
        finally:
            os.close(file)

    def stamps(self, indices: Ints) -> Ints:
        return np.array([_stamp(self.paths[index]) for index in indices.tolist()], np.int64)


def _is_image(entry: "os.DirEntry[str]") -> bool:
    name = entry.name.lower()
    if _IMAGE_ENDINGS.search(name):
        return entry.is_file() or not os.path.exists(entry)  # a broken link is a sample that can't be read
    if name.endswith(_OTHER_ENDINGS) or not entry.is_file():
        return False
    with open(entry, "rb") as file:
        return _SIGNATURES.match(file.read(16)) is not None


def _stamp(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return time.monotonic_ns()  # matches no entry, so the file is read, and that says why
    # A second write within one tick of the file system's clock would leave the same times, so let the tick pass.
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2
    age = time.time() - status.st_ctime
    if abs(age) < tick:
        time.sleep(tick - age)
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
