"""Finds the choices of a pipeline that count as its augmentation. The keys here follow each op's `unfold`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from vicinal.core.choice import Choice
from vicinal.core.compose import Compose, OneOf, RandomApply, Sharing
from vicinal.core.op import Op
from vicinal.diversity.draws import NOTHING, Alternatives, Codes, Draw, branch, in_turn, joint


class Reader:
    """Reads ops, and notes each draw that it leaves out. `sharing` is the innermost Shared or PerSample's setting."""

    def __init__(self) -> None:
        self.not_counted: list[str] = []

    def read(self, op: Op, sharing: bool | None = None) -> Draw:
        if isinstance(op, Compose):
            return self._sequence(op.stages, sharing)
        if isinstance(op, Sharing):
            return self.read(op.op, op.shares).rekeyed(lambda keys: replace(keys, sharing=op.shares))
        if isinstance(op, OneOf):
            return self._one_of(op, sharing)
        if isinstance(op, RandomApply):
            return self._random_apply(op, sharing)
        counted = [Draw.of(choice) for choice in op.choices if self._counts(op, choice, sharing)]
        for words in op.other_draws:
            self._note(op, words)
        if any(child.is_random for child in op.children):
            self._note(op, "the draws of the ops inside it")
        return joint(counted)

    def _sequence(self, ops: Iterable[Op], sharing: bool | None) -> Draw:
        return in_turn(self.read(op, sharing) for op in ops)

    def _one_of(self, op: OneOf, sharing: bool | None) -> Draw:
        if not self._counts(op, op.choices[0], sharing):
            return self._skippable(op, joint(self.read(op.ops[i], sharing).at(i) for i in _possible(op.choices[0])))
        alternatives = Alternatives()

        def route(entry: Op, chance: float) -> Codes:
            if not isinstance(entry, OneOf):
                return alternatives.add(_Label(tuple(entry.stages)), chance, self.read(entry, sharing))
            choice = entry.choices[0]
            routes = {i: _at(route(entry.ops[i], chance * share), i) for i, share in _possible(choice).items()}
            return branch(choice, routes)

        return alternatives.draw(route(op, 1.0))

    def _random_apply(self, op: RandomApply, sharing: bool | None) -> Draw:
        if op.p == 0:
            return NOTHING
        counted = self._counts(op, op.choices[0], sharing)
        inner = self._sequence(op.ops, sharing)
        if not counted:
            return self._skippable(op, inner)
        alternatives = Alternatives()
        routes = {0: alternatives.add("skipped", 1 - op.p, NOTHING), 1: alternatives.add("applied", op.p, inner)}
        return alternatives.draw(branch(op.choices[0], routes))

    def _skippable(self, op: Op, inner: Draw) -> Draw:
        """Shared choices behind a sample's own: the tiny-batch draws them even if this sample goes another way."""
        if not inner.outcomes.certain and len(_possible(op.choices[0])) > 1:
            self._note(op, "that a sample may skip the shared choices inside it, which are counted as drawn")
        return inner

    def _counts(self, op: Op, choice: Choice, sharing: bool | None) -> bool:
        shared = choice.shared if sharing is None else sharing
        if not shared and len(_possible(choice)) > 1:
            self._note(op, "whether it applies" if choice.name == "apply" else "each sample's own choice")
        return shared

    def _note(self, op: Op, words: str) -> None:
        note = f"{type(op).__name__}: {words}"
        if note not in self.not_counted:
            self.not_counted.append(note)


def _possible(choice: Choice) -> dict[int, float]:
    """The chance of each outcome that can happen."""
    total = sum(choice.weights)
    return {outcome: weight / total for outcome, weight in enumerate(choice.weights) if weight > 0}


def _at(codes: Codes, position: int) -> Codes:
    return lambda keys: codes(keys.at(position))


@dataclass(frozen=True)
class _Label:
    """Equal for entries of a OneOf that do the same, even if a user's op holds something that has no hash."""

    stages: tuple[Op, ...]

    def __hash__(self) -> int:
        try:
            return hash(self.stages)
        except TypeError:
            return 0

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, _Label) and self.stages == other.stages
        except (ValueError, RuntimeError):  # arrays and tensors compare to no single truth value
            return False
