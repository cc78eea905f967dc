"""Memory for results. Page faults in fresh memory cost more than filling it, so it is used again once it is free."""

import sys
import weakref
from collections import deque
from contextlib import suppress

import numpy as np

from vicinal.core.arrays import Bytes

_SMALL = 1 << 20  # the allocator recycles these itself
_PAGE = 4096


class Buffers:
    def __init__(self, most_idle: int, largest: int = sys.maxsize) -> None:
        self._idle: deque[Bytes] = deque(maxlen=most_idle)
        self._largest = largest

    def take(self, size: int) -> Bytes:
        if not _SMALL <= size <= self._largest:
            return np.empty(size, np.uint8)
        memory = None
        with suppress(IndexError):
            memory = self._idle.pop()
        if memory is None or not size + _PAGE <= len(memory) <= 2 * size:
            memory = np.empty(size + size // 4, np.uint8)  # for a larger one to come. Unwritten pages cost nothing
        # Large inputs start with a page. A CPU stalls on a read whose place in its page matches a recent write's.
        # Through the memoryview, every view and tensor refers to `lease` and not to `memory`.
        lease = np.frombuffer(memory.data, np.uint8, size, (_PAGE // 2 - memory.ctypes.data) % _PAGE)
        weakref.finalize(lease, self._idle.append, memory).atexit = False
        return lease
