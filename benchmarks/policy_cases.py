"""The policies."""

from timm.data import create_transform

from benchmarks import peers
from benchmarks.cases import BILINEAR, Case, alike
from benchmarks.workloads import MAGNITUDE, NUM_OPS
from vicinal import image

_TIMM = [
    ("rand-m9-mstd0.5-inc1", "random"),
    ("rand-m9-mstd0.5-inc1", "bicubic"),
    ("v0", "random"),
    ("3a", "random"),
    ("augmix", "random"),
]


def _timm(config: str, interpolation: str) -> Case:
    stages = create_transform(224, True, auto_augment=config, interpolation=interpolation, separate=True)
    return Case(image.TimmAugment(config, interpolation), pillow=stages[1].transforms[0])


def cases(side: int) -> dict[str, Case]:
    put_together = {"albumentations": peers.albumentations_randaugment()}
    return {
        **alike("RandAugment", NUM_OPS, MAGNITUDE, interpolation=BILINEAR, peers=put_together),
        **alike("TrivialAugmentWide", interpolation=BILINEAR),
        **alike("AutoAugment", interpolation=BILINEAR),
        **alike("AugMix"),
        **{f"TimmAugment, {config}, {method}": _timm(config, method) for config, method in _TIMM},
        # No peer has it. timm's nearest has the same scales, and lacks only Cutout.
        "TFRandAugment": _timm("rand-p1", "nearest")._replace(ours=image.TFRandAugment()),
    }
