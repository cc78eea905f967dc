"""The kernel that walks a tar file's headers: V7, ustar, GNU and PAX. It indexes arrays, and never uses addresses."""

import numpy as np

from vicinal.core.arrays import Bytes, Ints
from vicinal.core.jit import inline, kernel, routine, signed

BLOCK = 512
CHECKSUM = slice(148, 156)
MAX_NAME, MAX_LABEL_BYTES = 4096, 16 << 20
_MAX_EXTENDED, _MAX_ZEROS = 1 << 20, 4 << 20

# What the walk keeps from one window to the next.
POSITION, ROWS, TEXT_BYTES, NEEDED, NAME_BYTES, _ZEROS, STATE_WIDTH = range(7)
# A member's row. LEAD counts the blocks of its headers, and MARK is the last one's checksum field.
OFFSET, SIZE, LEAD, MARK, KEY, ROLE, ROW_WIDTH = range(7)
NOT_A_FILE = -1  # as a size: a link, or a sparse file
# An ending's row: these three, then its letters. One that isn't whole matches only what follows a name's last dot.
ENDING_ROLE, IS_WHOLE, LENGTH, LETTERS = range(4)
INPUT, LABEL, OTHER = 1, 2, 4  # roles, as bits
DONE, MORE, FULL, TRUNCATED, DAMAGED, HOLLOW = range(6)

_DOT, _SLASH, _SPACE, _ZERO, _UNDERSCORE = b"./ 0_"
_LONG_NAME, _LONG_LINK, _PAX, _OLD_PAX, _SPARSE, _HARD_LINK, _SOFT_LINK, _FOLDER, _CONTIGUOUS = b"LKxXS1257"
_PATH, _SIZE, _SPARSE_KEY, _SPARSE_NAME, _USTAR = (
    np.frombuffer(text, np.uint8) for text in (b"path=", b"size=", b"GNU.sparse.", b"GNU.sparse.name=", b"ustar\0")
)


@kernel
def walk(window: Bytes, base: int, end: int, state: Ints, name: Bytes, endings: Ints, rows: Ints, texts: Bytes) -> int:
    """Add a row for each member that has a role, and each label's bytes to `texts`, which is as long as `window`.

    `window` has the bytes from `base` on, of a file that is `end` long. Without endings, each member has a role.
    """
    while state[ROWS] < len(rows):
        first = at = state[POSITION] - base
        if base + first + BLOCK > end:
            return DONE if state[_ZEROS] else TRUNCATED
        state[NAME_BYTES], stated_size, is_sparse = 0, -1, False
        while True:
            if at + BLOCK > len(window):
                return _more(state, base + at + BLOCK, end)
            header = window[at : at + BLOCK]
            kind, size, at = signed(header[156]), _checked_size(header), at + BLOCK
            if size < 0 or kind not in (_LONG_NAME, _LONG_LINK, _PAX, _OLD_PAX):
                break
            if at + size - first > _MAX_EXTENDED:
                return DAMAGED
            if at + size > len(window):
                return _more(state, base + at + size, end)
            if kind == _LONG_NAME:
                state[NAME_BYTES] = _append(name, 0, window[at : at + size])
            elif kind != _LONG_LINK:
                stated_size, is_sparse = _read_pax(window[at : at + size], state, name)
                if stated_size < -1:
                    return DAMAGED
            at += size + -size % BLOCK
        if size == -2 and at == first + BLOCK:
            # The end, unless another archive was appended.
            state[POSITION], state[_ZEROS] = base + at, state[_ZEROS] + BLOCK
            if state[_ZEROS] > _MAX_ZEROS:
                return HOLLOW
            continue
        if size < 0:
            return DAMAGED
        if state[NAME_BYTES] == 0:
            state[NAME_BYTES] = _short_name(header, name)
        if state[NAME_BYTES] > MAX_NAME:
            return DAMAGED
        is_link = kind in (_HARD_LINK, _SOFT_LINK)
        size = 0 if is_link or kind == _FOLDER else stated_size if stated_size >= 0 else size
        if size > end - base - at:
            return TRUNCATED
        is_file = kind in (0, _ZERO, _CONTIGUOUS) and not is_sparse
        key, role = _key_and_role(name[: state[NAME_BYTES]], endings)
        if role and (is_file or is_link or is_sparse or kind == _SPARSE):
            if is_file and role & LABEL and size <= MAX_LABEL_BYTES:
                if at + size > len(window):
                    return _more(state, base + at + size, end)
                for offset in range(size):
                    texts[state[TEXT_BYTES] + offset] = window[at + offset]
                state[TEXT_BYTES] += size
            row = rows[state[ROWS]]
            row[OFFSET], row[SIZE], row[LEAD] = base + at, size if is_file else NOT_A_FILE, (at - first) // BLOCK
            row[MARK], row[KEY], row[ROLE] = 0, key, role
            for offset in range(8):
                row[MARK] |= signed(header[148 + offset]) << 8 * offset
            state[ROWS] += 1
        state[POSITION], state[_ZEROS] = base + at + size + -size % BLOCK, 0
    return FULL


@inline
def _more(state: Ints, wanted_end: int, end: int) -> int:
    state[NEEDED] = wanted_end - state[POSITION]
    return TRUNCATED if wanted_end > end else MORE


@routine
def _checked_size(header: Bytes) -> int:
    """-1 for a damaged header, and -2 for a block of zeros."""
    total = high = 0
    for at in range(BLOCK):
        total += signed(header[at])
        high += signed(header[at]) >> 7
    if total == 0:
        return -2
    for at in range(148, 156):
        total += _SPACE - signed(header[at])
    stated = _number(header[148:156], 8)
    if stated != total and stated != total - 256 * high:  # some old programs sum signed bytes
        return -1
    if header[124] != 0x80:
        return _number(header[124:136], 8)
    size = 0
    for at in range(125, 136):
        if size >> 54:
            return -1
        size = size << 8 | signed(header[at])
    return size


@routine
def _number(field: Bytes, radix: int) -> int:
    value, has_begun = 0, False
    for at in range(len(field)):
        digit = signed(field[at]) - _ZERO
        if 0 <= digit < radix and value >> 56 == 0:
            value, has_begun = value * radix + digit, True
        elif field[at] != _SPACE and field[at] != 0:
            return -1
        elif has_begun:
            break
    return value


@routine
def _read_pax(records: Bytes, state: Ints, name: Bytes) -> tuple[int, bool]:
    """Each record is "LENGTH key=value\\n". Returns the size (-1 for none, -2 for damage), and if it is sparse."""
    at, size, is_sparse = 0, -1, False
    while at < len(records) and records[at]:
        length, start = _number(records[at : at + 12], 10), at
        while start < len(records) and records[start] != _SPACE:
            start += 1
        if length < start + 2 - at or length > len(records) - at:
            return -2, False
        record, at = records[start + 1 : at + length - 1], at + length
        is_sparse = is_sparse or _starts_with(record, _SPARSE_KEY)
        if _starts_with(record, _SPARSE_NAME):
            state[NAME_BYTES] = _append(name, 0, record[len(_SPARSE_NAME) :])
        elif _starts_with(record, _PATH) and not is_sparse:
            state[NAME_BYTES] = _append(name, 0, record[len(_PATH) :])
        elif _starts_with(record, _SIZE):
            size = _number(record[len(_SIZE) :], 10)
            if size < 0:
                return -2, False
    return size, is_sparse


@inline
def _starts_with(text: Bytes, start: Bytes) -> bool:
    same = 0
    while same < min(len(start), len(text)) and text[same] == start[same]:
        same += 1
    return same == len(start)


@routine
def _short_name(header: Bytes, name: Bytes) -> int:
    length = _append(name, 0, header[345:500]) if _starts_with(header[257:], _USTAR) else 0
    if length:
        name[length] = _SLASH
        length += 1
    return _append(name, length, header[:100])


@routine
def _append(name: Bytes, length: int, text: Bytes) -> int:
    """Up to its first zero. `name` has room for one byte more than any name may have."""
    for at in range(len(text)):
        if text[at] == 0 or length == len(name):
            break
        name[length] = text[at]
        length += 1
    return length


@routine
def _key_and_role(name: Bytes, endings: Ints) -> tuple[int, int]:
    """The key is a hash of the name up to the first dot of its last part. Hidden files and __notes__ have no role."""
    start = 2 if len(name) > 2 and name[0] == _DOT and name[1] == _SLASH else 0
    part, first_dot, last_dot, top_end = start, -1, -1, len(name)
    for at in range(start, len(name)):
        if name[at] == _SLASH:
            part, first_dot, top_end = at + 1, -1, min(top_end, at)
        elif name[at] == _DOT:
            first_dot, last_dot = at if first_dot < 0 else first_dot, at
    top = name[start:top_end]
    is_note = len(top) > 3 and top[0] == top[1] == top[-2] == top[-1] == _UNDERSCORE
    if first_dot <= part or is_note:
        return 0, 0
    key = np.uint64(0xCBF29CE484222325)  # FNV-1a
    for at in range(start, first_dot):
        key = (key ^ np.uint64(name[at])) * np.uint64(0x100000001B3)
    role = 0 if len(endings) else OTHER
    for row in range(len(endings)):
        ending = name[(first_dot if endings[row, IS_WHOLE] else last_dot) + 1 :]
        if len(ending) == endings[row, LENGTH]:
            same = 0
            while same < len(ending) and _lower(signed(ending[same])) == endings[row, LETTERS + same]:
                same += 1
            role |= endings[row, ENDING_ROLE] if same == len(ending) else 0
    return signed(key), role


@inline
def _lower(letter: int) -> int:
    return letter + 32 if 65 <= letter <= 90 else letter
