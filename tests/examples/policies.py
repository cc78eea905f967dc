"""The policies of timm and TensorFlow, and AugMix."""

from examples.kinds import PICTURES
from vicinal import image

KIND = PICTURES
EXAMPLES = {
    "AugMix": image.AugMix(6, 2, fill=40),
    "TFRandAugment": image.TFRandAugment(3, 7, translate_const=9, cutout_const=5),
    "TimmAugment": image.TimmAugment("rand-m7-n3-mstd2-inc1-p0.8", mean=0.4),
}
