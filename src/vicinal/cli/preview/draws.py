"""The draws of one sample, each with the lines that say what was done to it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import vicinal as vc
from vicinal.core.keys import Drawn


class Draw(NamedTuple):
    result: Any
    labels: list[str]
    op: vc.Op  # what it went through: the pipeline, or one of its views


def draws_of(
    samples: Sequence[Any], names: Sequence[str], op: vc.Op, count: int, seed: int, row: int, **settings: Any
) -> list[Draw]:
    """Of the first sample; the others are its partners in a mixing op. Each view is a draw."""
    op, size = _ending_in_views(op), len(samples)
    source = vc.Arrays(list(samples) * count, **settings)
    loader = vc.Loader(source, op, batch_size=size, shuffle=False, seed=seed, stack=False, threads=1)
    loader.set_epoch(row)  # so that each row of the preview has draws of its own

    def drawn() -> Iterator[Draw]:
        for batch in loader:
            views = _labels_by_view(loader.explain(batch.indices[0], row))
            results = batch.inputs if isinstance(batch.inputs[0], list) else [batch.inputs]
            for view, (inputs, labels) in enumerate(zip(results, views, strict=True)):
                yield Draw(inputs[0], labels, _view(op, view))

    try:
        return list(islice(drawn(), count))
    except vc.SampleError as cause:
        # The loader was given arrays, so it knows a sample only by its number.
        named = re.sub(r"sample (\d+)", lambda found: names[int(found[1]) % size], str(cause), count=1)
        raise ValueError(named) from cause


def _ending_in_views(op: vc.Op) -> vc.Op:
    """With the stages after `Views` moved into each view, so that a view's draws are listed together."""
    for position, stage in enumerate(op.stages):
        if isinstance(stage, vc.Views):
            views = [vc.Compose([view, *op.stages[position + 1 :]]) for view in stage.each]
            return vc.Compose([*op.stages[:position], vc.Views(views)])
    return op


def _view(op: vc.Op, view: int) -> vc.Op:
    """The ops that a view went through."""
    if not (op.stages and isinstance(views := op.stages[-1], vc.Views)):
        return op
    return vc.Compose([*op.stages[:-1], views.ops[view]])


def _labels_by_view(trace: list[Drawn]) -> list[list[str]]:
    common: list[str] = []
    views: list[list[str]] = []
    for drawn in trace:
        if drawn.op == "Views":
            views.append([f"View {drawn.values['view'] + 1}", *common])
        else:
            (views[-1] if views else common).extend(_label(drawn))
    return views or [common]


def _label(drawn: Drawn) -> Iterator[str]:
    """The lines that say what an op did. One that drew not to apply has none, nor has one that the sheet undoes."""
    values = {name: value for name, value in drawn.values.items() if name not in ("applied", "partner", "partners")}
    if not drawn.values.get("applied", True) or drawn.op in ("ToTensor", "Normalize", "RandomApply", "OneOf"):
        return
    if "ops" in values:
        yield from values["ops"]
    elif "edits" in values:
        yield from [drawn.op] * bool(values["edits"])
    else:
        yield str(drawn._replace(values=values)) if values else drawn.op
