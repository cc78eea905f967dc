"""Test-time averaging."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Floats
from vicinal.core.op import Op
from vicinal.core.seeds import resolve_seed
from vicinal.risk import models, pipelines
from vicinal.risk.data import Data, epoch
from vicinal.risk.losses import log_softmax

_NAME = "average"


def average(
    model: Any,
    pipeline: Op,
    X: Any,
    *,
    draws: int = 16,
    seed: int | None = None,
    softmax: bool = False,
    batch_size: int | None = None,
    columns: Sequence[Any] | None = None,
) -> Floats:
    """The model's outputs for each sample, averaged over `draws` augmentations of it, and over its views.

    A scikit-learn classifier gives probabilities. `softmax=True` turns logits into those before they are averaged.
    """
    pipeline = pipelines.checked(_NAME, "pipeline", pipeline)
    if pipeline.mixes:
        raise ValueError(f"{_NAME}: a mixing op would blend other samples into each prediction. Take it out.")
    draws, softmax = checks.whole_number(_NAME, "draws", draws, low=1), checks.flag(_NAME, "softmax", softmax)
    softmax &= models.classes_of(model) is None
    seed, draws = (resolve_seed(_NAME, seed), draws) if pipeline.is_random else (0, 1)
    data = Data(_NAME, X, pipeline, columns)
    loader, means = data.loader(None, pipeline, data.batch_size(batch_size), seed), None
    with models.calling(_NAME, model) as predict:
        for _ in range(draws):
            for indices, views, _ in epoch(loader):
                for view in views:
                    outputs = models.as_rows(_NAME, "the model", predict(data.as_given(view, indices)), len(indices))
                    _check_can_be_averaged(outputs, pipeline, len(views))
                    outputs = np.exp(log_softmax(outputs)) if softmax else outputs
                    means = np.zeros((len(data), *outputs.shape[1:])) if means is None else means
                    if outputs.shape[1:] != means.shape[1:]:
                        shapes = f"{means.shape[1:]} and {outputs.shape[1:]}"
                        raise ValueError(f"{_NAME}: the model's outputs must have one shape, got {shapes}")
                    means[indices] += outputs.astype(float) / (draws * len(views))
    assert means is not None
    return means


def _check_can_be_averaged(outputs: Array, pipeline: Op, views: int) -> None:
    if outputs.dtype.kind not in "bf":
        raise ValueError(f"{_NAME}: the model must give floats, such as a score for each class, got {outputs.dtype}")
    for op in pipeline.walk() if outputs.ndim > 3 else ():
        if not op.keeps_positions and (op.is_random or views > 1):
            raise ValueError(
                f"{_NAME}: the model gives maps of shape {outputs.shape[1:]}, which are not moved back, "
                f"and {type(op).__name__} may move pixels. Take it out, or give one row of scores for each sample."
            )
