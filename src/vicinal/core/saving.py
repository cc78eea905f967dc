"""Pipelines as versioned JSON. A file only names ops that exist already, so loading runs no code from it."""

import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from vicinal.core.op import Op

FORMAT = "vicinal.pipeline"
VERSION = 1
MAX_FILE_BYTES = 16 * 2**20
_CORE_OPS = ("core.refurbish", "core.gaussian", "core.mixup")
_MODALITIES = ("image", "audio", "text", "search")


def save(op: Op, path: str | PathLike[str]) -> None:
    document = {"format": FORMAT, "version": VERSION, "pipeline": encoded(op)}
    Path(path).write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


def load(path: str | PathLike[str]) -> Op:
    """Read a pipeline that `op.save` wrote."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
        return _read(json.loads(data))
    except (ValueError, TypeError, RecursionError) as cause:
        raise ValueError(f"Cannot load a pipeline from {path}: {_reason(cause)}") from cause


def _reason(cause: Exception) -> str:
    if isinstance(cause, json.JSONDecodeError | UnicodeDecodeError):
        return f"it is not JSON, as op.save writes it ({cause})"
    return "it is nested too deeply" if isinstance(cause, RecursionError) else f"{cause!s:.500}"


def _read(document: Any) -> Op:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it lacks "format": "{FORMAT}", so op.save did not write it')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f'its "version" must be a whole number of 1 or more, got {version!r}')
    if version > VERSION:
        raise ValueError(f"it has format version {version}, and this release reads {VERSION}. Upgrade vicinal.")
    if not isinstance(document.get("pipeline"), dict):
        raise ValueError('its "pipeline" is not an op')
    pipeline: Op = _decode(document["pipeline"], {})
    return pipeline


def _ops_like(name: str) -> dict[str, type[Op]]:
    """Every op that exists, once the package that a name points to is loaded."""
    modality = name.partition(".")[0]
    for module in (*_CORE_OPS, modality if modality in _MODALITIES else "image"):
        import_module(f"vicinal.{module}")
    return {_name(kind): kind for kind in _subclasses(Op) if is_dataclass(kind) and _is_public(kind)}


def _subclasses(kind: type[Op]) -> Iterator[type[Op]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _is_public(kind: type[Op]) -> bool:
    """Not one of our base classes, which would load and then fail to run."""
    if kind.__module__.partition(".")[0] != "vicinal":
        return True
    home, _, name = f"vicinal.{_name(kind)}".rpartition(".")
    return name in import_module(home).__all__


def _name(kind: type[Op]) -> str:
    """The name that users call a built-in op by, or the full name of their own."""
    package, _, module = kind.__module__.partition(".")
    if package != "vicinal":
        return f"{kind.__module__}.{kind.__qualname__}"
    return f"{module.partition('.')[0]}.{kind.__name__}".removeprefix("core.")


def encoded(value: Any, owner: str = "") -> Any:
    if isinstance(value, Op):
        name = _name(type(value))
        if not is_dataclass(value) or any(field.name == "type" for field in fields(value)):
            raise ValueError(f'Cannot save {name}: an op must be a dataclass, with no field named "type"')
        # Keyword-only arguments are the seldom used ones, and would only clutter the file.
        given = [
            field.name for field in fields(value) if not field.kw_only or getattr(value, field.name) != field.default
        ]
        return {"type": name} | {key: encoded(getattr(value, key), name) for key in given}
    if isinstance(value, tuple | list):
        return [encoded(entry, owner) for entry in value]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise ValueError(
        f"Cannot save {owner}: a pipeline file holds no code or objects, and this holds {value!r}. "
        "Save the other ops, and add this one after loading."
    )


def _decode(value: Any, known: dict[str, type[Op]]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(entry, known) for entry in value)
    if not isinstance(value, dict):
        return value
    if "type" not in value:
        raise ValueError(f'an op has no "type": {value!r:.200}')
    name = str(value["type"])
    if name not in known:
        known |= _ops_like(name)
    if name not in known:
        close = get_close_matches(name[:200], known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "If it is your own, import its module before loading."
        raise ValueError(f"there is no op {name!r:.200}. {hint}")
    return known[name](**{key: _decode(entry, known) for key, entry in value.items() if key != "type"})
