"""The ops that a search may use, from whatever form the user gave them in."""

import hashlib
import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from os import PathLike, fspath
from types import ModuleType
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.custom import Lambda
from vicinal.core.op import Op
from vicinal.search.grades import DEFAULTS, GRADES
from vicinal.search.policy import Step

MAX_OPS = 200
_WANTED = "an op (wrap other code in vc.Lambda), the class or name of ours, or a function from 0..1 to an op"


class Candidate:
    """A fixed op, or a family of ops with one for each strength."""

    def __init__(self, name: str, source: Op | Callable[[float], Op]) -> None:
        self.name, self._source, self.is_graded = name, source, not isinstance(source, Op)
        self._made: dict[float, Op] = {}

    def at(self, strength: float) -> Op:
        if isinstance(self._source, Op):
            return self._source
        if strength not in self._made:
            try:
                op = self._source(strength)
            except Exception as cause:
                raise ValueError(
                    f"The op {self.name!r} must be {_WANTED}. For {strength} it raised {cause!r}"
                ) from cause
            if not isinstance(op, Op):
                raise TypeError(f"The op {self.name!r} must be {_WANTED}. For {strength} it gave {op!r:.100}")
            self._made[strength] = op
        return self._made[strength]

    def step(self, probability: float, strength: float) -> Step:
        return Step(self.name, self.at(strength), probability, strength=strength if self.is_graded else None)


def candidates(owner: object, ops: Any, up_to: bool) -> tuple[Candidate, ...]:
    """With `up_to`, our picture ops draw each use's value from all those up to the strength, on a wider scale."""
    ops = "image" if ops is None else ops.__name__.removeprefix("vicinal.") if isinstance(ops, ModuleType) else ops
    if isinstance(ops, str):
        ops = [f"{ops}.{name}" for name in DEFAULTS[ops]] if ops in DEFAULTS else [ops]
    ops = [ops] if callable(ops) else ops
    if isinstance(ops, Set) or not isinstance(ops, Iterable):  # a set's order changes from run to run
        checks.refuse(owner, "ops", 'a list or a dict of ops, or "image", "audio" or "text"', ops, TypeError)
    entries = list(ops.values() if isinstance(ops, Mapping) else ops)
    if not 1 <= len(entries) <= MAX_OPS:
        checks.refuse(owner, "the number of ops", f"from 1 to {MAX_OPS}", len(entries))
    read = [_read(owner, entry, up_to) for entry in entries]
    names = list(map(str, ops)) if isinstance(ops, Mapping) else [name for name, _ in read]
    return tuple(Candidate(name, source) for name, (_, source) in zip(_distinct(names), read, strict=True))


def _distinct(names: list[str]) -> Iterable[str]:
    counts, taken = Counter(names), set(names)
    for name in names:
        if counts[name] > 1:
            name = next(f"{name} {n}" for n in range(1, len(taken) + 2) if f"{name} {n}" not in taken)
            taken.add(name)
        yield name


def _read(owner: object, entry: Any, up_to: bool) -> tuple[str, Op | Callable[[float], Op]]:
    if isinstance(entry, str):
        entry = _class_named(owner, entry)
    if isinstance(entry, Op):
        return _name_of(entry), entry
    if isinstance(entry, type) and issubclass(entry, Op):
        return entry.__name__, _from_class(owner, entry, up_to)
    if not callable(entry):
        checks.refuse(owner, "each op", _WANTED, entry, TypeError)
    if len(_required(entry)) == 2:
        return _read(owner, Lambda(entry), up_to)
    name = _function_name(entry)
    return (_name_of(Candidate(name, entry).at(1.0)) if name == "<lambda>" else name), entry


def _from_class(owner: object, kind: Any, up_to: bool) -> Op | Callable[[float], Op]:
    package, _, module = kind.__module__.partition(".")
    if package == "vicinal" and (grade := GRADES.get(module.partition(".")[0], {}).get(kind.__name__)):
        return lambda strength: grade(kind, strength, up_to)
    required = _required(kind)
    if required == ["strength"]:
        return lambda strength: kind(strength=strength)
    if required:
        way_out = f"Pass an instance, or a function such as `lambda strength: {kind.__name__}(...)`."
        raise ValueError(f"{type(owner).__name__}: {kind.__name__} needs {', '.join(required)}. {way_out}")
    # The policy has the say over how often it runs.
    op: Op = kind(p=1.0) if package == "vicinal" and "p" in inspect.signature(kind).parameters else kind()
    return op


def _class_named(owner: object, name: str) -> Any:
    modality, _, short = name.rpartition(".")
    homes = [modality] if modality in GRADES else sorted(GRADES, key=lambda home: short not in GRADES[home])
    known: list[str] = []
    for home in homes:
        package = import_module(f"vicinal.{home}")
        kinds = {each: getattr(package, each) for each in package.__all__}
        known += [each for each, kind in kinds.items() if isinstance(kind, type) and issubclass(kind, Op)]
        if short in known:
            return kinds[short]
    hints = "".join(f" Did you mean {close!r}?" for close in get_close_matches(short[:100].capitalize(), known, n=1))
    raise ValueError(f"{type(owner).__name__}: there is no op {name!r:.100}.{hints}")


def _required(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _name_of(op: Op) -> str:
    name = _function_name(op.fn) if isinstance(op, Lambda) else "<lambda>"
    return type(op).__name__ if name == "<lambda>" else name


def _function_name(function: Any) -> str:
    function = function.func if isinstance(function, partial) else function
    return str(getattr(function, "__name__", type(function).__name__))


def described(value: Any) -> Any:
    """Plain data that tells one op from another, and is the same in every process. Of code it has only the name."""
    if isinstance(value, Op) and is_dataclass(value):
        given = {field.name: getattr(value, field.name) for field in fields(value) if field.compare}
        defaults = {field.name: described(field.default) for field in fields(value)}
        # Without the defaults, so that an op can gain an argument and old studies still match.
        arguments = {name: described(entry) for name, entry in given.items()}
        return {type(value).__name__: {name: entry for name, entry in arguments.items() if entry != defaults[name]}}
    if isinstance(value, partial):
        return described([value.func, value.args, sorted(value.keywords.items())])
    if isinstance(value, list | tuple):
        return [described(entry) for entry in value]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return hashlib.blake2b(value.tobytes(), digest_size=8).hexdigest()
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.generic):
        return described(value.item())
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, bool | int | float | str) else _function_name(value)
