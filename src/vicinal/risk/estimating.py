"""A model's vicinal risk, by Monte Carlo."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vicinal.adapters import torch_module
from vicinal.core import checks
from vicinal.core.arrays import Array, Floats
from vicinal.core.errors import SampleError
from vicinal.core.interop import is_tensor
from vicinal.core.op import Op
from vicinal.core.seeds import resolve_seed
from vicinal.loading.loader import Loader
from vicinal.risk import models, pipelines
from vicinal.risk.data import Data, epoch
from vicinal.risk.losses import LOSSES

_NAME = "estimate"
_WAY_OUT = "Pass baseline=, the pipeline that you evaluate with."


@dataclass(frozen=True, eq=False)
class Risk:
    """A model's mean loss on some samples, with and without augmentation."""

    vicinal: float
    standard_error: float  # of `vicinal`, from the draws alone: the model and the samples are taken as given
    empirical: float  # exact, under `baseline`
    draws: int  # of each sample
    vicinal_losses: Floats = field(repr=False)  # each sample's mean over its draws
    empirical_losses: Floats = field(repr=False)
    baseline: Op = field(repr=False)

    def __str__(self) -> str:
        return f"vicinal risk {self.vicinal:.4g} ± {self.standard_error:.2g}, empirical risk {self.empirical:.4g}"


def estimate(
    model: Any,
    pipeline: Op,
    X: Any,
    y: Any = None,
    *,
    loss: str | Callable[[Any, Any], Any],
    draws: int = 32,
    seed: int | None = None,
    baseline: Op | None = None,
    batch_size: int | None = None,
    columns: Sequence[Any] | None = None,
) -> Risk:
    """The model's mean loss over `draws` augmentations of every sample, beside its loss on the samples themselves.

    `X` is an array, a DataFrame or a list, with the labels `y`, or any source that a loader takes. `loss` is "squared",
    "absolute", "cross_entropy" (of logits), "log" (of probabilities), "error", or `loss(outputs, labels)`, which gives
    a number for each sample. The empirical risk is taken under `baseline`, by default `without_draws(pipeline)`.
    """
    pipeline = pipelines.checked(_NAME, "pipeline", pipeline)
    fixed = pipelines.without_draws(pipeline) if baseline is None else _checked_baseline(baseline)
    draws = checks.whole_number(_NAME, "draws", draws, low=2)
    loss = loss if callable(loss) else checks.option(_NAME, "loss", loss, LOSSES)
    data = Data(_NAME, X, pipeline, columns)
    labels, size = data.checked_labels(y), data.batch_size(batch_size)
    if (classes := models.classes_of(model)) is not None:
        labels = _numbered(data, labels, classes)
        pipeline, loss = pipelines.with_classes(pipeline, len(classes)), "log" if loss == "cross_entropy" else loss
    seed, draws = (resolve_seed(_NAME, seed), draws) if pipeline.is_random or pipeline.mixes else (0, 1)
    augmented, plain = data.loader(labels, pipeline, size, seed), data.loader(labels, fixed, size, 0)
    if baseline is None:
        _check_same_form(augmented, plain)
    with models.calling(_NAME, model, decides=loss == "error") as predict:
        empirical = _losses(predict, loss, data, plain)
        # Welford's running moments: of each sample's loss, and in the last place of the epoch's mean.
        means, squares = np.zeros(len(data) + 1), np.zeros(len(data) + 1)
        for draw in range(draws):
            losses = _losses(predict, loss, data, augmented)
            losses = np.append(losses, losses.mean())
            change = losses - means
            means += change / (draw + 1)
            squares += change * (losses - means)
    # Samples that were mixed with each other are not independent, but whole epochs always are.
    spread = squares[-1] if pipeline.mixes else squares[:-1].sum() / len(data) ** 2
    error = math.sqrt(spread / (draws * max(draws - 1, 1)))
    return Risk(float(means[-1]), error, float(empirical.mean()), draws, means[:-1], empirical, fixed)


def _checked_baseline(baseline: Op) -> Op:
    baseline = pipelines.checked(_NAME, "baseline", baseline)
    if any((op.choices or op.other_draws) and not op.calls_users_code for op in baseline.walk()):
        checks.refuse(_NAME, "baseline", "a pipeline that draws nothing", baseline)
    return baseline


def _numbered(data: Data, labels: Array | None, classes: Array) -> Array | None:
    """Labels as the columns of a classifier's probabilities. A source's have to be those already."""
    if labels is not None:
        return models.class_numbers(_NAME, labels, classes)
    names = classes.tolist()
    if (
        data.is_source
        and names != list(range(len(names)))
        and names != list(getattr(data.inputs, "classes", None) or ())
    ):
        raise ValueError(f"{_NAME}: a source numbers its classes from 0, but the model has {names!r:.200}. Pass X, y.")
    return None


def _check_same_form(augmented: Loader, plain: Loader) -> None:
    """A random op may be what gives samples their size, and a model may take another size without complaint."""
    wanted = next(epoch(augmented)).views[0]
    augmented.set_epoch(0)
    try:
        found = next(epoch(plain)).views[0]
    except SampleError as cause:
        raise ValueError(f"{_NAME}: the pipeline fails without its random ops. {_WAY_OUT} ({cause})") from cause
    if isinstance(wanted, np.ndarray) and np.shape(found)[1:] != wanted.shape[1:] and _has_one_shape(augmented):
        shapes = f"the shape {wanted.shape[1:]}, and {np.shape(found)[1:]} without its random ops"
        raise ValueError(f"{_NAME}: the pipeline gives samples {shapes}. {_WAY_OUT}")


def _has_one_shape(loader: Loader) -> bool:
    """Unlike signals that are padded to the longest of their batch."""
    lengths = loader.peek().lengths
    return lengths is None or len(np.unique(lengths)) == 1 < np.size(lengths)


def _losses(predict: Callable[[Any], Any], loss: Any, data: Data, loader: Loader) -> Floats:
    """Each sample's loss in the loader's next epoch, as a mean over its views."""
    losses = np.zeros(len(data))
    for indices, views, labels in epoch(loader):
        for view, truth in zip(views, labels, strict=True):
            found = _loss(loss, predict(data.as_given(view, indices)), truth, len(indices))
            if not np.isfinite(found).all():
                row = int(np.isfinite(found).argmin())
                raise ValueError(f"{_NAME}: the loss is {found[row]} for {loader.source.name(indices.item(row))}")
            losses[indices] += found / len(views)
    return losses


def _loss(loss: Any, outputs: Any, labels: Any, count: int) -> Floats:
    if callable(loss):
        found = loss(outputs, torch_module.like(labels, outputs) if is_tensor(outputs) else labels)
        rows = models.as_rows(_NAME, 'the loss (in torch, with reduction="none")', found, count)
        return np.asarray(rows.reshape(count, -1).mean(axis=1, dtype=float))
    if labels is None:
        raise ValueError(f"{_NAME}: loss={loss!r} needs labels. Pass y, or a source that has them.")
    return LOSSES[loss](models.as_rows(_NAME, "the model", outputs, count), np.asarray(labels))
