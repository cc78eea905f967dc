"""Runs each row's passes, one row after another, so that a picture stays in the CPU's cache from first to last."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Bytes, Floats, Ints
from vicinal.core.jit import inline, kernel, signed
from vicinal.core.scratch import Scratch
from vicinal.core.simd import SLACK, U8x32, call, copy_bytes, load, prefetch, store
from vicinal.image import pictures
from vicinal.image import primitives as p
from vicinal.image.backends.cpu import kernels, layout
from vicinal.image.backends.cpu.branches import SIDE_PICTURES
from vicinal.image.backends.cpu.picture import Picture, dense, fill_of, is_everyday, pixel_bytes, runs
from vicinal.image.fusion import PASSES, is_inside, region
from vicinal.image.output import Output, level_values

_PAGE = 4096
_LEAST_ROOM = 1 << 14  # a kernel that needs no more than this doesn't have to ask
# Why `_run` stopped. A row that is cut short starts again from its source.
_DONE, _NEEDS_MEMORY, _NEEDS_KERNEL, _NEEDS_OUTPUT_KERNEL = range(4)
# The rows of an output's form: the steps that export, then a row of facts.
_EXPORT, _EXPORT_ANY, _FORM = range(3)
_DEPTH, _IS_PLANAR, _CONVERTS, _KERNELS, _OUTPUT_KERNELS = range(5)


class _Memory(NamedTuple):
    first: int  # of the pictures that the passes take turns to write
    size: int  # of each
    work: int
    room: int


class _Scratch(Scratch):
    def __init__(self) -> None:
        self.step = np.zeros(p.WIDTH)  # for the runner to make its own steps in


_scratch = _Scratch()


class Backend:
    """For one form of output."""

    def __init__(self, output: Output) -> None:
        mean, std = ((0.0,), (1.0,)) if output.rescaling is None else (output.rescaling.mean, output.rescaling.std)
        channels = max(output.most_channels, 3)
        scales = np.stack([np.resize(mean, channels), np.resize(std, channels)], axis=1).astype(np.float32)
        has_levels = output.dtype == np.float16 and output.source == np.uint8 and len(mean) <= 3 >= len(std)
        self._tables = np.ascontiguousarray(level_values(output)) if has_levels else scales, scales
        full_scale = 0 if not output.converts else 1 if output.source.kind == "f" else np.iinfo(output.source).max
        self._form = form = np.zeros((3, p.WIDTH))
        form[:_FORM, [p.KIND, layout.ITEM_SIZE, layout.FULL_SCALE]] = kernels.EXPORT, output.dtype.itemsize, full_scale
        form[:_FORM, layout.TABLE] = [array.ctypes.data for array in self._tables]
        self._dtypes = _for_numba(output.source), _for_numba(output.dtype)
        addresses = (kernels.addresses(dtype).ctypes.data for dtype in self._dtypes)
        form[_FORM, :5] = output.source.itemsize, output.planar, output.converts, *addresses

    def run(
        self,
        table: Ints,
        passes: Floats,
        states: Ints,
        targets: Ints,
        has_slack: bool,
        start: int,
        stop: int,
        moved: int = 0,
    ) -> None:
        """Do the passes of some rows of a chunk, whose pictures lie `moved` bytes from where the table says."""
        scratch = _scratch.at_least(_LEAST_ROOM)
        while True:
            why, start, wanted = _run(
                table, moved, passes, states, targets, self._form, has_slack, start, stop, scratch, _scratch.step
            )
            if why == _DONE:
                return
            if why == _NEEDS_MEMORY:
                scratch = _scratch.at_least(wanted)
            else:
                dtype = self._dtypes[why - _NEEDS_KERNEL]
                kernels.load(kernels.addresses(dtype), dtype, wanted)


backend_for = lru_cache(maxsize=64)(Backend)


def _for_numba(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(f"u{dtype.itemsize}") if dtype in (np.bool_, np.float16) else dtype


@inline
def _do(addresses: int, picture: Picture, step: Floats, memory: _Memory, out: int) -> int:
    """Call a step's kernel. Returns what it lacks: 0, the room that it needs, or `-1 - slot` if it is not loaded."""
    kind, mode, has_border, everyday = int(step[p.KIND]), int(step[p.MODE]), step[p.BORDER] != 0, is_everyday(picture)
    slot = int(((kind * p.MODES + mode) * 2 + has_border) * 2 + everyday)
    address = load(addresses + 8 * slot, np.int64)
    if address == 0:
        return -1 - slot
    # A type is passed as nothing, so this one stands in for any.
    needed: int = call(address, (picture, step, np.uint8, memory.work, memory.room, out))
    return needed if needed > memory.room else 0


@inline
def _largest(entry: Ints, passes: Floats, part: tuple[int, int, int, int], depth: int) -> tuple[int, int]:
    """Room for the largest picture on a row's way, and how many of those it needs."""
    height, width, channels = entry[pictures.HEIGHT], entry[pictures.WIDTH], entry[pictures.CHANNELS]
    largest, count = (part[2] - part[0]) * (part[3] - part[1]) * channels, 2
    for number in range(len(passes)):
        step = passes[number]
        is_view = step[p.KIND] == p.WINDOW and is_inside(step, height, width)
        height, width, channels = p.shape_after(step, height, width, channels)
        largest = largest if is_view and number + 1 < len(passes) else max(largest, height * width * channels)
        count = 2 + SIDE_PICTURES if step[p.KIND] == p.FORK else count
    return (largest * depth + SLACK + 63) & -64, count


@inline
def _prefetch_start(entry: Ints, passes: Floats) -> None:
    """A shuffled picture lies far from the last one. For a small one, waiting for memory is much of the time."""
    top, _, bottom, _ = region(passes, entry[pictures.HEIGHT], entry[pictures.WIDTH])
    for offset in range(0, min((bottom - top) * entry[pictures.ROW_STEP], _PAGE), 64):
        prefetch(entry[pictures.ADDRESS] + top * entry[pictures.ROW_STEP] + offset)


@inline
def _is_readable(part: Picture, entry: Ints) -> bool:
    """Whether the kernels can read it where it lies."""
    size = pixel_bytes(part)
    interleaved = entry[pictures.PIXEL_STEP] == size and (
        entry[pictures.CHANNEL_STEP] == part.depth or part.channels == 1
    )
    # Reading a little past the end is harmless as long as it stays on the same page of memory.
    end = part.address + max((part.height - 1) * part.stride, 0) + part.width * size - 1
    safe = end % _PAGE < _PAGE - SLACK
    aligned = (part.address | part.stride) % part.depth == 0
    return interleaved and safe and aligned and abs(part.stride) * part.height < 2**31


@inline
def _copy(source: Picture, out: int) -> None:
    """Touches nothing past the end."""
    count, pixels = runs(source)
    size = pixels * pixel_bytes(source)
    for run in range(count):
        row, target = source.address + run * source.stride, out + run * size
        if 32 <= size <= 96:  # a call would take longer than the copy
            for offset in (0, min(32, size - 32), size - 32):
                store(target + offset, load(row + offset, U8x32))
        else:
            copy_bytes(target, row, size)


@inline
def _is_in_planes(entry: Ints, depth: int) -> bool:
    line = entry[pictures.WIDTH] * depth
    return bool(entry[pictures.PIXEL_STEP] == depth and entry[pictures.ROW_STEP] == line)


@inline
def _early_passes(passes: Floats, converts: bool) -> int:
    """The others erase, which they can do in the output."""
    count = len(passes)
    while count and passes[count - 1, p.KIND] == p.ERASE and (passes[count - 1, p.IS_LATE] or not converts):
        count -= 1
    return count


@inline
def _load_step(given: Floats, step: Floats) -> None:
    for column in range(p.WIDTH):
        step[column] = given[column]


@inline
def _erase_output(addresses: int, output: Picture, planar: bool, passes: Floats, spare: Floats, memory: _Memory) -> int:
    """Returns what a kernel lacked. Planes are erased one by one."""
    address, _, height, width, channels, depth = output
    for number in range(len(passes)):
        _load_step(passes[number], spare)
        for channel in range(channels if planar else 1):
            spare[p.PLANE], spare[p.FILL] = channel, fill_of(passes[number], channel, channels)
            plane = dense(address + channel * height * width * depth, height, width, 1, depth)
            lack = _do(addresses, plane if planar else output, spare, memory, 0)
            if lack:
                return lack
    return 0


@inline
def _open(
    addresses: int, entry: Ints, address: int, part: Any, depth: int, spare: Floats, memory: _Memory
) -> tuple[Picture, int]:
    """The row's picture, in place if the kernels can read it there. Otherwise the part that they read is copied."""
    (top, left, bottom, right), channels, lack = part, entry[pictures.CHANNELS], 0
    corner = address + top * entry[pictures.ROW_STEP] + left * entry[pictures.PIXEL_STEP]
    found = Picture(corner, entry[pictures.ROW_STEP], bottom - top, right - left, channels, depth)
    if not _is_readable(found, entry):
        spare[p.KIND], spare[p.MODE], spare[p.BORDER] = kernels.INTERLEAVE, 0, 0
        spare[layout.PIXEL_STEP], spare[layout.CHANNEL_STEP] = entry[pictures.PIXEL_STEP], entry[pictures.CHANNEL_STEP]
        lack = _do(addresses, found, spare, memory, memory.first)
        found = dense(memory.first, found.height, found.width, channels, depth)
    corner = found.address - top * found.stride - left * channels * depth
    return Picture(corner, found.stride, entry[pictures.HEIGHT], entry[pictures.WIDTH], channels, depth), lack


@inline
def _passes(addresses: int, picture: Picture, passes: Floats, memory: _Memory, final: int) -> tuple[Picture, int]:
    """The result, and what a kernel lacked. The last pass writes at `final`, unless that is 0."""
    in_use, free = memory.first, memory.first + memory.size
    for number in range(len(passes)):
        step, address, stride, depth = passes[number], picture.address, picture.stride, picture.depth
        height, width, channels = p.shape_after(step, picture.height, picture.width, picture.channels)
        if step[p.KIND] == p.FLIP_Y:
            picture = Picture(address + (height - 1) * stride, -stride, height, width, channels, depth)
            continue
        if step[p.KIND] == p.WINDOW and is_inside(step, picture.height, picture.width):
            corner = address + int(step[p.TOP]) * stride + int(step[p.LEFT]) * channels * depth
            picture = Picture(corner, stride, height, width, channels, depth)
            continue
        out, in_use, free = final if final and number == len(passes) - 1 else free, free, in_use
        result = dense(out, height, width, channels, depth)
        if step[p.KIND] == p.ERASE:
            _copy(picture, out)
            picture = result
        elif step[p.KIND] == p.FORK or step[p.KIND] == p.JOIN:
            step[p.SIDE] = side = memory.first + 2 * memory.size
            result = result if step[p.IS_LAST] else dense(side, height, width, channels, depth)
        lack = _do(addresses, picture, step, memory, out)
        if lack:
            return picture, lack
        picture = result
    return picture, 0


@inline
def _write(
    entry: Ints,
    address: int,
    part: Any,
    passes: Floats,
    spare: Floats,
    form: Floats,
    memory: _Memory,
    has_slack: bool,
    target: int,
) -> int:
    """One row, from its source to its target. Returns what a kernel lacked."""
    depth, planar, addresses = int(form[_FORM, _DEPTH]), form[_FORM, _IS_PLANAR] != 0, int(form[_FORM, _KERNELS])
    if len(passes) == 0 and planar and not form[_FORM, _CONVERTS] and _is_in_planes(entry, depth):
        plane = entry[pictures.HEIGHT] * entry[pictures.WIDTH] * depth
        for channel in range(entry[pictures.CHANNELS]):
            copy_bytes(target + channel * plane, address + channel * entry[pictures.CHANNEL_STEP], plane)
        return 0
    picture, lack = _open(addresses, entry, address, part, depth, spare, memory)
    if not lack:
        picture, lack = _passes(addresses, picture, passes, memory, target if has_slack and not planar else 0)
    if not lack and planar:
        return _do(addresses, picture, form[_EXPORT if is_everyday(picture) else _EXPORT_ANY], memory, target)
    if not lack and picture.address != target:
        _copy(picture, target)
    return lack


@kernel
def _run(
    table: Ints,
    moved: int,
    passes: Floats,
    states: Ints,
    targets: Ints,
    form: Floats,
    has_slack: bool,
    start: int,
    stop: int,
    scratch: Bytes,
    spare: Floats,
) -> tuple[int, int, int]:
    """Returns why it stopped, at which row, and the bytes or the kernel's slot that it needs."""
    first = int(signed(scratch.ctypes.data) + 63) & -64
    for row in range(start, stop):
        entry, mine = table[row], passes[row, : states[row, PASSES]]
        part = region(mine, entry[pictures.HEIGHT], entry[pictures.WIDTH])
        size, count = _largest(entry, mine, part, int(form[_FORM, _DEPTH]))
        memory = _Memory(first, size, first + count * size, len(scratch) - 64 - count * size)
        if memory.room < _LEAST_ROOM:
            return _NEEDS_MEMORY, row, len(scratch) - memory.room + _LEAST_ROOM
        # The CPU foresees a picture that follows this one in memory.
        if (
            row + 1 < stop
            and not 0
            < table[row + 1, pictures.ADDRESS] - entry[pictures.ADDRESS]
            <= entry[pictures.HEIGHT] * entry[pictures.WIDTH] * entry[pictures.CHANNELS]
        ):
            _prefetch_start(table[row + 1], passes[row + 1, : states[row + 1, PASSES]])
        early, why = _early_passes(mine, form[_FORM, _CONVERTS] != 0), _NEEDS_KERNEL
        lack = _write(
            entry, entry[pictures.ADDRESS] + moved, part, mine[:early], spare, form, memory, has_slack, targets[row]
        )
        if not lack and early < len(mine):
            depth, why = int(form[_EXPORT, layout.ITEM_SIZE]), _NEEDS_OUTPUT_KERNEL
            output = dense(targets[row], states[row, 0], states[row, 1], states[row, 2], depth)
            lack = _erase_output(
                int(form[_FORM, _OUTPUT_KERNELS]), output, form[_FORM, _IS_PLANAR] != 0, mine[early:], spare, memory
            )
        if lack:
            return (why, row, -1 - lack) if lack < 0 else (_NEEDS_MEMORY, row, len(scratch) - memory.room + lack)
    return _DONE, stop, 0
