"""Each text op alone on one thread, on a sentence and on 1 MB, beside nlpaug, and how its time grows with length."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import nlpaug.augmenter.char as nac
import nlpaug.augmenter.word as naw
import torch
import transformers

from benchmarks import harness
from benchmarks.harness import OURS
from benchmarks.text import BATCH_SIZE, LETTERS, RATE, SPLIT, WORDS, banking77
from vicinal import text

MEGABYTE = 10**6  # characters
PIECE = 2000  # characters. nlpaug's time is quadratic in a text's length, so it gets a long one in pieces
MODEL, MODEL_BATCH_SIZE, MODEL_LENGTH = "distilbert/distilbert-base-uncased", 32, 5000
MOST_GROWTH = 2  # of the time for each character, when the text is ten times as long
WARM_UP = "I need help. " * 40  # long enough for an edit, so that every kernel is loaded
ALIKE = [
    ["money", "cash", "funds"],
    ["transfer", "payment", "transaction"],
    ["need", "want", "require"],
    ["get", "receive", "obtain"],
    ["fee", "charge"],
    ["help", "assist"],
    ["card", "pass"],
]
SYNONYMS = {word: [other for other in group if other != word] for group in ALIKE for word in group}
ODD_TEXTS = {
    "One word": "abcdefghij",
    "Chinese": "我想知道我的新卡什么时候到",
    "No spaces": "ab,cd/ef",
    "Spaces": " " * 9999 + "a",
    "Accents on one letter": "\u0301",
    "Open braces": "{a ",
}


def main() -> None:
    options = harness.parser(__doc__, epochs=3, selects=("rows", "tables")).parse_args()
    torch.set_num_threads(1)
    sentences = [sentence for sentence, _ in banking77(options.data)]
    random.Random(0).shuffle(sentences)
    prose, chosen = " ".join(sentences), harness.matching(options.rows, cases())
    tables = {
        "sentences": partial(_sentences, chosen, sentences),
        "megabytes": partial(_megabytes, chosen, prose),
        "growth": partial(_growth, chosen, prose),
    }
    for table in harness.matching(options.tables, tables).values():
        table(options.epochs)


def cases() -> dict[str, tuple[Any, Callable[[], Any] | None]]:
    """Our op, and what builds nlpaug's, if it has one that needs no download from NLTK."""
    letters = partial(partial, nac.RandomCharAug, **LETTERS, **SPLIT)
    words = partial(partial, naw.RandomWordAug, **WORDS, **SPLIT)
    return {
        "KeyboardTypo": (text.KeyboardTypo(RATE), partial(nac.KeyboardAug, **LETTERS, **SPLIT)),
        "OCRError": (text.OCRError(RATE), partial(nac.OcrAug, **LETTERS, **SPLIT)),
        "ReplaceCharacters": (text.ReplaceCharacters(RATE), letters("substitute")),
        "InsertCharacters": (text.InsertCharacters(RATE), letters("insert")),
        "SwapCharacters": (text.SwapCharacters(RATE), letters("swap", min_char=2)),
        "DeleteCharacters": (text.DeleteCharacters(RATE), letters("delete")),
        "ChangeCase": (text.ChangeCase(RATE), None),
        "SwapWords": (text.SwapWords(RATE), words("swap")),
        "DeleteWords": (text.DeleteWords(RATE), words("delete")),
        "InsertWords": (text.InsertWords(RATE), None),
        "ReplaceSynonyms, table": (
            text.ReplaceSynonyms(RATE, SYNONYMS),
            partial(naw.ReservedAug, ALIKE, **WORDS, **SPLIT),
        ),
        "ReplaceSynonyms, WordNet": (text.ReplaceSynonyms(RATE), None),
        "InsertSynonyms, WordNet": (text.InsertSynonyms(RATE), None),
        "MaskedLM": (text.MaskedLM(RATE, MODEL), _contextual),
    }


def _contextual() -> Any:
    # nlpaug calls two private methods, which transformers 5 no longer has.
    kind = type(transformers.AutoTokenizer.from_pretrained(MODEL))
    kind._convert_token_to_id = lambda self, token: self.backend_tokenizer.token_to_id(token)
    kind._convert_id_to_token = lambda self, number: self.backend_tokenizer.id_to_token(int(number))
    return naw.ContextualWordEmbsAug(MODEL, "bert", top_k=10, batch_size=MODEL_BATCH_SIZE, **WORDS)


def _sentences(chosen: dict[str, Any], sentences: list[str], turns: int) -> None:
    rows = []
    for name, (op, build) in chosen.items():
        batch = sentences[: MODEL_BATCH_SIZE if isinstance(op, text.MaskedLM) else BATCH_SIZE]
        rows.append(_row(name, op, build, batch, batch[: len(batch) // 4], turns))
    harness.table(f"Sentences, in batches of {BATCH_SIZE}: µs for a sentence", harness.OP_COLUMNS, rows)


def _megabytes(chosen: dict[str, Any], prose: str, turns: int) -> None:
    batch = [_filled(prose[start:], MEGABYTE) for start in (0, len(prose) // 2)]
    rows = [
        _row(name, op, build, batch, batch[:1], turns, units=1000)
        for name, (op, build) in chosen.items()
        if not isinstance(op, text.MaskedLM)
    ]
    harness.table("Texts of 1 MB, in batches of 2: ms for a text", harness.OP_COLUMNS, rows)


def _row(name: str, op: Any, build: Any, batch: list[str], singles: list[str], turns: int, units: int = 1) -> list[str]:
    harness.note(name)
    op(WARM_UP)
    one = {OURS: lambda: list(map(op, singles))}
    many = {OURS: partial(op.batch, batch)}
    if build:
        augment, pieces = build().augment, _pieces(singles)
        one["nlpaug"] = lambda: list(map(augment, pieces))
        many["nlpaug"] = partial(augment, _pieces(batch))
    single, batched = harness.take_turns(one, turns), harness.take_turns(many, turns)
    goal = harness.target(batched["nlpaug"] / batched[OURS], 1) if build else ""
    cells = [*harness.op_cells(single, units * len(singles)), *harness.op_cells(batched, units * len(batch))]
    return [name, *(cell.removesuffix(" (nlpaug)") for cell in cells), goal]


def _growth(chosen: dict[str, Any], prose: str, turns: int) -> None:
    """At a rate of 1, so that even a single word is edited."""
    ops = {name: replace(op, rate=1) for name, (op, _) in chosen.items() if not isinstance(op, text.MaskedLM)}
    kinds = {"Prose": prose, **ODD_TEXTS} if ops else {}
    rows = [_growth_row(kind, ops, part, MEGABYTE, turns) for kind, part in kinds.items()]
    if "MaskedLM" in chosen:
        rows.append(_growth_row("Prose", {"MaskedLM": chosen["MaskedLM"][0]}, prose, MODEL_LENGTH, turns))
    columns = ["Text", "Characters", "Slowest op", "ms", "Most growth", "Target"]
    harness.table("Growth: the time for each character, against that in a text a tenth as long", columns, rows)


def _growth_row(kind: str, ops: dict[str, Any], part: str, length: int, turns: int) -> list[str]:
    texts = {"short": "a" + _filled(part, length // 10 - 1), "long": "a" + _filled(part, length - 1)}
    seconds, growth = {}, {}
    for name, op in ops.items():
        harness.note(f"{kind}: {name}")
        op(WARM_UP)
        times = harness.take_turns({size: partial(op, string, 0) for size, string in texts.items()}, turns)
        seconds[name], growth[name] = times["long"], times["long"] / (10 * times["short"])
    slowest, steepest = max(seconds, key=seconds.get), max(growth, key=growth.get)
    grown = [f"{growth[steepest]:.2f}x ({steepest})", harness.target(growth[steepest], most=MOST_GROWTH)]
    return [kind, f"{length:,}", slowest, harness.figure(1000 * seconds[slowest]), *grown]


def _filled(part: str, length: int) -> str:
    return (part * (length // len(part) + 1))[:length]


def _pieces(texts: list[str]) -> list[str]:
    return [whole[start : start + PIECE] for whole in texts for start in range(0, len(whole), PIECE)]


if __name__ == "__main__":
    main()
