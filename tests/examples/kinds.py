"""The kinds of sample that ops take."""

from collections.abc import Callable
from typing import Any, NamedTuple

from support.pictures import dull


class Kind(NamedTuple):
    package: str  # of its ops. Those of vicinal itself may have an example of any kind
    usual: Callable[[int], Any]  # a sample for a seed; all have one shape
    odd: list[Any]  # samples of other sizes, the smallest there is among them
    keywords: dict[str, Any]  # that a call needs


PICTURES = Kind("image", lambda seed: dull(23, 37, 3, seed=seed), [dull(1, 1, 3), dull(40, 9, 3), dull(2, 70, 3)], {})
