"""The samples of a chunk, wherever they lie."""

import copy
import ctypes
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.errors import MixedRowsError, RowError
from vicinal.core.interop import is_tensor, to_array


class Samples(ABC):
    """Rows that a plan reads and never changes."""

    tensors = False  # they came as tensors, so images have their channels first
    plan_type: Any = None  # the only kind of plan that can read them, if there is one
    targets: Mapping[str, "Samples"] = MappingProxyType({})  # by the names in core.targets, with the same rows
    settings: Mapping[str, Any] = MappingProxyType({})

    def beside(self, targets: Mapping[str, "Samples"], settings: Mapping[str, Any]) -> Self:
        self.targets, self.settings = targets, settings
        return self

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def copy_of(self, row: int) -> Any:
        """One sample, sharing no memory with anything."""

    @abstractmethod
    def locate(self, dense: bool = False) -> "Located | None":
        """Where the rows lie, in C order if `dense`. None if they are not arrays of numbers."""


@dataclass
class Located(Samples):
    """Arrays of one dtype and rank, by address, so that a kernel can walk them without Python."""

    addresses: Ints
    shapes: Ints  # (rows, rank)
    strides: Ints | None  # (rows, rank), in bytes; None for C order
    dtype: np.dtype[Any]
    owner: object  # keeps the memory alive
    tensors: bool = False

    def __len__(self) -> int:
        return len(self.addresses)

    def copy_of(self, row: int) -> Array:
        assert self.strides is None
        array = np.empty(self.shapes[row], self.dtype)
        ctypes.memmove(array.ctypes.data, int(self.addresses[row]), array.nbytes)
        return array

    def locate(self, dense: bool = False) -> "Located":
        assert self.strides is None
        return Located(self.addresses, self.shapes, None, self.dtype, self.owner, self.tensors)


@dataclass
class Stacked(Samples):
    """Some rows of one array."""

    array: Array
    picks: Ints
    tensors: bool = False

    def __len__(self) -> int:
        return len(self.picks)

    def copy_of(self, row: int) -> Any:
        return _copy(self.array[self.picks[row]])

    def locate(self, dense: bool = False) -> Located | None:
        array, picks = self.array, self.picks
        if not _holds_numbers(array):
            return None
        in_order = array.flags.c_contiguous
        if dense and not in_order:
            array, picks, in_order = np.ascontiguousarray(array[picks]), np.arange(len(picks)), True
        shapes = repeated(array.shape[1:], len(picks))
        strides = None if in_order else repeated(array.strides[1:], len(picks))
        return Located(picks * array.strides[0] + array.ctypes.data, shapes, strides, array.dtype, array, self.tensors)


@dataclass
class Listed(Samples):
    """Separate arrays, strings or anything else."""

    items: list[Any]
    tensors: bool = False

    @classmethod
    def of(cls, items: Sequence[Any]) -> "Listed":
        """From what users hand over: tensors and PIL images become arrays."""
        if set(map(type, items)) == {str}:  # looking at each would take longer than most text ops do
            return cls(list(items))
        tensors = [is_tensor(item) for item in items]
        if any(tensors) and not all(tensors):
            raise MixedRowsError("tensors and other samples are mixed; use one kind", tensors.index(not tensors[0]))
        arrays: list[Any] = []
        try:
            arrays.extend(map(to_array, items))
        except ValueError as cause:
            raise RowError(str(cause), len(arrays)) from cause
        return cls(arrays, any(tensors))

    @classmethod
    def joined(cls, parts: Sequence[Self], picks: Ints) -> Self:
        """Rows `picks` of all the parts' rows, end to end."""
        items = [item for part in parts for item in part.items]
        return cls([items[pick] for pick in picks.tolist()], parts[0].tensors)

    def __len__(self) -> int:
        return len(self.items)

    def copy_of(self, row: int) -> Any:
        return _copy(self.items[row])

    def locate(self, dense: bool = False) -> Located | None:
        numeric = list(map(_holds_numbers, self.items))
        if not any(numeric):
            return None
        if not all(numeric):
            raise MixedRowsError("arrays and other samples are mixed; use one kind", numeric.index(not numeric[0]))
        arrays = [np.asarray(item, order="C" if dense else None) for item in self.items]
        first = arrays[0]
        for row, array in enumerate(arrays):
            if array.dtype != first.dtype or array.ndim != first.ndim:
                kinds = f"{array.dtype} of shape {array.shape}, but another is {first.dtype} of shape {first.shape}"
                raise MixedRowsError(f"this sample is {kinds}; convert them to one kind", row)
        addresses = np.array([array.ctypes.data for array in arrays])
        shapes = np.array([array.shape for array in arrays], np.int64)
        in_order = all(array.flags.c_contiguous for array in arrays)
        strides = None if in_order else np.array([array.strides for array in arrays], np.int64)
        return Located(addresses, shapes, strides, first.dtype, arrays, self.tensors)


class Loose(Listed):
    """Entries that are handed out as a list and never stacked, such as each picture's boxes."""

    def copy_of(self, row: int) -> Any:
        item = self.items[row]
        return item.copy() if isinstance(item, np.ndarray) else copy.deepcopy(item)

    def locate(self, dense: bool = False) -> None:
        return None


def repeated(values: Sequence[int], rows: int) -> Ints:
    table = np.empty((rows, len(values)), np.int64)
    table[:] = values
    return table


def byte_count(shape: Sequence[int], dtype: np.dtype[Any]) -> int:
    return math.prod(shape) * dtype.itemsize


def _holds_numbers(item: object) -> bool:
    if isinstance(item, np.ndarray | np.generic):
        return item.dtype.kind in "biufc"
    return isinstance(item, int | float)


def _copy(item: Any) -> Any:
    return np.array(item, order="C") if isinstance(item, np.ndarray) else item
