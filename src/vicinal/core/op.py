"""What all ops have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar

from vicinal.core.calls import Calls
from vicinal.core.choice import Choice
from vicinal.core.keys import Keys
from vicinal.core.misuse import check_arguments
from vicinal.core.plan import EagerPlan, Plan


class Op:
    """An augmentation. Each subclass is a frozen dataclass that checks its arguments in `__post_init__`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    plan_type: ClassVar[type[Plan]] = EagerPlan
    changes_dtype: ClassVar[bool] = False
    moves: ClassVar[tuple[str, ...]] = ()  # the targets, such as "masks", that it moves with their input
    why_not_moved: ClassVar[str] = "Take it out. An op of your own that moves nothing can set keeps_positions = True."

    def __call__(self, sample: Any = ..., seed: int | None = None, *refused: Any, **targets: Any) -> Any:
        """Augment one sample. Without a seed, each call draws afresh.

        With targets such as `mask=` or `boxes=`, the result is a tuple of the sample and those, in the order given.
        Settings such as `sample_rate=` are keywords too.
        """
        if refused or sample is ... or (seed is not None and type(seed) is not int):
            check_arguments(self, sample, seed, refused, targets, True)
        return self._calls.one(sample, seed, targets)

    def batch(self, samples: Any = ..., seed: int | None = None, *refused: Any, **targets: Any) -> Any:
        """Augment a stack or a list, each sample with its own draws.

        The result is a stack, or a list if the results differ in shape or are not arrays. Targets are as for one
        sample, with an entry for each: `masks=`, `labels=`, `boxes=` and so on.
        """
        if refused or samples is ... or (seed is not None and type(seed) is not int):
            check_arguments(self, samples, seed, refused, targets, False)
        return self._calls.many(samples, seed, targets)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the op as JSON, for `vicinal.load`."""
        from vicinal.core.saving import save

        save(self, path)

    @property
    def choices(self) -> Sequence[Choice]:
        """The op's own discrete draws that count as its choice of augmentation."""
        return ()

    @property
    def other_draws(self) -> Sequence[str]:
        """What else it draws, in words. An op that doesn't say is taken to be random, and so is never cached."""
        return ("its draws",)

    @property
    def children(self) -> Sequence["Op"]:
        return ()

    @property
    def stages(self) -> Sequence["Op"]:
        """The op as a flat sequence. A stage's position in it is part of its keys."""
        return (self,)

    @property
    def is_random(self) -> bool:
        return bool(self.choices or self.other_draws) or any(child.is_random for child in self.children)

    @property
    def calls_users_code(self) -> bool:
        return any(child.calls_users_code for child in self.children)

    @property
    def keeps_positions(self) -> bool:
        """Whether it leaves everything in a sample where it was, so that any target stays true."""
        return False

    @property
    def mixes(self) -> bool:
        """Whether a sample's result depends on the others in its batch."""
        return any(child.mixes for child in self.children)

    @property
    def changes_every_row(self) -> bool:
        """Whether it also changes the form of the rows that didn't draw it. It then runs even if none did."""
        return any(child.changes_every_row for child in self.children)

    def walk(self) -> Iterator["Op"]:
        """This op and every op inside it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def unfold(self, keys: Keys) -> Iterator[tuple["Op", Keys]]:
        """The ops that do the work, in order, each with the keys of the rows that it applies to."""
        yield self, keys

    @cached_property
    def _calls(self) -> Calls:
        return Calls(self)

    def _set(self, **values: object) -> None:
        """Store checked arguments on a frozen dataclass."""
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        # Leaves cached tables behind.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)
