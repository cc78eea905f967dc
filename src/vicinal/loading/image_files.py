"""Image files on their way to the kernels: headers first, then only the pixels that the plan needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from vicinal.core.arrays import Bytes, Ints
from vicinal.core.errors import UnreadableError
from vicinal.core.keys import Keys
from vicinal.core.samples import Samples
from vicinal.core.scratch import Scratch
from vicinal.core.simd import SLACK
from vicinal.image import pictures
from vicinal.image.codec.file import ImageFile
from vicinal.image.plan import ImagePlan
from vicinal.loading.cache.store import Store
from vicinal.loading.job import Job
from vicinal.loading.storage.requests import Requests

_RUN_BYTES = 1 << 20  # decoded before the kernels take over, so that the pixels are still in the CPU's cache
_LARGE_PIXELS = 4_000_000
# A decoded file's details: its row of a table of pictures, with an offset for an address, and how often it has waited.
_WAITS, DETAILS = pictures.TABLE_WIDTH, pictures.TABLE_WIDTH + 1
_pixels, _mask_pixels = Scratch(), Scratch()


class Files(Protocol):
    dtype: np.dtype[Any]
    are_masks: bool

    @property
    def mask_files(self) -> "Files | None": ...

    def request(self, indices: Ints, requests: Requests) -> None: ...

    def reading(self, indices: Ints, job: Job) -> Callable[[int], bytes]: ...

    def open(self, data: bytes) -> ImageFile: ...

    def blamed(self, index: int, cause: Exception) -> Exception:
        """The error for a file, as its sample's."""

    def picture_stamps(self, indices: Ints) -> Ints: ...

    def stamps(self, indices: Ints) -> Ints: ...

    def annotated(self, pictures: pictures.Pictures, keys: Keys, job: Job) -> Samples:
        """The pictures with their targets."""


@dataclass
class ImageFiles:
    """Reads files through the caches that it is given. A file that `decoded` has room for needs no index."""

    files: Files
    decoded: Store | None = None
    index: Store | None = None
    spreads_large: bool = False
    decoded_masks: Store | None = None

    def stamps(self, indices: Ints) -> Ints:
        return self.files.stamps(indices)

    def request(self, indices: Ints, requests: Requests) -> None:
        self.files.request(indices if self.decoded is None else indices[self.decoded.sizes[indices] == 0], requests)

    def read(self, keys: Keys, job: Job) -> Samples:
        chunk = _Chunk(self, keys.indices, job)
        if self.files.mask_files is not None:
            chunk.targets = {"masks": _Chunk(ImageFiles(self.files.mask_files, self.decoded_masks), keys.indices, job)}
        return self.files.annotated(chunk, keys, job)

    def puts_off(self, index: int, file: ImageFile) -> bool:
        """Large JPEGs enter `decoded` over four epochs.

        Decoding all of one into fresh memory takes up to three times as long as decoding its crop. Done for all of
        them in one epoch, that would leave a GPU waiting longer than any uncached loader does.
        """
        if not (self.decoded and self.spreads_large and file.index_bytes) or file.height * file.width < _LARGE_PIXELS:
            return False
        later = index % 6 >= 1 << self.decoded.details.item(index, _WAITS)
        self.decoded.details[index, _WAITS] += later
        return later


class _Chunk(pictures.Pictures):
    plan_type = ImagePlan

    def __init__(self, reader: ImageFiles, indices: Ints, job: Job) -> None:
        self._decoded, self._index, self._indices, self._job = reader.decoded, reader.index, indices.tolist(), job
        self._puts_off, self._blamed, self.dtype = reader.puts_off, reader.files.blamed, reader.files.dtype
        self.has_channel_axis = not reader.files.are_masks
        self._scratch = _mask_pixels if reader.files.are_masks else _pixels
        self._files: dict[int, ImageFile] = {}  # by row, for the rows that no cache holds
        self._causes: dict[int, Exception] = {}
        if self._decoded is None:
            self.table, missing = np.zeros((len(indices), pictures.TABLE_WIDTH), np.int64), list(range(len(indices)))
        else:
            self._claim = self._decoded.claim(indices, reader.files.picture_stamps(indices), job)
            missing = self._claim.missing.tolist()
            self.table = np.ascontiguousarray(self._decoded.details[indices, :_WAITS])
            self.table[:, pictures.ADDRESS] += self._decoded.address
        file_bytes = reader.files.reading(indices[missing], job)
        for row in missing:
            try:
                job.enter("read")
                data = file_bytes(self._indices[row])
                job.enter("decode")
                file = self._files[row] = reader.files.open(data)
                self.table[row, :3] = (*file.upright_size, file.channels)
            except (OSError, ValueError) as cause:
                self._fail(row, cause)
        if self._causes:
            raise UnreadableError(self._causes)
        self.has_usual_channels = {1, 3}.issuperset(self.table[:, pictures.CHANNELS].tolist())

    def _fail(self, row: int, cause: Exception) -> None:
        self._causes[self._indices[row]] = self._blamed(self._indices[row], cause)

    def fetch(self, regions: Ints) -> Iterator[tuple[int, int]]:
        largest = max((file.nbytes for file in self._files.values()), default=0)
        scratch, used, start = self._scratch.at_least(_RUN_BYTES + largest + SLACK), 0, 0
        alive = []  # pixels that a decoder put in memory of its own
        for row, file in self._files.items():
            ended = self._job.enter("decode")
            try:
                if not self._keep(row, file):
                    alive.append(self._decode_part(row, file, regions[row].tolist(), scratch[used:]))
                    used += alive[-1].nbytes
            except ValueError as cause:
                self._fail(row, cause)
            self._job.enter(ended)
            if used >= _RUN_BYTES:
                if not self._causes:
                    yield start, row + 1
                used, start, alive = 0, row + 1, []
        if self._causes:
            raise UnreadableError(self._causes)
        yield start, len(self)

    def load(self) -> None:
        scratch = self._scratch.at_least(sum(file.nbytes for file in self._files.values()) + SLACK)
        ended, self._alive = self._job.enter("decode"), []
        for row, file in self._files.items():
            try:
                if not self._keep(row, file):
                    self._alive.append(file.decode(scratch))
                    self.table[row], scratch = file.table_row(self._alive[-1]), scratch[file.nbytes :]
            except ValueError as cause:
                self._fail(row, cause)
        self._job.enter(ended)
        self._files = {}
        if self._causes:
            raise UnreadableError(self._causes)

    def _keep(self, row: int, file: ImageFile) -> bool:
        """Decode the whole picture into the cache, if there is room."""
        store, index = self._decoded, self._indices[row]
        if store is None or not self._claim.writable[row] or self._puts_off(index, file):
            return False
        if (room := store.room(index, file.nbytes)) is None:
            return False
        pixels = file.decode(room)
        if not np.may_share_memory(pixels, room):
            kept = room[: pixels.nbytes].view(self.dtype).reshape(pixels.shape)
            kept[:], pixels = pixels, kept
        self.table[row] = store.details[index, :_WAITS] = file.table_row(pixels)
        store.details[index, pictures.ADDRESS] -= store.address
        self._claim.written[row] = True
        return True

    def _decode_part(self, row: int, file: ImageFile, region: Any, out: Bytes) -> Bytes:
        room = self._index.room(self._indices[row], file.index_bytes) if self._index and file.index_bytes else None
        # On a copy, as another thread or rank may be writing it. A torn one fails its seal, and is built again.
        index = None if room is None else room.copy()
        pixels, top, left, was_good = file.decode_part(file.stored_region(region), out, index)
        if self._index:
            self._index.count(self._job, hits=was_good, misses=not was_good)
            # A file that can't be indexed misses in every epoch, and must not have the index saved in each.
            if room is not None and index is not None and not was_good and room.tobytes() != index.tobytes():
                room[:] = index
                self._index.note_change()
        self.table[row] = file.table_row(pixels, top, left)
        return pixels
