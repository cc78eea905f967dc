"""Variants of a user's pipeline."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vicinal import image
from vicinal.core import checks
from vicinal.core.compose import Compose, Container, OneOf, RandomApply, Sharing
from vicinal.core.custom import Lambda
from vicinal.core.mixing import Mixer
from vicinal.core.op import Op
from vicinal.core.refurbish import Refurbish
from vicinal.core.views import Views

_SIZING = (image.CenterCrop, image.Letterbox, image.Resize)


def checked(owner: str, name: str, pipeline: Any) -> Op:
    """With a fresh draw in every epoch: `Refurbish` only repeats draws, and changes no distribution."""
    if not isinstance(pipeline, Op):
        checks.refuse(owner, name, "a vicinal op, such as vc.GaussianNoise(0.1)", pipeline, TypeError)
    stages = pipeline.stages
    return Compose([*stages[0].ops, *stages[1:]]) if stages and isinstance(stages[0], Refurbish) else pipeline


def without_draws(pipeline: Op) -> Compose:
    """What a pipeline does besides augmenting: its fixed stages, with a central view in place of each random crop."""
    return Compose(_fixed(checked("without_draws", "pipeline", pipeline)))


def _fixed(op: Any) -> list[Op]:
    if op.mixes and not op.children:
        return []
    if isinstance(op, Views):
        return _fixed(op.ops[0])
    if not op.is_random:
        return list(op.stages)
    if isinstance(op, OneOf):
        weights = op.choices[0].weights
        branches = [_fixed(op.ops[at]) for at in np.argsort(np.negative(weights), kind="stable") if weights[at]]
        if len(branches) == 1:
            return branches[0]
        sizing: list[list[Op]] = [[each for each in branch if isinstance(each, _SIZING)] for branch in branches]
        return sizing[0] if all(sizing) else []
    if isinstance(op, RandomApply) and op.p < 1:
        return []
    if isinstance(op, Container):
        return [each for child in op.children for each in _fixed(child)]
    return _stand_in(op)


def _stand_in(op: Any) -> list[Op]:
    """For a random op that also gives samples the form that the model takes."""
    if isinstance(op, Lambda):
        return [replace(op, fn=_UnlessItDraws(op.fn))]
    if isinstance(op, image.RandomCrop):
        return [image.CenterCrop(op.size, mask_fill=op.mask_fill)]
    if isinstance(op, image.PadIfNeeded):
        return [replace(op, position="center")]
    if isinstance(op, image.RandomResizedCrop):
        height, width = checks.listed(op.size)
        resize = image.Resize(height if height == width else op.size, op.interpolation, antialias=op.antialias)
        return [resize, image.CenterCrop(op.size)] if height == width else [resize]
    return []


@dataclass(frozen=True)
class _UnlessItDraws:
    """A user's function counts as augmentation if it uses its generator, and as preparation if not."""

    fn: Callable[[Any, np.random.Generator], Any]

    def __call__(self, sample: Any, rng: np.random.Generator) -> Any:
        before = repr(rng.bit_generator.state)
        result = self.fn(deepcopy(sample), rng)
        return result if repr(rng.bit_generator.state) == before else sample


def stated_classes(pipeline: Op) -> int | None:
    return next((op.num_classes for op in pipeline.walk() if isinstance(op, Mixer)), None)


def with_classes(op: Any, count: int) -> Op:
    """The pipeline, with `num_classes` filled in where a mixing op has none."""
    if not op.mixes or stated_classes(op) is not None:
        changed = op
    elif isinstance(op, Sharing):
        changed = replace(op, op=with_classes(op.op, count))
    elif op.children:
        changed = replace(op, ops=[with_classes(child, count) for child in op.children])
    else:
        changed = replace(op, num_classes=count)
    result: Op = changed
    return result
