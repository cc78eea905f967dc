"""A classification task: the data on which policies are tried."""

import math
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from vicinal.core import checks
from vicinal.core.compose import Compose
from vicinal.core.extras import require
from vicinal.core.op import Op
from vicinal.search.scoring import measures
from vicinal.search.scoring.parts import Part, choose, split, without_copies
from vicinal.search.scoring.reading import Reading

if TYPE_CHECKING:
    from vicinal.search.scoring.models.child import Child

_PROBE_SAMPLES, _PROBE_EPOCHS, _TIMED_SAMPLES = 2000, 8, 1000
_MIRROR_TOLERANCE = 0.02  # in the chance given to the right class


class Task:
    """A labelled source of pictures, clips or texts, read into memory and split by class.

    Children learn from `train`, a search scores them on `validation`, and only `compare` looks at `test`. Each of
    `validation` and `test` is a share of the source, or a source of its own. Pictures are shrunk to `size`, and about
    `max_samples` are taken from each source. `flips` says whether the standard recipe mirrors pictures: by default it
    does, unless a briefly trained child finds mirrored ones harder. `on_error` is the loader's.
    """

    def __init__(
        self,
        source: Any,
        validation: Any = 0.2,
        test: Any = 0.2,
        *,
        size: int = 32,
        max_samples: int = 10_000,
        flips: bool | None = None,
        seed: int = 0,
        on_error: str = "raise",
    ) -> None:
        size = checks.whole_number(self, "size", size, 8, 256)
        most = checks.whole_number(self, "max_samples", max_samples, low=1)
        self.seed = checks.whole_number(self, "seed", seed, low=0)
        self._flips = None if flips is None else checks.flag(self, "flips", flips)
        given = {"validation": validation, "test": test}
        shares = {
            name: checks.number(self, name, value, 0.01, 0.45)
            for name, value in given.items()
            if not hasattr(value, "__len__")
        }
        reading = Reading(source, self.seed, on_error)
        self.form = reading.modality(size)
        whole, self.classes = reading.part(self.form, most)
        if len(self.classes) < 2:
            raise ValueError(f"Task: there must be two classes or more, but all samples are {self.classes[0]!r}")
        distinct = without_copies(whole) if shares else whole
        self.copies = len(whole) - len(distinct)  # that were left out
        parts = dict(zip(["train", *shares], split(distinct, [*shares.values()], self.classes, self.seed), strict=True))
        for name in given.keys() - shares:
            parts[name] = self._own_part(name, Reading(given[name], self.seed, on_error, reading.names), size, most)
        self.train, self.validation, self.test = parts["train"], parts["validation"], parts["test"]
        # What `compare` trains on. A validation source of its own may be of another kind, so it stays out.
        self.final = self.train + self.validation if "validation" in shares else self.train

    def _own_part(self, name: str, reading: Reading, size: int, most: int) -> Part:
        form = reading.modality(size)
        if str(form) != str(self.form):
            raise ValueError(f"Task: the source holds {self.form}, but {name} holds {form}")
        part, classes = reading.part(self.form, most)
        numbers = {known: number for number, known in enumerate(self.classes)}
        if unknown := [each for each in classes if each not in numbers]:
            raise ValueError(f"Task: {name} has classes that the source lacks: {unknown!r:.200}. Leave them out.")
        return Part(part.inputs, np.array([numbers[each] for each in classes])[part.labels], part.indices)

    @property
    def modality(self) -> str:
        """One of "image", "audio" and "text"."""
        return self.form.name

    @property
    def sample_rate(self) -> int | None:
        return self.form.sample_rate

    @cached_property
    def flips(self) -> bool:
        if self.modality != "image" or self._flips is not None:
            return bool(self._flips) and self.modality == "image"
        from vicinal.image import RandomHorizontalFlip

        child = self.child(Compose(self.form.standard(flips=False)), _PROBE_EPOCHS, part=self.some(_PROBE_SAMPLES))
        child.train()
        plain, mirrored = (
            measures.chances(child.logits(self.validation, op), self.validation.labels)
            for op in (Compose([]), RandomHorizontalFlip(1))
        )
        lost = plain - mirrored
        return bool(lost.mean() <= max(_MIRROR_TOLERANCE, 2 * lost.std() / math.sqrt(len(lost))))

    def recipe(self, policy: Op | None = None) -> Compose:
        """The standard recipe and then the policy, for samples like the task's."""
        if policy is not None and not isinstance(policy, Op):
            checks.refuse(self, "a policy", "a vicinal op", policy, TypeError)
        return Compose([*self.form.standard(self.flips), *([] if policy is None else [policy])])

    @property
    def baselines(self) -> dict[str, Compose]:
        """The recipes that need no search. Audio and text have no standard one."""
        standard = {"standard": self.recipe()} if self.recipe().ops else {}
        return {"none": Compose([]), **standard, self.form.preset_name: self.recipe(self.form.preset)}

    def some(self, samples: int) -> Part:
        """About that many of the training samples, always the same."""
        return self.train.take(choose(self.train.labels, samples, self.seed))

    def child(self, recipe: Op, epochs: int, seed: int = 0, part: Part | None = None, **loading: Any) -> "Child":
        """An untrained model. It learns from `part`, or else from `train`, through a loader with these options."""
        require("torch", "torch", "Training a child model")
        from vicinal.search.scoring.models.child import Child

        return Child(self.form, len(self.classes), self.train if part is None else part, recipe, epochs, seed, loading)

    @cached_property
    def samples_per_second(self) -> float:
        """How fast one training goes on this machine, as busy as it is when first asked."""
        part = self.some(_TIMED_SAMPLES)
        epochs = 1 + math.ceil(_TIMED_SAMPLES / len(part))
        child = self.child(self.recipe(self.form.preset), epochs, part=part)
        child.train(until=1)  # compiles and warms up
        start = time.perf_counter()
        child.train()
        return (epochs - 1) * len(part) / (time.perf_counter() - start)

    def epochs_within(self, seconds: float, samples: int | None = None) -> int:
        """The epochs over that many samples that take about `seconds`. By default, over all of `final`."""
        samples = samples or len(self.final)
        return max(1, round(checks.number(self, "seconds", seconds, low=0) * self.samples_per_second / samples))
