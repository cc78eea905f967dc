"""Looking words up by a 64-bit digest of their letters, whatever their case."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Ints, Words
from vicinal.core.jit import inline, kernel
from vicinal.text.texts import Texts
from vicinal.text.unicode import APOSTROPHE, KIND, TO_FOLDED, table

EMPTY = np.uint64(0xCBF29CE484222325)
_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@inline
def extended(digest: Any, code: Any, kinds: Array) -> Any:
    folded = 39 if kinds[KIND, code] & APOSTROPHE else code + kinds[TO_FOLDED, code]
    return (((digest << np.uint64(23)) | (digest >> np.uint64(41))) ^ np.uint64(folded)) * _FACTOR


@inline
def slot_of(slots: Words, digest: Any) -> Any:
    """Where a digest lies, or else the free slot where it would."""
    last = np.uint64(len(slots) - 1)
    slot = (digest >> np.uint64(32)) & last
    while slots[slot] != digest and slots[slot] != 0:
        slot = (slot + np.uint64(1)) & last
    return slot


@kernel
def _fill(texts: Texts, kinds: Array, slots: Words, places: Ints) -> None:
    for row in range(len(places)):
        digest = EMPTY
        for at in range(texts.starts[row], texts.starts[row + 1]):
            digest = extended(digest, texts.codes[at], kinds)
        places[row] = slot_of(slots, digest)
        slots[places[row]] = digest


def slots(words: Texts) -> tuple[Words, Ints]:
    """A hash table of the words, and each one's slot in it."""
    count = len(words.starts) - 1
    # A small table is kept nearly empty, so that a miss takes one well-predicted probe.
    made, places = np.zeros(max(1 << (2 * count).bit_length(), 4096), np.uint64), np.empty(count, np.int64)
    _fill(words, table(), made, places)
    return made, places
