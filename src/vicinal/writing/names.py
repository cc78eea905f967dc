"""Names for the copies of files."""

import os
import unicodedata
from collections.abc import Sequence

_LONGEST_STEM = 200  # bytes. Most disks allow a name 255


class Names:
    """`cat/a.jpg` gives `cat/a-1.jpg`. No two stems are alike, even on a disk that ignores case and accents' forms.

    So a file's ending can follow its format, and an image and its mask can be paired by their stems.
    """

    def __init__(self, files: Sequence[str], copies: int) -> None:
        self._files, self._digits = files, len(str(copies))
        self._changed: dict[int, str] = {}  # the stems that are not the file's own
        next_marks: dict[str, int] = {}
        for index, file in enumerate(files):
            folder, own = os.path.split(os.path.splitext(file)[0])
            short = own[:_LONGEST_STEM]
            while len(os.fsencode(short)) > _LONGEST_STEM:
                short = short[:-1]
            stem = plain = os.path.join(folder, short)
            while _folded(stem) in next_marks:
                stem = f"{plain}~{next_marks[_folded(plain)]}"
                next_marks[_folded(plain)] += 1
            next_marks[_folded(stem)] = 2
            if stem != os.path.join(folder, own):
                self._changed[index] = stem

    def stem(self, index: int, copy: int) -> str:
        stem = self._changed.get(index) or os.path.splitext(self._files[index])[0]
        return f"{stem}-{copy:0{self._digits}}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
