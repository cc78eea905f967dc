"""Many paths in little memory."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np


class Paths(Sequence[str]):
    """A list of paths under one root, in one block of bytes and not an object each."""

    def __init__(self, root: str, relative: Iterable[str]) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._names = bytearray()
        ends = (self._names.extend(os.fsencode(name)) or len(self._names) for name in relative)  # type: ignore[func-returns-value]
        self._offsets = np.append(0, np.fromiter(ends, np.int64))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def joined(self) -> bytes | bytearray:
        """All the relative paths, end to end."""
        return self._names

    def relative(self, index: int) -> bytes:
        index = range(len(self))[index]
        return bytes(self._names[self._offsets.item(index) : self._offsets.item(index + 1)])

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self._prefix + os.fsdecode(self.relative(index))

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} paths under {self.root}>"
