"""The ops that move nothing. RandomInvert and its like have no row: they are Invert and its like with a chance."""

import math
from functools import partial
from typing import Any

import torch
from kornia import augmentation, color, enhance
from timm.data import auto_augment
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from benchmarks import peers
from benchmarks.cases import Case, alike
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
        **_colours(alb),
        **_degradations(alb),
        **alike("Identity", peers={"albumentations": alb.NoOp(p=1)}),
        "ToTensor": Case(image.ToTensor(), v2.Compose(to_float), alb.ToFloat()),
        "ToTensor, Normalize": Case(
            Compose([image.ToTensor(), image.Normalize(MEAN, STD)]),
            v2.Compose([*to_float, v2.Normalize(MEAN, STD, inplace=True)]),
            alb.Normalize(MEAN, STD),
            augmentation.Normalize(torch.tensor(MEAN), torch.tensor(STD)),
        ),
    }


def _colours(alb: Any) -> dict[str, Case]:
    jitter, unchanged = (0.4, 0.4, 0.4, 0.1), dict.fromkeys(("sat_shift_limit", "val_shift_limit"), 0)
    solarize_add = partial(auto_augment.solarize_add, add=60)
    return {
        **alike(
            "ColorJitter",
            *jitter,
            peers={"albumentations": alb.ColorJitter(*jitter, p=1), "kornia": augmentation.ColorJitter(*jitter)},
        ),
        **alike("RandomPhotometricDistort"),
        "RandomBrightnessContrast": Case(image.RandomBrightnessContrast(p=1), None, alb.RandomBrightnessContrast(p=1)),
        **alike("RGB", peers={"albumentations": alb.ToRGB(p=1), "kornia": color.grayscale_to_rgb, "grey": True}),
        "Hue": Case(
            image.Hue(0.1),
            partial(functional.adjust_hue, hue_factor=0.1),
            alb.HueSaturationValue((18, 18), **unchanged, p=1),
            partial(enhance.adjust_hue, factor=0.2 * math.pi),
        ),
        "Gamma": Case(
            image.Gamma(0.8),
            partial(functional.adjust_gamma, gamma=0.8),
            alb.RandomGamma((80, 80), p=1),
            partial(enhance.adjust_gamma, gamma=0.8),
        ),
        **alike("Grayscale", peers={"albumentations": alb.ToGray(1, p=1), "kornia": color.rgb_to_grayscale}),
        **alike(
            "RandomGrayscale", 1, peers={"albumentations": alb.ToGray(p=1), "kornia": augmentation.RandomGrayscale(p=1)}
        ),
        **alike(
            "RandomChannelPermutation",
            peers={"albumentations": alb.ChannelShuffle(p=1), "kornia": augmentation.RandomChannelShuffle(p=1)},
        ),
        "SolarizeAdd": Case(image.SolarizeAdd(60), pillow=solarize_add),
        "CLAHE": Case(image.CLAHE(p=1), None, alb.CLAHE(p=1), augmentation.RandomClahe((1, 4), p=1)),
    }


def _degradations(alb: Any) -> dict[str, Case]:
    sigma, blurs = (0.1, 2.0), {}
    for size in (3, 23):
        theirs = alb.GaussianBlur((size, size), sigma, p=1), augmentation.RandomGaussianBlur(size, sigma, p=1)
        blurs[f"GaussianBlur, {size} taps"] = Case(image.GaussianBlur(size), v2.GaussianBlur(size), *theirs)
    return {
        **blurs,
        "MotionBlur": Case(
            image.MotionBlur(p=1), None, alb.MotionBlur(p=1), augmentation.RandomMotionBlur((3, 7), 180, 1, p=1)
        ),
        "GaussianNoise": Case(
            image.GaussianNoise(),
            v2.GaussianNoise(),
            alb.GaussNoise((0.1, 0.1), p=1),
            augmentation.RandomGaussianNoise(std=0.1, p=1),
            takes_pil=False,
        ),
        # Kornia's is only a differentiable imitation of JPEG.
        **alike("JPEG", (50, 95), peers={"albumentations": alb.ImageCompression("jpeg", (50, 95), p=1)}),
    }
