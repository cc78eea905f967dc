"""Many strings as one array, and the other forms in which kernels see a chunk."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from vicinal.core.arrays import Array, Ints, Words

_CODEC = ("utf-32-le", "surrogatepass")


class Texts(NamedTuple):
    codes: Array  # uint32: the code points of every text
    starts: Ints  # of each text in `codes`, and the end of the last

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Texts":
        codes = np.frombuffer(bytearray("".join(strings), *_CODEC), np.uint32)
        return cls(codes, np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(strings) + 1))

    def joined(self) -> str:
        return str(self.codes.data, *_CODEC)

    def strings(self) -> list[str]:
        joined = self.joined()
        return [joined[start:end] for start, end in pairwise(self.starts.tolist())]


class Scanned(NamedTuple):
    """Texts with their words found. A row that the op doesn't apply to has none."""

    codes: Array
    starts: Ints
    marks: Array  # int32, for each code point: the kind of its grapheme, and the bits that `scanning` defines
    words: Ints  # (words, 3): start and end in `codes`, and marks
    firsts: Ints  # of each text in `words`, and the end of the last
    table: Array  # unicode.table()
    protected: Words  # the digests of protected words, as `digests.slots` lays them out


class Draws(NamedTuple):
    streams: Ints  # for each row; negative where the op doesn't apply
    low: float  # the range of the rate
    high: float


class Edits(NamedTuple):
    """Replacements in rising order. Each is of whole words, or of nothing."""

    rows: Ints  # (edits, 5): start and end of the old text, start and end of the new in `source`, and its style
    source: Array


class Lexicon(NamedTuple):
    """Words, and what may stand for each."""

    slots: Words  # the words' digests
    ranges: Ints  # for each slot: where its texts start and end in `starts`
    codes: Array
    starts: Ints
    longest: int  # the most words in any key
