"""The text ops."""

import random

from support.language_model import tiny_model

from examples.kinds import Kind
from vicinal import text

_SENTENCE = "my new card has still to arrive and the bank said it was sent last week"
_WORDS = _SENTENCE.split()
_SYNONYMS = {"new": ["fresh", "recent"], "card": ["pass"], "said": ["stated", "wrote"], "last week": ["lately"]}


def sentence(seed):
    return " ".join(random.Random(seed).sample(_WORDS, len(_WORDS))).capitalize() + ", not 2."


KIND = Kind("text", sentence, ["", "a", " \r\n", "\ud800 e\u0301 {x} 東京 \U0001f1e9\U0001f1ea card"], {})

EXAMPLES = {
    "ChangeCase": text.ChangeCase(0.4, ["upper", "title"]),
    "DeleteCharacters": text.DeleteCharacters(0.4),
    "DeleteWords": text.DeleteWords((0.1, 0.5), protect=["card", "last week"]),
    "InsertCharacters": text.InsertCharacters(0.4, "xyzé"),
    "InsertSynonyms": text.InsertSynonyms(0.4, _SYNONYMS),
    "InsertWords": text.InsertWords(0.4, ["um", "you know"]),
    "KeyboardTypo": text.KeyboardTypo(0.4, "azerty", protect_patterns=[r"b\w+"]),
    "MaskedLM": text.MaskedLM(0.4, tiny_model(_WORDS)),
    "OCRError": text.OCRError(0.4, digits=True),
    "ReplaceCharacters": text.ReplaceCharacters(0.4),
    "ReplaceSynonyms": text.ReplaceSynonyms(0.7, _SYNONYMS),
    "SwapCharacters": text.SwapCharacters(0.4),
    "SwapWords": text.SwapWords(0.4),
}
