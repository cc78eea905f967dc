"""Well-known recipes. Each function gives a plain `Compose`, whose `ops` can be taken apart and changed."""

from collections.abc import Sequence

from vicinal import image
from vicinal.core import checks
from vicinal.core.compose import Compose, OneOf
from vicinal.core.op import Op
from vicinal.core.views import Views
from vicinal.image.ops.timm_policies import IMAGENET_MEAN

IMAGENET_STD = (0.229, 0.224, 0.225)
CIFAR10_MEAN, CIFAR10_STD = (0.4914, 0.4822, 0.4465), (0.247, 0.2435, 0.2616)
_RANDAUGMENT = image.RandAugment(num_ops=2, magnitude=9, interpolation="bilinear")


def _floats(mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD) -> list[Op]:
    return [image.ToTensor(), image.Normalize(mean, std)]


def imagenet(size: int = 224, policy: Op | None = _RANDAUGMENT) -> Compose:
    """A random resized crop, a flip and a policy. Without the policy, it is the classic recipe of ResNet."""
    chosen = [] if policy is None else [policy]
    return Compose([image.RandomResizedCrop(size), image.RandomHorizontalFlip(), *chosen, *_floats()])


def imagenet_eval(size: int = 224, crop_share: float = 0.875, interpolation: str = "bilinear") -> Compose:
    """The central `crop_share` of the shorter side. A model trained with `deit` expects "bicubic"."""
    side = checks.whole_number("imagenet_eval", "size", size, low=1)
    resized = int(side / checks.number("imagenet_eval", "crop_share", crop_share, 0.01, 1))
    return Compose([image.Resize(resized, interpolation), image.CenterCrop(side), *_floats()])


def cifar(policy: Op | None = _RANDAUGMENT) -> Compose:
    """A shift by up to four pixels, a flip and a policy, with CIFAR-10's mean and deviation."""
    chosen = [] if policy is None else [policy]
    moves = [image.RandomCrop(32, padding=4), image.RandomHorizontalFlip()]
    return Compose([*moves, *chosen, *_floats(CIFAR10_MEAN, CIFAR10_STD)])


def cifar_eval() -> Compose:
    return Compose(_floats(CIFAR10_MEAN, CIFAR10_STD))


def deit(size: int = 224, num_classes: int = 1000) -> Compose:
    """DeiT's (Touvron et al. 2021). Labels come out as smoothed, mixed rows of `num_classes` floats."""
    classes, smoothing = checks.whole_number("deit", "num_classes", num_classes, low=1), 0.1
    return Compose(
        [
            image.RandomResizedCrop(size, interpolation="bicubic"),
            image.RandomHorizontalFlip(),
            image.TimmAugment("rand-m9-mstd0.5-inc1", "bicubic"),
            *_floats(),
            image.RandomErasing(0.25, scale=(0.02, 1 / 3), ratio=(0.3, 1 / 0.3), value="random"),
            OneOf([image.MixUp(0.8, classes, smoothing), image.CutMix(1.0, classes, smoothing)]),
        ]
    )


def simclr(size: int = 224, strength: float = 1.0, blur: bool = True, views: int = 2) -> Compose:
    """SimCLR's views (Chen et al. 2020), as floats from 0 to 1. For CIFAR it is `simclr(32, 0.5, blur=False)`."""
    side = checks.whole_number("simclr", "size", size, low=1)
    spread = 0.8 * checks.number("simclr", "strength", strength, 0, 2.5)
    ops = [
        image.RandomResizedCrop(side, interpolation="bicubic"),
        image.RandomHorizontalFlip(),
        image.ColorJitter(spread, spread, spread, spread / 4, p=0.8),
        image.RandomGrayscale(0.2),
    ]
    if checks.flag("simclr", "blur", blur):
        ops.append(image.GaussianBlur(side // 10 | 1, (0.1, 2.0), p=0.5))
    return Compose([Views([Compose(ops)], views), image.ToTensor()])


PRESETS: dict[str, Op] = {
    "imagenet": imagenet(),
    "imagenet-eval": imagenet_eval(),
    "cifar": cifar(),
    "trivialaugment": imagenet(policy=image.TrivialAugmentWide(interpolation="bilinear")),
    "autoaugment": imagenet(policy=image.AutoAugment(interpolation="bilinear")),
    "augmix": imagenet(policy=image.AugMix()),
    "deit": deit(),
    "simclr": simclr(),
}
