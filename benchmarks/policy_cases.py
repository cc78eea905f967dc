"""The policies."""

from benchmarks import peers
from benchmarks.cases import BILINEAR, Case, alike
from benchmarks.workloads import MAGNITUDE, NUM_OPS


def cases(side: int) -> dict[str, Case]:
    put_together = {"albumentations": peers.albumentations_randaugment()}
    return {
        **alike("RandAugment", NUM_OPS, MAGNITUDE, interpolation=BILINEAR, peers=put_together),
        **alike("TrivialAugmentWide", interpolation=BILINEAR),
        **alike("AutoAugment", interpolation=BILINEAR),
    }
