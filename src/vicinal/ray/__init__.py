"""Augmenting and searching on a Ray cluster. Scheduling, transport and restarts are all Ray's."""

from vicinal.ray.batches import Augment
from vicinal.ray.loader import Loader
from vicinal.ray.trials import as_tasks

__all__ = ["Augment", "Loader", "as_tasks"]
