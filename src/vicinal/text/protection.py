"""What an op must leave alone: the defaults, and the user's words, phrases and patterns."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vicinal.core.arrays import Array, Bools, Ints
from vicinal.text import unicode
from vicinal.text.kernels import digests
from vicinal.text.kernels.scanning import LOCKED, MARKS, scan
from vicinal.text.texts import Scanned, Texts
from vicinal.text.word_lists import PROTECTED

_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{unicode.UNSPACED_PATTERN}]"
_WORD_EDGE = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"


class Protection:
    """The kernels look up plain words. Anything else is searched for in each text, which is slower."""

    def __init__(self, entries: Sequence[str], patterns: Sequence[str]) -> None:
        regex = unicode.regex()
        forms = {form for entry in (*PROTECTED, *entries) for form in unicode.forms(entry)}
        is_plain = regex.compile(rf"(?V1)(?:(?!\u02bc){_SPACED})+|{unicode.UNSPACED_PATTERN}").fullmatch
        self._words, _ = digests.slots(Texts.of(list(filter(is_plain, forms))))
        self._patterns = [regex.compile(pattern) for pattern in patterns]
        if phrases := [form for form in forms if not is_plain(form)]:
            phrases += [phrase.replace(*pair) for phrase in phrases for pair in ("'\u2019", "\u2019'")]
            self._patterns.append(regex.compile(rf"(?iV1){_WORD_EDGE}(?=(\L<all>){_WORD_EDGE})", all=set(phrases)))
        self._own = len(patterns)

    def scanned(self, texts: Texts, streams: Ints, marks: Array | None = None) -> Scanned:
        """The words of the rows that have a stream. `marks` are those of the spans."""
        size = len(texts.codes)
        marks = np.zeros(size, np.int32) if marks is None else marks
        if self._patterns:
            marks[covered(self._matches(texts, streams), size)] |= LOCKED
        words, firsts = np.empty((size, 3), np.int64), np.empty(len(texts.starts), np.int64)
        text = Scanned(texts.codes, texts.starts, marks, words, firsts, unicode.table(), self._words)
        scan(text, streams)
        return text

    def allows(self, words: Sequence[str]) -> Bools:
        """Whether each may be put into a text, as it holds nothing protected."""
        text = self.scanned(Texts.of(words), np.zeros(len(words), np.int64))
        locked = np.append(0, np.cumsum(text.words[: text.firsts[-1], MARKS] & LOCKED))[text.firsts]
        braces = np.append(0, np.cumsum((text.codes == ord("{")) | (text.codes == ord("}"))))[text.starts]
        return np.asarray(np.diff(locked + braces) == 0)

    def _matches(self, texts: Texts, streams: Ints) -> Ints:
        found = []
        for string, start, stream in zip(texts.strings(), texts.starts.tolist(), streams.tolist(), strict=False):
            for number, pattern in enumerate(self._patterns if stream >= 0 else ()):
                # Phrases are found by looking ahead, so that two may overlap.
                group = int(number == self._own)
                found += [(start + match.start(group), start + match.end(group)) for match in pattern.finditer(string)]
        return np.array(found, np.int64).reshape(-1, 2)


def covered(ranges: Ints, size: int) -> Bools:
    """Whether each of `size` places lies in any of the ranges."""
    opened, closed = (np.bincount(ends, minlength=size + 1) for ends in ranges.T)
    return np.asarray((opened - closed).cumsum()[:size] > 0)


protection = lru_cache(maxsize=64)(Protection)
