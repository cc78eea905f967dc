"""Keyed draws: each random number is a hash of what it is for, so nothing depends on the order of work.

A row's key comes from the seed, the epoch and its sample or tiny-batch. A draw hashes that key with the op's place
in the pipeline and the parameter's name.
"""

import hashlib
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Floats, Ints, Words
from vicinal.core.jit import inline, kernel, quick

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def stream(*purpose: int | str | tuple[int, ...]) -> int:
    """A 63-bit number that stands for a purpose. Purposes that differ in any part are unrelated."""
    return int.from_bytes(hashlib.blake2b(repr(purpose).encode(), digest_size=8).digest(), "little") >> 1


_salt = lru_cache(maxsize=4096)(stream)


@inline
def scramble(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a bijection in which each input bit flips each output bit half the time."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def _word(key: Any, counter: Any) -> np.uint64:
    return scramble(scramble(np.uint64(key)) + np.uint64(counter) * _GOLDEN)


@inline
def _fraction(word: np.uint64) -> float:
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@inline
def fraction_at(key: int, counter: int) -> float:
    """A number in [0, 1) from the stream of a key that `Keys.streams` gave."""
    return _fraction(_word(key, counter))


@quick
def words(key: int, counters: Ints) -> Words:
    """The words at the given places in a stream."""
    drawn = np.empty(len(counters), np.uint64)
    for row in range(len(counters)):
        drawn[row] = _word(key, counters[row])
    return drawn


@quick
def _fractions(keys: Words, salt: int, count: int) -> Floats:
    drawn = np.empty(len(keys) * count, np.float64)
    for row in range(len(keys)):
        for column in range(count):
            drawn[row * count + column] = _fraction(_word(keys[row] ^ np.uint64(salt), column))
    return drawn


@quick
def _between(keys: Words, salt: int, low: float, high: float) -> Floats:
    drawn = _fractions(keys, salt, 1)
    for row in range(len(keys)):
        drawn[row] = low + (high - low) * drawn[row]
    return drawn


@quick
def _integers(keys: Words, salt: int, low: int, count: int) -> Ints:
    drawn = np.empty(len(keys), np.int64)
    for row in range(len(keys)):
        drawn[row] = low + int(_fraction(_word(keys[row] ^ np.uint64(salt), 0)) * count)
    return drawn


@quick
def _outcomes(keys: Words, salt: int, thresholds: Floats) -> Ints:
    """How many of the rising thresholds each row's fraction reaches."""
    drawn = np.empty(len(keys), np.int64)
    for row in range(len(keys)):
        fraction, reached, left = _fraction(_word(keys[row] ^ np.uint64(salt), 0)), 0, len(thresholds)
        while left:  # a binary search with no branch to mispredict
            half = (left + 1) >> 1
            reached, left = reached + half * (thresholds[reached + half - 1] <= fraction), left - half
        drawn[row] = reached
    return drawn


@inline
def _normal(key: Any, counter: int) -> float:
    radius = math.sqrt(-2 * math.log(1 - _fraction(_word(key, counter))))
    return radius * math.cos(2 * math.pi * _fraction(_word(key, counter + 1)))


@quick
def _normals(keys: Words, salt: int) -> Floats:
    drawn = np.empty(len(keys))
    for row in range(len(keys)):
        drawn[row] = _normal(keys[row] ^ np.uint64(salt), 0)
    return drawn


@inline
def _log_gamma(key: Any, alpha: float) -> float:
    """By Marsaglia and Tsang's method, as a logarithm because a small alpha underflows."""
    shape, counter = alpha + 2 / 3, 1
    while True:
        normal, uniform = _normal(key, counter), 1 - _fraction(_word(key, counter + 2))
        cube, counter = (1 + normal / math.sqrt(9 * shape)) ** 3, counter + 3
        if cube > 0 and math.log(uniform) < normal**2 / 2 + shape * (1 - cube + math.log(cube)):
            return math.log(shape * cube) + math.log(1 - _fraction(_word(key, 0))) / alpha


@quick
def _dirichlet(keys: Words, salt: int, alpha: float, count: int) -> Floats:
    shares = np.empty((len(keys), count))
    for row in range(len(keys)):
        largest, total = -math.inf, 0.0
        for part in range(count):
            shares[row, part] = _log_gamma(_word(keys[row] ^ np.uint64(salt), part), alpha)
            largest = max(largest, shares[row, part])
        for part in range(count):
            shares[row, part] = math.exp(shares[row, part] - largest)
            total += shares[row, part]
        for part in range(count):
            shares[row, part] /= total
    return shares


@kernel
def shuffle(values: Ints, key: int) -> None:
    """Fisher-Yates, in place. Ours and not NumPy's, whose streams may change between its releases."""
    for last in range(len(values) - 1, 0, -1):
        other = int(_fraction(_word(key, last)) * (last + 1))
        values[last], values[other] = values[other], values[last]


class Drawn(NamedTuple):
    """An op that ran on a sample, and the values that it drew."""

    op: str
    values: dict[str, Any]

    def __str__(self) -> str:
        shown = (
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.values.items()
        )
        return f"{self.op}({', '.join(shown)})"


@dataclass(slots=True)
class Keys:
    """The source of an op's draws, with one row for each sample that the op applies to."""

    seed: int
    epoch: int
    indices: Ints  # each row's sample in the source
    rows: Ints  # each row's place in the chunk
    own: Words
    group: Words
    place: tuple[int, ...] = ()
    sharing: bool | None = None  # set by Shared and PerSample; overrides what an op asks for
    trace: list[list[Drawn]] | None = None  # for each row of the chunk, while explaining
    chunk: Ints | None = None  # every row's sample, while explaining

    @classmethod
    def start(cls, seed: int, epoch: int, indices: Ints, groups: Ints | None = None) -> "Keys":
        """Keys for the given samples. `groups` numbers their tiny-batches; without it each sample is alone."""
        own = words(stream("sample", seed, epoch), indices)
        group = own if groups is None else words(stream("group", seed, epoch), groups)
        return cls(seed, epoch, indices, np.arange(len(indices)), own, group)

    @classmethod
    def of_call(cls, seed: int, rows: Ints) -> "Keys":
        """As a loader's in its first epoch, without shuffling."""
        own = words(stream("sample", seed, 0), rows)
        return cls(seed, 0, rows, rows, own, own)

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, position: int) -> "Keys":
        """Keys for the op at a position inside the present one."""
        place, arrays = (*self.place, position), (self.indices, self.rows, self.own, self.group)
        return Keys(self.seed, self.epoch, *arrays, place, self.sharing, self.trace, self.chunk)

    def take(self, picks: Ints) -> "Keys":
        """The keys of some rows."""
        arrays = self.indices[picks], self.rows[picks], self.own[picks], self.group[picks]
        return Keys(self.seed, self.epoch, *arrays, self.place, self.sharing, self.trace, self.chunk)

    def words(self, shared: bool = False) -> Words:
        """The key that each row draws with: its tiny-batch's or its own."""
        return self.group if (shared if self.sharing is None else self.sharing) else self.own

    def uniform(self, name: str, *, shared: bool = False) -> Floats:
        """A number in [0, 1) for each row."""
        return _fractions(self.words(shared), _salt(self.place, name), 1)

    def uniforms(self, name: str, count: int, *, shared: bool = False) -> Floats:
        """Numbers in [0, 1), of shape (rows, count)."""
        return _fractions(self.words(shared), _salt(self.place, name), count).reshape(len(self), count)

    def between(self, name: str, low: float, high: float) -> Floats:
        """A number in [low, high) for each row."""
        return _between(self.words(), _salt(self.place, name), float(low), float(high))

    def integers(self, name: str, low: int | Ints, high: int | Ints) -> Ints:
        """A whole number for each row, both ends included."""
        if isinstance(low, int) and isinstance(high, int):
            return _integers(self.words(), _salt(self.place, name), low, high - low + 1)
        return low + (self.uniform(name) * (high - low + 1)).astype(np.int64)

    def outcomes(self, name: str, thresholds: Floats, *, shared: bool = False) -> Ints:
        """For each row, the number of thresholds at or below a number in [0, 1)."""
        return _outcomes(self.words(shared), _salt(self.place, name), thresholds)

    def streams(self, name: str) -> Ints:
        """For each row, the key of a stream, for `fraction_at` or `core.noise`. A float64 can hold it."""
        return _integers(self.words(), _salt(self.place, name), 0, 2**53)

    def normal(self, name: str, *, shared: bool = False) -> Floats:
        """A standard normal number for each row."""
        return _normals(self.words(shared), _salt(self.place, name))

    def dirichlet(self, name: str, alpha: float, count: int) -> Floats:
        """Shares that add up to 1, of shape (rows, count). Of two, the first is Beta(alpha, alpha)."""
        return _dirichlet(self.words(), _salt(self.place, name), alpha, count)

    def partners(self, rows: Ints) -> Ints:
        """The samples in the source at some rows of the chunk."""
        return rows if self.chunk is None else self.chunk[rows]

    def generator(self, row: int, *, shared: bool = False) -> np.random.Generator:
        """A NumPy generator for one row, for users' code."""
        key = np.array([self.words(shared)[row], _salt(self.place, "generator")], np.uint64)
        return np.random.Generator(np.random.Philox(key=key))

    def note(self, op: object, **values: Any) -> None:
        """Record what an op drew, for `explain`. Each value is a number, or has one entry for each row."""
        if self.trace is not None:
            columns = {name: _for_each_row(value, len(self)) for name, value in values.items()}
            for position, row in enumerate(self.rows.tolist()):
                drawn = {name: column[position] for name, column in columns.items()}
                self.trace[row].append(Drawn(type(op).__name__, drawn))


def _for_each_row(value: Any, rows: int) -> list[Any]:
    """As plain Python values."""
    if np.isscalar(value):
        return [np.asarray(value).tolist()] * rows
    return [np.asarray(value[row]).tolist() for row in range(rows)]
