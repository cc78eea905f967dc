"""Synonyms from WordNet's database files (`man 5 wndb`)."""

import os
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from vicinal.text import lexicon
from vicinal.text.protection import Protection
from vicinal.text.texts import Lexicon
from vicinal.text.word_lists import FUNCTION_WORDS

_DEBIAN_FOLDER = "/usr/share/wordnet"
_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_SHORTEST = 3  # shorter entries are nearly all abbreviations and symbols
_lock = threading.Lock()


def load(folder: str | None, senses: int, protection: Protection) -> Lexicon:
    path = Path(folder or os.environ.get("WNSEARCHDIR") or _DEBIAN_FOLDER).expanduser().absolute()
    with _lock:  # a loader's threads all ask at once
        return _lexicon(path, senses, protection)


@lru_cache(maxsize=4)
def _lexicon(folder: Path, senses: int, protection: Protection) -> Lexicon:
    return lexicon.of_synonyms(read(folder, senses), protection)


def read(folder: Path, senses: int) -> dict[str, list[str]]:
    """For each word, the others of its commonest senses, in the part of speech that it most often is."""
    folder = folder / "dict" if (folder / "dict").is_dir() else folder
    parts = [part for part in _PARTS_OF_SPEECH if (folder / f"index.{part}").is_file()]
    if not parts:
        raise FileNotFoundError(
            f"There is no WordNet in {folder}: it lacks index.noun. Install it (on Debian and Ubuntu: apt install "
            "wordnet-base), name its folder with wordnet=, or pass a table of your own as synonyms=."
        )
    best: dict[str, tuple[tuple[int, int], list[str]]] = {}
    for part in parts:
        try:
            synsets = dict(_synsets(folder / f"data.{part}"))
            for fields in map(str.split, _lines(folder / f"index.{part}")):
                word, count = fields[0], int(fields[2])
                if len(word) < _SHORTEST or "_" in word or word in FUNCTION_WORDS:
                    continue
                tagged = int(fields[-count - 1])  # how many of its senses occurred in WordNet's corpus
                if word not in best or best[word][0] < (tagged, count):
                    chosen = (synsets[offset] for offset in fields[-count:][: min(senses, max(tagged, 1))])
                    # A sense in which the word has a capital is a name.
                    best[word] = (tagged, count), [other for words in chosen if word in words for other in words]
        except (ValueError, LookupError) as cause:
            raise ValueError(f"index.{part} or data.{part} in {folder} is not as WordNet 3 writes it") from cause
    return {word: list(dict.fromkeys(others)) for word, (_, others) in best.items() if len(others) > 1}


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from (line for line in file if not line[0].isspace())  # the licence is indented


def _synsets(path: Path) -> Iterator[tuple[str, list[str]]]:
    for line in _lines(path):
        offset, _, _, count, rest = line.split(" ", 4)
        end = 2 * int(count, 16)
        # An adjective may end in a note of its position, as "galore(ip)" does.
        words = (word.partition("(")[0].replace("_", " ") for word in rest.split(" ", end)[:end:2])
        yield offset, [word for word in words if word.islower() and len(word) >= _SHORTEST]
