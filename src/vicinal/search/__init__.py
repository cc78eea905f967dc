"""Find out which augmentations suit a data set."""

from vicinal.search.findings import Findings
from vicinal.search.learning import learn
from vicinal.search.policy import Policy, Step
from vicinal.search.results import Result, SearchError, Trial
from vicinal.search.running import run
from vicinal.search.scoring import ChildScore, Comparison, DensityScore, Task, compare
from vicinal.search.spaces import AutoAugmentSpace, RandAugmentSpace, Space, WeightSpace

__all__ = [
    "AutoAugmentSpace",
    "ChildScore",
    "Comparison",
    "DensityScore",
    "Findings",
    "Policy",
    "RandAugmentSpace",
    "Result",
    "SearchError",
    "Space",
    "Step",
    "Task",
    "Trial",
    "WeightSpace",
    "compare",
    "learn",
    "run",
]
