"""The ops for float arrays of any shape."""

import numpy as np

import vicinal as vc
from examples.kinds import Kind


def floats(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


KIND = Kind("arrays", lambda seed: floats(5, 3, seed=seed), [floats(1, 3), floats(400, 3)], {})
EXAMPLES = {"GaussianNoise": vc.GaussianNoise((0.5, 0, 2))}
