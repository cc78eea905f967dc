"""Texts, each above its draws, with the edits marked."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from rich.text import Text

import vicinal as vc
from vicinal.cli.preview.draws import draws_of
from vicinal.cli.terminal import has_colours, printable, say, show_line

MAX_CHARACTERS = 1000
_ALONE = r'.,;:!?"()\u3001-\u9fff\uff01-\uff1f'  # punctuation, and the characters of Chinese and Japanese
_TOKEN = re.compile(rf"\s*(?:[^\s{_ALONE}]+|\S)|\s+")  # with the spaces before it
_STYLES = {"out": "red strike", "in": "bold green"}
_MARKS = {"out": "[-{}-]", "in": "{{+{}+}}"}


def show(text: str, name: str, row: int, op: vc.Op, draws: int, seed: int) -> None:
    text, rest = text[:MAX_CHARACTERS], " …" * (len(text) > MAX_CHARACTERS)
    drawn, coloured = draws_of([text], [name], op, draws, seed, row), has_colours()
    say()
    show_line(Text.assemble((_one_line(name), "bold"), ": ", _one_line(text), rest))
    for number, draw in enumerate(drawn, 1):
        line = Text(f"  {number:>{len(str(draws))}}. ")
        for change, words in _changes(text, draw.result):
            words = _one_line(words)
            line.append(words if coloured or not change else _MARKS[change].format(words), _STYLES.get(change))
        line.append(f"{rest}  ({', '.join(draw.labels) or 'no edit'})", "dim")
        show_line(line)


def _changes(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Runs of whole words that stayed (""), went "out" or came "in"."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    matcher = SequenceMatcher(None, list(map(str.strip, before)), list(map(str.strip, after)), autojunk=False)
    for kind, start, stop, new_start, new_stop in matcher.get_opcodes():
        gone, come = "".join(before[start:stop]), "".join(after[new_start:new_stop])
        if kind == "equal":
            # Where the first word went, the next has lost its space.
            yield "", gone if new_start == 0 else come
        else:
            first = gone or come
            yield "", first[: len(first) - len(first.lstrip())]
            yield from ((change, run.lstrip()) for change, run in (("out", gone), ("in", come)) if run)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n")
