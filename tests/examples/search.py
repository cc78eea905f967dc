"""A learned policy, with ops that are looked up and one that runs by itself."""

from examples.kinds import PICTURES
from vicinal import image, search

_TURN = search.Step("turn", image.Rotate((-40, 40), "bilinear"), 0.7, strength=0.3)
_ERASE = search.Step("erase", image.Cutout(5))

KIND = PICTURES
EXAMPLES = {
    "Step": _TURN,
    "Policy": search.Policy([[_TURN, _ERASE], [search.Step("invert", image.Invert(), 0.5)], []], [3, 2, 1], turns=2),
}
