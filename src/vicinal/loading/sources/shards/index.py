"""Where each sample of a shard is, and its label."""

import io
import json
import re
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array, Ints
from vicinal.core.errors import StorageError
from vicinal.loading.sources.kinds import json_field
from vicinal.loading.sources.shards import headers as h
from vicinal.loading.sources.shards import tar
from vicinal.loading.sources.shards.layout import Layout
from vicinal.loading.storage.copies import Copy, NoRoomError
from vicinal.loading.storage.files import MAX_SAMPLE_BYTES, File
from vicinal.loading.storage.places import Spans

_NO_INPUT, _TWO_INPUTS, _LINK, _TOO_LARGE, _NO_LABEL, _TWO_LABELS, _BAD_LABEL = range(-1, -8, -1)
_WHOLE = re.compile(r"[-+]?\d{1,18}")
_FRACTION = re.compile(r"[-+]?(\d{0,18}\.\d+([eE][-+]?\d+)?|\d[eE][-+]\d+)")  # Python writes 0.00001 as 1e-05


class Index(NamedTuple):
    """Each array has an entry for each sample."""

    offsets: Ints
    sizes: Array  # or a problem
    leads: Array
    marks: Ints
    codes: Array  # each label's place in `values`, or -1
    keys: Array  # one checksum of them all
    values: list[Any]


def index_of(file: File, layout: Layout, is_kept: bool) -> Index:
    if is_kept:
        with suppress(NoRoomError):  # it only saves time
            kept = Copy(file, f"tar index 2 {layout!a}", partial(_write, layout))
            stream = io.BytesIO(kept.read_bytes())
            arrays = [np.load(stream, allow_pickle=False) for _ in Index._fields[:-1]]
            return Index(*arrays, json.load(stream))  # type: ignore[call-arg]
    return _built(file, layout)


def _write(layout: Layout, file: File, add: Callable[[bytes], object]) -> None:
    index, stream = _built(file, layout), io.BytesIO()
    for array in index[:-1]:
        np.save(stream, array)
    add(stream.getvalue() + json.dumps(index.values).encode())


def _built(file: File, layout: Layout) -> Index:
    rows, texts = tar.members(file, layout.endings())
    is_input, is_label = (rows[:, h.ROLE] & role > 0 for role in (h.INPUT, h.LABEL))
    firsts, samples = _samples(rows[:, h.KEY], is_input)
    inputs, labels = (np.bincount(samples[chosen], minlength=len(firsts)) for chosen in (is_input, is_label))
    firsts[samples[is_input]] = np.flatnonzero(is_input)
    own = rows[firsts]
    sizes, codes, values = own[:, h.SIZE], np.full(len(own), -1, np.int32), list[Any]()
    faults = {_NO_INPUT: inputs == 0, _TWO_INPUTS: inputs > 1, _LINK: sizes < 0, _TOO_LARGE: sizes > MAX_SAMPLE_BYTES}
    if layout.label is not None:
        is_there = is_label & (rows[:, h.SIZE] >= 0) & (rows[:, h.SIZE] <= h.MAX_LABEL_BYTES)
        is_json = layout.label.field is not None or layout.label.endings[0].endswith("json")
        parse = partial(_json_label, layout.label.field) if is_json else _plain_label
        codes[samples[is_there]], values = _labels(texts, rows[is_there, h.SIZE], parse)
        faults |= {_NO_LABEL: labels == 0, _TWO_LABELS: labels > 1, _BAD_LABEL: codes < 0}
    sizes = np.select(list(faults.values()), list(faults), sizes).astype(np.int32)
    keys = np.array(zlib.crc32(own[:, h.KEY].tobytes()))
    return Index(
        own[:, h.OFFSET].copy(), sizes, own[:, h.LEAD].astype(np.uint16), own[:, h.MARK].copy(), codes, keys, values
    )


def _samples(keys: Ints, is_input: Array) -> tuple[Ints, Ints]:
    """Each sample's first member, and each member's sample.

    Members with one key are one sample even if they lie apart, as `tar` leaves them unless it is told to sort. But
    where a key has several inputs, as in shards that were joined end to end, only neighbours belong together.
    """
    places = np.arange(len(keys))
    runs = np.maximum.accumulate(np.where(keys != np.roll(keys, 1), places, 0))
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    is_single = np.bincount(numbers[is_input], minlength=len(firsts)) <= 1
    return np.unique(np.where(is_single[numbers], firsts[numbers], runs), return_inverse=True)


def _labels(texts: bytes, sizes: Ints, parse: Callable[[bytes], Any]) -> tuple[Ints, list[Any]]:
    """Each distinct member is parsed once."""
    seen: dict[bytes, int] = {}
    ends = sizes.cumsum().tolist()
    codes = [seen.setdefault(texts[start:end], len(seen)) for start, end in zip([0, *ends], ends, strict=False)]
    values: dict[Any, int] = {}
    numbers = np.full(len(seen), -1)
    for code, text in enumerate(seen):
        with suppress(ValueError):
            numbers[code] = values.setdefault(parse(text), len(values))
    return numbers[np.array(codes, np.int64)], list(values)


def _plain_label(data: bytes) -> Any:
    text = data.decode("utf-8-sig").strip()
    if not text:
        raise ValueError
    return int(text) if _WHOLE.fullmatch(text) else float(text) if _FRACTION.fullmatch(text) else text


def _json_label(field: str | None, data: bytes) -> Any:
    value = json_field(data, field)
    if not isinstance(value, str | int | float) or value != value or not str(value).strip():
        raise ValueError
    return value


class Members(Spans):
    """The inputs in tar files. Names would take more memory than all the rest, so an error reads its own again."""

    def __init__(self, files: Sequence[File], indexes: Sequence[Index], layout: Layout) -> None:
        offsets, sizes, self._leads, self._marks = (np.concatenate([each[at] for each in indexes]) for at in range(4))
        keys = zlib.crc32(np.array([index.keys for index in indexes], "<i8").data)
        super().__init__(files, [len(index.sizes) for index in indexes], offsets, sizes, _problems(layout), keys)

    def _span(self, index: int) -> tuple[int, int]:
        """With its header, which shows whether the shard is still the one that was indexed."""
        return self._offsets.item(index) - h.BLOCK, self._sizes.item(index) + h.BLOCK

    def read(self, index: int, request: Future[bytes] | None = None) -> bytes:
        data = super().read(index, request)
        if int.from_bytes(data[h.CHECKSUM], "little", signed=True) != self._marks.item(index):
            raise self._file(index).changed()
        return data[h.BLOCK :]

    def _name(self, index: int) -> str:
        file, start = self._file(index), self._offsets.item(index) - h.BLOCK * self._leads.item(index)
        with suppress(StopIteration, ValueError, StorageError):
            return f"{next(tar.named_members(file, start)).name} in {file}"
        return f"the member at byte {start:,} of {file}"


def _problems(layout: Layout) -> list[str]:
    input = str(layout.input) if layout.input else {"image": "picture", "audio": "sound"}[layout.kind]
    field = f" in {layout.label.field!r}" if layout.label and layout.label.field else ""
    return [
        f"its {input} member is missing",
        f"it has several {input} members, as its key ends at its name's first dot",
        "it is a link or a sparse file (write the shard with tar --dereference --hard-dereference)",
        "it is larger than 2 GiB",
        f"its {layout.label} member is missing",
        f"it has several {layout.label} members",
        f"its {layout.label} member has no name or number{field}",
    ]
