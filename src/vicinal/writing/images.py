"""Folders of images, alone or with their masks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.core.compose import Compose
from vicinal.core.errors import RowError, cause_in_words
from vicinal.core.op import Op
from vicinal.image.ops.floats import Normalize, ToTensor
from vicinal.loading.sources.folders import lone_classes
from vicinal.loading.sources.image_folder import ImageFolder
from vicinal.loading.sources.mask_folder import MaskFolder
from vicinal.writing import image_formats
from vicinal.writing.files import Decoded, Encoded, Files, Part
from vicinal.writing.recipe import Recipe, Result, Sample

_WAY_OUT = re.compile(r"(?<=\.) (?=Pass|Add|Rename|Masks have)")  # which names arguments that only the source has


class Images(Files):
    @classmethod
    def of(cls, recipe: Recipe, path: Path) -> "Images":
        """From a folder that `ImageFolder` takes, or one file."""
        if not path.is_dir():
            return cls(_without_floats(recipe), path, [Part(path.parent, [path.name])])
        folder = ImageFolder(path, lone_classes(path))
        return cls(_without_floats(recipe), path, [Part.of(path, folder.paths)], folder.classes)

    @classmethod
    def with_masks(cls, recipe: Recipe, images: Path, masks: Path, names: tuple[str, str]) -> "Images":
        """`names` are those of the output's two folders."""
        # The source only pairs the files. With a threshold it takes masks of any format, and reads none.
        try:
            pairs = MaskFolder(images, masks, threshold=1)
        except ValueError as cause:
            problem = _WAY_OUT.split(str(cause).removeprefix("MaskFolder: "))[0]
            raise ValueError(f"{problem} Give each image one mask of its name, such as a.png for a.jpg.") from cause
        parts = [Part.of(images, pairs.paths, names[0]), Part.of(masks, pairs.mask_paths, names[1], "mask_")]
        return cls(_without_floats(recipe), images, parts)

    def decode(self, files: Sequence[bytes], index: int) -> Decoded:
        pixels, form = image_formats.read_picture(files[0])
        if len(files) == 1:
            return Decoded(Sample(pixels), [form])
        try:
            mask, mask_form = image_formats.read_mask(files[1])
        except ValueError as cause:
            raise ValueError(f"its mask {self.parts[1].path(index)}: {cause_in_words(cause)}") from cause
        return Decoded(Sample(pixels, mask), [form, mask_form])

    def encode(self, result: Result, original: Decoded) -> Sequence[Encoded]:
        dtype = original.sample.input.dtype
        pixels = as_levels(result.input, self.recipe.op, dtype)
        if pixels.dtype != dtype:
            raise ValueError(f"the pipeline gives {pixels.dtype}, and the file holds {dtype}")
        return list(map(image_formats.encoded, (pixels, result.mask), original.form))

    def why_refused(self, cause: RowError, original: Decoded) -> str:
        if not original.form[0].is_exact:
            return str(cause)
        return f"{cause} Copies keep a file's depth and channels; crops, flips, warps, blur and noise take any."


def _without_floats(recipe: Recipe) -> Recipe:
    """Without the last stages, if they only make floats. No op before them draws differently for that."""
    stages = list(recipe.op.stages)
    while stages and isinstance(stages[-1], ToTensor | Normalize):
        stages.pop()
    return replace(recipe, op=Compose(stages))


def as_levels(sample: Any, pipeline: Op, dtype: Any = np.uint8) -> Any:
    """A pipeline's output with channels last, as the `dtype` that went in: `Normalize` and `ToTensor` undone."""
    for op in reversed(list(pipeline.walk())):
        if isinstance(op, Normalize):
            sample = sample * np.reshape(op.std, (-1, 1, 1)) + np.reshape(op.mean, (-1, 1, 1))
        elif isinstance(op, ToTensor):
            sample = np.moveaxis(sample, 0, -1)
            if np.dtype(dtype).kind != "f":
                lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
                sample = np.rint(np.clip(sample * np.float64(highest), lowest, highest))
            sample = sample.astype(dtype)
    return sample
