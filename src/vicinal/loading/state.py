"""A loader's saved place. Version 2 added `data` and `weights`, which a state of version 1 is not checked for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from vicinal.core import checks

VERSION = 2
MAX_EPOCH = 2**48
_SINCE_VERSION_2 = ("data", "weights")


class Place(NamedTuple):
    epoch: int
    position: int  # in the epoch's order, over all ranks


def written(place: Place, seed: int, identity: Mapping[str, int]) -> dict[str, int]:
    return {"version": VERSION, **place._asdict(), "seed": seed, **identity}


def read(state: Any, identity: Mapping[str, int], seed: int | None, length: int) -> tuple[Place, int]:
    """The place and the seed, if the state fits a loader with this identity, the user's seed and the epochs' length."""
    if not isinstance(state, Mapping) or state.get("version") not in (1, VERSION):
        checks.refuse("Loader", "state", f"the result of state_dict(), in version 1 or {VERSION}", state)
    saved_seed = checks.whole_number("Loader", "the state's seed", state.get("seed"), low=0)
    if state["version"] == 1:
        state = {**state, "data": identity["data"], "weights": 0}
    for name, value in {**identity, "seed": saved_seed if seed is None else seed}.items():
        if state.get(name) != value:
            raise ValueError(f"Loader: the state was saved with {_difference(name, state.get(name), value)}")
    epoch = checks.whole_number("Loader", "the state's epoch", state.get("epoch"), 0, MAX_EPOCH)
    position = checks.whole_number("Loader", "the state's position", state.get("position"), 0, length)
    return Place(epoch, position), saved_seed


def _difference(name: str, saved: Any, own: int) -> str:
    if name not in _SINCE_VERSION_2:
        return f"{name}={saved}, but this loader has {name}={own}"
    other = "other data: as many samples, but other names, labels or contents"
    other = other if name == "data" else "other weights or another epoch_size"
    return f"{other}. To go on with these, call set_epoch instead of loading it."
