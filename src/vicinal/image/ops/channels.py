"""Ops that make new channels from the old ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.keys import Keys
from vicinal.image import primitives
from vicinal.image.channel_order import order_of
from vicinal.image.ops.base import ALL_DTYPES, AnyPixels, ChanceOp, Chancy
from vicinal.image.plan import Meta


def _greyed(rows: int, count: int) -> Floats:
    """`count` equal channels, or with 0, as many as there were."""
    return primitives.step(rows, primitives.CHANNELS, {primitives.MODE: primitives.GREYED, primitives.COUNT: count})


@dataclass(frozen=True)
class Grayscale(ChanceOp):
    """Give 0.299 red + 0.587 green + 0.114 blue, in one channel or in three."""

    num_output_channels: int = 1
    p: float = 1.0
    dtypes = ALL_DTYPES

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(num_output_channels=checks.whole_number(self, "num_output_channels", self.num_output_channels))
        if self.num_output_channels not in (1, 3):
            checks.refuse(self, "num_output_channels", "1 or 3", self.num_output_channels)

    def step(self, rows: int, values: None) -> Floats:
        return _greyed(rows, self.num_output_channels)


@dataclass(frozen=True)
class RandomGrayscale(ChanceOp):
    """Turn grey, and keep the number of channels."""

    p: float = 0.1
    dtypes = ALL_DTYPES

    def step(self, rows: int, values: None) -> Floats:
        return _greyed(rows, 0)


@dataclass(frozen=True)
class RGB(ChanceOp):
    """Give a grey picture three equal channels. RGB stays as it is."""

    p: float = 1.0
    dtypes = ALL_DTYPES

    def step(self, rows: int, values: None) -> Floats:
        return _greyed(rows, 3)

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        return [primitives.only(steps, meta.channels == 1) for steps in super().lower(keys, meta)]


@dataclass(frozen=True)
class RandomChannelPermutation(AnyPixels, Chancy):
    """Put the channels in a random order, which may be the old one."""

    p: float = 1.0
    other_draws = ("the order",)

    def __post_init__(self) -> None:
        self._check_chance()

    def lower(self, keys: Keys, meta: Meta) -> Sequence[Floats]:
        streams = keys.streams("order")
        columns = {primitives.MODE: primitives.SHUFFLED, primitives.KEY: streams}
        drawn: dict[str, Any] = {} if keys.trace is None else {"channels": channel_orders(streams, meta.channels)}
        return self.by_chance(keys, (primitives.step(len(keys), primitives.CHANNELS, columns),), **drawn)


def channel_orders(streams: Array, channels: Ints) -> list[Ints]:
    """For `explain`: the old channel that each new one is. A key of NaN shuffles nothing."""
    pairs = zip(streams, channels.tolist(), strict=True)
    return [np.arange(count) if np.isnan(key) else order_of(int(key), count) for key, count in pairs]
