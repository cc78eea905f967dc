"""Which letters are mistaken for which: by a typist, and by a scanner."""

from collections import defaultdict

# Each row of keys, and how far it is set in, in keys. A space is a key that types no letter.
KEYBOARDS = {
    "qwerty": (("qwertyuiop", 0), ("asdfghjkl", 0.25), ("zxcvbnm", 0.75)),
    "azerty": ((" é    è çà", -0.5), ("azertyuiop", 0), ("qsdfghjklmù", 0.25), ("wxcvbn", 0.75)),
    "qwertz": (("          ß", -0.5), ("qwertzuiopü", 0), ("asdfghjklöä", 0.25), ("yxcvbnm", 0.75)),
}

# Pairs that look alike in print. Each is confused both ways, and keeps its case.
_LOOK_ALIKE = """
    a-o c-e c-o e-o b-h h-k h-n n-u u-v v-y i-j i-l l-t f-t g-q g-y r-n s-z p-q m-rn m-nn d-cl w-vv h-li u-ii n-ri
    B-R B-E C-G D-O O-Q E-F F-P P-R I-J I-L I-T H-N M-N K-X U-V V-Y S-Z
"""
_LOOK_LIKE_DIGITS = "o-0 O-0 D-0 l-1 i-1 I-1 z-2 Z-2 A-4 s-5 S-5 b-6 G-6 T-7 B-8 g-9 q-9"


def neighbouring_keys(layout: str) -> dict[str, list[str]]:
    keys = [
        (letter, row, column + indent)
        for row, (letters, indent) in enumerate(KEYBOARDS[layout])
        for column, letter in enumerate(letters)
        if letter != " "
    ]
    near = {
        letter: [other for other, y, x in keys if other != letter and abs(y - row) <= 1 and abs(x - column) <= 1]
        for letter, row, column in keys
    }
    capitals = {letter: letter.upper() for letter in near if len(letter.upper()) == 1}
    return near | {capitals[letter]: [capitals[key] for key in near[letter] if key in capitals] for letter in capitals}


def misreadings(digits: bool) -> dict[str, list[str]]:
    found = defaultdict(list)
    for pair in (_LOOK_ALIKE + (_LOOK_LIKE_DIGITS if digits else "")).split():
        left, right = pair.split("-")
        found[left].append(right)
        found[right].append(left)
    return found
