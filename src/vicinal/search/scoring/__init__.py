"""Scores for policies, from small child models. Only `models` imports torch, and it is loaded on first use."""

from vicinal.search.scoring.comparison import Comparison, Outcome, compare
from vicinal.search.scoring.intervals import Interval
from vicinal.search.scoring.scores import ChildScore, DensityScore
from vicinal.search.scoring.task import Task

__all__ = ["ChildScore", "Comparison", "DensityScore", "Interval", "Outcome", "Task", "compare"]
