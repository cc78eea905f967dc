"""The order into which a key shuffles a picture's channels."""

from typing import Any

import numpy as np

from vicinal.core.arrays import Ints
from vicinal.core.jit import inline, quick
from vicinal.core.keys import fraction_at


@inline
def write_order(key: int, channels: int, out: Any) -> None:
    """For each new channel, the old one that it is. `out` is an array or a pointer."""
    for channel in range(channels):
        other = int(fraction_at(key, channel) * (channel + 1))
        out[channel] = out[other]
        out[other] = channel


@quick
def order_of(key: int, channels: int) -> Ints:
    order = np.zeros(channels, np.int64)
    write_order(key, channels, order)
    return order
