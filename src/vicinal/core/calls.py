"""Calling an op directly, on one sample or on a batch."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.interop import is_pillow_image, is_tensor, to_array, to_tensor
from vicinal.core.keys import Keys
from vicinal.core.layouts import LAYOUT, restored
from vicinal.core.misuse import refuse_bundles
from vicinal.core.padding import padded_again, unpadded
from vicinal.core.plan import begin, extend
from vicinal.core.samples import Listed, Samples, Stacked
from vicinal.core.seeds import resolve_seed
from vicinal.core.sink import Fresh, Path, by_name
from vicinal.core.targets import NAMES, Augmented, of_call

if TYPE_CHECKING:
    from vicinal.core.op import Op

_MOST_REPLAYS = 8
_MOST_REPLAYED_ROWS = 1024


class Calls:
    """An op that draws nothing makes the same plan for every stack of one form, so its plans are kept."""

    def __init__(self, op: "Op") -> None:
        self._op, self._stages, self._is_random = op, list(enumerate(op.stages)), op.is_random
        self._replays: dict[Any, Callable[[Array], Array]] = {}

    def one(self, sample: Any, seed: int | None, keywords: dict[str, Any]) -> Any:
        tensors, array = False, sample
        if type(sample) is not np.ndarray and ((tensors := is_tensor(sample)) or is_pillow_image(sample)):
            array = to_array(sample)
        if type(array) is np.ndarray and array.ndim:
            return self._stack(array[None], tensors, seed, keywords, True)
        if type(sample) is not str:
            refuse_bundles(self._op, sample, True)
        return self._run(Listed.of([sample]), np.arange(1), seed, keywords, True)

    def many(self, samples: Any, seed: int | None, keywords: dict[str, Any], keys: Keys | None = None) -> Any:
        """Without `keys`, the samples are numbered from 0."""
        if len(samples) == 0:
            named = {name: rows for name, rows in keywords.items() if name in NAMES}
            return Augmented({"inputs": samples[:0], **named}) if named else samples[:0]
        if keys is None and (isinstance(samples, np.ndarray) or is_tensor(samples)):
            return self._stack(to_array(samples), is_tensor(samples), seed, keywords, False)
        refuse_bundles(self._op, samples, False)
        return self._run(Listed.of(samples), np.arange(len(samples)), seed, keywords, False, keys=keys)

    def _stack(self, stack: Array, tensors: bool, seed: int | None, keywords: dict[str, Any], single: bool) -> Any:
        form, rate = None, keywords.get("sample_rate")
        is_plain = not keywords or (len(keywords) == 1 and type(rate) is int)
        if is_plain and not self._is_random and len(stack) <= _MOST_REPLAYED_ROWS:
            form = stack.shape, stack.strides, stack.dtype, tensors, rate
            if replay := self._replays.get(form):
                if seed is not None:
                    resolve_seed(self._op, seed)
                return _handed_out(replay(stack), single, tensors)
        rows = np.arange(len(stack))
        return self._run(Stacked(stack, rows, tensors), rows, seed, keywords, single, form)

    def _run(
        self,
        samples: Samples,
        rows: Ints,
        seed: int | None,
        keywords: dict[str, Any],
        single: bool,
        form: Any = None,
        keys: Keys | None = None,
    ) -> Any:
        op, sink = self._op, Fresh()
        # An op that draws nothing leaves the user's generator as it was.
        seed = 0 if seed is None and not self._is_random else resolve_seed(op, seed)
        names = of_call(op, samples, keywords, single) if keywords else None
        if names and op.mixes:
            from vicinal.core.mixing import soften_labels

            soften_labels(op, samples)
        plan = extend(begin(unpadded(samples) if names else samples), self._stages, keys or Keys.of_call(seed, rows))
        plan.write(sink)
        if form and plan.samples is samples and (replay := plan.replay()):
            self._replays = {form: replay, **self._replays} if len(self._replays) < _MOST_REPLAYS else {form: replay}
        if not names and hasattr(sink, "output"):
            return _handed_out(sink.output, single, samples.tensors)
        results = padded_again(sink.outputs(), samples) if "lengths" in samples.targets else sink.outputs()
        if LAYOUT in samples.targets:
            _untie_masks(results)
        named = by_name({path: _handed_out(part, single, samples.tensors) for path, part in results.items()})
        if not names:
            return named["inputs"]
        targets = {keyword: named.get(name) for keyword, name in names.items()}
        return Augmented({"input" if single else "inputs": named["inputs"], **targets})


def _untie_masks(results: dict[Path, Any]) -> None:
    for view in [path[:-1] for path in results if path[-1:] == (LAYOUT,)]:
        parts = restored({name: results.pop((*view, name)) for name in (LAYOUT, "masks", "box_labels")})
        results |= {(*view, name): rows for name, rows in parts.items() if rows is not None}


def _handed_out(rows: Any, single: bool, tensors: bool) -> Any:
    if single:
        return to_tensor(rows[0]) if tensors else rows[0]
    if not tensors:
        return rows
    return [to_tensor(row) for row in rows] if isinstance(rows, list) else to_tensor(rows)
