"""Ops whose strength follows a magnitude on a scale of 10, as in TensorFlow's and timm's policies.

A magnitude may be drawn afresh for each use, so these steps can't be looked up whole. A table holds each op's step
and the rule for its one value, and a kernel fills that in.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vicinal.core.arrays import Floats, Ints
from vicinal.core.jit import inline, quick
from vicinal.core.keys import Drawn, Keys, fraction_at
from vicinal.image import primitives as p
from vicinal.image.plan import Meta

NO_OP = -1  # in place of an entry
RANDOM_METHOD = -1  # bilinear or bicubic, for each use
_BLUR_TAPS = 15  # enough for the widest blur, whose sigma is 2

# Where a value goes. The first puts it in a column as it is.
AS_IT_IS, BITS, SQUARE, SIGMA, SIGMA_UP_TO, FACTOR_BY_AREA, DEGREES, SLOPE_FROM_CENTRE, PIXELS, SHARE = range(10)
_FORM, _COLUMN, _START, _SPAN, _SIGNED, _WHOLE, _LOW, _HIGH, _MAGNITUDE, _CHANCE = range(10)
_COIN, _SIGN, _METHOD, _SPREAD, _PHASE, _EXTRA, _DRAWS = range(7)  # of each turn


class Rule(NamedTuple):
    """An op's value is `start + span * magnitude / 10`. The second part may be cut to a whole number, or negated."""

    kind: int
    mode: int = 0
    argument: str = ""  # what `explain` calls the value; an op without one has no value
    column: int = 0
    start: float = 0
    span: float = 0
    form: int = AS_IT_IS
    signed: bool = False
    whole: bool = False
    low: float = -math.inf
    high: float = math.inf


def enhance(base: int, start: float = 0.1, span: float = 1.8, signed: bool = False, low: float = 0.1) -> Rule:
    return Rule(p.BLEND, base, "factor", p.FACTOR, start, span, signed=signed, low=low)


def posterize(start: int, span: int) -> Rule:
    return Rule(p.LEVELS, 0, "bits", p.MASK, start, span, BITS, whole=True, low=0, high=8)


def solarize(start: int, span: int) -> Rule:
    return Rule(p.LEVELS, 0, "threshold", p.THRESHOLD, start, span, whole=True, low=0, high=256)


def solarize_add(most: int) -> Rule:
    return Rule(p.LEVELS, 0, "amount", p.ADDED, 0, 110, whole=True, high=most)


def warp(argument: str, column: int, span: float, form: int = AS_IT_IS) -> Rule:
    return Rule(p.WARP, 0, argument, column, 0, span, form, signed=True)


ENHANCED = {"Color": p.GREY, "Contrast": p.MEAN_GREY, "Brightness": p.BLACK, "Sharpness": p.SMOOTH}
SHARED_RULES = {
    "AutoContrast": Rule(p.AUTOCONTRAST),
    "Equalize": Rule(p.EQUALIZE),
    "Invert": Rule(p.LEVELS, column=p.THRESHOLD),
    "Rotate": warp("degrees", p.XX, 30, DEGREES),
    "Posterize": posterize(0, 4),
    "Solarize": solarize(0, 256),
    **{name: enhance(base) for name, base in ENHANCED.items()},
}


class Entry(NamedTuple):
    name: str
    rule: Rule
    magnitude: float
    chance: float = 1


class Turns(NamedTuple):
    steps: Floats  # (turns, rows, columns)
    words: list[list[str]]  # while explaining: for each row, each turn's op in words, or "" if none ran
    magnitudes: list[list[float]]  # and for each row, those of the ops that ran


class Table:
    """`spread` is the deviation of each use's magnitude, which is then cut to 0..`highest`. Infinity means uniform."""

    def __init__(
        self, entries: Sequence[Entry], around: p.Columns, method: int, spread: float = 0, highest: float = math.inf
    ) -> None:
        self._entries, self._method, self._spread, self._highest = entries, method, float(spread), float(highest)
        self._steps = np.concatenate([_step(entry.rule, around) for entry in entries])
        self._rules = np.array(
            [
                (rule.form, rule.column, rule.start, rule.span, rule.signed, rule.whole, rule.low, rule.high, *rest)
                for _, rule, *rest in entries
            ],
            float,
        )

    def draw(self, keys: Keys, meta: Meta, picks: Ints) -> Turns:
        """`picks` has each row's entry for each turn. A tiny-batch shares all but the place of a square."""
        draws = keys.uniform("values", shared=True), keys.uniform("places")
        steps, drawn = _fill_in(
            self._steps, self._rules, picks, *draws, meta.height, meta.width, self._method, self._spread, self._highest
        )
        if keys.trace is None:
            return Turns(steps, [], [])
        words = [
            [self._in_words(pick, steps[turn, row], drawn[turn, row, 1]) for turn, pick in enumerate(picks[row])]
            for row in range(len(keys))
        ]
        ran = steps[:, :, p.KIND] != p.NOTHING
        return Turns(steps, words, [drawn[ran[:, row], row, 0].tolist() for row in range(len(keys))])

    def _in_words(self, pick: int, step: Floats, value: float) -> str:
        if step[p.KIND] == p.NOTHING:
            return ""
        name, rule, *_ = self._entries[pick]
        values: dict[str, object] = {rule.argument: int(value) if rule.whole else value} if rule.argument else {}
        if rule.kind == p.WARP and self._method == RANDOM_METHOD:
            values["interpolation"] = "bicubic" if step[p.MODE] == p.BICUBIC else "bilinear"
        if rule.form == SQUARE:
            values["box"] = step[[p.TOP, p.LEFT, p.ROWS, p.COLUMNS]].astype(int).tolist()
        return str(Drawn(name, values))


def _step(rule: Rule, around: p.Columns) -> Floats:
    if rule.kind == p.WARP:
        return p.warp(1, 0, around, centre=(0.5, 0.5) if rule.form == DEGREES else (0, 0))
    if rule.kind == p.LEVELS:
        return p.levels(1)
    if rule.kind == p.BLUR:
        return p.step(1, p.BLUR, {p.MODE: p.GAUSSIAN, p.TAPS_X: _BLUR_TAPS, p.TAPS_Y: _BLUR_TAPS})
    return p.erase(1, (0, 0, 0, 0), around) if rule.kind == p.ERASE else p.step(1, rule.kind, {p.MODE: rule.mode})


@inline
def _magnitude(mean: float, spread: float, key: int, first: int) -> float:
    if spread == 0:
        return mean
    fraction = fraction_at(key, first + _SPREAD)
    if spread == math.inf:
        return mean * fraction
    normal = math.sqrt(-2 * math.log(1 - fraction)) * math.cos(2 * math.pi * fraction_at(key, first + _PHASE))
    return mean + spread * normal


@inline
def _place(step: Floats, form: int, column: int, value: float, height: int, width: int) -> None:
    if form == BITS:
        step[column] = 256 - (256 >> int(value))
    elif form in (SIGMA, SIGMA_UP_TO):
        step[p.SIGMA_X] = step[p.SIGMA_Y] = max(value, 1e-3)
    elif form == DEGREES:
        step[p.XX] = step[p.YY] = np.rint(math.cos(math.radians(value)) * 1e15) / 1e15
        step[p.YX] = np.rint(math.sin(math.radians(value)) * 1e15) / 1e15
        step[p.XY] = -step[p.YX]
    elif form in (PIXELS, SHARE):
        pixels = value if form == PIXELS else value * (width if column == p.SHIFT_X else height)
        step[column] = np.ceil(pixels - 0.5) if step[p.MODE] == p.NEAREST else pixels
    elif column:
        step[column] = value
    if form == FACTOR_BY_AREA:
        step[p.LEVEL] = min(height * width // 256, 255)
    elif form == SLOPE_FROM_CENTRE:
        step[p.SHIFT_X if column == p.XY else p.SHIFT_Y] = value / 2


@inline
def _square(step: Floats, reach: int, y: int, x: int, height: int, width: int) -> None:
    step[p.TOP], step[p.LEFT] = max(y - reach, 0), max(x - reach, 0)
    step[p.ROWS], step[p.COLUMNS] = min(y + reach, height) - step[p.TOP], min(x + reach, width) - step[p.LEFT]


@quick
def _fill_in(
    table: Floats,
    rules: Floats,
    picks: Ints,
    shared: Floats,
    own: Floats,
    heights: Ints,
    widths: Ints,
    method: int,
    spread: float,
    highest: float,
) -> tuple[Floats, Floats]:
    """By turn and row: the step, and its magnitude and value."""
    rows, turns = picks.shape
    steps, drawn = np.zeros((turns, rows, p.WIDTH)), np.zeros((turns, rows, 2))
    for row in range(rows):
        key, own_key, height, width = int(shared[row] * 2.0**53), int(own[row] * 2.0**53), heights[row], widths[row]
        for turn in range(turns):
            pick, first = picks[row, turn], turn * _DRAWS
            if pick == NO_OP or fraction_at(key, first + _COIN) >= rules[pick, _CHANCE]:
                continue
            step, rule, form = steps[turn, row], rules[pick], int(rules[pick, _FORM])
            for column in range(p.WIDTH):
                step[column] = table[pick, column]
            magnitude = min(max(_magnitude(rule[_MAGNITUDE], spread, key, first), 0.0), highest)
            change = magnitude / 10 * rule[_SPAN]
            change = np.trunc(change) if rule[_WHOLE] else change
            change = -change if rule[_SIGNED] and fraction_at(key, first + _SIGN) < 0.5 else change
            value = min(max(rule[_START] + change, rule[_LOW]), rule[_HIGH])
            if form == SIGMA_UP_TO:
                value = 0.1 + (value - 0.1) * fraction_at(key, first + _EXTRA)
            if step[p.KIND] == p.WARP:
                either = p.BILINEAR if fraction_at(key, first + _METHOD) < 0.5 else p.BICUBIC
                step[p.MODE] = either if method == RANDOM_METHOD else method
            if form == SQUARE:
                y, x = fraction_at(own_key, 2 * turn) * height, fraction_at(own_key, 2 * turn + 1) * width
                _square(step, int(value), int(y), int(x), height, width)
            _place(step, form, int(rule[_COLUMN]), value, height, width)
            drawn[turn, row, 0], drawn[turn, row, 1] = magnitude, value
    return steps, drawn


def note(op: object, keys: Keys, turns: Turns) -> None:
    """For a policy that applies its turns one after another."""
    keys.note(op, ops=[list(filter(None, row)) for row in turns.words], magnitudes=turns.magnitudes)
