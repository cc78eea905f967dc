"""Neighbouring text ops work on one array of code points, so Python touches each string only twice."""

from typing import TYPE_CHECKING, Any

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.errors import RowError
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.plan import Plan
from vicinal.core.samples import Listed, Samples
from vicinal.core.sink import Sink
from vicinal.text.kernels.splicing import THEN_SPACE, growth, splice
from vicinal.text.spans import Spans
from vicinal.text.texts import Draws, Edits, Texts

if TYPE_CHECKING:
    from vicinal.text.ops.base import TextOp

MAX_CHARACTERS = 100_000_000  # in one text
_STREAM, _FIRST_ROW = "edits", np.arange(1)


class TextPlan(Plan):
    """Each op finds the words afresh, so it sees exactly what it would see if it ran alone."""

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples)
        self._texts = Texts.of(_strings(samples))
        self._spans = Spans(samples.targets["spans"], self._texts) if "spans" in samples.targets else None
        self._steps: list[tuple[TextOp, Draws]] = []

    def accepts(self, op: Op, keys: Keys) -> bool:
        return op.plan_type is TextPlan

    def add(self, op: Any, keys: Keys) -> None:
        streams = keys.streams(_STREAM)
        if len(keys) < len(self.samples):
            streams, some = np.full(len(self.samples), -1), streams
            streams[keys.rows] = some
        if keys.trace is None:
            self._steps.append((op, Draws(streams, *op.rate)))
        else:
            old = self._texts
            described = _described(old, self._run(op, Draws(streams, *op.rate)), self._texts)
            keys.note(op, edits=[np.array(described[row], object) for row in keys.rows])

    def write(self, sink: Sink) -> None:
        while self._steps:
            self._run(*self._steps.pop(0))
        sink.settings = self.samples.settings
        sink.hold(self._texts.strings())
        for name, rows in self.samples.targets.items():
            sink.keep(name, self._spans.result() if self._spans and name == "spans" else rows)

    def _run(self, op: "TextOp", draws: Draws) -> Edits:
        old = self._texts
        self._texts, edits = _edited(op, old, draws, self._spans.marks(old) if self._spans else None)
        if self._spans and len(edits.rows):
            self._spans.follow(edits.rows, old, self._texts)
        return edits


def edit_one(op: "TextOp", string: str, seed: int) -> str:
    """What a plan of one op makes of one text. Setting the plan up would take as long as the edits do."""
    draws = Draws(Keys.of_call(seed, _FIRST_ROW).at(0).streams(_STREAM), *op.rate)
    new, edits = _edited(op, Texts.of([string]), draws, None)
    return new.joined() if len(edits.rows) else string


def _edited(op: "TextOp", old: Texts, draws: Draws, marks: Array | None) -> tuple[Texts, Edits]:
    text = op.protection.scanned(old, draws.streams, marks)
    edits = op.edits(text, draws)
    if not len(edits.rows):
        return old, edits
    new = Texts(np.empty(len(old.codes) + growth(edits.rows), np.uint32), old.starts.copy())
    splice(old, edits, text.table, new)
    return new, edits


def _strings(samples: Samples) -> list[str]:
    items = samples.items if isinstance(samples, Listed) else [samples.copy_of(row) for row in range(len(samples))]
    if set(map(type, items)) != {str} or max(map(len, items)) > MAX_CHARACTERS:
        for row, item in enumerate(items):
            if not isinstance(item, str):
                way_out = "Decode it first" if isinstance(item, bytes) else "For several texts, use op.batch(texts)"
                raise RowError(f"text ops take a str, got {type(item).__name__}: {item!r:.60}. {way_out}.", row)
            if len(item) > MAX_CHARACTERS:
                raise RowError(f"it has {len(item):,} characters, and the limit is {MAX_CHARACTERS:,}. Split it.", row)
    return items


def _described(old: Texts, edits: Edits, new: Texts) -> list[list[tuple[str, str]]]:
    """For each row, what each edit took out and put in."""
    described: list[list[tuple[str, str]]] = [[] for _ in old.starts]
    before, after, shift = old.joined(), new.joined(), 0
    rows = np.searchsorted(old.starts, edits.rows[:, 0], "right") - 1
    for row, (start, end, new_start, new_end, style) in zip(rows.tolist(), edits.rows.tolist(), strict=True):
        size = new_end - new_start + style // THEN_SPACE
        described[row].append((before[start:end], after[start + shift : start + shift + size]))
        shift += size - (end - start)
    return described
