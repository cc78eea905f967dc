"""Pictures to try ops on, and ways to compare results."""

import numpy as np


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def dull(*shape, seed=0):
    """Noise with a narrow, skewed histogram, which AutoContrast and Equalize both change."""
    return (30 + 190 * np.random.default_rng(seed).random(shape) ** 2).astype(np.uint8)


def levels_apart(first, second):
    """The absolute difference of two pictures of one shape."""
    first, second = np.asarray(first, int), np.asarray(second, int)
    assert first.shape == second.shape
    return np.abs(first - second)


def assert_same(actual, expected, note=""):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), err_msg=note, strict=True)
