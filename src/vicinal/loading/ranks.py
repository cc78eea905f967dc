"""A loader's place among the processes that train together."""

import copy
from collections.abc import Callable, Mapping
from typing import NamedTuple

from vicinal.adapters.torch import ProcessGroup, process_group
from vicinal.core import checks
from vicinal.loading import board, machine
from vicinal.loading.agreement import EpochClaim, SeedClaim

_MAX_RANKS = 1 << 20
Terms = Callable[[], Mapping[str, int]]  # worked out only if there is somebody to agree with


class Ranks(NamedTuple):
    """Those over which an epoch is split."""

    rank: int
    size: int
    group: ProcessGroup | None = None  # through which they can agree


class Team:
    """One loader's dealings with the same loader on the other ranks."""

    def __init__(self, rank: int | None, world_size: int | None, shuffles: bool, has_seed: bool) -> None:
        self._given, self._shuffles, self.has_seed = _checked(rank, world_size), shuffles, has_seed
        self._met_at: board.Board | None = None
        self._claim: EpochClaim | None = None

    def copy(self) -> "Team":
        team = copy.copy(self)
        team._claim = None
        return team

    def ranks(self) -> Ranks:
        """Without shuffling, nothing is split unless the user asks: such a loader often runs on one rank alone."""
        group = process_group() if self._shuffles else None
        if group is None or group.size == 1 or self._given not in (None, Ranks(group.rank, group.size)):
            return self._given or Ranks(0, 1)
        return Ranks(group.rank, group.size, None if group.store is None else group)

    @property
    def has_company(self) -> bool:
        """Whether other processes on this machine may be loading the same data, split or not."""
        group = process_group()
        return max(self.ranks().size, machine.local_ranks(), group.size if group else 1) > 1

    def common_seed(self, own: int, data: Terms) -> int:
        if (self._met_at and not self._met_at.has_failed) or (ranks := self.ranks()).size == 1:
            return own
        if ranks.group is not None:
            notes = board.current(ranks.group)
            own = SeedClaim(notes, data()).first_ranks_seed(own, needs_it=not self.has_seed)
            self._met_at, self.has_seed = notes, True
        elif self._shuffles and not self.has_seed:
            raise ValueError(
                f"Loader: {ranks.size} ranks must shuffle alike, and there is no process group of just these through "
                "which they could agree on a seed. Pass the same seed= on each."
            )
        return own

    def start_epoch(self, terms: Terms) -> EpochClaim | None:
        if self._claim is not None:  # its iterator may still be held
            self._claim.leave()
        group, self._claim = self.ranks().group, None
        if group is not None:
            values = terms()
            self._claim = EpochClaim(board.current(group), values)
        return self._claim


def _checked(rank: int | None, world_size: int | None) -> Ranks | None:
    if rank is None and world_size is None:
        return None
    if (rank, world_size) in ((0, None), (None, 1)):
        return Ranks(0, 1)
    if rank is None or world_size is None:
        raise ValueError("Loader: give rank and world_size together, or neither to take them from torch.distributed")
    size = checks.whole_number("Loader", "world_size", world_size, 1, _MAX_RANKS)
    return Ranks(checks.whole_number("Loader", "rank", rank, 0, size - 1), size)


def local_ranks() -> int:
    """The job's processes on this machine."""
    group, stated = process_group(), machine.local_ranks()
    return board.local_ranks(group) if stated == 1 and group and group.size > 1 else stated
