"""Find out which augmentations suit a data set."""

from vicinal.search.policy import Policy, Step
from vicinal.search.results import Result, SearchError, Trial
from vicinal.search.running import run
from vicinal.search.spaces import AutoAugmentSpace, RandAugmentSpace, Space, WeightSpace

__all__ = [
    "AutoAugmentSpace",
    "Policy",
    "RandAugmentSpace",
    "Result",
    "SearchError",
    "Space",
    "Step",
    "Trial",
    "WeightSpace",
    "run",
]
