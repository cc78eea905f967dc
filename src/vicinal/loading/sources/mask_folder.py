"""A folder of images beside a folder of their masks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError, cause_in_words
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.core.targets import checked_settings
from vicinal.image.codec.exact import Ids, MaskFile
from vicinal.image.codec.file import ImageFile
from vicinal.image.codec.stored import dtype_by_start, open_stored
from vicinal.image.pictures import BYTE, Pictures
from vicinal.loading.job import Job
from vicinal.loading.sources.folders import all_files, checked_folder
from vicinal.loading.sources.image_folder import ImageFolder, checked_dtype, is_image_or_array
from vicinal.loading.sources.pairing import Side, paired
from vicinal.loading.storage.paths import Paths
from vicinal.loading.storage.places import Places

_MASK_DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float32", "float64", "bool")
Colour = int | Sequence[int]


class MaskFolder(ImageFolder):
    """Images, each with the mask of its name. A batch has them as `.inputs` and `.masks`.

    `names` picks some images. `image_suffix` and `mask_suffix` are the ends of the files' names, where those can't be
    guessed. Masks hold ids, unless `colors` gives each id's colour, or `threshold` the level from which a pixel is 1.
    """

    target_names = ("masks",)
    mask_files: "_MaskFiles"

    def __init__(
        self,
        images: str | os.PathLike[str],
        masks: str | os.PathLike[str],
        mask_fill: float | None = None,
        *,
        names: Iterable[str] | None = None,
        image_suffix: str | None = None,
        mask_suffix: str | None = None,
        colors: Sequence[Colour] | Mapping[Any, int] | None = None,
        threshold: float | None = None,
        mask_dtype: DTypeLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self._set_dtype(dtype)
        self._settings, self.classes = checked_settings(self, {"mask_fill": mask_fill}), []
        for name, suffix in (("image_suffix", image_suffix), ("mask_suffix", mask_suffix)):
            if not isinstance(suffix, str | None):
                checks.refuse(self, name, "text", suffix, TypeError)
        if isinstance(names, str | os.PathLike):
            checks.refuse(self, "names", "a list, such as Path(file).read_text().split()", names, TypeError)
        if colors is not None and threshold is not None:
            raise ValueError("MaskFolder: pass colors or threshold, not both")
        colours = None if colors is None else self._checked_colours(colors)
        threshold = None if threshold is None else checks.number(self, "threshold", threshold)

        image_root, mask_root = (checked_folder("MaskFolder", root) for root in (images, masks))
        image_files, mask_files = paired(
            Side(image_root, all_files(image_root, self._is_sample), image_suffix),
            Side(mask_root, all_files(mask_root, is_image_or_array), mask_suffix),
            None if names is None else map(str, names),
        )
        self.paths = Paths(str(image_root), image_files)
        self.mask_files = _MaskFiles(Paths(str(mask_root), mask_files), Ids(BYTE, colours, threshold))
        self.mask_files.set_dtype(self._checked_mask_dtype(mask_dtype, colours, threshold))

    @property
    def mask_paths(self) -> Places:
        return self.mask_files.paths

    @property
    def mask_dtype(self) -> np.dtype[Any]:
        return self.mask_files.dtype

    def _checked_colours(self, colors: Any) -> dict[int, int]:
        table: dict[int, int] = {}
        listed = [(colour, number) for number, colour in enumerate(checks.listed(colors))]
        for colour, number in colors.items() if isinstance(colors, Mapping) else listed:
            levels = [checks.whole_number(self, "a level in colors", level, 0, 255) for level in checks.listed(colour)]
            key = int.from_bytes(levels * 3 if len(levels) == 1 else levels)
            if len(levels) not in (1, 3) or key in table:
                checks.refuse(self, "each of colors", "a grey level or (red, green, blue), and come once", colour)
            table[key] = checks.whole_number(self, "an id in colors", number, -(2**31), 2**31 - 1)
        if not table:
            checks.refuse(self, "colors", "at least one colour", colors)
        return table

    def _checked_mask_dtype(self, given: Any, colours: dict[int, int] | None, threshold: float | None) -> np.dtype[Any]:
        numbers = [self._settings.get("mask_fill", 0), *(colours or {}).values()]
        if given is None:
            return holding(numbers, BYTE if colours or threshold is not None else self.mask_files.widest_dtype())
        dtype = checked_dtype(self, "mask_dtype", given, _MASK_DTYPES)
        if holding(numbers, dtype) != dtype:
            checks.refuse(self, "mask_dtype", "one that holds mask_fill and the ids in colors", given)
        return dtype

    def _keep_only(self, picks: Ints) -> None:
        super()._keep_only(picks)
        self.mask_files = self.mask_files.subset(picks.tolist())

    def stamps(self, indices: Ints) -> Ints:
        return super().stamps(indices) + 3 * self.mask_files.stamps(indices)

    def annotated(self, pictures: Pictures, keys: Keys, job: Job) -> Samples:
        masks: Any = pictures.targets["masks"]
        differing = (masks.table[:, :2] != pictures.table[:, :2]).any(axis=1)
        if differing.any():
            row = int(differing.argmax())
            raise RowError(self._mismatch(keys.indices.item(row), masks.table[row], pictures.table[row]), row)
        return pictures.beside(pictures.targets, self._settings)

    def _mismatch(self, index: int, mask: Ints, picture: Ints) -> str:
        sizes = f"{mask[1]}x{mask[0]}, but its picture is {picture[1]}x{picture[0]}"
        problem, way_out = f"its mask {self.mask_paths[index]} is {sizes}.", "Give a mask of the picture's size."
        if mask[:2].tolist() == picture[1::-1].tolist():
            if self.mask_files.is_turned(index):
                way_out = "The mask is turned by an EXIF orientation of its own. Remove that tag."
            elif self.is_turned(index):
                way_out = "The picture is turned upright by its EXIF orientation, and targets must be in that frame. "
                way_out += "Turn the mask too, or remove the picture's tag."
            else:
                way_out = "Its sides are the picture's, swapped, as if one had lost its EXIF orientation. Turn one."
        return f"{problem} {way_out}"


def holding(numbers: Sequence[float], dtype: np.dtype[Any]) -> np.dtype[Any]:
    """`dtype`, or the narrowest one that also holds these numbers."""
    for number in numbers if dtype.kind != "f" else ():
        lowest, highest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if number != int(number) or not -(2**63) <= number < 2**63:
            return np.result_type(dtype, np.float32)
        if not lowest <= number <= highest:
            dtype = np.result_type(dtype, np.min_scalar_type(int(number)))
    return dtype


class _MaskFiles(ImageFolder):
    are_masks = True

    def __init__(self, paths: Paths, ids: Ids) -> None:
        self.paths, self._ids = paths, ids

    def set_dtype(self, dtype: np.dtype[Any]) -> None:
        self.dtype, self._ids = dtype, self._ids._replace(dtype=dtype)

    def widest_dtype(self) -> np.dtype[Any]:
        """From every file's header. A file that can't be read is left for the epoch to report."""
        dtypes = {BYTE}
        for index, path in enumerate(self.paths):
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                dtype = dtype_by_start(file.read(32))
                dtypes.add(self._stored_dtype(index) if dtype is None else dtype)
        widest = np.result_type(*dtypes)
        return widest if widest.name in _MASK_DTYPES else np.dtype(np.float32 if widest.kind == "f" else np.int64)

    def _stored_dtype(self, index: int) -> np.dtype[Any]:
        try:
            stored = open_stored(self.file_bytes(index), is_mask=True)
            self._ids.check(stored)
        except RowError as cause:
            raise ValueError(f"MaskFolder: cannot use the mask {self.paths[index]}: {cause}") from None
        except ValueError:
            return BYTE
        return stored.dtype

    def open(self, data: bytes) -> ImageFile:
        return MaskFile(open_stored(data, is_mask=True), self._ids)

    def blamed(self, index: int, cause: Exception) -> Exception:
        is_misuse = isinstance(cause, RowError)
        problem = f"its mask {self.paths[index]}: {cause if is_misuse else cause_in_words(cause)}"
        error = RowError(problem) if is_misuse else ValueError(problem)
        error.__cause__ = cause
        return error
