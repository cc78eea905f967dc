"""Ops that draw on synonyms."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vicinal.core import checks
from vicinal.core.compose import OneOf
from vicinal.text import lexicon, wordnet
from vicinal.text.kernels.lookups import SYNONYMS, replace_words
from vicinal.text.ops.base import TextOp, room_for_edits, strings
from vicinal.text.ops.words import DeleteWords, SwapWords, insertions
from vicinal.text.texts import Draws, Edits, Lexicon, Scanned

LONGEST_ENTRY = 200  # characters


@dataclass(frozen=True)
class SynonymOp(TextOp):
    """`synonyms` maps words or phrases to those that may stand for them.

    Without it they come from WordNet, which is read on first use from the folder `wordnet`, else from $WNSEARCHDIR,
    else from /usr/share/wordnet. `senses` is how many of a word's commonest senses count.
    """

    synonyms: Any = None
    wordnet: Any = field(default=None, kw_only=True)
    senses: int = field(default=2, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(senses=checks.whole_number(self, "senses", self.senses, low=1))
        if self.wordnet is not None:
            if not isinstance(self.wordnet, str | os.PathLike) or self.synonyms is not None:
                checks.refuse(self, "wordnet", "a folder, and is not for use with synonyms=", self.wordnet)
            self._set(wordnet=os.fspath(self.wordnet))
        if self.synonyms is not None:
            self._set(synonyms=self._checked_table())

    def _checked_table(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        # A saved pipeline holds it as pairs.
        pairs = list(self.synonyms.items()) if isinstance(self.synonyms, Mapping) else checks.listed(self.synonyms)
        if not pairs or not all(
            isinstance(pair, tuple | list)
            and len(pair) == 2
            and isinstance(pair[0], str)
            and (isinstance(self.synonyms, Mapping) or not isinstance(pair[1], str))
            for pair in pairs
        ):
            wanted = 'a dict such as {"big": ["large", "huge"]} (for a WordNet folder, pass wordnet=)'
            checks.refuse(self, "synonyms", wanted, self.synonyms)
        table = tuple(
            (strings(self, "the words in synonyms", word)[0], strings(self, f"the synonyms of {word!r:.50}", others))
            for word, others in pairs
        )
        if len(longest := max((max((word, *others), key=len) for word, others in table), key=len)) > LONGEST_ENTRY:
            checks.refuse(self, "each entry in synonyms", f"at most {LONGEST_ENTRY} characters long", longest)
        return table

    @cached_property
    def _lexicon(self) -> Lexicon:
        if self.synonyms is None:
            return wordnet.load(self.wordnet, self.senses, self.protection)
        found = lexicon.of_synonyms(self.synonyms, self.protection)
        if not len(found.codes):
            checks.refuse(self, "synonyms", "a table with at least one that is not protected", dict(self.synonyms))
        return found


@dataclass(frozen=True)
class ReplaceSynonyms(SynonymOp):
    """Replace words by synonyms, in the same case. `rate` is the chance for each word that has any."""

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        rows = room_for_edits(text)
        return Edits(rows[: replace_words(text, draws, self._lexicon, rows)], self._lexicon.codes)


@dataclass(frozen=True)
class InsertSynonyms(SynonymOp):
    """Before a word, put a synonym of any word of the text."""

    def edits(self, text: Scanned, draws: Draws) -> Edits:
        return insertions(text, draws, SYNONYMS, self._lexicon)


def eda(
    rate: Any = 0.1,
    synonyms: Any = None,
    *,
    wordnet: str | os.PathLike[str] | None = None,
    protect: Sequence[str] = (),
    protect_patterns: Sequence[str] = (),
) -> OneOf:
    """Easy Data Augmentation (Wei and Zou, 2019): each text gets one of its four ops."""
    kept: dict[str, Any] = {"protect": protect, "protect_patterns": protect_patterns}
    with_synonyms = [op(rate, synonyms, wordnet=wordnet, **kept) for op in (ReplaceSynonyms, InsertSynonyms)]
    return OneOf([*with_synonyms, SwapWords(rate, **kept), DeleteWords(rate, **kept)])
