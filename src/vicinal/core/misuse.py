"""Calls in the manner of other libraries, and the messages that name the right one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from vicinal.core.errors import RowError
from vicinal.core.interop import is_pillow_image

if TYPE_CHECKING:
    from vicinal.core.op import Op


def check_arguments(
    op: "Op", sample: Any, seed: Any, others: tuple[Any, ...], keywords: Mapping[str, Any], single: bool
) -> None:
    """`sample` is `...` if none was given."""
    if sample is ...:
        got = ", ".join(f"{name}=" for name in keywords) or "nothing"
        raise _error(op, f"the input comes first and has no keyword, but the call got {got}", single)
    if others or _is_data(seed) or isinstance(seed, list | tuple | Mapping):
        got = f"{2 + len(others)} arguments" if others else f"a second argument of type {type(seed).__name__}"
        raise _error(op, f"only a seed, a whole number, may follow the input, but the call got {got}", single)


def refuse_bundles(op: "Op", given: Any, single: bool) -> None:
    """An input and its targets in one container. Only a user's function may know what to do with that."""
    if single:
        wrong = _is_bundle(given)
    elif isinstance(given, Mapping):
        raise _error(op, f"the samples are a stack or a list, but the call got a {type(given).__name__}", single)
    else:
        first = next(iter(given))
        wrong = type(first) is not str and (_is_bundle(first) or _is_stack_and_targets(given, first))
    if wrong and op.stages and not op.stages[0].calls_users_code:
        holder = first if not single and _is_bundle(first) else given
        problem = f"a sample is one input, but the call got a {type(holder).__name__} that holds more"
        raise _error(op, problem, single, " For several samples, call op.batch." * (single and isinstance(given, list)))


def _is_data(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 0 or is_pillow_image(value)


def _is_bundle(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_is_data, value.values()))
    return isinstance(value, list | tuple) and bool(value) and _is_data(value[0])


def _is_stack_and_targets(given: Any, first: Any) -> bool:
    return getattr(first, "ndim", 0) == 4 and len(given) == 2 and getattr(list(given)[1], "ndim", 0) != 4


def _error(op: "Op", problem: str, single: bool, more: str = "") -> RowError:
    """A RowError, so that a loader whose data set makes the call never skips the sample as unreadable."""
    if op.mixes:
        right = "images, labels = op.batch(images, labels=labels)"
    elif single:
        right = "image, mask = op(image, mask=mask), or op(image, boxes=boxes, box_labels=labels)"
    else:
        right = "images, masks = op.batch(images, masks=masks), or op.batch(images, boxes=boxes, box_labels=labels)"
    rule = "Targets are keywords, and the result is a tuple"
    return RowError(f"{type(op).__name__}: {problem}. {rule}, as in: {right}.{more}")
