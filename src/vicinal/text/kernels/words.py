"""Edits that move, drop or recase whole words."""

from vicinal.core.arrays import Bools, Ints
from vicinal.core.jit import inline, kernel, routine
from vicinal.text import unicode as u
from vicinal.text.kernels.drawing import is_drawn, pick, rate_of
from vicinal.text.kernels.scanning import ADDRESS, END, FIRST, LOCKED, MARKS, SPANNED, START
from vicinal.text.kernels.splicing import AS_IS, record, styled
from vicinal.text.texts import Draws, Scanned

FIXED = LOCKED | SPANNED  # a word with either stays where it is


@inline
def _is_blank(text: Scanned, at: int) -> bool:
    return bool(text.marks[at] & (u.BLANK | FIXED) == u.BLANK)


@inline
def _touches_next(text: Scanned, word: int) -> bool:
    """Whether only spaces lie between two words. In a script without spaces, whether nothing does."""
    words = text.words
    at, unspaced = words[word, END], words[word, MARKS] & u.UNSPACED
    while not unspaced and at < words[word + 1, START] and _is_blank(text, at):
        at += 1
    return bool(at == words[word + 1, START] and words[word + 1, MARKS] & u.UNSPACED == unspaced)


@kernel
def swap_words(text: Scanned, draws: Draws, edits: Ints) -> int:
    words, count = text.words, 0
    for row in range(len(draws.streams)):
        stream, rate, first, last = draws.streams[row], rate_of(draws, row), text.firsts[row], text.firsts[row + 1]
        word = first
        while word < last:
            stop = word + 1
            while stop < last and not (words[stop - 1, MARKS] | words[stop, MARKS]) & FIXED:
                if not _touches_next(text, stop - 1):
                    break
                stop += 1
            # A swap moves two words. These chances make `rate` the share of this stretch that moves.
            size = stop - word
            chance = rate * size / (2 * max(size - 1, 1))
            in_pairs = chance >= 0.5  # too many swaps to place freely
            now = rate * size / max(size - size % 2, 1) if in_pairs else chance
            while word + 1 < stop:
                swaps = is_drawn(stream, word - first, now)
                if swaps:
                    start, end = words[word, START], words[word, END]
                    next_start, next_end = words[word + 1, START], words[word + 1, END]
                    count = record(edits, count, start, end, next_start, next_end, AS_IS)
                    count = record(edits, count, next_start, next_end, start, end, AS_IS)
                now = now if in_pairs else chance / (1 - chance)
                word += 2 if swaps or in_pairs else 1
            word = stop
    return count


@inline
def _can_go(text: Scanned, row: int, word: int) -> bool:
    """Not if what stands on its two sides could then read as something new, as "1" and "2" do."""
    words, marks, last = text.words, text.marks, text.firsts[row + 1]
    start, end, own = words[word, START], words[word, END], words[word, MARKS]
    if own & (FIXED | u.UNSPACED):
        return not own & FIXED
    if not own & FIRST or (word + 1 < last and not words[word + 1, MARKS] & FIRST):
        return False
    at_edge = start == text.starts[row] or end == text.starts[row + 1]
    return bool(at_edge or marks[start - 1] & u.GAP or marks[end] & (u.GAP | u.CLOSER))


@routine
def _with_one_gap(text: Scanned, row: int, word: int, stop: int) -> tuple[int, int]:
    """What to cut for the words from `word` to before `stop`: those, and the spaces on one side."""
    words, marks, first, last = text.words, text.marks, text.starts[row], text.starts[row + 1]
    start, end = words[word, START], words[stop - 1, END]
    left, right = start, end
    while left > first and _is_blank(text, left - 1):
        left -= 1
    while right < last and _is_blank(text, right):
        right += 1
    opens_line = left == first or marks[left - 1] & u.GAP != 0
    if left < start and not opens_line:
        after_address = word > text.firsts[row] and words[word - 1, MARKS] & ADDRESS
        if end == last or marks[end] & u.GAP or (marks[end] & u.CLOSER and not after_address):
            return left, end
    elif opens_line:
        return start, right
    elif marks[start - 1] & u.OPENER and stop < text.firsts[row + 1] and words[stop, START] == right:
        return start, end if words[stop, MARKS] & ADDRESS else right
    return start, end


@kernel
def delete_words(text: Scanned, draws: Draws, doomed: Bools, edits: Ints) -> int:
    words, count = text.words, 0
    for row in range(len(draws.streams)):
        stream, rate, first, last = draws.streams[row], rate_of(draws, row), text.firsts[row], text.firsts[row + 1]
        drawn = 0
        for word in range(first, last):
            doomed[word] = is_drawn(stream, word - first, rate) and _can_go(text, row, word)
            drawn += doomed[word]
        if 0 < drawn == last - first:
            doomed[first + pick(stream, 0, 0, drawn)] = False
        word, cut = first if drawn else last, text.starts[row]
        while word < last:
            stop = word + 1
            if doomed[word]:
                while stop < last and doomed[stop] and _touches_next(text, stop - 1):
                    stop += 1
                if not words[word, MARKS] & u.UNSPACED:
                    start, end = _with_one_gap(text, row, word, stop)
                else:  # one of a run stays, to keep its neighbours apart
                    inside = (word > first and _touches_next(text, word - 1)) or (
                        stop < last and _touches_next(text, stop - 1)
                    )
                    start, end = words[word, START if inside else END], words[stop - 1, END]
                if max(start, cut) < end:
                    count, cut = record(edits, count, max(start, cut), end, 0, 0, AS_IS), end
            word = stop
    return count


@kernel
def change_case(text: Scanned, draws: Draws, styles: Ints, edits: Ints) -> int:
    count = 0
    for row in range(len(draws.streams)):
        stream, rate, first = draws.streams[row], rate_of(draws, row), text.firsts[row]
        for word in range(first, text.firsts[row + 1]):
            if not is_drawn(stream, word - first, rate) or text.words[word, MARKS] & LOCKED:
                continue
            start, end, chosen, fitting = text.words[word, START], text.words[word, END], AS_IS, 0
            for style in styles:
                at = start
                while at < end and styled(text.codes[at], style, at == start, text.table) == text.codes[at]:
                    at += 1
                fitting += at < end
                if at < end and pick(stream, word - first, fitting, fitting) == 0:
                    chosen = style
            if fitting:
                count = record(edits, count, start, end, start, end, chosen)
    return count
