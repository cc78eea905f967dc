"""Samples before and after a policy, in a form that a page can show."""

import base64
import io
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from PIL import Image

from vicinal.core.arrays import Array
from vicinal.core.compose import Compose
from vicinal.core.op import Op
from vicinal.loading.loader import Loader
from vicinal.loading.sources.arrays import Arrays
from vicinal.search.scoring import Task

_CLASSES, _DRAWS, _TRIED, _SHOWN_DB = 5, 5, 40, 60


class Shown(NamedTuple):
    content: str  # a text, or a picture's data URL
    caption: str


class Example(NamedTuple):
    label: str
    shown: list[Shown]  # the original first


def examples(task: Task, policy: Op) -> list[Example]:
    """One training sample from each of a few classes."""
    labels, firsts = np.unique(task.train.labels, return_index=True)
    chosen = np.unique(np.linspace(0, len(labels) - 1, _CLASSES).round().astype(int))
    return [Example(task.classes[labels[at]], _draws(task, policy, task.train.inputs[firsts[at]], at)) for at in chosen]


def _draws(task: Task, policy: Op, sample: Any, seed: int) -> list[Shown]:
    rate: dict[str, Any] = {"sample_rate": task.sample_rate} if task.sample_rate else {}
    source = Arrays([sample] * _TRIED, **rate)
    loader = Loader(source, policy, batch_size=_TRIED, shuffle=False, seed=seed, cache="none", stack=False)
    results = loader.peek().inputs
    # A mild policy leaves most draws as they were, and those show nothing.
    rows = sorted(range(_TRIED), key=lambda row: np.array_equal(results[row], sample))[:_DRAWS]
    samples, captions = [sample, *(results[row] for row in rows)], ["original"]
    for row in rows:
        ran = [each.op for each in loader.explain(row, 0) if each.values.get("applied", True)]
        captions.append(", ".join(op for op in ran if op not in ("Policy", "OneOf")) or "unchanged")
    if task.modality == "audio":
        samples = _spectrograms([Compose(task.form.features)(clip, **rate) for clip in samples])
    contents = samples if task.modality == "text" else map(_data_url, samples)
    return list(map(Shown, contents, captions))


def _spectrograms(levels: list[Array]) -> list[Array]:
    """On one scale, so that a change of gain shows."""
    loudest = max(each.max() for each in levels)
    return [matplotlib.colormaps["magma"](1 + (each[::-1] - loudest) / _SHOWN_DB, bytes=True) for each in levels]


def _data_url(pixels: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
