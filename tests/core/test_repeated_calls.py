"""An op that draws nothing keeps its plans. That must never show."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.pictures import assert_same, noise

import vicinal as vc
from vicinal import image

OP = vc.Compose([image.Resize((9, 12)), image.Rotate(10, "bilinear"), image.ToTensor(), image.Normalize(0.5, 0.2)])


def forms(seed):
    picture = noise(16, 16, 3, seed=seed)
    strided = [
        picture[::-1],
        picture.swapaxes(0, 1),
        picture[..., ::-1],
        picture[..., 0],
        picture[..., :1],
        picture[3:],
    ]
    others = [picture.astype(np.uint16), picture.astype(np.int16), torch.tensor(picture).permute(2, 0, 1)]
    return [picture, *strided, *others, picture[:3, :3].copy(), torch.tensor(picture[:3, :3])]


def test_a_used_op_gives_what_a_new_one_does():
    for form in range(len(forms(0))):
        for seed in range(3):
            for sample in (forms(seed)[form], forms(seed)[form - 1]):
                assert_same(OP(sample), replace(OP)(sample))
                assert_same(OP.batch(sample[None]), replace(OP)(sample)[None])


@pytest.mark.parametrize(
    "op", [image.Identity(), image.Invert(), image.Hue(0.2), image.Grayscale(), image.RandomHorizontalFlip(1)]
)
def test_a_stack_that_is_done_as_one_picture_gives_the_same(op):
    stack = noise(6, 7, 37, 3)
    for form in (stack, stack[::2], stack[::-1], stack[:, ::-1], stack[::-1, ::-1], stack[:, 1:], stack[:, :, 2:]):
        for _ in range(2):
            assert_same(op.batch(form), replace(op).batch(list(form)))


def test_threads_can_share_it():
    pictures = [noise(60, 70, 3, seed=seed)[::-1, ::-1] for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert_same(np.stack(list(pool.map(OP, pictures))), replace(OP).batch(pictures))


def test_a_bad_seed_is_refused_every_time():
    OP(forms(0)[0])
    with pytest.raises(ValueError, match="seed must be"):
        OP(forms(0)[0], -1)
