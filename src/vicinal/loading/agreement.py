"""Ranks make sure that they mean the same epoch. No collective is used and every wait ends, so nothing can hang.

A rank makes a claim, and waits a while for the others to make it too. Time alone proves nothing: a rank that has waited
in vain goes on, and looks again before batches 2, 4, 8 and so on. Only two things are errors:

- Two ranks wait at once, and neither has ever made the other's claim.
- A rank has left an epoch early and gone on to another without the rest, while one of them gets further in the first.
"""

import json
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from vicinal.core.keys import stream
from vicinal.loading.board import MOMENT, Board

PATIENCE = 10.0  # seconds for which a rank waits for the others at the start of an epoch
SEED_PATIENCE = 300.0  # and for rank 0's seed, without which it can't go on
_ALONE = "A shuffled loader that only one rank uses, or that has its own part of the data, needs rank=0, world_size=1."
_NO_CLAIM = json.dumps(["", {}])
# Each batch's counter holds the ranks that have reached it, and above those the ranks that have gone on without it.
_REACHED, _PASSED = 1, 1 << 32


class _Claim:
    def __init__(self, board: Board, terms: Mapping[str, int]) -> None:
        self._board, self._terms = board, dict(terms)
        self._kind = stream(json.dumps(self._terms))
        self._number = board.made[self._kind]
        self._key = f"{self._kind}/{self._number}"
        board.made[self._kind] += 1
        board.local_ranks()  # so that the count is whole once the ranks have met
        board.join(self._key)

    def _wait(self, is_done: Callable[[], Any], seconds: float) -> bool:
        board = self._board
        if is_done():
            return True
        board.write(f"waiting/{board.rank}", json.dumps([self._key, self._terms]))
        try:
            return board.wait(lambda: is_done() or self._compare(), seconds)
        finally:
            board.write(f"waiting/{board.rank}", _NO_CLAIM)

    def _compare(self) -> bool:
        """With rank 0 and the neighbours: wherever two claims differ, some pair of neighbours does. Raises if so."""
        board = self._board
        board.look_for_failure()
        for other in sorted({0, (board.rank - 1) % board.size, (board.rank + 1) % board.size} - {board.rank}):
            key, terms = json.loads(board.read(f"waiting/{other}") or _NO_CLAIM)
            differing = [name for name, value in self._terms.items() if terms.get(name, value) != value]
            if differing and not (board.has_joined(self._key, other) or board.has_joined(key, board.rank)):
                sides = {board.rank: self._terms[differing[0]], other: terms[differing[0]]}
                board.fail(_in_words(differing[0], sides))
        return False


class SeedClaim(_Claim):
    def first_ranks_seed(self, own: int, needs_it: bool) -> int:
        board, key = self._board, f"{self._key}/seed"
        if board.rank == 0:
            board.write(key, str(own))
        if board.rank == 0 or not needs_it:
            return own
        self._wait(lambda: board.read(key), SEED_PATIENCE)
        if not (seed := board.read(key)):
            problem = "has ended" if board.is_lost else f"has not used this loader within {SEED_PATIENCE:g} s"
            board.fail(f"rank {board.rank} needs the seed of rank 0, which {problem}. Pass seed=. {_ALONE}")
        return int(seed)


class EpochClaim(_Claim):
    """`terms` has the `epoch` and its `steps`."""

    def __init__(self, board: Board, terms: Mapping[str, int]) -> None:
        super().__init__(board, terms)
        self._steps, self._taken = terms["steps"], 0
        self._has_met = self._is_left = False
        self._marks: list[tuple[int, int]] = []  # each a batch's number, and what was added to its counter
        self._recall_passes()
        for claim in [claim for claim in board.left_early if claim._key == self._key]:
            board.left_early.remove(claim)
        self._meet(PATIENCE)

    def take_batch(self) -> None:
        """Before each is handed out."""
        board, number = self._board, self._taken + 1
        if self._is_left or board.has_failed:
            return
        if number == self._checked_from(number):
            self._mark(number, _REACHED)
            self._meet(MOMENT)
            if self._has_met:
                board.left_early.clear()
        self._taken = number
        if number == self._steps and not (self._has_met or board.is_lost):
            problem = f"rank {board.rank} has finished its part of epoch {self._terms['epoch']}"
            warnings.warn(f"Loader: {problem}, and other ranks have not started theirs. {_ALONE}", stacklevel=3)

    def leave(self) -> None:
        if self._is_left:
            return
        self._is_left = True
        self._recall_passes()
        if self._taken < self._steps:
            self._recall_marks()
            self._board.left_early.append(self)
            # This rank may only have had a look, so its next claim with these terms is this one again.
            self._board.made[self._kind] -= self._board.made[self._kind] == self._number + 1

    def _checked_from(self, number: int) -> int:
        """The first batch from this one on before which the ranks look again."""
        return max(min(1 << (number - 1).bit_length(), self._steps), 2)

    def _meet(self, seconds: float) -> None:
        board = self._board
        board.look_for_failure()
        if self._has_met:
            return
        self._has_met = self._wait(lambda: board.add(self._key) >= board.size, seconds)
        if self._has_met:
            self._recall_passes()
            return
        for claim in list(board.left_early):
            if not claim._marks:
                claim._mark(claim._checked_from(claim._taken + 1), _PASSED)

    def _mark(self, number: int, amount: int) -> None:
        self._marks.append((number, amount))
        if all(divmod(self._board.add(f"{self._key}/{number}", amount), _PASSED)):
            self._board.fail(
                f"the ranks disagree on the epoch: some go on with epoch {self._terms['epoch']}, which others have "
                "left early for another. To look at a batch without starting an epoch, call peek()."
            )

    def _recall_marks(self) -> None:
        while self._marks:
            number, amount = self._marks.pop()
            self._board.add(f"{self._key}/{number}", -amount)

    def _recall_passes(self) -> None:
        for claim in list(self._board.left_early):
            claim._recall_marks()


def _in_words(name: str, sides: Mapping[int, int]) -> str:
    values = ", and ".join(f"rank {rank} has {name}={value}" for rank, value in sorted(sides.items()))
    if name in ("samples", "data"):
        return f"the ranks disagree on the data: {values}. Give each the whole source. {_ALONE}"
    if name in ("epoch", "position"):
        return f"the ranks disagree on the epoch: {values}. Load the same state, and start each epoch, on all."
    way_out = "Give all the same seed, or none" if name == "seed" else "Give all the same arguments"
    return f"the ranks disagree on the {name}: {values}. {way_out}."
