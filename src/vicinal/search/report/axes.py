"""Places on a chart, as percentages. The charts are CSS, so their text keeps its size on any screen."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from matplotlib.ticker import MaxNLocator


class Axis(NamedTuple):
    ticks: Sequence[float]

    @classmethod
    def around(cls, values: Sequence[float]) -> Self:
        low, high = min(values), max(values)
        room = 0.005 * (high - low < 1e-6)
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low - room, high + room)
        return cls([round(float(tick), 10) + 0.0 for tick in ticks])

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)
