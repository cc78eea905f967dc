"""Signals of different lengths, whose last axis is time. Padding is taken off before any op, and put on after all."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.errors import RowError
from vicinal.core.samples import Listed, Samples, Stacked
from vicinal.core.sink import Path

SIGNAL = "signal"  # the setting that marks samples as signals when they have no rate


def are_signals(settings: Mapping[str, Any]) -> bool:
    return "sample_rate" in settings or SIGNAL in settings


def unpadded(samples: Samples) -> Samples:
    """Cut arrays to the "lengths" that they came with."""
    if "lengths" not in samples.targets:
        return samples
    items, lengths = _items(samples), _items(samples.targets["lengths"])
    for row, (item, length) in enumerate(zip(items, lengths, strict=True)):
        if not isinstance(item, np.ndarray) or item.ndim == 0:
            raise RowError("lengths= goes with arrays whose last axis is time", row)
        if not isinstance(length, int | np.integer) or not 0 < length <= item.shape[-1]:
            wanted = f"a whole number of samples from 1 to {item.shape[-1]}, the size of the last axis"
            raise RowError(f"each of the lengths must be {wanted}, got {length}", row)
    cut = Listed([item[..., :length] for item, length in zip(items, lengths, strict=True)], samples.tensors)
    targets = {name: rows for name, rows in samples.targets.items() if name != "lengths"}
    return cut.beside(targets, {**samples.settings, SIGNAL: True})


def _items(samples: Samples) -> list[Any]:
    if isinstance(samples, Stacked):
        return [samples.array[pick] for pick in samples.picks.tolist()]
    assert isinstance(samples, Listed)
    return [item[()] if getattr(item, "ndim", 1) == 0 else item for item in samples.items]


def padded(signals: Sequence[Array], width: int) -> Array:
    stack = np.zeros((len(signals), *signals[0].shape[:-1], width), signals[0].dtype)
    for row, signal in zip(stack, signals, strict=True):
        row[..., : signal.shape[-1]] = signal
    return stack


def lengths_of(signals: Sequence[Array]) -> Ints:
    return np.array([signal.shape[-1] for signal in signals], np.int64)


def padded_again(outputs: dict[Path, Any], given: Samples) -> dict[Path, Any]:
    """The results of a call that was given lengths, and their own. If those are the same, so is the stack's width."""
    before, again = _items(given.targets["lengths"]), dict(outputs)
    for path, signals in outputs.items():
        if not (path and isinstance(path[-1], str)):
            lengths = again[*path, "lengths"] = lengths_of(signals)
            width = lengths_of(_items(given) if np.array_equal(lengths, before) else signals).max()
            if len({signal.shape[:-1] for signal in signals}) == 1:
                again[path] = padded(signals, width)
    return again
