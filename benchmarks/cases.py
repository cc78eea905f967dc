"""An op of ours beside what each peer has for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from torchvision.transforms import v2

from vicinal import Op, image

BILINEAR, BICUBIC = v2.InterpolationMode.BILINEAR, v2.InterpolationMode.BICUBIC
BOXES = np.array([[0.1, 0.2, 0.6, 0.7], [0.5, 0.4, 0.9, 0.95]], np.float32)  # corners, in shares of the side


class Case(NamedTuple):
    ours: Op
    torchvision: Callable[[Any], Any] | None = None  # called on a PIL image, a tensor and a batch of tensors
    albumentations: Callable[..., Any] | None = None  # called with image=
    kornia: Callable[[Any], Any] | None = None  # called on a batch of floats
    pillow: Callable[[Any], Any] | None = None  # for a peer such as timm, which takes only PIL images
    takes_pil: bool = True  # whether torchvision's op does
    targets: str = ""  # "boxes" or "labels", if the op needs them; torchvision's then gets them as a second argument
    grey: bool = False  # whether the op needs pictures with one channel


def alike(
    name: str, *arguments: Any, label: str = "", peers: dict[str, Any] | None = None, **options: Any
) -> dict[str, Case]:
    """An op that has the same name and arguments in torchvision. `peers` are the other fields of its case."""
    ours, theirs = (getattr(module, name)(*arguments, **options) for module in (image, v2))
    return {f"{name}, {label}" if label else name: Case(ours, theirs, **(peers or {}))}
