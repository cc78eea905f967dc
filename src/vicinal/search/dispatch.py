"""Sends each row to the op that it drew. Simple picture ops are looked up in one table, as RandAugment's are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.core.compose import OneOf
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.image import primitives
from vicinal.image.ops.base import ChanceOp, ImageOp
from vicinal.image.plan import Meta

_VALUES = 61  # that stand for a range: as many as TrivialAugment's magnitudes with their signs


class Dispatch:
    def __init__(self, ops: Sequence[Op]) -> None:
        self._ops = ops
        listed = [_entries(op) for op in ops]
        self._entries = [(op, value) for parts in listed for op, values in parts for value in values]
        self._tabled = [op for parts in listed for op, _ in parts]
        steps = [
            op.step(len(values), np.array(values) if op.drawn else None) for parts in listed for op, values in parts
        ]
        self._table = np.concatenate([*steps, primitives.step(1, primitives.NOTHING)])
        # The last place of each serves the rows that get no op.
        self._counts = np.array([*(sum(len(values) for _, values in parts) for parts in listed), 0])
        self._firsts = np.where(self._counts, self._counts.cumsum() - self._counts, len(self._entries))
        self._is_apart = np.array([*(not parts for parts in listed), False])
        self._any_apart = bool(self._is_apart.any())

    def unfold(self, numbers: Ints, keys: Keys) -> Iterator[tuple[Op, Keys]]:
        """`numbers` has each row's op, or -1 for none."""
        if self._entries:
            picks = self._firsts[numbers] + (keys.uniform("value", shared=True) * self._counts[numbers]).astype(int)
            if keys.trace is None:
                yield PolicyStep(self._table.take(picks, axis=0), self._tabled), keys
            else:  # each op explains itself
                for pick in np.unique(picks[picks < len(self._entries)]).tolist():
                    op, value = self._entries[pick]
                    fixed = replace(op, **{op.drawn: value}) if op.drawn else op
                    yield fixed, keys.take(np.flatnonzero(picks == pick))
        if self._any_apart:
            for number in sorted(set(numbers[self._is_apart[numbers]].tolist())):
                yield from self._ops[number].unfold(keys.take(np.flatnonzero(numbers == number)).at(number))


class PolicyStep(ImageOp):
    """Steps that are drawn already."""

    def __init__(self, steps: Floats, ops: Sequence[ChanceOp]) -> None:
        self._steps, self._ops = steps, ops

    def check_pixels(self, meta: Meta, keys: Keys, after_to_tensor: bool) -> None:
        for op in self._ops:
            op.check_pixels(meta, keys, after_to_tensor)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        return (self._steps,)


def _entries(op: Op) -> list[tuple[Any, list[Any]]]:
    """Simple picture ops, each with values that are all equally likely. None, if the op has to run by itself."""
    options: Sequence[Any] = op.ops if type(op) is OneOf and op.weights is None else [op]
    if not all(type(each).__module__.startswith("vicinal.") and _is_simple(each) for each in options):
        return []
    entries = [(each, _values(each)) for each in options]
    return entries if len({len(values) for _, values in entries}) == 1 else []


def _is_simple(op: Op) -> bool:
    return isinstance(op, ChanceOp) and op.p == 1 and type(op).lower is ChanceOp.lower and not op.follows_floats


def _values(op: ChanceOp) -> list[Any]:
    if not op.drawn:
        return [None]
    low, high = getattr(op, op.drawn)
    if op.whole:
        return list(np.linspace(low, high, min(high - low + 1, _VALUES)).round().astype(int).tolist())
    return list(np.linspace(low, high, _VALUES if low < high else 1).tolist())
