"""Users' own functions as ops."""

import copy
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.errors import RowError
from vicinal.core.interop import is_tensor, to_tensor
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.samples import Listed, Samples
from vicinal.core.targets import PLACED


@dataclass(frozen=True)
class Lambda(Op):
    """Call `fn(sample, rng)` on a copy of each sample, with a NumPy generator that is keyed like any other draw.

    With `batched=True`, `fn` gets a whole tiny-batch (a stack, or a list if shapes differ) and returns as many samples.
    A loader calls `fn` from several threads at once. It never sees masks, boxes, keypoints or spans, so with those it
    is refused, unless `keeps_positions=True` says that it moves nothing.
    """

    fn: Callable[[Any, np.random.Generator], Any]
    batched: bool = False
    keeps_positions: bool = False
    calls_users_code = True
    why_not_moved = "If the function moves nothing, pass keeps_positions=True."

    def __post_init__(self) -> None:
        self._set(batched=checks.flag(self, "batched", self.batched))
        self._set(keeps_positions=checks.flag(self, "keeps_positions", self.keeps_positions))
        try:
            with suppress(ValueError):  # some built-in functions have no signature
                inspect.signature(self.fn).bind(None, None)
        except TypeError:
            checks.refuse(self, "fn", "a function of two arguments, fn(sample, rng)", self.fn, TypeError)

    @property
    def other_draws(self) -> Sequence[str]:
        return ("the function's draws",)

    def apply(self, samples: Samples, keys: Keys) -> Samples:
        keys.note(self)
        items = [samples.copy_of(row) for row in range(len(samples))]
        items = [item if isinstance(item, np.ndarray) else _copy(item) for item in items]
        wrap = to_tensor if samples.tensors else lambda item: item
        results = [wrap(item) for item in items] if len(keys) < len(items) else items.copy()
        starts = np.arange(len(keys))
        if self.batched:
            groups = keys.words(shared=True)
            starts = starts[np.append(True, groups[1:] != groups[:-1])]
        for start, stop in pairwise([*starts.tolist(), len(keys)]):
            rows = keys.rows[start:stop].tolist()
            outputs = self._call(
                [items[row] for row in rows], wrap, keys.generator(start, shared=self.batched), rows[0]
            )
            for row, output in zip(rows, outputs, strict=True):
                results[row] = output
        made = Listed.of(results)
        if any(name in samples.targets for name in PLACED):
            self._check_sizes([np.shape(item) if not isinstance(item, str) else (len(item),) for item in items], made)
        return made

    def _check_sizes(self, shapes: list[tuple[int, ...]], made: Listed) -> None:
        for row, (before, item) in enumerate(zip(shapes, made.items, strict=True)):
            after = (len(item),) if isinstance(item, str) else np.shape(item)
            if before != after and not _may_match(before, after):
                raise RowError(
                    f"Lambda has keeps_positions=True, but changed a sample's size from {before} to {after}", row
                )

    def _call(self, given: list[Any], wrap: Callable[[Any], Any], rng: np.random.Generator, row: int) -> Sequence[Any]:
        name = getattr(self.fn, "__name__", type(self.fn).__name__)
        stackable = all(isinstance(item, np.ndarray) and item.shape == given[0].shape for item in given)
        if not self.batched:
            argument = wrap(given[0])
        else:
            argument = wrap(np.stack(given)) if stackable else [wrap(item) for item in given]
        try:
            result = self.fn(argument, rng)
        except Exception as cause:
            raise RowError(f"Lambda({name}) raised {type(cause).__name__}: {cause}", row) from cause
        if result is None:
            raise RowError(f"Lambda({name}) returned None; it must return the augmented sample", row)
        if isinstance(result, tuple) and any(entry is rng for entry in result):
            # A torchvision transform takes any number of inputs, and hands them all back.
            raise RowError(f"Lambda({name}) returned its generator. Pass `lambda sample, rng: fn(sample)`", row)
        if self.batched and not (hasattr(result, "__len__") and len(result) == len(given)):
            raise RowError(f"Lambda({name}) got a tiny-batch of {len(given)} samples, and must return as many", row)
        # The function may hand out a buffer that it fills again on its next call.
        return [_copy(item) for item in (result if self.batched else [result])]


def _may_match(*shapes: tuple[int, ...]) -> bool:
    """But for the channels, which a function may change or move. They are the shorter of the outer axes."""
    return len({shape if len(shape) != 3 else shape[1:] if shape[0] < shape[2] else shape[:2] for shape in shapes}) == 1


def _copy(item: Any) -> Any:
    return item.detach().clone() if is_tensor(item) else copy.deepcopy(item)
