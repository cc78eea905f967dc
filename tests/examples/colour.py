"""The image ops that change colours and move nothing."""

from examples.kinds import PICTURES
from vicinal import image

KIND = PICTURES
EXAMPLES = {
    "SolarizeAdd": image.SolarizeAdd((10, 110)),
}
