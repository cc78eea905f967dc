"""Edits inside a word. Each drawn word gets one, at a place drawn among those where it can be made."""

from typing import NamedTuple

from vicinal.core.arrays import Array, Ints
from vicinal.core.jit import inline, kernel, routine
from vicinal.text import unicode as u
from vicinal.text.kernels.drawing import is_drawn, pick, rate_of
from vicinal.text.kernels.scanning import BEGINS, END, LOCKED, MARKS, START, is_protected
from vicinal.text.kernels.splicing import AS_IS, LOWER, UPPER, copy, record, style_of, styled
from vicinal.text.texts import Draws, Edits, Scanned

REPLACE, INSERT, SWAP, DELETE, CONFUSE = range(5)
LONGEST = 8  # code points that one edit adds
_ATTEMPTS = 24  # an edit that changes nothing, or makes a protected word, is drawn again
_A = ord("a")
_EAST_ASIAN = 0x3000  # where scripts of thousands of letters begin


class Letters(NamedTuple):
    """What may be put in: an alphabet, or for CONFUSE the other sides of the confusions."""

    codes: Array
    starts: Ints
    confusions: Ints  # (confusions, 4): one or two code points (then 0), and the range of their letters in `starts`
    firsts: Ints  # for each first code point, where its confusions start


@inline
def _grapheme_end(text: Scanned, at: int, end: int) -> int:
    at += 1
    while at < end and not text.marks[at] & BEGINS:
        at += 1
    return at


@inline
def _is_capital(text: Scanned, at: int) -> bool:
    return bool(text.table[u.TO_LOWER, text.codes[at]] != 0)


@inline
def _differ(codes: Array, start: int, end: int, others: Array, other_start: int, other_end: int) -> bool:
    if end - start != other_end - other_start:
        return True
    while start < end and codes[start] == others[other_start]:
        start, other_start = start + 1, other_start + 1
    return start < end


@inline
def _confusion(text: Scanned, letters: Letters, at: int, end: int) -> int:
    """The longest that fits whole graphemes here, or -1."""
    code = text.codes[at]
    if code + 1 < len(letters.firsts):
        for entry in range(letters.firsts[code], letters.firsts[code + 1]):
            second = letters.confusions[entry, 1]
            stop = at + 1 + (second != 0)
            fits = stop <= end and (second == 0 or text.codes[at + 1] == second)
            if fits and (stop == end or text.marks[stop] & BEGINS):
                return int(entry)
    return -1


@inline
def _can_edit(text: Scanned, letters: Letters, action: int, start: int, at: int, end: int) -> bool:
    marks = text.marks
    if marks[at] & (BEGINS | u.LETTER) != BEGINS | u.LETTER:
        return False
    if action == CONFUSE:
        return _confusion(text, letters, at, end) >= 0
    if action in (REPLACE, INSERT):
        return True
    middle = _grapheme_end(text, at, end)
    follows = middle < end and marks[middle] & u.LETTER != 0
    if action == DELETE:  # neither the only letter beside a hyphen, nor the capital of a small word
        keeps_case = not follows or not _is_capital(text, at) or _is_capital(text, middle)
        return keeps_case and (follows or (at > start and marks[at - 1] & u.LETTER != 0))
    if not follows or _is_capital(text, at) != _is_capital(text, middle):
        return False
    return _differ(text.codes, at, middle, text.codes, middle, _grapheme_end(text, middle, end))


@inline
def _is_same_script(text: Scanned, at: int, other: int) -> bool:
    """Whether a letter begins at `other`, and is of the script of the one `at`. Most alphabets have 128 code points."""
    kind = BEGINS | u.WORD | u.LATIN | u.UNSPACED
    same_block = min(text.codes[at], _EAST_ASIAN) >> 7 == min(text.codes[other], _EAST_ASIAN) >> 7
    return bool(same_block and text.marks[at] & kind == text.marks[other] & kind)


@routine
def _put_letter(
    text: Scanned, letters: Letters, row: int, word: int, at: int, draw: int, out: Array, written: int
) -> int:
    """Write a letter that may stand beside the one `at`. Returns where it ends, or -1 if the draw gave none."""
    script = text.marks[at] & (u.LATIN | u.UNSPACED)
    if len(letters.codes):
        entry = draw % (len(letters.starts) - 1)
        start, end = letters.starts[entry], letters.starts[entry + 1]
        fits = text.table[u.KIND, letters.codes[start]] & u.UNSPACED == script & u.UNSPACED
        return copy(letters.codes, start, end, out, written) if fits else -1
    if script == u.LATIN:
        out[written] = _A + draw % 26
        return written + 1
    # For any other script, the text is its own alphabet.
    last = text.starts[row + 1]
    start = text.starts[row] + draw % (last - text.starts[row])
    if not _is_same_script(text, at, start):
        start = text.words[word, START] + draw % (text.words[word, END] - text.words[word, START])
        if script & u.UNSPACED or not _is_same_script(text, at, start):
            return -1
    end = _grapheme_end(text, start, min(last, start + LONGEST + 1))
    return copy(text.codes, start, end, out, written) if end - start <= LONGEST else -1


@routine
def _edit_word(
    text: Scanned, letters: Letters, action: int, row: int, stream: int, word: int, out: Array, begin: int
) -> int:
    """Write the edited word to `out` from `begin` on. Returns where it ends, or -1 if it can't be edited."""
    codes, start, end, number = text.codes, text.words[word, START], text.words[word, END], word - text.firsts[row]
    places = 0
    for at in range(start, end):
        places += _can_edit(text, letters, action, start, at, end)
    for attempt in range(_ATTEMPTS if places else 0):
        at, left = start - 1, pick(stream, number, 2 * attempt, places)
        while left >= 0:
            at += 1
            left -= _can_edit(text, letters, action, start, at, end)
        draw, rest = pick(stream, number, 2 * attempt + 1, 1 << 48), _grapheme_end(text, at, end)
        written = copy(codes, start, rest if action == INSERT else at, out, begin)
        if action == SWAP:
            middle, rest = rest, _grapheme_end(text, rest, end)
            written = copy(codes, at, middle, out, copy(codes, middle, rest, out, written))
        elif action == CONFUSE:
            _, second, low, high = letters.confusions[_confusion(text, letters, at, end)]
            entry, rest = low + draw % (high - low), at + 1 + (second != 0)
            written = copy(letters.codes, letters.starts[entry], letters.starts[entry + 1], out, written)
            if text.table[u.KIND, out[written - 1]] & u.DIGIT and rest - at == end - start:
                continue  # it would be a number
        elif action != DELETE:
            new, written = written, _put_letter(text, letters, row, word, at, draw, out, written)
            if written < 0:
                continue
            capital = _is_capital(text, at) if action == REPLACE else style_of(text, start, end) == UPPER
            out[new] = styled(out[new], UPPER if capital else LOWER, True, text.table)
        written = copy(codes, rest, end, out, written)
        if _differ(codes, start, end, out, begin, written) and not is_protected(text, out, begin, written):
            return written
    return -1


@kernel
def edit_letters(text: Scanned, draws: Draws, action: int, letters: Letters, edits: Edits) -> int:
    count = used = 0
    for row in range(len(draws.streams)):
        stream, rate, first = draws.streams[row], rate_of(draws, row), text.firsts[row]
        for word in range(first, text.firsts[row + 1]):
            if is_drawn(stream, word - first, rate) and not text.words[word, MARKS] & LOCKED:
                end = _edit_word(text, letters, action, row, stream, word, edits.source, used)
                if end >= 0:
                    count = record(edits.rows, count, text.words[word, START], text.words[word, END], used, end, AS_IS)
                    used = end
    return count
