import os
import subprocess
import sys

PROGRAM = """
import hashlib
import numpy as np
import vicinal as vc
from vicinal import image
from vicinal.core.simd import _has_avx2
from numba.core.registry import cpu_target

pictures = np.random.default_rng(0).integers(20, 230, (300, 45, 61, 3), np.uint8)
ops = [image.RandomResizedCrop(37), image.RandomHorizontalFlip(), image.TrivialAugmentWide(interpolation="bilinear")]
colours = [image.RandomPhotometricDistort(), image.RandomGrayscale(), image.Gamma((0.5, 2)), image.CLAHE()]
flaws = [image.GaussianBlur(9), image.MotionBlur(), image.GaussianNoise(), image.JPEG((5, 100), p=0.5)]
pipeline = vc.Compose([*ops, image.RandAugment(), *colours, *flaws, image.ToTensor(), image.Normalize(0.4, 0.23)])
print(_has_avx2(cpu_target.target_context), hashlib.sha256(pipeline.batch(pictures, seed=0)).hexdigest())
"""


def run(**settings):
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_cpu_without_this_ones_instructions_gives_the_same_bytes():
    has_avx2, digest = run(NUMBA_CPU_NAME="generic")
    assert has_avx2 == "False"
    assert digest == run()[1]
