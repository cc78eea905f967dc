"""For tests of the colour ops: pictures like photographs, torchvision's layout, and an op's draws."""

import cv2
import numpy as np
import torch

import vicinal as vc
from support.pictures import noise

SIZES = [(1, 1), (1, 40), (40, 1), (2, 2), (3, 4), (5, 7), (16, 16), (17, 33), (24, 50), (61, 47), (96, 128)]


def scene(height, width, channels=3, seed=0):
    """Smooth colours with some grain, and saturated in places."""
    smooth = cv2.resize(noise(5, 6, channels, seed=seed), (width, height), interpolation=cv2.INTER_CUBIC)
    grain = noise(height, width, channels, seed=seed) % 9 - 4.0
    return np.clip(smooth.reshape(grain.shape) + grain, 0, 255).astype(np.uint8)


def by_torchvision(function, picture, *arguments, **keywords):
    """A function of tensors, on an array with channels last."""
    return function(torch.tensor(picture).permute(2, 0, 1), *arguments, **keywords).permute(1, 2, 0).numpy()


def results_and_draws(op, pictures):
    """Each picture's result, and the values that `explain` gives for it."""
    loader = vc.Loader(vc.Arrays(pictures), op, batch_size=len(pictures), shuffle=False, seed=0, threads=1)
    return loader.peek().inputs, [loader.explain(index, 0)[0].values for index in range(len(pictures))]
