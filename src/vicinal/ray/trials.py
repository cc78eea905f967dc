"""A search's trials as Ray tasks."""

from collections.abc import Callable, Iterator
from typing import Any

from vicinal.adapters.ray import streaming_task
from vicinal.core.op import Op


def as_tasks(score: Callable[[Any], Any], **options: Any) -> Callable[[Op], Iterator[float]]:
    """For `search.run(..., workers=n)`: runs `score` in a Ray task, with a task's `options`, such as `num_gpus`."""
    return streaming_task(_stages, score, options)


def _stages(score: Callable[[Op], Any], policy: Op) -> Iterator[Any]:
    outcome = score(policy)
    for stage in outcome if isinstance(outcome, Iterator) else [outcome]:
        yield stage.item() if hasattr(stage, "item") else stage  # the driver may have no GPU for a tensor
