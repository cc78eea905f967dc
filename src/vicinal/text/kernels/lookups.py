"""Edits that bring words in: from a lexicon, from the text itself, or from a model."""

from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import inline, kernel, routine, signed
from vicinal.text import unicode as u
from vicinal.text.kernels.digests import EMPTY, extended, slot_of
from vicinal.text.kernels.drawing import is_drawn, pick, rate_of
from vicinal.text.kernels.scanning import EDGE, END, LOCKED, MARKS, START
from vicinal.text.kernels.splicing import AS_IS, THEN_SPACE, UPPER, record, style_of
from vicinal.text.kernels.words import FIXED
from vicinal.text.texts import Draws, Lexicon, Scanned

OWN_WORDS, LISTED_WORDS, SYNONYMS = range(3)  # what is inserted
_ATTEMPTS = 16  # to draw a word of the right script
_NEARBY = 1024  # words that a copy is drawn from. In a longer text, each from afar would miss the CPU's cache
_STEPS = 1 << 48


@routine
def _longest_key(text: Scanned, lexicon: Lexicon, word: int, last: int) -> tuple[int, int]:
    """The slot of the longest key that starts with this word, or -1, and the word after the key."""
    digest, found, stop = EMPTY, -1, word + 1
    start = at = text.words[word, START]
    for final in range(word, min(word + lexicon.longest, last)):
        if text.words[final, MARKS] & LOCKED:
            break
        while at < text.words[final, END]:
            if at > start and text.marks[at] & (EDGE | LOCKED):
                return found, stop
            digest, at = extended(digest, text.codes[at], text.table), at + 1
        slot = slot_of(lexicon.slots, digest)
        if lexicon.slots[slot]:
            found, stop = signed(slot), final + 1
    return found, stop


@inline
def _entry(lexicon: Lexicon, low: int, high: int, draw: int) -> tuple[int, int]:
    entry = low + draw % (high - low)
    return lexicon.starts[entry], lexicon.starts[entry + 1]


@inline
def _joins_neighbour(text: Scanned, row: int, start: int, end: int) -> bool:
    """Whether letters that replaced an unspaced word would run into a spaced one."""
    before = text.marks[start - 1] if start > text.starts[row] else 0
    after = text.marks[end] if end < text.starts[row + 1] else 0
    joining = u.WORD | u.JOINER
    return bool((before & joining and not before & u.UNSPACED) or (after & joining and not after & u.UNSPACED))


@kernel
def replace_words(text: Scanned, draws: Draws, lexicon: Lexicon, edits: Ints) -> int:
    count = 0
    for row in range(len(draws.streams)):
        stream, rate, first, last = draws.streams[row], rate_of(draws, row), text.firsts[row], text.firsts[row + 1]
        word = first
        while word < last:
            drawn, stop = is_drawn(stream, word - first, rate), word + 1
            if drawn or lexicon.longest > 1:
                slot, stop = _longest_key(text, lexicon, word, last)
                if drawn and slot >= 0:
                    draw = pick(stream, word - first, 0, _STEPS)
                    new, new_end = _entry(lexicon, lexicon.ranges[slot, 0], lexicon.ranges[slot, 1], draw)
                    start, end = text.words[word, START], text.words[stop - 1, END]
                    kinds = text.table[u.KIND, lexicon.codes[new]] & text.table[u.KIND, lexicon.codes[new_end - 1]]
                    spaces = text.words[word, MARKS] & u.UNSPACED and not kinds & u.UNSPACED
                    if not (spaces and _joins_neighbour(text, row, start, end)):
                        count = record(edits, count, start, end, new, new_end, style_of(text, start, end))
            word = stop
    return count


@routine
def _find_donors(text: Scanned, lexicon: Lexicon, source: int, row: int, donors: Ints) -> int:
    """The text's free words, or the slots of those that have synonyms. Returns their number."""
    count, word, last = 0, text.firsts[row], text.firsts[row + 1]
    while word < last:
        if source == SYNONYMS:
            donors[count], word = _longest_key(text, lexicon, word, last)
        else:  # a labelled word would come without its label
            donors[count], word = -1 if text.words[word, MARKS] & FIXED else word, word + 1
        count += donors[count] >= 0
    return count


@kernel
def insert_words(text: Scanned, draws: Draws, source: int, lexicon: Lexicon, donors: Ints, edits: Ints) -> int:
    words, count = text.words, 0
    codes = text.codes if source == OWN_WORDS else lexicon.codes
    for row in range(len(draws.streams)):
        stream, rate, first = draws.streams[row], rate_of(draws, row), text.firsts[row]
        choices = len(lexicon.starts) - 1 if source == LISTED_WORDS else -1
        for word in range(first, text.firsts[row + 1]):
            if not is_drawn(stream, word - first, rate) or words[word, MARKS] & FIXED:
                continue
            if choices < 0:
                choices = _find_donors(text, lexicon, source, row, donors)
            at, unspaced = words[word, START], words[word, MARKS] & u.UNSPACED
            near = min(choices, _NEARBY) if source == OWN_WORDS else choices
            nearest = (choices - near) * (word - first) // (text.firsts[row + 1] - first)
            for attempt in range(_ATTEMPTS if choices else 0):
                choice = nearest + pick(stream, word - first, 2 * attempt, near)
                if source == OWN_WORDS:
                    new, new_end = words[donors[choice], START], words[donors[choice], END]
                elif source == LISTED_WORDS:
                    new, new_end = _entry(lexicon, 0, choices, choice)
                else:
                    draw = pick(stream, word - first, 2 * attempt + 1, _STEPS)
                    new, new_end = _entry(
                        lexicon, lexicon.ranges[donors[choice], 0], lexicon.ranges[donors[choice], 1], draw
                    )
                if text.table[u.KIND, codes[new]] & u.UNSPACED == unspaced:
                    case = UPPER if style_of(text, at, words[word, END]) == UPPER else AS_IS
                    count = record(edits, count, at, at, new, new_end, case + (0 if unspaced else THEN_SPACE))
                    break
    return count


@kernel
def choose_words(text: Scanned, draws: Draws, fractions: Floats, edits: Ints) -> int:
    """For an op that finds the new words itself: edits that lack only those, and a number in [0, 1) for each."""
    count = 0
    for row in range(len(draws.streams)):
        stream, rate, first = draws.streams[row], rate_of(draws, row), text.firsts[row]
        for word in range(first, text.firsts[row + 1]):
            if is_drawn(stream, word - first, rate) and not text.words[word, MARKS] & LOCKED:
                start, end = text.words[word, START], text.words[word, END]
                fractions[count] = pick(stream, word - first, 0, _STEPS) / _STEPS
                count = record(edits, count, start, end, 0, 0, style_of(text, start, end))
    return count
