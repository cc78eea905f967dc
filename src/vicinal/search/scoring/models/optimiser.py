"""Muon (Jordan et al. 2024) for the convolutions and Adam for the rest. Muon needs far fewer epochs than SGD."""

from typing import Any

import torch

_FILTER_RATE, _ADAM_RATE, _MOMENTUM, _WARM_SHARE = 0.1, 0.01, 0.8, 0.05
_QUINTIC, _ROUNDS = (3.4445, -4.7750, 2.0315), 3


def _orthogonalised(matrix: Any) -> Any:
    """Newton-Schulz rounds push all its singular values towards 1. torch's Muon does it in bfloat16, slow on a CPU."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


def _rows(filters: Any) -> Any:
    """A view with a row for each filter."""
    return filters.permute(0, 2, 3, 1).reshape(len(filters), -1)


class Optimiser:
    """One cycle: the rates rise briefly, and then fall to nothing at the last of `steps`."""

    def __init__(self, network: Any, steps: int) -> None:
        self._network, self._steps, self._done = network, steps, 0
        self._filters = [weight for weight in network.parameters() if weight.ndim == 4]
        self._velocities = [torch.zeros_like(_rows(weight)) for weight in self._filters]
        others = [weight for weight in network.parameters() if weight.ndim != 4]
        self._adam = torch.optim.AdamW(others, weight_decay=0.01, fused=True)

    def step(self, loss: Any) -> None:
        loss.backward()
        share = (self._done + 0.5) / self._steps
        rate = min(share / _WARM_SHARE, (1 - share) / (1 - _WARM_SHARE))
        self._adam.param_groups[0]["lr"] = rate * _ADAM_RATE
        self._adam.step()
        with torch.no_grad():
            for weight, velocity in zip(self._filters, self._velocities, strict=True):
                gradient = _rows(weight.grad)
                update = _orthogonalised(gradient.add(velocity.mul_(_MOMENTUM).add_(gradient), alpha=_MOMENTUM))
                # Batch norm follows, so only a filter's direction matters. A fixed norm does weight decay's job.
                weight.mul_(len(weight) ** 0.5 / weight.norm())
                _rows(weight).sub_(update, alpha=rate * _FILTER_RATE)
        self._network.zero_grad()
        self._done += 1
