"""What was seen in one split, summed up."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from vicinal.cli.check.samples import Seen
from vicinal.cli.data import NOUNS, Data
from vicinal.cli.terminal import count, say
from vicinal.loading.sources.folders import some

_LISTED = 20
_SIZES = {"image": "Shorter side: {} pixels", "audio": "Length: {} s", "text": "Length: {} characters"}


class Report:
    def __init__(self, data: Data, seen: Iterable[Seen]) -> None:
        self._data, self._noun = data, NOUNS[data.modality]
        self._faults: dict[int, str] = {}
        self._forms, self._odd = Counter[str](), Counter[str]()
        self._examples: dict[str, int] = {}
        self._sizes = np.full(len(data.source), np.nan, np.float32)
        for index, sample in enumerate(seen):
            if sample.fault is not None:
                self._faults[index] = sample.fault
                continue
            self._sizes[index] = sample.size
            self._forms[sample.form] += 1
            self._odd.update(sample.oddities)
            for words in (f"in {sample.form}", *sample.oddities):
                self._examples.setdefault(words, index)
        self._odd.update({f"in {form}": number for form, number in self._forms.most_common()[1:]})
        self.classes: list[str] = getattr(data.source, "classes", [])
        labels = data.source.labels[~np.isnan(self._sizes)] if self.classes else np.zeros(0, np.int64)  # type: ignore[index]
        self._unlabelled, self._counts = (
            int((labels < 0).sum()),
            np.bincount(labels[labels >= 0], None, len(self.classes)),
        )
        is_withheld = 0 < self._unlabelled == len(labels)  # as a test split's labels often are
        self._empty = [] if is_withheld else [self.classes[label] for label in np.flatnonzero(self._counts == 0)]

    @property
    def problems(self) -> int:
        return len(self._faults) + len(self._empty)

    @property
    def oddities(self) -> int:
        return self._odd.total()

    def show(self, title: str, lists_all: bool) -> None:
        data, noun = self._data, self._noun
        in_classes = f" in {count(len(self.classes), 'class', 'classes')}" if self.classes else ", without classes"
        columns = f" (from {' and '.join(map(repr, filter(None, (data.input, data.label))))})" if data.input else ""
        say(f"{title}: {count(len(data.source), noun)}{in_classes}{columns}")
        if self._forms:
            form, number = self._forms.most_common(1)[0]
            low, middle, high = (f"{size:,g}" for size in np.nanpercentile(self._sizes, [0, 50, 100]).round(2))
            if form:
                say(f"  Usual format: {form}, in {number:,}")
            say(f"  {_SIZES[data.modality].format(low if low == high else f'{low} to {high} (median {middle})')}")
        if self.classes:
            unlabelled = f"; {self._unlabelled:,} have no label" * bool(self._unlabelled)
            ends = (f"{end:,}" for end in sorted({self._counts.min(), self._counts.max()}))
            say(f"  In a class: {' to '.join(ends)}{unlabelled}")
        for words, number in self._odd.most_common():
            example = data.name(self._examples[words])
            say(f"  Odd: {count(number, noun)} {words}{', such as' if number > 1 else ':'} {example}")
        if self._empty:
            say(f"  Empty classes: {', '.join(map(repr, self._empty)) if lists_all else some(self._empty)}")
        if self._faults:
            say(f"  Unreadable: {count(len(self._faults), noun)}")
            for index in list(self._faults)[: None if lists_all else _LISTED]:
                say(f"    {data.name(index)}: {self._faults[index]}")
            if not lists_all and len(self._faults) > _LISTED:
                say(f"    and {len(self._faults) - _LISTED:,} more, which --all lists")
