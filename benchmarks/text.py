"""Banking77 through keyboard typos, word swaps and word deletions, against nlpaug."""

import csv
from collections.abc import Callable
from functools import reduce
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import nlpaug.augmenter.char as nac
import nlpaug.augmenter.word as naw
import nlpaug.flow as naf
import torch

import vicinal as vc
from benchmarks import harness, peers
from benchmarks.workloads import scratch
from vicinal import text

RATE, BATCH_SIZE, SAMPLES = 0.1, 256, 30_000
TARGET = 20
# As with our ops, a drawn word gets one edit, however short it is, and a long text has no cap on its edits.
LETTERS = {"aug_word_p": RATE, "aug_word_max": None, "aug_char_min": 1, "aug_char_max": 1, "min_char": 1}
WORDS = {"aug_p": RATE, "aug_max": None}
# nlpaug's own tokenizer is slower, and puts spaces around punctuation.
SPLIT = {"tokenizer": str.split, "reverse_tokenizer": " ".join}


def main() -> None:
    options = harness.parser(__doc__, SAMPLES).parse_args()
    rows = list(islice(cycle(banking77(options.data)), options.samples))
    sentences = [sentence for sentence, _ in rows]
    others = {
        f"{library}, on {name}": runner(Sentences(peers.Peer(str, str, augment_batch=build()), sentences, BATCH_SIZE))
        for library, build in {"nlpaug": as_documented, "nlpaug, tuned": tuned}.items()
        for name, runner in peers.RUNNERS.items()
        if options.peers.search(f"{library}, on {name}")
    }
    with scratch() as folder:
        with (folder / "train.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "category"), *rows])
        table = vc.Table(folder / "train.csv", "text", "category")
    sources = {"Table": table, "Arrays": vc.Arrays(sentences, table.labels)}
    ours = {f"vicinal, from {name}": harness.reusing(loader(source)) for name, source in sources.items()}
    timings = harness.race(harness.matching(options.rows, ours), others, epochs=options.epochs)
    harness.compare(f"Text: {len(rows):,} sentences", timings, others, dict.fromkeys(ours, TARGET))


def banking77(data: Path) -> list[tuple[str, str]]:
    table = vc.Table(data / "banking77" / "train.csv", "text", "category")
    return [(sentence, table.classes[label]) for sentence, label in zip(table.inputs, table.labels, strict=True)]


def loader(source: Any) -> vc.Loader:
    pipeline = vc.Compose([text.KeyboardTypo(RATE), text.SwapWords(RATE), text.DeleteWords(RATE)])
    return vc.Loader(source, pipeline, batch_size=BATCH_SIZE, shuffle=True, seed=0, threads=harness.WORKERS)


class Sentences(peers.Batches):
    def __getitem__(self, indices: list[int]) -> tuple[list[str], torch.Tensor]:
        return self.peer.augment_batch([self.items[index] for index in indices]), torch.tensor(indices)


def _augmenters(**tokenizers: Any) -> list[Any]:
    words = [naw.RandomWordAug(action, **WORDS, **tokenizers) for action in ("swap", "delete")]
    return [nac.KeyboardAug(**LETTERS, **tokenizers), *words]


def as_documented() -> Callable[[list[str]], list[str]]:
    flow = naf.Sequential(_augmenters())
    return lambda sentences: [flow.augment(sentence)[0] for sentence in sentences]


def tuned() -> Callable[[list[str]], list[str]]:
    """Without the flow, and splitting at spaces alone."""
    augmenters = _augmenters(**SPLIT)
    return lambda sentences: reduce(lambda done, augmenter: augmenter.augment(done), augmenters, sentences)


if __name__ == "__main__":
    main()
