"""Finding graphemes and words, and locking those that no edit may touch."""

from vicinal.core.arrays import Array, Ints
from vicinal.core.jit import inline, kernel, routine
from vicinal.text import unicode as u
from vicinal.text.kernels.digests import EMPTY, extended, slot_of
from vicinal.text.texts import Scanned

# The marks beside those of a kind. A word has those of all its code points.
BEGINS = 1 << 20  # a grapheme
LOCKED = 1 << 21
SPANNED = 1 << 22  # inside a labelled span
EDGE = 1 << 23  # a span starts or ends just before it
FIRST = 1 << 24  # of a word: the first since a gap
ADDRESS = 1 << 25  # of a word: part of a URL or the like

START, END, MARKS = range(3)  # the columns of `Scanned.words`
_INHERITED = u.WORD | u.UNSPACED | u.LATIN | u.GAP
_UNUSUAL = u.CLUSTERING | u.LINKER | u.CONSONANT
_OPEN, _CLOSE, _AT, _PERCENT, _BRACKET, _DOT, _COLON, _SLASH, _N, _T = map(ord, "{}@%(.:/nt")


@routine
def _continues(before: int, kind: int, flags: int, after_picture: bool, linked: bool) -> bool:
    """Whether a code point belongs to the grapheme before it."""
    left, right = before & u.CLUSTERING, kind & u.CLUSTERING
    if u.CR <= left <= u.CONTROL or u.CR <= right <= u.CONTROL:
        return left == u.CR and right == u.LF
    if right == u.EXTEND or right == u.ZWJ or right == u.SPACING or left == u.PREPEND:
        return True
    if left == u.LEAD:
        return u.LEAD <= right <= u.SYLLABLE and right != u.TAIL
    if u.VOWEL <= left <= u.SYLLABLE:
        return right == u.TAIL or (right == u.VOWEL and (left == u.VOWEL or left == u.OPEN_SYLLABLE))
    if right == u.FLAG:
        return flags % 2 == 1
    # Unicode 17 wants a consonant before the linker too. Joining without one splits no version's graphemes.
    return (right == u.PICTURE and left == u.ZWJ and after_picture) or (linked and kind & u.CONSONANT != 0)


@routine
def _mark_graphemes(text: Scanned, start: int, end: int) -> int:
    """Returns the kinds that occur."""
    codes, marks, kinds = text.codes[start:end], text.marks[start:end], text.table[u.KIND]
    seen = 0
    for at in range(len(codes)):
        kind = kinds[codes[at]]
        marks[at] |= kind | BEGINS
        seen |= kind
    if not seen & _UNUSUAL:
        return seen
    before, flags, base, after_picture, linked = u.CONTROL, 0, 0, False, False
    for at in range(len(codes)):
        kind = kinds[codes[at]]
        if (before | kind) & _UNUSUAL and _continues(before, kind, flags, after_picture, linked):
            marks[base] &= ~u.BLANK
            marks[at] = marks[at] & (LOCKED | SPANNED | EDGE) | marks[base] & _INHERITED
        else:
            base = at
        own = kind & u.CLUSTERING
        flags = flags + 1 if own == u.FLAG else 0
        extends = (own == u.EXTEND or own == u.ZWJ) and before & u.CLUSTERING != u.ZWJ
        after_picture = own == u.PICTURE or (after_picture and extends)
        linked = kind & u.LINKER != 0 or (linked and kind & u.CONJUNCT_EXTEND != 0)
        before = kind
    return seen


@routine
def _lock_placeholders(text: Scanned, start: int, end: int) -> None:
    """Everything between two braces that match."""
    codes, marks = text.codes, text.marks
    waiting = depth = 0
    for at in range(end - 1, start - 1, -1):
        marks[at] &= ~u.BRACE
        if codes[at] == _CLOSE:
            waiting += 1
        elif codes[at] == _OPEN and waiting:
            waiting -= 1
            marks[at] |= u.BRACE
    for at in range(start, end):
        depth += marks[at] & u.BRACE != 0
        if depth:
            marks[at] |= LOCKED
            depth -= codes[at] == _CLOSE


@inline
def is_protected(text: Scanned, codes: Array, start: int, end: int) -> bool:
    """Whether a word holds "n't", or one of its parts between hyphens and apostrophes is a protected word."""
    kinds, protected = text.table, text.protected
    digest = EMPTY
    for at in range(start, end):
        kind = kinds[u.KIND, codes[at]]
        if kind & (u.JOINER | u.UNSPACED) and at > start:
            if protected[slot_of(protected, digest)]:
                return True
            if kind & u.APOSTROPHE and at + 1 < end and codes[at - 1] | 32 == _N and codes[at + 1] | 32 == _T:
                return True
            digest = EMPTY
        if not kind & u.JOINER:
            digest = extended(digest, codes[at], kinds)
    return bool(protected[slot_of(protected, digest)] != 0)


@inline
def _word_end(marks: Array, start: int, end: int) -> tuple[int, int]:
    """Where the word ends, and its marks."""
    at, seen = start + 1, marks[start] & ~EDGE
    if seen & u.UNSPACED:
        while at < end and not marks[at] & BEGINS:
            seen |= marks[at]
            at += 1
        return at, seen
    while at < end:
        mark = marks[at]
        if not mark & u.WORD or mark & u.UNSPACED:
            joins = mark & u.JOINER and at + 1 < end and marks[at + 1] & u.WORD and not marks[at + 1] & u.UNSPACED
            if not joins:
                break
        seen |= mark
        at += 1
    return at, seen


@inline
def _shows_address(text: Scanned, first: int, start: int, end: int, last: int) -> bool:
    """Whether a word stands as in "@word", "%word", "%(word", "word.more", "word:more" or "word://"."""
    codes = text.codes
    before = codes[start - 1] if start > first else 0
    if before in (_AT, _PERCENT) or (before == _BRACKET and start - 1 > first and codes[start - 2] == _PERCENT):
        return True
    if end + 1 >= last or (codes[end] != _DOT and codes[end] != _COLON):
        return False
    if text.marks[end + 1] & u.WORD:
        return True
    return bool(end + 2 < last and codes[end] == _COLON and codes[end + 1] == _SLASH and codes[end + 2] == _SLASH)


@routine
def _find_words(text: Scanned, first: int, last: int, count: int) -> int:
    marks, words = text.marks, text.words
    at, leader, after_gap, in_address = first, count, True, False
    while at < last:
        if not marks[at] & u.WORD:
            after_gap |= marks[at] & u.GAP != 0
            at += 1
            continue
        end, seen = _word_end(marks, at, last)
        if after_gap:
            leader, after_gap, in_address, seen = count, False, False, seen | FIRST
        if not in_address and _shows_address(text, first, at, end, last):
            in_address = True
            for earlier in range(leader, count):
                words[earlier, MARKS] |= LOCKED | ADDRESS
        if in_address:
            seen |= LOCKED | ADDRESS
        elif seen & (u.DIGIT | EDGE) or is_protected(text, text.codes, at, end):
            seen |= LOCKED
        words[count, START], words[count, END], words[count, MARKS] = at, end, seen
        at, count = end, count + 1
    return count


@kernel
def scan(text: Scanned, streams: Ints) -> None:
    """Fill in the marks and the words of the rows that have a stream."""
    count = text.firsts[0] = 0
    for row in range(len(streams)):
        start, end = text.starts[row], text.starts[row + 1]
        if streams[row] >= 0:
            if _mark_graphemes(text, start, end) & u.BRACE:
                _lock_placeholders(text, start, end)
            count = _find_words(text, start, end, count)
        text.firsts[row + 1] = count
