"""Well-known pipelines, by the names that the command line takes."""

from vicinal import text
from vicinal.core.compose import Compose, OneOf
from vicinal.core.op import Op

PRESETS: dict[str, Op] = {
    "text": Compose([text.KeyboardTypo(0.1), text.SwapWords(0.1), text.DeleteWords(0.1)]),
    "typos": OneOf([text.KeyboardTypo(), text.SwapCharacters(), text.DeleteCharacters(), text.InsertCharacters()]),
    "eda": text.eda(),
}
