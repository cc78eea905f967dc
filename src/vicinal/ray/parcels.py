"""Half-done samples on their way from the workers, and put together again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vicinal.core.arrays import Ints
from vicinal.core.plan import Plan, begin
from vicinal.core.samples import Listed, Samples, Stacked
from vicinal.core.sink import Fresh
from vicinal.core.views import ViewsPlan


class _ResumedViews(ViewsPlan):
    def __init__(self, samples: Any) -> None:
        super().__init__(samples)
        self.plans = [begin(view) for view in samples.items]


@dataclass
class _Views(Listed):
    """Its items are the samples of each view."""

    plan_type = _ResumedViews


def packed(plan: Plan) -> Listed:
    """The plan's results, in a form that pickles and refers to no cache and no other sample."""
    if isinstance(plan, ViewsPlan):
        return _Views([packed(view) for view in plan.plans])
    sink = Fresh()
    plan.write(sink)
    samples = sink.samples()
    return _listed(samples).beside({name: _listed(rows) for name, rows in samples.targets.items()}, {**sink.settings})


def _listed(samples: Samples) -> Listed:
    if isinstance(samples, Listed):
        return samples
    if isinstance(samples, Stacked):
        return Listed([samples.array[pick] for pick in samples.picks.tolist()], samples.tensors)
    return Listed([samples.copy_of(row) for row in range(len(samples))], samples.tensors)


def joined(parcels: Sequence[Any], picks: Ints) -> Samples:
    """Rows `picks` of all the parcels' rows, end to end."""
    first = parcels[0]
    if isinstance(first, _Views):
        return _Views([joined(views, picks) for views in zip(*(parcel.items for parcel in parcels), strict=True)])
    targets = {name: joined([parcel.targets[name] for parcel in parcels], picks) for name in first.targets}
    settings = {name: value for parcel in parcels for name, value in parcel.settings.items()}
    samples: Samples = type(first).joined(parcels, picks)
    return samples.beside(targets, settings)
