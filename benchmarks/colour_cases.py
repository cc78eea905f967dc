"""The ops that move nothing."""

from functools import partial

import torch
from kornia import augmentation, enhance
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from benchmarks import peers
from benchmarks.cases import Case
from benchmarks.peers import BITS, ENHANCE, THRESHOLD
from benchmarks.workloads import MEAN, STD
from vicinal import Compose, image


def cases(side: int) -> dict[str, Case]:
    alb, factor = peers.import_albumentations(), 1 + ENHANCE
    theirs = {name: ops[0] for name, ops in peers.albumentations_policy_ops().items()} | {"Invert": alb.InvertImg(p=1)}
    plain = [
        (
            image.Brightness(factor),
            partial(functional.adjust_brightness, brightness_factor=factor),
            partial(enhance.adjust_contrast, factor=factor),
        ),
        (
            image.Color(factor),
            partial(functional.adjust_saturation, saturation_factor=factor),
            partial(enhance.adjust_saturation_with_gray_subtraction, factor=factor),
        ),
        (
            image.Contrast(factor),
            partial(functional.adjust_contrast, contrast_factor=factor),
            partial(enhance.adjust_contrast_with_mean_subtraction, factor=factor),
        ),
        (
            image.Sharpness(factor),
            partial(functional.adjust_sharpness, sharpness_factor=factor),
            partial(enhance.sharpness, factor=factor),
        ),
        (image.Posterize(BITS), partial(functional.posterize, bits=BITS), partial(enhance.posterize, bits=BITS)),
        (
            image.Solarize(THRESHOLD),
            partial(functional.solarize, threshold=THRESHOLD),
            partial(enhance.solarize, thresholds=THRESHOLD / 255),
        ),
        (image.AutoContrast(), functional.autocontrast, enhance.normalize_min_max),
        (image.Equalize(), functional.equalize, enhance.equalize),
        (image.Invert(), functional.invert, enhance.invert),
    ]
    to_float = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
    return {
        **{(name := type(ours).__name__): Case(ours, vision, theirs[name], kornia) for ours, vision, kornia in plain},
        "ToTensor": Case(image.ToTensor(), v2.Compose(to_float), alb.ToFloat()),
        "ToTensor, Normalize": Case(
            Compose([image.ToTensor(), image.Normalize(MEAN, STD)]),
            v2.Compose([*to_float, v2.Normalize(MEAN, STD, inplace=True)]),
            alb.Normalize(MEAN, STD),
            augmentation.Normalize(torch.tensor(MEAN), torch.tensor(STD)),
        ),
    }
