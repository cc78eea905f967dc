"""Which positions of an epoch's order make up each rank's batches.

In each step the ranks take neighbouring runs. So after any step a start of the order is done, whatever the number of
ranks and the batch size, and one position is all that a resume needs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.core.arrays import Ints


@dataclass(frozen=True)
class Share:
    """One rank's part of positions `start` to `length`."""

    start: int
    length: int
    batch_size: int
    drop_last: bool
    rank: int = 0
    ranks: int = 1

    @property
    def _steps(self) -> tuple[int, list[int]]:
        """How many steps are full, and the samples that all ranks together take in each of the others."""
        step = self.batch_size * self.ranks
        full, rest = divmod(self.length - self.start, step)
        if self.drop_last or rest == 0:
            return full, []
        if rest < self.ranks and full and self.batch_size > 1:
            return full - 1, [(step + rest + 1) // 2, (step + rest) // 2]
        return full, [rest]

    def check(self, in_step: bool, skips: bool) -> None:
        """With `in_step`, every rank must have a batch in every step."""
        (full, others), left, ranks = self._steps, self.length - self.start, self.ranks
        if not (full or others):
            sizes = f"batch_size is {self.batch_size}" + f" on each of {ranks} ranks" * (ranks > 1)
            raise ValueError(f"Loader: drop_last=True would drop all {left} samples, as {sizes}")
        if in_step and others and others[-1] < ranks:
            problem = f"{left} samples{' left of the saved epoch' * (self.start > 0)} can't give each of {ranks} ranks"
            way_out = "Pass a batch_size above 1, or drop_last=True" if left > ranks else "Use fewer ranks"
            way_out += ", or start the next epoch with set_epoch" * (self.start > 0)
            raise ValueError(f"Loader: {problem} as many batches of {self.batch_size} or fewer. {way_out}.")
        if in_step and skips and ranks > 1 and self.batch_size == 1:
            raise ValueError('Loader: with on_error="skip", ranks can only keep in step if batch_size is above 1')

    def __len__(self) -> int:
        full, others = self._steps
        return full + sum(samples > self.rank for samples in others)

    @cached_property
    def _cuts(self) -> Ints:
        """Between the batches of all ranks."""
        full, others = self._steps
        cuts, taken = [self.start + np.arange(full * self.ranks + 1) * self.batch_size], np.arange(1, self.ranks + 1)
        for samples in others:
            each, extra = divmod(samples, self.ranks)
            cuts.append(cuts[-1][-1] + taken * each + np.minimum(taken, extra))
        return np.concatenate(cuts)

    @cached_property
    def starts(self) -> Ints:
        return self._cuts[self.rank :: self.ranks][: len(self)].copy()

    @cached_property
    def stops(self) -> Ints:
        return self._cuts[self.rank + 1 :: self.ranks][: len(self)].copy()

    @property
    def all_steps(self) -> int:
        """Without shuffling, the last may have no batch for this rank."""
        full, others = self._steps
        return full + len(others)

    def after(self, steps: int) -> int:
        """The position that all ranks together have reached."""
        return self._cuts.item(steps * self.ranks)

    def batch_around(self, position: int) -> tuple[int, int]:
        """The start and the stop of any rank's batch. What `drop_last` drops counts as one."""
        number = int(self._cuts.searchsorted(position, "right"))
        return self._cuts.item(number - 1), self._cuts.item(number) if number < len(self._cuts) else self.length

    def positions(self, group_size: int) -> Ints:
        """Those of the rank's batches, with the rest of every group that they touch."""
        lows, highs = self.starts // group_size * group_size, -(-self.stops // group_size) * group_size
        gaps = np.flatnonzero(lows[1:] > highs[:-1])
        lows, highs = np.append(lows[:1], lows[gaps + 1]), np.minimum(np.append(highs[gaps], highs[-1:]), self.length)
        if len(lows) == 1:
            return np.arange(lows[0], highs[0])
        return np.asarray(np.repeat(highs - (highs - lows).cumsum(), highs - lows) + np.arange((highs - lows).sum()))
