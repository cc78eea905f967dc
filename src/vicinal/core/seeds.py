"""Seeds for callers who give none."""

import os
import sys
import threading
from typing import Any

import numpy as np

from vicinal.core.checks import whole_number
from vicinal.core.keys import stream


def _inherited_lineage() -> int:
    """For a worker that was forked before this module was imported, so that its hooks never ran."""
    processes = sys.modules.get("multiprocessing")
    if processes is None or not processes.parent_process() or processes.get_start_method(allow_none=True) != "fork":
        return 0
    return stream("worker", processes.current_process()._identity)


class _Drawn(threading.local):
    tensor: Any = None  # filling one takes a third of the time of making one


_drawn = _Drawn()
_forks = 0  # made by this process
_lineage = _inherited_lineage()  # differs in each forked descendant


def resolve_seed(owner: object, seed: int | None) -> int:
    """The user's seed, or a fresh one from the generator that their `manual_seed` governs."""
    if seed is not None:
        return whole_number(owner, "seed", seed, low=0)
    torch = sys.modules.get("torch")
    if torch is None:
        return int(np.random.random() * 2**53) ^ _lineage
    if _drawn.tensor is None:
        with torch.inference_mode(False):
            _drawn.tensor = torch.from_numpy(np.zeros((), np.int64))
    drawn: int = _drawn.tensor.random_(2**63 - 1).item()
    # A DataLoader seeds each of its workers, and its runs must repeat however many forks came before.
    return drawn if torch.utils.data.get_worker_info() else drawn ^ _lineage


def _count_fork() -> None:
    global _forks
    _forks += 1


def _branch_off() -> None:
    # A forked child inherits its parent's generator, and would repeat its siblings' draws.
    global _lineage
    _lineage = stream("fork", _lineage, _forks)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork, after_in_child=_branch_off)
