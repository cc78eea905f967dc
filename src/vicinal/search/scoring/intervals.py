"""Confidence intervals that allow for both the luck of a seed and the luck of the test samples."""

from typing import NamedTuple

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.extras import require


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def interval(table: Array, confidence: float = 0.95) -> Interval:
    """For the mean of a table with a row for each seed and a column for each sample, two or more of each.

    Seeds and samples are crossed random effects. The degrees of freedom are Satterthwaite's.
    """
    values = np.asarray(table, np.float64)
    (seeds, samples), mean = values.shape, float(values.mean())
    by_seed, by_sample = values.mean(axis=1), values.mean(axis=0)
    residuals = values - by_seed[:, None] - by_sample + mean
    shared = (residuals**2).sum() / ((seeds - 1) * (samples - 1)) / values.size  # each of the next two holds it
    of_seeds, of_samples = by_seed.var(ddof=1) / seeds, by_sample.var(ddof=1) / samples
    variance = max(of_seeds + of_samples - shared, of_seeds, of_samples)
    if variance == 0:
        return Interval(mean, mean, mean)
    freedom = variance**2 / (of_seeds**2 / (seeds - 1) + of_samples**2 / (samples - 1))
    stdtrit = require("scipy.special", "search", "A confidence interval").stdtrit
    half = float(stdtrit(max(freedom, 1), (1 + confidence) / 2) * variance**0.5)
    return Interval(mean, mean - half, mean + half)


def accuracy(right: Array) -> Interval:
    """As `interval`. Where all answers are right or all are wrong, it is Wilson's, and so still has a width."""
    (mean, low, high), samples, z = interval(right), right.shape[1], 1.96
    if mean in (0, 1):
        doubt = z**2 / (samples + z**2)
        low, high = mean - doubt, mean + doubt
    return Interval(mean, max(low, 0.0), min(high, 1.0))
