"""Reinforcement learning: the controller is trained by proximal policy optimisation (Schulman et al. 2017)."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.search.methods.base import Method
from vicinal.search.methods.controller import Controller, Weights
from vicinal.search.spaces import Decision, Point

_BATCH = 5  # trials for each update
_EPOCHS = 3
_CLIP = 0.3
_RATE = 0.04
_ENTROPY = 0.04
_BASELINE = 20  # recent scores
_MOMENTUM, _DECAY = 0.5, 0.99  # Adam's


class Reinforcement(Method):
    def __init__(self, decisions: Sequence[Decision], seed: int) -> None:
        super().__init__(decisions, seed)
        self.controller = Controller(decisions, self._generator("controller"))
        self._scores: deque[float] = deque(maxlen=_BASELINE)
        self._points: list[Point] = []
        self._moments = {name: [0.0 * each, 0.0 * each] for name, each in self.controller.weights.items()}
        self._steps = 0

    def _propose(self, rng: np.random.Generator) -> Point:
        return tuple(self.controller.sample(rng).tolist())

    def _learn(self, point: Point, score: float) -> None:
        self._points.append(point)
        self._scores.append(score)
        if len(self._points) == _BATCH:
            self._update(np.array(self._points).T, self._advantages())
            self._points.clear()

    def _advantages(self) -> Floats:
        """How far new scores are above the moving baseline, in ranks, so that scale and outliers don't matter."""
        recent = np.array(self._scores)
        new = recent[-_BATCH:, None]
        return np.asarray(((new > recent).mean(axis=1) - (new < recent).mean(axis=1)) * math.sqrt(3))

    def _update(self, points: Ints, advantages: Floats) -> None:
        before = None
        for _ in range(_EPOCHS):
            logs, backward = self.controller.forward(points)
            before = logs if before is None else before
            self._climb(backward(objective_gradient(logs, before, points, advantages)))

    def _climb(self, gradients: Weights) -> None:
        """A step of Adam, with one step size for a whole array: a value that was seldom tried should seldom move."""
        self._steps += 1
        for name, gradient in gradients.items():
            mean, square = self._moments[name]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _DECAY) * (np.mean(gradient**2) - square)
            size = np.sqrt(square / (1 - _DECAY**self._steps)) + 1e-3
            self.controller.weights[name] += _RATE * mean / (1 - _MOMENTUM**self._steps) / size


def objective_gradient(logs: Floats, before: Floats, points: Ints, advantages: Floats) -> Floats:
    """Of PPO's clipped objective plus the entropy bonus, with respect to the logits. Each decision has a ratio."""
    chances, taken = np.exp(logs), points[..., None] == np.arange(logs.shape[2])
    ratios = np.exp(np.minimum((logs - before)[taken].reshape(points.shape), 10))
    unclipped = np.sign(advantages) * (ratios - 1) < _CLIP
    gain = (unclipped * ratios * advantages)[..., None] * (taken - chances)
    entropy = -chances * (logs - (chances * logs).sum(axis=2, keepdims=True))
    return np.asarray((gain + _ENTROPY * entropy) / len(advantages))
