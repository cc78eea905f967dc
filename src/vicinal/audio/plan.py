"""The plan for a chunk of clips: the steps that its ops drew, run in one kernel call."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal.audio import clips
from vicinal.audio.kernels import basic, run
from vicinal.audio.kernels.run import BANDS, CHANNELS, CODE, LENGTH, NEW_LENGTH, PARAMETERS, START, STOP, Primitive
from vicinal.audio.limits import MAX_VALUES, too_long
from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.buffers import Buffers
from vicinal.core.errors import RowError
from vicinal.core.jit import quick, signed
from vicinal.core.keys import Keys
from vicinal.core.op import Op
from vicinal.core.padding import SIGNAL
from vicinal.core.plan import Plan
from vicinal.core.samples import Listed, Located, Stacked
from vicinal.core.scratch import Scratch
from vicinal.core.sink import Sink, fresh_like

# A target that takes each clip's length, and where its signal starts and stops, to the next plan.
_EXTENT = "_signal"
_SPECTROGRAM = "spectrogram"
_KEPT_SCRATCH = 16 << 20  # a thread doesn't hold on to more
_scratch, _large_scratch = Scratch(), Buffers(most_idle=1, largest=256 << 20)


class Clips:
    """The rows that an op applies to: what it may know of them, and where it adds its steps."""

    def __init__(self, plan: "AudioPlan", user: str, rows: Ints) -> None:
        self._plan, self._user, self.rows = plan, user, rows

    def _column(self, column: int) -> Ints:
        return self._plan.states[:, column][self.rows]

    channels = property(lambda self: self._column(CHANNELS))
    bands = property(lambda self: self._column(BANDS))
    length = property(lambda self: self._column(LENGTH))
    start = property(lambda self: self._column(START))  # of the signal. Before it and from `stop` on is padding
    stop = property(lambda self: self._column(STOP))

    @property
    def rate(self) -> float:
        rate: float | None = self._plan.samples.settings.get("sample_rate")
        if rate is None:
            way_out = "Pass sample_rate= to the call, as in op(clip, sample_rate=16000), or to vc.Arrays or vc.Wrap."
            raise self.error(f"needs the sample rate. {way_out}")
        return rate

    def error(self, problem: str, position: int = 0) -> RowError:
        return RowError(f"{self._user} {problem}", self.rows.item(position))

    def some(self, chosen: Array) -> "Clips":
        return Clips(self._plan, self._user, self.rows[chosen])

    def add(
        self,
        primitive: Primitive,
        *parameters: Any,
        length: Any = None,
        signal: tuple[Any, Any] | None = None,
        bands: int | None = None,
        work: int = 0,
        owner: object = None,
    ) -> None:
        """Add a step. Each parameter is a number, or has one for each row.

        `length`, `signal` and `bands` describe the result where it differs. `work` is the bytes that the primitive
        needs for itself, and `owner` keeps alive what its parameters point to. A cached table
        needs that too: of two that threads make at once, a cache keeps only one.
        """
        if len(self.rows) == 0:
            return
        plan = self._plan
        records = np.empty((len(self.rows), PARAMETERS + len(parameters)))
        records[:, CODE], records[:, NEW_LENGTH] = run.code_of(primitive), -1 if length is None else length
        for column, values in enumerate(parameters, PARAMETERS):
            records[:, column] = values
        if signal is not None:
            records[:, START], records[:, STOP] = signal
        addresses, largest, position = _enter(records, plan.states, self.rows, signal is not None, bands or 0)
        if largest > MAX_VALUES:
            raise self.error(f"would make {too_long(largest)}. Cut it into parts.", position)
        plan.append(addresses, int(largest), work, (records, owner))
        if bands is not None:
            plan.spectrograms = True


@quick
def _enter(records: Floats, states: Ints, rows: Ints, moves: bool, bands: int) -> tuple[Ints, float, int]:
    """Put the rows' states in their records, and move the states on.

    Returns the address of each of the chunk's records, the size of the largest result, and its position.
    """
    addresses, largest, where = np.zeros(len(states), np.int64), 0.0, 0
    for position, row in enumerate(rows):
        record, state = records[position], states[row]
        start, stop = (record[START], record[STOP]) if moves else (state[START], state[STOP])
        for column in range(CHANNELS, STOP + 1):
            record[column] = state[column]
        length = record[NEW_LENGTH] = record[NEW_LENGTH] if record[NEW_LENGTH] >= 0 else state[LENGTH]
        state[BANDS], state[LENGTH] = bands or state[BANDS], length
        state[START], state[STOP] = min(max(start, 0), length), min(max(stop, 0), length)
        addresses[row] = signed(records.ctypes.data) + position * records.strides[0]
        if state[CHANNELS] * state[BANDS] * length > largest:
            largest, where = state[CHANNELS] * state[BANDS] * length, position
    return addresses, largest, where


@quick
def _first_states(shapes: Ints, spectrograms: bool) -> Ints:
    states = np.zeros((len(shapes), STOP + 1), np.int64)
    for row, shape in enumerate(shapes):
        states[row, CHANNELS] = shape[0] if len(shape) == 2 + spectrograms else 1
        states[row, BANDS] = shape[-2] if spectrograms else 1
        states[row, LENGTH] = states[row, STOP] = shape[-1]
    return states


@quick
def _table(steps: Ints, rows: int) -> tuple[Ints, Ints]:
    """The steps' addresses with a row for each step, and the rows that have none."""
    table = steps.reshape(-1, rows)
    return table, np.flatnonzero(table.sum(axis=0) == 0)


class _Program(NamedTuple):
    """The finished steps. They hold no clip."""

    table: Ints
    half: int  # bytes for a result on the way
    work: int
    owners: list[object]

    def run(self, sources: Ints, targets: Ints) -> None:
        size = 2 * self.half + self.work + 64
        memory = _scratch.at_least(size) if size <= _KEPT_SCRATCH else _large_scratch.take(size)
        address = memory.ctypes.data
        run.run(self.table, sources, targets, address + -address % 64, self.half)


class AudioPlan(Plan):
    _source: Located | None = None

    def _start(self, op: Any) -> None:
        """Not before the first op is known, so that an error can name it."""
        self.spectrograms = op.takes_spectrograms or _SPECTROGRAM in self.samples.settings
        source = clips.located(self.samples, type(op).__name__, self.spectrograms)
        self._has_channels = source.shapes.shape[1] == 2 + self.spectrograms
        self.states = _first_states(source.shapes, self.spectrograms)
        if _EXTENT in self.samples.targets:
            extents = _stacked(self.samples.targets[_EXTENT])
            known = extents[:, 0] == self.states[:, LENGTH]  # a Lambda may have changed the length
            self.states[known, START:] = extents[known, 1:]
        self._source, self._largest, self._work = source, 0, 0
        self._steps: list[Ints] = []
        self._owners: list[object] = []

    def accepts(self, op: Op, keys: Keys) -> bool:
        return op.plan_type is AudioPlan

    def add(self, op: Any, keys: Keys) -> None:
        if self._source is None:
            self._start(op)
        if op.takes_spectrograms != self.spectrograms:
            wanted = "waveforms. Put it before" if self.spectrograms else "spectrograms. Put it after"
            raise RowError(f"{type(op).__name__} takes {wanted} LogMel.")
        if len(keys := op.chosen(keys)):
            op.lower(keys, Clips(self, type(op).__name__, keys.rows))

    def append(self, addresses: Ints, largest: int, work: int, owner: object) -> None:
        self._steps.append(addresses)
        self._owners.append(owner)
        self._largest, self._work = max(self._largest, largest), max(self._work, work)

    def write(self, sink: Sink) -> None:
        sink.settings = {**self.samples.settings, SIGNAL: True} | ({_SPECTROGRAM: True} if self.spectrograms else {})
        source, program = self._program()
        program.run(source.addresses, sink.place(self._shapes(), source.dtype, source.tensors))
        extents = Stacked(self.states[:, LENGTH:].copy(), np.arange(len(self.states)))
        for name, rows in {**self.samples.targets, _EXTENT: extents}.items():
            sink.keep(name, rows)

    def replay(self) -> Callable[[Array], Array] | None:
        source, program = self._program()
        if not isinstance(self.samples, Stacked) or source.owner is not self.samples.array:  # converted, or copied
            return None
        offsets = source.addresses - self.samples.array.ctypes.data
        fresh = fresh_like((len(offsets), *self._shapes()[0].tolist()), source.dtype)

        def again(stack: Array) -> Array:
            results, targets = fresh()
            program.run(offsets + stack.ctypes.data, targets)
            return results

        return again

    def _shapes(self) -> Ints:
        return self.states.take([CHANNELS] * self._has_channels + [BANDS] * self.spectrograms + [LENGTH], axis=1)

    def _program(self) -> tuple[Located, _Program]:
        assert self._source is not None
        count = len(self.states)
        table, untouched = _table(np.concatenate(self._steps or [np.zeros(count, np.int64)]), count)
        if len(untouched):
            Clips(self, "", untouched).add(basic.window, 0)
            table = np.array(self._steps)
        half = 0 if len(table) == 1 else 4 * self._largest + -4 * self._largest % 64
        return self._source, _Program(table, half, self._work, self._owners)


def _stacked(rows: Any) -> Ints:
    items: Sequence[Any] = rows.items if isinstance(rows, Listed) else rows.array[rows.picks]
    return np.asarray(items)
