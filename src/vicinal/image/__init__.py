"""Image ops. They take arrays with channels last, tensors with channels first, or PIL images."""

from vicinal.core.mixup import MixUp
from vicinal.image.codec.reading import read
from vicinal.image.ops.augmix import AugMix
from vicinal.image.ops.channels import RGB, Grayscale, RandomChannelPermutation, RandomGrayscale
from vicinal.image.ops.colour import (
    CLAHE,
    AutoContrast,
    Brightness,
    Color,
    Contrast,
    Equalize,
    Gamma,
    Hue,
    Identity,
    Invert,
    Posterize,
    RandomAdjustSharpness,
    RandomAutocontrast,
    RandomEqualize,
    RandomInvert,
    RandomPosterize,
    RandomSolarize,
    Sharpness,
    Solarize,
    SolarizeAdd,
)
from vicinal.image.ops.crop import CenterCrop, RandomCrop
from vicinal.image.ops.degrade import JPEG, GaussianBlur, GaussianNoise, MotionBlur
from vicinal.image.ops.detection import BBoxSafeRandomCrop, RandomIoUCrop, SanitizeBoundingBoxes
from vicinal.image.ops.erasing import Cutout, RandomErasing
from vicinal.image.ops.floats import Normalize, ToTensor
from vicinal.image.ops.geometry import (
    RandomHorizontalFlip,
    RandomRotate90,
    RandomVerticalFlip,
    Rotate,
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
    Transpose,
)
from vicinal.image.ops.jitter import ColorJitter, RandomBrightnessContrast, RandomPhotometricDistort
from vicinal.image.ops.mixing import CutMix, Mosaic
from vicinal.image.ops.padding import Letterbox, Pad, PadIfNeeded, RandomZoomOut
from vicinal.image.ops.policies import AutoAugment, AutoAugmentPolicy, RandAugment, TrivialAugmentWide
from vicinal.image.ops.resize import (
    RandomResize,
    RandomResizedCrop,
    RandomScale,
    RandomShortestSize,
    Resize,
    ScaleJitter,
)
from vicinal.image.ops.tf_randaugment import TFRandAugment
from vicinal.image.ops.timm_policies import TimmAugment
from vicinal.image.ops.warps import ElasticTransform, RandomAffine, RandomPerspective, RandomRotation

__all__ = [
    "CLAHE",
    "JPEG",
    "RGB",
    "AugMix",
    "AutoAugment",
    "AutoAugmentPolicy",
    "AutoContrast",
    "BBoxSafeRandomCrop",
    "Brightness",
    "CenterCrop",
    "Color",
    "ColorJitter",
    "Contrast",
    "CutMix",
    "Cutout",
    "ElasticTransform",
    "Equalize",
    "Gamma",
    "GaussianBlur",
    "GaussianNoise",
    "Grayscale",
    "Hue",
    "Identity",
    "Invert",
    "Letterbox",
    "MixUp",
    "Mosaic",
    "MotionBlur",
    "Normalize",
    "Pad",
    "PadIfNeeded",
    "Posterize",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomAutocontrast",
    "RandomBrightnessContrast",
    "RandomChannelPermutation",
    "RandomCrop",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomIoUCrop",
    "RandomPerspective",
    "RandomPhotometricDistort",
    "RandomPosterize",
    "RandomResize",
    "RandomResizedCrop",
    "RandomRotate90",
    "RandomRotation",
    "RandomScale",
    "RandomShortestSize",
    "RandomSolarize",
    "RandomVerticalFlip",
    "RandomZoomOut",
    "Resize",
    "Rotate",
    "SanitizeBoundingBoxes",
    "ScaleJitter",
    "Sharpness",
    "ShearX",
    "ShearY",
    "Solarize",
    "SolarizeAdd",
    "TFRandAugment",
    "TimmAugment",
    "ToTensor",
    "TranslateX",
    "TranslateY",
    "Transpose",
    "TrivialAugmentWide",
    "read",
]
