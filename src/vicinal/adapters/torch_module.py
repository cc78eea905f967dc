"""A user's torch module, as a function of arrays."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from vicinal.adapters.torch import move
from vicinal.core.interop import is_tensor


def is_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


@contextmanager
def evaluating(module: Any) -> Iterator[Callable[[Any], Any]]:
    """Inputs go to the module's device and type of float. Each part of it gets its own mode back afterwards."""
    import torch

    weight = next((each for each in chain(module.parameters(), module.buffers()) if each.is_floating_point()), None)

    def forward(inputs: Any) -> Any:
        inputs = move(inputs, "cpu" if weight is None else weight.device)
        casts = weight is not None and is_tensor(inputs) and inputs.is_floating_point()
        return module(inputs.to(weight.dtype) if weight is not None and casts else inputs)

    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        with torch.no_grad():
            yield forward
    finally:
        for part, was_training in modes:  # parents first, as `train` also sets the parts inside
            part.train(was_training)


def like(labels: Any, outputs: Any) -> Any:
    """Labels as a loss on these tensors takes them."""
    moved = move(labels, outputs.device)
    if not is_tensor(moved):
        return moved
    return moved.to(outputs.dtype) if moved.is_floating_point() else moved.long()


def fetched(value: Any) -> Any:
    """A tensor as an array, wherever it lies. Anything else comes back as it is."""
    if not is_tensor(value):
        return value
    return (value.double() if value.is_floating_point() else value).detach().cpu().numpy()
