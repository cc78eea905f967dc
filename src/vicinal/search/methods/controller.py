"""A small recurrent network that makes a space's decisions one by one, each in the light of those before it.

It is NumPy, with its gradient written out: at this size torch would spend longer on dispatch than on arithmetic.
"""

from collections.abc import Callable, Sequence

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.search.spaces import Decision

_HIDDEN = 24
_BLUR = 0.15  # of an ordered decision's range, so that a lesson about one value also holds for its neighbours
_IMPOSSIBLE = -1e9
_HEAD_GAIN = 0.1
_SHARED_GAIN = 0.5

Weights = dict[str, Floats]


class Controller:
    """Decisions with the same values are of one kind, and share an embedding and an output layer."""

    def __init__(self, decisions: Sequence[Decision], rng: np.random.Generator) -> None:
        kinds = list(dict.fromkeys((values, ordered) for _, values, ordered in decisions))
        self._kinds = np.array([kinds.index((values, ordered)) for _, values, ordered in decisions])
        steps, width = len(decisions), max(len(values) for values, _ in kinds)
        self._blurs = np.stack([_blur(len(values), ordered, width) for values, ordered in kinds])[self._kinds]
        self._masks = np.where(self._blurs.any(axis=1, keepdims=True), 0, _IMPOSSIBLE)
        self.weights: Weights = {
            "places": rng.normal(0, 0.3, (steps, 1, _HIDDEN)),
            "embeddings": rng.normal(0, 0.7, (len(kinds), width, _HIDDEN)),
            "recurrent": rng.normal(0, 0.7, (_HIDDEN, _HIDDEN)),
            # Zero, so that all the points are equally likely at first.
            "heads": np.zeros((len(kinds), _HIDDEN, width)),
            "kind biases": np.zeros((len(kinds), 1, width)),
            "biases": np.zeros((steps, 1, width)),
        }

    def sample(self, rng: np.random.Generator) -> Ints:
        noise = rng.gumbel(size=self.weights["biases"].shape)
        point, state, given = np.zeros(len(self._kinds), np.int64), np.zeros((1, _HIDDEN)), np.zeros(_HIDDEN)
        for step, kind in enumerate(self._kinds):
            state = self._next(state, given + self.weights["places"][step])
            point[step] = (self._logits(state, step) + noise[step]).argmax()
            given = self.weights["embeddings"][kind, point[step]]
        return point

    def _next(self, state: Floats, given: Floats) -> Floats:
        return np.asarray(np.tanh(state @ self.weights["recurrent"] * _HIDDEN**-0.5 + given))

    def _logits(self, states: Floats, steps: int | slice) -> Floats:
        kinds, weights = self._kinds[steps], self.weights
        shared = _HEAD_GAIN * states @ weights["heads"][kinds] + _SHARED_GAIN * weights["kind biases"][kinds]
        return np.asarray((shared + weights["biases"][steps]) @ self._blurs[steps] + self._masks[steps])

    def forward(self, points: Ints) -> tuple[Floats, Callable[[Floats], Weights]]:
        """For points of shape (decisions, trials): the log of each chance, of shape (decisions, trials, values).

        Also a function from a gradient with respect to the logits to that with respect to the weights.
        """
        weights, kinds = self.weights, self._kinds
        embedded = kinds[:-1, None], points[:-1]
        inputs = np.repeat(weights["places"], points.shape[1], axis=1)
        inputs[1:] += weights["embeddings"][embedded]
        states = np.zeros((len(kinds) + 1, *inputs.shape[1:]))  # the first is the state before any decision
        for step, given in enumerate(inputs):
            states[step + 1] = self._next(states[step], given)
        logits = self._logits(states[1:], slice(None))
        logits -= logits.max(axis=2, keepdims=True)

        def backward(of_logits: Floats) -> Weights:
            found = {name: np.zeros_like(each) for name, each in weights.items()}
            of_outputs = of_logits @ self._blurs.mT
            found["biases"] = of_outputs.sum(axis=1, keepdims=True)
            np.add.at(found["kind biases"], kinds, _SHARED_GAIN * found["biases"])
            np.add.at(found["heads"], kinds, _HEAD_GAIN * states[1:].mT @ of_outputs)
            of_inputs, carried = _HEAD_GAIN * of_outputs @ weights["heads"][kinds].mT, np.zeros_like(states[0])
            slopes, back = 1 - states[1:] ** 2, weights["recurrent"].T * _HIDDEN**-0.5
            for step in reversed(range(len(kinds))):
                of_inputs[step] = (of_inputs[step] + carried) * slopes[step]
                carried = of_inputs[step] @ back
            found["recurrent"] = (states[:-1].mT @ of_inputs).sum(axis=0) * _HIDDEN**-0.5
            found["places"] = of_inputs.sum(axis=1, keepdims=True)
            np.add.at(found["embeddings"], embedded, of_inputs[1:])
            return found

        return logits - np.log(np.exp(logits).sum(axis=2, keepdims=True)), backward


def _blur(size: int, ordered: bool, width: int) -> Floats:
    places, blur = np.arange(size), np.zeros((width, width))
    near = np.exp(-0.5 * ((places[:, None] - places) / (_BLUR * size)) ** 2) if ordered else np.eye(size)
    blur[:size, :size] = near / np.linalg.norm(near, axis=0)
    return blur
