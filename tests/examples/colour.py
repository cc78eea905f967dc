"""The image ops that change colours and move nothing."""

import vicinal as vc
from examples.kinds import PICTURES
from vicinal import image

KIND = PICTURES
EXAMPLES = {
    "CLAHE": image.CLAHE((2, 9), (3, 2), p=0.9),
    "ColorJitter": image.ColorJitter(0.4, 0.4, 0.4, 0.1, p=0.9),
    "Gamma": image.Gamma((0.5, 2), 1.1),
    "GaussianBlur": image.GaussianBlur((7, 5), (0.5, 2)),
    "Hue": image.Hue((-0.5, 0.5)),
    "JPEG": image.JPEG((10, 90)),
    "MotionBlur": image.MotionBlur(9, p=0.9),
    "RandomGrayscale": image.RandomGrayscale(0.6),
    "RGB": vc.Compose([image.Grayscale(), image.RGB()]),
    "SolarizeAdd": image.SolarizeAdd((10, 110)),
}
