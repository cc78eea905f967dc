"""Optuna, loaded when a search starts. A saved policy needs none of it."""

from collections.abc import Sequence
from typing import Any

from vicinal.core.extras import require
from vicinal.search.spaces import Decision


def optuna() -> Any:
    return require("optuna", "search", "A search")


def distributions(decisions: Sequence[Decision]) -> dict[str, Any]:
    """Over the places of each decision's values."""
    kinds = optuna().distributions
    return {
        name: kinds.IntDistribution(0, len(values) - 1)
        if ordered
        else kinds.CategoricalDistribution(range(len(values)))
        for name, values, ordered in decisions
    }


def study_in(storage: Any, name: str, sampler: Any = None) -> Any:
    """Opens a study, or makes it. `optuna.create_study` would log a line each time."""
    library = optuna()
    verbosity = library.logging.get_verbosity()
    library.logging.set_verbosity(library.logging.WARNING)
    try:
        sampler = sampler or library.samplers.RandomSampler()
        return library.create_study(
            storage=storage, study_name=name, direction="maximize", sampler=sampler, load_if_exists=True
        )
    finally:
        library.logging.set_verbosity(verbosity)
