"""Recording edits, and making the edited texts."""

from typing import Any

from vicinal.core.arrays import Array, Ints
from vicinal.core.jit import inline, kernel, quick, routine
from vicinal.text.texts import Edits, Scanned, Texts
from vicinal.text.unicode import TO_LOWER, TO_UPPER

AS_IS, LOWER, UPPER, TITLE = range(4)
THEN_SPACE = 4  # added to a style
_SPACE, _SIGMA, _FINAL_SIGMA = 0x20, 0x3A3, 0x3C2


@inline
def record(edits: Ints, count: int, start: int, end: int, new_start: int, new_end: int, style: int) -> int:
    """Add an edit after `count` others. Returns the new count."""
    edits[count, 0], edits[count, 1], edits[count, 2], edits[count, 3] = start, end, new_start, new_end
    edits[count, 4] = style
    return count + 1


@inline
def styled(code: Any, style: int, is_first: bool, kinds: Array) -> Any:
    if style == AS_IS:
        return code + 0
    return code + kinds[TO_UPPER if style == UPPER or (style == TITLE and is_first) else TO_LOWER, code]


@routine
def style_of(text: Scanned, start: int, end: int) -> int:
    """The case of some words. Mixed case, or none, is AS_IS."""
    capitals = small = 0
    for at in range(start, end):
        capitals += text.table[TO_LOWER, text.codes[at]] != 0
        small += text.table[TO_UPPER, text.codes[at]] != 0
    if capitals == 0:
        return LOWER if small else AS_IS
    if capitals > 1 and small == 0:
        return UPPER
    return TITLE if text.table[TO_LOWER, text.codes[start]] else AS_IS


@quick
def growth(edits: Ints) -> int:
    total = 0
    for edit in range(len(edits)):
        total += edits[edit, 3] - edits[edit, 2] + edits[edit, 4] // THEN_SPACE - edits[edit, 1] + edits[edit, 0]
    return total


@inline
def copy(source: Array, start: int, end: int, target: Array, at: int) -> int:
    """Returns where the copy ends."""
    given, room = source[start:end], target[at:]
    for offset in range(len(given)):
        room[offset] = given[offset]
    return at + len(given)


@kernel
def splice(old: Texts, edits: Edits, kinds: Array, new: Texts) -> None:
    read = written = row = 0
    for edit in range(len(edits.rows)):
        start, end, new_start, new_end, style = edits.rows[edit]
        while row < len(old.starts) and old.starts[row] <= start:
            new.starts[row] = old.starts[row] + written - read
            row += 1
        written, read = copy(old.codes, read, start, new.codes, written), end
        case = style % THEN_SPACE
        for at in range(new_start, new_end):
            code = edits.source[at]
            if code == _SPACE and case == TITLE:  # the later words of "New York" keep their capitals
                case = AS_IS
            new.codes[written] = styled(code, case, at == new_start, kinds)
            if code == _SIGMA and new.codes[written] != code and new_start < at == new_end - 1:
                new.codes[written] = _FINAL_SIGMA
            written += 1
        if style >= THEN_SPACE:
            new.codes[written] = _SPACE
            written += 1
    for rest in range(row, len(old.starts)):
        new.starts[rest] = old.starts[rest] + written - read
    copy(old.codes, read, len(old.codes), new.codes, written)
