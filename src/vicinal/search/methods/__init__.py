"""Search methods, behind one ask and tell interface."""

from vicinal.search.methods.base import Method, Random
from vicinal.search.methods.bayes import Bayes

METHODS: dict[str, type[Method]] = {"bayes": Bayes, "random": Random}

__all__ = ["METHODS", "Method"]
