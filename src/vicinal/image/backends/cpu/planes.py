"""RGB pixels 32 at a time, with each channel in a U8x32 of its own."""

from typing import Any

from vicinal.core.jit import inline
from vicinal.core.simd import U8x16, load, shuffler, store

PIXELS = 32

# 16 pixels fill three vectors of 16 bytes. At each lane the three hold different channels, so two blends gather a
# channel, and one shuffle puts it in order. Both halves of a U8x32 do that side by side.
_LANES = [(half, lane) for half in (0, 16) for lane in range(16)]
_second_at_0, _second_at_1, _second_at_2 = (
    shuffler([half + lane + 32 * (lane % 3 == phase) for half, lane in _LANES]) for phase in range(3)
)
_sort_red, _sort_green, _sort_blue = (
    shuffler([half + (3 * lane + channel) % 16 for half, lane in _LANES]) for channel in range(3)
)
_scatter_red, _scatter_green, _scatter_blue = (
    shuffler([half + 11 * (lane - channel) % 16 for half, lane in _LANES]) for channel in range(3)
)
join_halves, _first_half, _second_half = shuffler(range(32)), shuffler(range(16)), shuffler(range(16, 32))


@inline
def _load_thirds(address: int) -> Any:
    return join_halves(load(address, U8x16), load(address + 48, U8x16))


@inline
def load_planes(address: int) -> tuple[Any, Any, Any]:
    first, second, third = _load_thirds(address), _load_thirds(address + 16), _load_thirds(address + 32)
    red = _second_at_1(_second_at_2(first, second), third)
    green = _second_at_2(_second_at_0(first, second), third)
    blue = _second_at_0(_second_at_1(first, second), third)
    return _sort_red(red, red), _sort_green(green, green), _sort_blue(blue, blue)


@inline
def store_planes(address: int, red: Any, green: Any, blue: Any) -> None:
    red, green, blue = _scatter_red(red, red), _scatter_green(green, green), _scatter_blue(blue, blue)
    first = _second_at_2(_second_at_1(red, green), blue)
    second = _second_at_1(_second_at_0(red, green), blue)
    third = _second_at_0(_second_at_2(red, green), blue)
    store(address, join_halves(_first_half(first, first), _first_half(second, second)))
    store(address + 32, join_halves(_first_half(third, third), _second_half(first, first)))
    store(address + 64, join_halves(_second_half(second, second), _second_half(third, third)))
