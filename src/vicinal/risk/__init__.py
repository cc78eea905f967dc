"""Augmentation as a distribution around each sample: a model's risk under it, samples from it, and averages over it."""

from vicinal.risk.averaging import average
from vicinal.risk.estimating import Risk, estimate
from vicinal.risk.expanding import Expanded, expand
from vicinal.risk.pipelines import without_draws

__all__ = ["Expanded", "Risk", "average", "estimate", "expand", "without_draws"]
