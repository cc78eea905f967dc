"""What is done to each sample: the pipeline, the seed and the copies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from vicinal.core.keys import Drawn, Keys
from vicinal.core.op import Op
from vicinal.core.plan import begin, extend
from vicinal.core.samples import Listed
from vicinal.core.sink import Fresh, by_name
from vicinal.core.views import Views

ORIGINAL = 0  # the number of the copy that is not augmented


class Item(NamedTuple):
    sample: int
    copy: int


class Sample(NamedTuple):
    input: Any
    mask: Any = None


class Result(NamedTuple):
    input: Any
    mask: Any
    drawn: list[Drawn]


@dataclass(frozen=True)
class Recipe:
    """Copy 1 draws what a loader with this seed draws in epoch 0, copy 2 what it draws in epoch 1, and so on."""

    op: Op
    seed: int
    copies: int
    keeps_originals: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)  # such as mask_fill

    def __post_init__(self) -> None:
        for op in self.op.walk():
            name = type(op).__name__
            if op.mixes and not op.children:
                problem = f"{name} mixes samples and their labels, but a written item has one source and one label"
                raise ValueError(f"{problem}. Use a pipeline without it, and mix in the loader while training.")
            if isinstance(op, Views):
                raise ValueError("Views gives several results at once. Use one view's ops, and a copy for each view.")

    @property
    def items_per_sample(self) -> int:
        return self.copies + self.keeps_originals

    def item(self, position: int) -> Item:
        """The copies of a sample are neighbours."""
        sample, copy = divmod(position, self.items_per_sample)
        return Item(sample, copy + (not self.keeps_originals))

    def applied(self, items: Sequence[Item], samples: Sequence[Sample], **settings: Any) -> list[Result]:
        inputs, masks = map(list, zip(*samples, strict=True))
        targets = {} if masks[0] is None else {"masks": Listed(masks)}
        keys, sink = self._keys(items), Fresh()
        traces = keys.trace = [[] for _ in inputs]
        plan = begin(Listed(inputs).beside(targets, {**self.settings, **settings}))
        extend(plan, enumerate(self.op.stages), keys).write(sink)
        results = by_name(sink.outputs())
        return list(map(Result, results["inputs"], results.get("masks", masks), traces))

    def _keys(self, items: Sequence[Item]) -> Keys:
        """Each row has an epoch of its own, so that one plan makes all the copies."""
        indices, epochs = np.array([item.sample for item in items]), np.array([item.copy - 1 for item in items])
        own = np.empty(len(items), np.uint64)
        for epoch in set(epochs.tolist()):
            own[epochs == epoch] = Keys.start(self.seed, epoch, indices[epochs == epoch]).own
        # Only Refurbish reads the epoch. It is the first stage, and so sees all the rows.
        return Keys(self.seed, cast(int, epochs), indices, np.arange(len(items)), own, own)

    def origin(self, item: Item, source: str, drawn: Sequence[Drawn] = ()) -> dict[str, Any]:
        """The part of an item's line in the record that all modalities have."""
        ops = [{"op": op, **values} for op, values in drawn]
        return {"source": source, "sample": item.sample, "copy": item.copy, "seed": self.seed, "drawn": ops}
