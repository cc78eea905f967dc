"""Each word's keyed draws."""

from vicinal.core.jit import inline
from vicinal.core.keys import fraction_at
from vicinal.text.texts import Draws

_DRAWS_A_WORD = 256


@inline
def rate_of(draws: Draws, row: int) -> float:
    return draws.low + (draws.high - draws.low) * fraction_at(draws.streams[row], 0)


@inline
def is_drawn(stream: int, number: int, rate: float) -> bool:
    """Whether a word is to be edited. `number` counts the words of its own text."""
    return fraction_at(stream, (number + 1) * _DRAWS_A_WORD) < rate


@inline
def pick(stream: int, number: int, draw: int, count: int) -> int:
    """One of `count` things, by one of the word's further draws."""
    return int(fraction_at(stream, (number + 1) * _DRAWS_A_WORD + 1 + draw) * count)
