"""From levels to the floats that a model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.samples import Listed, Samples, Stacked
from vicinal.image.ops.base import AnyPixels
from vicinal.image.output import Output, Rescaling


@dataclass(frozen=True)
class ToTensor(AnyPixels):
    """Give floats, channels first, with the highest level at 1. `dtype` is "float32" or "float16"."""

    dtype: Any = "float32"
    changes_dtype = True
    other_draws = ()

    def __post_init__(self) -> None:
        name = getattr(self.dtype, "__name__", str(self.dtype)).removeprefix("torch.")
        self._set(dtype=checks.option(self, "dtype", name, ("float32", "float16")))

    def convert(self, output: Output, channels: Ints) -> Output:
        return Output(output.source, np.dtype(self.dtype), True, True, None, int(channels.max()))


@dataclass(frozen=True)
class Normalize(Rescaling):
    """Give `(value - mean) / std` for each channel. It follows `ToTensor`. The input never changes, even `inplace`."""

    mean: Sequence[float]
    std: Sequence[float]
    inplace: bool = False
    other_draws = ()

    def __post_init__(self) -> None:
        mean = tuple(checks.number(self, "mean", value, -1e9, 1e9) for value in checks.listed(self.mean))
        std = tuple(checks.number(self, "std", value, 1e-7, 1e9) for value in checks.listed(self.std))
        if not mean or not std or len({len(mean), len(std)} - {1}) > 1:
            checks.refuse(self, "mean and std", "one number, or one for each channel", (mean, std))
        self._set(mean=mean, std=std, inplace=checks.flag(self, "inplace", self.inplace))

    def convert(self, output: Output, channels: Ints) -> Output:
        """Right after `ToTensor`, both take one pass."""
        given = max(len(self.mean), len(self.std))
        if given > 1 and (channels != given).any():
            row = int((channels != given).argmax())
            self._check_channels(int(channels[row]), row)
        return output._replace(rescaling=self)

    def apply(self, samples: Samples, keys: Keys) -> Samples:
        keys.note(self)
        if isinstance(samples, Stacked) and len(keys) == len(samples):
            self._check_planes(samples.array[0], 0)
            return Stacked(self.rescale(samples.array[samples.picks]), keys.rows, samples.tensors)
        items = [samples.copy_of(row) for row in range(len(samples))]
        for row in keys.rows.tolist():
            self._check_planes(items[row], row)
            items[row] = self.rescale(items[row])
        return Listed(items, samples.tensors)

    def _check_planes(self, planes: Any, row: int) -> None:
        if not isinstance(planes, np.ndarray) or planes.dtype.kind != "f" or planes.ndim < 3:
            kind = (
                f"{planes.dtype} of shape {planes.shape}" if isinstance(planes, np.ndarray) else type(planes).__name__
            )
            raise RowError(
                f"Normalize takes floats of shape (channels, height, width), got {kind}. Put ToTensor before it.", row
            )
        self._check_channels(planes.shape[-3], row)

    def _check_channels(self, channels: int, row: int) -> None:
        given = max(len(self.mean), len(self.std))
        if given not in (1, channels):
            raise RowError(
                f"Normalize has {given} means, but the picture has {channels} channels (which come first). "
                "Give one mean and one std for each.",
                row,
            )
