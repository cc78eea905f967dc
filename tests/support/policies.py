"""What a policy did, from `explain`'s trace."""

import ast
import re

import numpy as np
from PIL import Image

from vicinal.core.keys import Keys
from vicinal.core.plan import EagerPlan, extend
from vicinal.core.samples import Listed


def smooth(height, width):
    """Like a photo, it changes gradually and has neither black nor white."""
    coarse = np.random.default_rng(0).integers(15, 235, (6, 7, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BILINEAR))


def drawn_by(op, picture, count, seed=0):
    """Pairs of a result and the values that it drew. Much quicker than calling `explain` for each."""
    keys = Keys.start(seed, 0, np.arange(count))
    keys.trace = [[] for _ in range(count)]
    extend(EagerPlan(Listed([picture] * count)), enumerate(op.stages), keys)
    return zip(op.batch([picture] * count, seed), (trace[0].values for trace in keys.trace), strict=True)


def parsed(words):
    """The name and the values of an op in words."""
    values = re.findall(r"(\w+)=(\[.*?\]|[^,)]+)", words)
    return words.partition("(")[0], {name: text if text.isalpha() else ast.literal_eval(text) for name, text in values}
