"""Synonyms from WordNet's database files (`man 5 wndb`)."""

import os
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vicinal.text import lexicon
from vicinal.text.protection import Protection
from vicinal.text.texts import Lexicon
from vicinal.text.word_lists import FUNCTION_WORDS

_DEBIAN_FOLDER = "/usr/share/wordnet"
_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_SHORTEST = 3  # shorter entries are nearly all abbreviations and symbols
_ENDINGS = (
    ("noun", "s", ""),
    ("verb", "s", ""),
    *(("verb", ending, stem) for ending in ("ed", "ing") for stem in ("", "e")),
)
_lock = threading.Lock()


def load(folder: str | None, senses: int, protection: Protection) -> Lexicon:
    path = Path(folder or os.environ.get("WNSEARCHDIR") or _DEBIAN_FOLDER).expanduser().absolute()
    with _lock:  # a loader's threads all ask at once
        return _lexicon(path, senses, protection)


@lru_cache(maxsize=4)
def _lexicon(folder: Path, senses: int, protection: Protection) -> Lexicon:
    return lexicon.of_synonyms(read(folder, senses).items(), protection)


class _Entry(NamedTuple):
    tagged: int  # how many of the word's senses occurred in WordNet's corpus
    offsets: list[str]  # of its senses, the commonest first

    def common(self, senses: int) -> list[str]:
        """Senses that never occurred are in no order, so they count only if the word has few enough in all."""
        return self.offsets if len(self.offsets) <= senses else self.offsets[: min(senses, self.tagged)]


def read(folder: Path, senses: int) -> dict[str, list[str]]:
    """For each word, in the part of speech that it most often is: those that share a sense that is common for both."""
    folder = folder / "dict" if (folder / "dict").is_dir() else folder
    parts = [part for part in _PARTS_OF_SPEECH if (folder / f"index.{part}").is_file()]
    if not parts:
        raise FileNotFoundError(
            f"There is no WordNet in {folder}: it lacks index.noun. Install it (on Debian and Ubuntu: apt install "
            "wordnet-base), name its folder with wordnet=, or pass a table of your own as synonyms=."
        )
    try:
        indices = {part: dict(_entries(folder / f"index.{part}")) for part in parts}
        ranks: dict[str, tuple[int, int]] = {}
        synonyms: dict[str, list[str]] = {}
        for part, index in indices.items():
            for word, (tagged, offsets) in index.items():
                if (tagged, len(offsets)) > ranks.get(word, (0, 0)):
                    ranks[word], synonyms[word] = (tagged, len(offsets)), []
            for words in _common_synsets(folder / f"data.{part}", index, senses):
                for word in words:
                    if ranks[word] == (index[word].tagged, len(index[word].offsets)):
                        synonyms[word] += words
        irregular = {line.partition(" ")[0] for path in folder.glob("*.exc") for line in _lines(path)}
    except (ValueError, LookupError) as cause:
        raise ValueError(f"The files in {folder} are not as WordNet 3 writes them ({cause!r:.100})") from cause
    # A phrase that holds the word only narrows it, as "identity card" does "card".
    found = {
        word: [other.replace("_", " ") for other in dict.fromkeys(others) if word not in other.split("_")]
        for word, others in synonyms.items()
        if others and "_" not in word and word not in irregular and not _is_inflected(word, indices)
    }
    return {word: others for word, others in found.items() if others}


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from (line for line in file if not line[0].isspace())  # the licence is indented


def _entries(path: Path) -> Iterator[tuple[str, _Entry]]:
    for fields in map(str.split, _lines(path)):
        if len(fields[0]) >= _SHORTEST and fields[0] not in FUNCTION_WORDS:
            yield fields[0], _Entry(int(fields[-int(fields[2]) - 1]), fields[-int(fields[2]) :])


def _common_synsets(path: Path, index: dict[str, _Entry], senses: int) -> Iterator[list[str]]:
    """For each sense, the words that commonly have it. Names have capitals, and so are not in the index."""
    for line in _lines(path):
        offset, _, _, count, rest = line.split(" ", 4)
        if (end := 2 * int(count, 16)) > 2:
            # An adjective may end in a note of its position, as "galore(ip)" does.
            words = (word.partition("(")[0] for word in rest.split(" ", end)[:end:2])
            yield [word for word in words if word in index and offset in index[word].common(senses)]


def _is_inflected(word: str, indices: dict[str, dict[str, _Entry]]) -> bool:
    """WordNet has "cards" only as a game, and "waiting" only as a noun."""
    return word.endswith(("s", "ed", "ing")) and any(
        word.endswith(ending) and word.removesuffix(ending) + stem in indices.get(part, ())
        for part, ending, stem in _ENDINGS
    )
