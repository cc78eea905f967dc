"""RandAugment on the CIFAR task: with tiny-batches, with reuse, and as torchvision does it."""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import vicinal as vc
from benchmarks import harness
from benchmarks.learning import cifar, experiment
from vicinal import search
from vicinal.search.scoring.intervals import accuracy, interval
from vicinal.search.scoring.store import remembered

PLAIN, TORCHVISION = "Group size 1", "torchvision"
# The group size, and the reuse.
ROWS = {PLAIN: (1, 1), "Group size 4": (4, 1), "Group size 64": (64, 1), "Reuse 3": (1, 3), TORCHVISION: (1, 1)}


def stages(ops: Any) -> list[Any]:
    """The policy leads, because what `Refurbish` keeps has to."""
    return [ops.RandAugment(num_ops=2, magnitude=9), ops.RandomCrop(32, padding=4), ops.RandomHorizontalFlip()]


def pipeline(reuse: int) -> vc.Compose:
    policy, *rest = stages(vc.image)
    return vc.Compose([vc.Refurbish([policy], reuse) if reuse > 1 else policy, *rest])


class TorchvisionBatches:
    """torchvision's v2 transforms on PIL images, in this process."""

    def __init__(self, task: search.Task, batch_size: int, seed: int) -> None:
        import torch
        from PIL import Image
        from torchvision.transforms import v2

        torch.manual_seed(seed)
        self._images, self._labels = list(map(Image.fromarray, task.final.inputs)), task.final.labels
        self._transform = v2.Compose(stages(v2))
        self._sampler = torch.utils.data.BatchSampler(torch.utils.data.RandomSampler(self._images), batch_size, True)

    def __iter__(self) -> Iterator[Any]:
        for rows in self._sampler:
            yield np.stack([np.asarray(self._transform(self._images[row])) for row in rows]), self._labels[rows]


def train(task: search.Task, name: str, epochs: int, seed: int) -> dict[str, Any]:
    harness.note(f"{name}, seed {seed}")
    group_size, reuse = ROWS[name]
    child = task.child(pipeline(reuse), epochs, seed, task.final, group_size=group_size)
    batches = TorchvisionBatches(task, child.loader.batch_size, seed) if name == TORCHVISION else child.loader
    child.loader.peek()  # compiles
    start = time.process_time()
    for _ in range(epochs):
        child.learn(batches)
    trained = time.process_time()
    samples = sum(len(labels) for _ in range(reuse) for _, labels in batches)
    rate = samples / (time.process_time() - trained)
    right = child.logits(task.test).argmax(axis=1) == task.test.labels
    return {"right": right.astype(int).tolist(), "seconds": trained - start, "rate": rate}


def runs_of(task: search.Task, options: argparse.Namespace) -> dict[str, list[dict[str, Any]]]:
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in ROWS}
    for seed in range(options.seeds):
        for name in ROWS:
            work = (name, options.epochs, seed)
            identity = [task.final.digest, *work]
            runs[name].append(remembered(options.runs / "groups", identity, lambda work=work: train(task, *work)))
    return runs


def main() -> None:
    options = experiment.parser(__doc__, epochs=100, seeds=3).parse_args()
    task = cifar.task(options.data)
    runs = runs_of(task, options)
    right = {name: np.array([run["right"] for run in row]) for name, row in runs.items()}

    def accuracies(name: str) -> list[str]:
        gain = "" if name == PLAIN else experiment.percent(interval(right[name] - right[PLAIN]), "+")
        return [experiment.percent(accuracy(right[name])), gain]

    def diversity(name: str) -> list[str]:
        group_size, reuse = ROWS[name]
        found = vc.diversity.analyze(len(task.final), pipeline(reuse), options.epochs, group_size)
        return [f"{found.mean / len(task.final):.1f}", f"{found.std_ratio:.3f}"]

    def times(name: str) -> list[str]:
        return [f"{np.median([run[key] for run in runs[name]]):,.0f}" for key in ("seconds", "rate")]

    sizes = f"{len(task.final)} images, {options.epochs} epochs, {options.seeds} seeds"
    harness.table(
        f"Tiny-batches and reuse: {sizes}",
        ["RandAugment with", "Accuracy, %", "Points over group size 1", "Distinct choices an image", "`std_ratio`"],
        [[name, *accuracies(name), *diversity(name)] for name in ROWS if name != TORCHVISION],
    )
    harness.table(
        f"Beside torchvision: {sizes}",
        [
            "RandAugment of",
            "Accuracy, %",
            "Points over vicinal",
            "A training, core-seconds",
            "Loading alone, images a core-second",
        ],
        [[label, *accuracies(name), *times(name)] for label, name in ((harness.OURS, PLAIN), (TORCHVISION,) * 2)],
    )


if __name__ == "__main__":
    main()
