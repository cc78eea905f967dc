"""Losses by name. Each takes a batch's outputs and labels, hard or soft, and gives a number for each sample.

Classes lie along axis 1, as in torch. A loss is averaged over any axes that are left.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Floats

_LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn: a sure mistake costs 36, and not infinity


def _by_sample(losses: Array) -> Floats:
    means: Floats = losses.reshape(len(losses), -1).mean(axis=1)
    return means


def _misfit(outputs: Array, labels: Array) -> ValueError:
    shapes = f"outputs of shape {outputs.shape} don't fit labels of shape {labels.shape}"
    return ValueError(f"estimate: {shapes}. Choose another loss, or pass a function loss(outputs, labels).")


def _as_classes(labels: Array, count: int) -> Array:
    is_class = np.isin(labels, np.arange(count))
    if not is_class.all():
        wrong = labels[~is_class].tolist()[0]
        raise ValueError(f"estimate: the model has {count} classes, so a label must be 0 to {count - 1}, got {wrong!r}")
    return labels.astype(np.int64)


def _expected(costs: Array, labels: Array) -> Floats:
    """The cost of each sample's class, or its mean under a soft label."""
    if labels.shape == costs.shape:
        return _by_sample((np.where(labels != 0, costs, 0) * labels).sum(axis=1))
    if labels.size * costs.shape[1] != costs.size:
        raise _misfit(costs, labels)
    labels = labels.reshape(len(costs), 1, *costs.shape[2:])
    if costs.shape[1] == 2 and labels.dtype.kind == "f" and ((labels >= 0) & (labels <= 1)).all():
        return _expected(costs, np.concatenate([1 - labels, labels], axis=1))
    return _by_sample(np.take_along_axis(costs, _as_classes(labels, costs.shape[1]), axis=1))


def _with_both_classes(outputs: Array, first: Callable[[Array], Any]) -> Floats:
    """A single output is for the second of two classes."""
    scores = (outputs[:, None] if outputs.ndim == 1 else outputs).astype(float)
    return np.concatenate([first(scores), scores], axis=1) if scores.shape[1] == 1 else scores


def _are_probabilities(scores: Array) -> bool:
    return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-2))


def log_softmax(logits: Array) -> Floats:
    scores = _with_both_classes(logits, np.zeros_like)
    scores = scores - scores.max(axis=1, keepdims=True)
    logs: Floats = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return logs


def _cross_entropy(outputs: Array, labels: Array) -> Floats:
    if outputs.ndim > 1 and outputs.shape[1] > 1 and len(outputs) > 7 and _are_probabilities(outputs):
        raise ValueError('estimate: loss="cross_entropy" takes logits, and these are probabilities. Use loss="log".')
    return _expected(-log_softmax(outputs), labels)


def _log(outputs: Array, labels: Array) -> Floats:
    chances = _with_both_classes(outputs, lambda second: 1 - second)
    if not _are_probabilities(chances):
        raise ValueError(
            'estimate: loss="log" takes probabilities, and these are not. For logits, use "cross_entropy".'
        )
    return _expected(-np.log(np.maximum(chances, _LEAST_PROBABILITY)), labels)


def _error(outputs: Array, labels: Array) -> Floats:
    if outputs.ndim > 1 and outputs.shape[1] > 1:
        costs = np.ones(outputs.shape)
        np.put_along_axis(costs, outputs.argmax(axis=1, keepdims=True), 0, axis=1)
        return _expected(costs, labels)
    chosen = outputs.reshape(-1)
    if chosen.dtype.kind == "f" and (chosen != np.floor(chosen)).any():
        raise ValueError('estimate: loss="error" takes a class, or a score for each class. Apply a threshold first.')
    if labels.size != len(chosen):
        return _expected(1.0 - (_as_classes(chosen, labels.shape[1])[:, None] == np.arange(labels.shape[1])), labels)
    labels = labels.reshape(-1)
    is_share = labels.dtype.kind == "f" and bool(((labels > 0) & (labels < 1)).any())  # of the second of two classes
    return np.asarray(np.abs(chosen - labels) if is_share else chosen != labels, float)


def _residuals(outputs: Array, labels: Array) -> Floats:
    if labels.ndim == 1 and outputs.ndim == 2 and outputs.shape[1] > 1 and labels.dtype.kind != "f":
        labels = _as_classes(labels, outputs.shape[1])[:, None] == np.arange(outputs.shape[1])
    if np.squeeze(outputs[0]).shape != np.squeeze(labels[0]).shape or labels.dtype.kind not in "biuf":
        raise _misfit(outputs, labels)
    residuals: Floats = outputs.astype(float) - labels.reshape(outputs.shape)
    return residuals


LOSSES: dict[str, Callable[[Array, Array], Floats]] = {
    "squared": lambda outputs, labels: _by_sample(_residuals(outputs, labels) ** 2),
    "absolute": lambda outputs, labels: _by_sample(np.abs(_residuals(outputs, labels))),
    "cross_entropy": _cross_entropy,
    "log": _log,
    "error": _error,
}
