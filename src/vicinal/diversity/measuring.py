"""The diversity that a real loader delivers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Ints
from vicinal.diversity import sizes
from vicinal.diversity.counting import Counter
from vicinal.diversity.model import Model
from vicinal.loading.order import Order

if TYPE_CHECKING:
    from vicinal.loading.loader import Loader


@dataclass(frozen=True)
class Measurement:
    distinct: int  # (sample, augmentation) pairs
    draws: int  # samples delivered: the most that `distinct` could be
    generations: float | None  # distinct outputs of Refurbish, on average for a sample; None without it
    not_counted: tuple[str, ...]


def measure(loader: "Loader", epochs: int) -> Measurement:
    """Count the distinct pairs that a loader draws in its first `epochs` epochs.

    It reads no sample, and leaves the loader where it was.
    """
    order = getattr(loader, "order", None)
    if not isinstance(order, Order):
        checks.refuse("measure", "loader", "a vicinal Loader", loader, TypeError)
    if order.sampling is not None:
        raise ValueError("measure: it counts epochs in which each sample comes once, so not with weights or epoch_size")
    epochs = sizes.check_epochs("measure", epochs)
    model = Model.of("measure", loader.pipeline)
    counter = Counter("measure", model, order.samples, epochs)
    used = order.samples - (order.samples % (loader.batch_size * loader.world_size) if loader.drop_last else 0)
    if (refurbish := model.refurbish) is None:
        return Measurement(counter.count(order, used), used * epochs, None, model.not_counted)

    latest, outputs = np.full(order.samples, -1), 0

    def count_outputs(epoch: int, indices: Ints) -> None:
        nonlocal outputs
        generations = refurbish.generations(order.seed, epoch, indices)
        outputs += int(np.count_nonzero(generations != latest[indices]))
        latest[indices] = generations

    distinct = counter.count(order, used, count_outputs)
    return Measurement(distinct, used * epochs, outputs / order.samples, model.not_counted)
