"""Tar files as a loader's source."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from vicinal.core import checks
from vicinal.loading.sources import kinds
from vicinal.loading.sources.labels import Column, joined, labels_and_classes
from vicinal.loading.sources.shards import tar
from vicinal.loading.sources.shards.index import Members, index_of
from vicinal.loading.sources.shards.layout import layout_of
from vicinal.loading.sources.stored import Stored, decoding
from vicinal.loading.storage import copies
from vicinal.loading.storage.finding import RETRY_SECONDS, Finder, Pattern, in_threads

ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")


class Shards(Stored):
    """WebDataset's tar files of pictures, sounds or texts. They are indexed, so a shuffle takes in all of them.

    `pattern` is a file, a folder, a glob, a range such as "train-{000..146}.tar", or a list; URLs go to fsspec.
    `input` and `label` name members by their ending, as "jpg" and "cls" do, or a JSON member's field, as "json:label"
    does. Without them the first samples decide, and `label=False` takes no labels.
    """

    def __init__(
        self,
        pattern: Pattern,
        input: str | None = None,
        label: str | Literal[False] | None = None,
        classes: Sequence[Any] | None = None,
        *,
        kind: kinds.Kind | None = None,
        sample_rate: int | None = None,
        channels: int | None = 1,
        storage_options: Mapping[str, Any] | None = None,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        kind = kinds.checked(self, kind)
        found = Finder("Shards", storage_options, retry_seconds).files(pattern, ENDINGS)
        files, is_large = in_threads(tar.seekable, found), sum(file.size for file in found) > copies.SMALL_BYTES
        layout = layout_of(files, input, label, kind, is_large)
        if layout.label is None and classes is not None:
            checks.refuse(self, "label", "given with classes, as none is obvious", label)
        indexes = in_threads(partial(index_of, layout=layout, is_kept=is_large), files)
        for file, index in zip(files, indexes, strict=True):
            if len(index.sizes) == 0 and (member := next(tar.named_members(file), None)):
                problem = f"{file} has members such as {member.name}, but no samples like the first shard's"
                raise ValueError(f"Shards: {problem}. Leave it out.")
        places, labels, names = Members(files, indexes, layout), None, list[str]()
        column = joined([Column(index.values, index.codes) for index in indexes])
        del indexes
        if layout.label is not None:
            if not column.values:
                raise ValueError(f"Shards: none of the {layout.label} members holds a label. Check label=.")
            described = str(found[0]) if len(found) == 1 else f"the set of shards from {found[0]} on"
            labels, names = labels_and_classes(
                "Shards", described, column, places.__getitem__, classes, keeps_numbers=True, takes_texts=True
            )
            np.putmask(labels, column.codes < 0, labels[np.argmax(column.codes >= 0)])  # never handed out
        field = layout.input.field if layout.input else None
        self._serve(layout.kind, decoding(self, layout.kind, places, labels, names, sample_rate, channels, field))
