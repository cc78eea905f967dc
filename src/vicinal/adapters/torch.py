"""What a loader needs of torch: batches as tensors, and the ranks of a job."""

import os
import sys
from typing import Any, NamedTuple

import numpy as np


class ProcessGroup(NamedTuple):
    rank: int
    size: int
    store: Any  # its key-value store, or None in a fork, where the connection is the parent's


_inherited: list[Any] = []


def process_group() -> ProcessGroup | None:
    """The default one, if it has been started."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        return None
    store = distributed.distributed_c10d._get_default_store()
    return ProcessGroup(distributed.get_rank(), distributed.get_world_size(), None if store in _inherited else store)


def _note_fork() -> None:
    if group := process_group():
        _inherited.append(group.store)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def is_subset(dataset: object) -> bool:
    return type(dataset).__name__ == "Subset" and type(dataset).__module__.startswith("torch.")


def checked_device(device: Any) -> Any:
    try:
        import torch
    except ImportError as cause:
        raise ImportError(
            f"device={device!r} needs PyTorch, the `torch` extra. device=None gives NumPy arrays."
        ) from cause
    try:
        target = torch.device(device)
    except (RuntimeError, TypeError) as cause:
        raise ValueError(
            f'Loader: device must be None, "cpu", "cuda" or another torch device, got {device!r}'
        ) from cause
    if target.type == "cuda" and (target.index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f'Loader: device={device!r}, but torch finds {torch.cuda.device_count()} GPUs. Pass device="cpu".'
        )
    return target


def move(value: Any, device: Any) -> Any:
    """An array of numbers, or those in a list, as tensors on a device. Anything else comes back as it is."""
    import torch

    if isinstance(value, list) and value and isinstance(value[0], np.ndarray | list):
        return [move(entry, device) for entry in value]
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufc":
        return value
    return torch.from_numpy(value.astype(value.dtype.newbyteorder("="), copy=False)).to(device)
