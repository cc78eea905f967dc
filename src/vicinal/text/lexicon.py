"""Tables of synonyms, in the form that the kernels read."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress

import numpy as np

from vicinal.text import unicode
from vicinal.text.kernels import digests
from vicinal.text.protection import Protection
from vicinal.text.texts import Lexicon, Texts


def of_synonyms(synonyms: Iterable[tuple[str, Sequence[str]]], protection: Protection) -> Lexicon:
    """Without the synonyms that are protected, or that are the word itself. Keys that differ in case are merged."""
    pairs = [(form, others) for word, others in synonyms for form in unicode.forms(word)]
    keys = Texts.of([word for word, _ in pairs])
    merged: dict[int, tuple[str, list[str]]] = {}
    for slot, (word, others) in zip(digests.slots(keys)[1].tolist(), pairs, strict=True):
        merged.setdefault(slot, (word, []))[1].extend(other for other in others if other.lower() != word.lower())
    entries = list(chain.from_iterable(others for _, others in merged.values()))
    allowed = protection.allows(entries)
    ends = np.append(0, np.cumsum(allowed))[np.cumsum([0, *(len(others) for _, others in merged.values())])]
    useful = np.diff(ends) > 0
    words = Texts.of([word for word, _ in compress(merged.values(), useful.tolist())])
    slots, places = digests.slots(words)
    ranges = np.zeros((len(slots), 2), np.int64)
    ranges[places] = np.column_stack([ends[:-1], ends[1:]])[useful]
    longest = np.diff(protection.scanned(words, np.zeros(len(places), np.int64)).firsts).max(initial=1)
    return Lexicon(slots, ranges, *Texts.of(list(compress(entries, allowed.tolist()))), int(longest))


def of_words(words: Sequence[str]) -> Lexicon:
    """Entries that belong to no key."""
    return Lexicon(np.zeros(1, np.uint64), np.zeros((1, 2), np.int64), *Texts.of(words), 1)
