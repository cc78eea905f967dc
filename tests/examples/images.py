"""The combinators, and the image ops that move pixels."""

import vicinal as vc
from examples.kinds import PICTURES
from vicinal import image

KIND = PICTURES


def add_noise(sample, rng):
    return sample ^ int(rng.integers(1, 256))


# Each takes uint8 pictures of any size, with one channel or three.
EXAMPLES = {
    "AutoAugment": image.AutoAugment("cifar10", fill=9),
    "AutoContrast": image.AutoContrast(),
    "Brightness": image.Brightness((0.5, 1.5)),
    "CenterCrop": image.CenterCrop((9, 14)),
    "Color": image.Color((0.2, 1.8), p=0.9),
    "Compose": vc.Compose([image.RandomResizedCrop(17), image.RandomHorizontalFlip(), image.RandAugment()]),
    "Contrast": image.Contrast(1.4),
    "Equalize": image.Equalize(),
    "Identity": image.Identity(),
    "Invert": image.Invert(),
    "Lambda": vc.Lambda(add_noise),
    "Normalize": vc.Compose([image.ToTensor(), image.Normalize(0.4, 0.3)]),
    "OneOf": vc.OneOf([image.Invert(), image.Rotate(20), image.Equalize()], weights=[1, 2, 3]),
    "PerSample": vc.PerSample(image.RandAugment()),
    "Posterize": image.Posterize((1, 6)),
    "RandAugment": image.RandAugment(3, 20, interpolation="bilinear", fill=(1, 2, 3)),
    "RandomAdjustSharpness": image.RandomAdjustSharpness(2),
    "RandomApply": vc.RandomApply([image.Invert(), image.ShearX(0.2)], p=0.6),
    "RandomAutocontrast": image.RandomAutocontrast(),
    "RandomCrop": image.RandomCrop((12, 11), padding=(1, 2), pad_if_needed=True, padding_mode="reflect"),
    "RandomEqualize": image.RandomEqualize(),
    "RandomHorizontalFlip": image.RandomHorizontalFlip(),
    "RandomInvert": image.RandomInvert(),
    "RandomPosterize": image.RandomPosterize(3),
    "RandomResizedCrop": image.RandomResizedCrop((13, 19)),
    "RandomSolarize": image.RandomSolarize(100),
    "RandomVerticalFlip": image.RandomVerticalFlip(),
    "Refurbish": vc.Refurbish([image.RandomResizedCrop(8)], reuse=3),
    "Resize": image.Resize(10, max_size=15),
    "Rotate": image.Rotate((-40, 40), "bilinear", fill=200),
    "Shared": vc.Shared(image.RandomHorizontalFlip()),
    "Sharpness": image.Sharpness((0, 3)),
    "ShearX": image.ShearX((-0.5, 0.5)),
    "ShearY": image.ShearY(0.3, "bilinear"),
    "Solarize": image.Solarize((40, 200)),
    "ToTensor": image.ToTensor("float16"),
    "TranslateX": image.TranslateX(pixels=(-5, 5), fill=77),
    "TranslateY": image.TranslateY(fraction=0.25),
    "TrivialAugmentWide": image.TrivialAugmentWide(),
    "Cutout": image.Cutout((3, 9), holes=(1, 3), fill=7),
    "CutMix": image.CutMix(),
    "ElasticTransform": image.ElasticTransform(60, (3, 4), fill=9),
    "Letterbox": image.Letterbox((20, 24), "bicubic"),
    "MixUp": vc.MixUp(),
    "Mosaic": image.Mosaic((30, 33), fill=114),
    "Pad": image.Pad((1, 2, 3, 4), padding_mode="symmetric"),
    "PadIfNeeded": image.PadIfNeeded(30, None, 4, 8, "random", "reflect"),
    "RandomScale": image.RandomScale((-0.5, 1), p=0.9),
    "BBoxSafeRandomCrop": image.BBoxSafeRandomCrop(0.4),
    "RandomAffine": image.RandomAffine(30, (0.1, 0.2), (0.7, 1.3), (-9, 9, 0, 5), "bicubic", padding_mode="reflect"),
    "RandomErasing": image.RandomErasing(0.9, value=200),
    "RandomResize": image.RandomResize(10, 30),
    "RandomRotate90": image.RandomRotate90(),
    "RandomRotation": image.RandomRotation(50, "bilinear", expand=True),
    "RandomShortestSize": image.RandomShortestSize((12, 20), 30, "bicubic"),
    "RandomZoomOut": image.RandomZoomOut(3, (1, 2), 0.8),
    "ScaleJitter": image.ScaleJitter((30, 20), (0.5, 1.5)),
    "Views": vc.Views(image.RandomResizedCrop(9), 2),
}
