"""Search methods, behind one ask and tell interface."""

from vicinal.search.methods.base import Method, Random
from vicinal.search.methods.bayes import Bayes
from vicinal.search.methods.ppo import Reinforcement

METHODS: dict[str, type[Method]] = {"bayes": Bayes, "rl": Reinforcement, "random": Random}

__all__ = ["METHODS", "Method"]
