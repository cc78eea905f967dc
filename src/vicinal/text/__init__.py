"""Text ops. Each takes and gives `str`, and its `rate` is the chance for each word."""

from vicinal.text.ops.characters import (
    DeleteCharacters,
    InsertCharacters,
    KeyboardTypo,
    OCRError,
    ReplaceCharacters,
    SwapCharacters,
)
from vicinal.text.ops.masked_lm import MaskedLM
from vicinal.text.ops.synonyms import InsertSynonyms, ReplaceSynonyms, eda
from vicinal.text.ops.words import ChangeCase, DeleteWords, InsertWords, SwapWords

__all__ = [
    "ChangeCase",
    "DeleteCharacters",
    "DeleteWords",
    "InsertCharacters",
    "InsertSynonyms",
    "InsertWords",
    "KeyboardTypo",
    "MaskedLM",
    "OCRError",
    "ReplaceCharacters",
    "ReplaceSynonyms",
    "SwapCharacters",
    "SwapWords",
    "eda",
]
