"""The outcome of a whole search, and what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vicinal.core import saving
from vicinal.core.compose import Compose
from vicinal.core.op import Op
from vicinal.search.policy import Policy
from vicinal.search.results import Result
from vicinal.search.scoring import Comparison, Interval, Task

LEARNED, RUNNER_UP, RANDOM = "learned", "runner-up", "random"
_TITLES = {
    "none": "no augmentation",
    "standard": "the standard recipe",
    "preset": "the preset",
    LEARNED: "the learned policy",
    RUNNER_UP: "the runner-up",
    RANDOM: "a random policy",
}
_FEW_TRIALS, _FEW_EPOCHS = 20, 30


class Finalist(NamedTuple):
    name: str
    policy: Policy
    score: float  # on the validation samples, from seeds that the search didn't use


@dataclass(frozen=True)
class Findings:
    task: Task
    result: Result
    finalists: Sequence[Finalist]  # the best first
    comparison: Comparison
    method: str

    @property
    def learned(self) -> Policy:
        """Chosen before any test sample was looked at."""
        return self.finalists[0].policy

    @cached_property
    def _verdict(self) -> Comparison:
        """Only the learned policy is on trial, so that nothing is picked by its luck on the test samples."""
        kept = {name: each for name, each in self.comparison.outcomes.items() if each.is_free or name == LEARNED}
        recipes, right = {name: kept[name].recipe for name in kept}, {name: kept[name].right for name in kept}
        return Comparison.of(self.task, recipes, right, self.comparison.epochs)

    @property
    def gain(self) -> Interval:
        """In accuracy, of the learned policy over the best free recipe."""
        return self._verdict.outcomes[LEARNED].gain

    @property
    def recommended(self) -> str:
        """The name of one of the comparison's outcomes: "learned" if it is clearly better, else the best free one."""
        return self._verdict.recommended

    @property
    def policy(self) -> Op:
        """The recommended one. It leaves out the standard crop and flip, which depend on the size of the pictures."""
        if self.recommended == LEARNED:
            return self.learned
        return self.task.form.preset if self.recommended == self.task.form.preset_name else Compose([])

    @property
    def reason(self) -> str:
        mean, low, high = (100 * end for end in self.gain)
        free, points = title(self.comparison.best_free), f"{mean:+.1f} points, 95% interval {low:+.1f} to {high:+.1f}"
        if self.recommended == LEARNED:
            return f"It beat the best free choice, {free}, on samples that the search never saw ({points})."
        how = "worse than" if high < 0 else "no better than" if mean <= 0 else "no better, beyond chance, than"
        return f"The learned policy is {how} {free}, which is free ({points})."

    @property
    def advice(self) -> str:
        """Where `policy` goes in the user's pipeline."""
        if self.recommended == "none":
            return "policy.json changes nothing." + " Leave out random crops too." * (self.task.modality == "image")
        if self.task.modality != "image":
            return "Put policy.json in your pipeline" + ", before LogMel" * (self.task.modality == "audio") + "."
        standard = "a random crop and a horizontal flip" if self.task.flips else "a random crop, with no flip"
        if self.recommended == "standard":
            return f"That is {standard}. policy.json adds nothing to it."
        return f"Put policy.json before ToTensor, and after {standard}."

    @property
    def caveats(self) -> list[str]:
        trials, outcomes = self.result.trials, self.comparison.outcomes
        failed = [trial for trial in trials if trial.state == "failed"]
        said = []
        if len(trials) < _FEW_TRIALS:
            said.append(f"The search had few trials ({len(trials)}). With a larger budget it goes on from here.")
        if self.comparison.epochs < _FEW_EPOCHS:
            said.append(
                f"The final trainings were short (epochs: {self.comparison.epochs}), which favours weak augmentation. "
                "Give a larger budget, or fewer samples."
            )
        if self.recommended == LEARNED and outcomes[RANDOM].accuracy.mean >= outcomes[LEARNED].accuracy.mean:
            said.append("A random policy did as well as the learned one, so the gain is the ops' and not the search's.")
        if not can_save(self.learned):
            said.append("The learned policy holds your own code, so no file can. Take it from `findings.learned`.")
        if failed:
            said.append(f"{len(failed)} of the trials failed. The last: {failed[-1].error}")
        return said


def title(name: str) -> str:
    """Of one of the comparison's outcomes, as part of a sentence."""
    return _TITLES.get(name, name)


def can_save(op: Op) -> bool:
    try:
        saving.encoded(op)
    except ValueError:
        return False
    return True
