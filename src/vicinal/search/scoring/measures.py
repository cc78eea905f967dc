"""How good a model's outputs are."""

import numpy as np

from vicinal.core.arrays import Array, Floats, Ints

_SCALES = 2.0 ** np.linspace(-3, 3, 37)


def _log_chances(logits: Array, labels: Ints) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted[np.arange(len(labels)), labels] - np.log(np.exp(shifted).sum(axis=1)), np.float64)


def _calibrated(logits: Array, labels: Ints) -> Floats:
    """At the temperature that suits them best. Augmentation changes how sure a model is, and that should not count."""
    return max((_log_chances(logits * scale, labels) for scale in _SCALES.tolist()), key=np.sum)


def chances(logits: Array, labels: Ints) -> Floats:
    """The chance that each sample's right class gets."""
    return np.exp(_calibrated(logits, labels))


def likelihood(logits: Array, labels: Ints) -> float:
    """The geometric mean of the chances. It is less noisy than accuracy, and still moves when all answers are right."""
    return float(np.exp(_calibrated(logits, labels).mean()))
