"""Notes that ranks leave for each other, in their process group's key-value store. No call here waits for a rank.

The store can outlive the processes, as torchrun's does, and its count of restarts differs from machine to machine. So
each process takes its rank's seat at the first board that has it free. A failure ends a board, and with it all notes.
"""

import socket
import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NoReturn

from vicinal.adapters.torch import ProcessGroup, process_group

MOMENT = 1.0  # seconds within which a rank that is in step will come
_MOST_LEFT = 4


class Board:
    def __init__(self, rank: int, size: int, number: int) -> None:
        self.rank, self.size, self.number = rank, size, number
        self.has_failed = False
        self.is_lost = False  # the process that served the store has ended
        self.made: Counter[int] = Counter()  # how often this process has made each claim
        self.left_early: deque[Any] = deque(maxlen=_MOST_LEFT)  # its last claims to epochs that it didn't finish
        self._local_ranks, self._knows_all = 1, False

    def _call(self, method: str, key: str, *values: Any) -> Any:
        # The store is not kept here, or its port would stay bound after destroy_process_group.
        group = None if self.is_lost or sys.is_finalizing() else process_group()
        if group is not None and group.store is not None:
            key = f"vicinal/{self.size}/{self.number}/{key}"
            try:
                return getattr(group.store, method)([key] if method == "check" else key, *values)
            except RuntimeError:
                pass
        self.is_lost = True
        return None

    def add(self, key: str, amount: int = 0) -> int:
        return int(self._call("add", key, amount) or 0)

    def write(self, key: str, text: str) -> None:
        self._call("set", key, text)

    def read(self, key: str) -> str:
        return ((self._call("check", key) and self._call("get", key)) or b"").decode()

    def join(self, key: str) -> int:
        """How many different ranks have, this one included. `add(key)` tells that too."""
        return self.add(key, int(self.add(f"{key}/by/{self.rank}", 1) == 1))

    def has_joined(self, key: str, rank: int) -> bool:
        return bool(self._call("check", f"{key}/by/{rank}"))

    def wait(self, is_done: Callable[[], Any], seconds: float) -> bool:
        began = time.monotonic()
        while not is_done():
            waited = time.monotonic() - began
            if waited > seconds or self.is_lost:
                return False
            time.sleep(min(max(waited / 8, 0.0005), MOMENT / 5))
        return True

    def fail(self, problem: str) -> NoReturn:
        """Every other rank then fails once too, with the same words, when it next looks."""
        self.has_failed = True
        problem = (self._call("compare_set", "failure", "", problem) or problem.encode()).decode()
        self.join("told")
        self.wait(lambda: self.add("told") >= self.size, MOMENT)  # the store may end with this process
        raise RuntimeError(f"Loader: {problem}")

    def look_for_failure(self) -> None:
        if problem := self.read("failure"):
            self.fail(problem)

    def local_ranks(self) -> int:
        """Those on this machine that have asked so far."""
        if not self._knows_all:
            machine = f"machine/{socket.gethostname()}"
            self.join(machine)
            self._knows_all = self.join("machines") >= self.size
            self._local_ranks = max(self._local_ranks, self.add(machine))
        return self._local_ranks

    def following(self) -> "Board":
        return Board(self.rank, self.size, self.number + 1)

    @property
    def is_over(self) -> bool:
        """Others are at a later board without a failure if this one's seat was left over from a job that died."""
        return self.has_failed or (self.following().add("seats") > 0 and not self.read("failure"))


_board: Board | None = None


def current(group: ProcessGroup) -> Board:
    global _board
    if _board is None or (_board.rank, _board.size) != (group.rank, group.size):
        _board = _seated(Board(group.rank, group.size, 0))
    _board.is_lost = False  # the group may be a new one
    while _board.is_over:
        _board = _seated(_board.following())
    return _board


def local_ranks(group: ProcessGroup) -> int:
    return (_board if _board and _board.size == group.size else current(group)).local_ranks()


def _seated(board: Board) -> Board:
    while board.add(f"seat/{board.rank}", 1) > 1:
        board = board.following()
    board.add("seats", 1)
    return board
