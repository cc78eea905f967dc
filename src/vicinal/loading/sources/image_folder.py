"""Image files in folders."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.errors import DecodeError, RowError, SampleError, UnreadableError, cause_in_words
from vicinal.core.keys import Keys
from vicinal.core.listing import is_sample_file
from vicinal.core.samples import Samples
from vicinal.image.codec.exact import DeepFile
from vicinal.image.codec.file import ImageFile
from vicinal.image.codec.reading import decoded, open_image
from vicinal.image.codec.stored import open_stored
from vicinal.image.ops.base import ALL_DTYPES
from vicinal.image.pictures import BYTE, Pictures
from vicinal.loading.image_files import ImageFiles
from vicinal.loading.job import Job
from vicinal.loading.sources.base import Row
from vicinal.loading.sources.files import FileSource
from vicinal.loading.sources.folders import list_folder

# HEIC can't be read, and is listed so that it is refused and not passed over.
ENDINGS = (
    *("jpg", "jpeg", "jpe", "jfif", "png", "gif", "bmp", "tif", "tiff", "webp", "avif", "ppm", "pgm", "pbm", "pnm"),
    *("jp2", "tga", "heic", "heif"),
)
_OTHER_ENDINGS = (".txt", ".json", ".xml", ".csv", ".md", ".npy", ".db", ".ini")
SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|....ftypavif", re.DOTALL
)


class ImageFolder(FileSource):
    """A folder with one subfolder for each class, or a flat folder without labels. Pictures come upright, as RGB.

    `classes` fixes the labels' numbering: give a validation set the `.classes` of its training set.
    With a `dtype`, pictures keep all their channels and the numbers that they store, and .npy files count too.
    """

    dtype: np.dtype[Any] = BYTE
    are_masks = False
    mask_files: "ImageFolder | None" = None
    _is_exact = False
    _settings: Mapping[str, Any] = {}

    def __init__(
        self, root: str | os.PathLike[str], classes: Sequence[Any] | None = None, *, dtype: DTypeLike | None = None
    ) -> None:
        self._set_dtype(dtype)
        self.paths, self.labels, self.classes = list_folder("ImageFolder", Path(root), classes, self._is_sample)

    def _set_dtype(self, dtype: DTypeLike | None) -> None:
        if dtype is not None:
            self.dtype, self._is_exact = checked_dtype(self, "dtype", dtype, ALL_DTYPES), True

    def _is_sample(self, entry: "os.DirEntry[str]") -> bool:
        return is_image_or_array(entry) if self._is_exact else is_image(entry)

    def __getitem__(self, index: int) -> Any:
        """A picture and its label, so that torch's data set tools take a folder. A loader doesn't come this way."""
        index = range(len(self))[index]
        if self.target_names or self._is_exact:
            return self._row(index)
        return self._item(index, lambda data, _: decoded(data))

    def _row(self, index: int) -> Any:
        try:
            samples = Job().plan(self, (), Keys.start(0, 0, np.array([index]))).result()
        except UnreadableError as error:
            cause = error.causes[index]
            raise DecodeError(f"Cannot read {self.name(index)}: {cause_in_words(cause).rstrip('.')}.") from cause
        except RowError as cause:
            raise SampleError(f"Cannot read {self.name(index)}: {cause}") from cause
        if not samples.targets:
            return samples.copy_of(0) if self.labels is None else (samples.copy_of(0), self.labels.item(index))
        row = Row(image=samples.copy_of(0), **{name: rows.copy_of(0) for name, rows in samples.targets.items()})
        row.settings = self._settings
        return row

    def open(self, data: bytes) -> ImageFile:
        return DeepFile(open_stored(data, is_mask=False), self.dtype) if self._is_exact else open_image(data)

    def blamed(self, index: int, cause: Exception) -> Exception:
        return cause

    def picture_stamps(self, indices: Ints) -> Ints:
        return super().stamps(indices)

    def read(self, keys: Keys, job: Job) -> Samples:
        return ImageFiles(self).read(keys, job)

    def annotated(self, pictures: Pictures, keys: Keys, job: Job) -> Samples:
        return pictures

    def is_turned(self, index: int) -> bool:
        """Whether the file's EXIF orientation swaps its sides."""
        with suppress(OSError, ValueError):
            return self.open(self.file_bytes(index)).is_turned
        return False

    def damaged(self, indices: Ints) -> dict[int, Exception]:
        causes = {} if self.mask_files is None else self.mask_files.damaged(indices)
        for index in indices.tolist():
            try:
                self.open(self.file_bytes(index)).decode_upright()
            except (OSError, ValueError) as cause:
                causes[index] = self.blamed(index, cause)
        return causes


def checked_dtype(owner: object, name: str, value: Any, options: Sequence[str]) -> np.dtype[Any]:
    """NumPy's or torch's."""
    with suppress(TypeError):
        value = np.dtype(str(value).removeprefix("torch.") if "torch" in type(value).__module__ else value).name
    return np.dtype(checks.option(owner, name, value, options))


def is_image_or_array(entry: "os.DirEntry[str]") -> bool:
    return entry.name.lower().endswith(".npy") or is_image(entry)


def is_image(entry: "os.DirEntry[str]") -> bool:
    return is_sample_file(entry, ENDINGS, _OTHER_ENDINGS, SIGNATURES)
