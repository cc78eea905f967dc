"""Telling pictures, sounds and texts apart, where a source may hold any of them."""

import json
from typing import Any, Literal, cast

from vicinal.audio.codec import reading
from vicinal.core import checks
from vicinal.loading.sources import image_folder

Kind = Literal["image", "audio", "text"]

ENDINGS: dict[Kind, tuple[str, ...]] = {"image": image_folder.ENDINGS, "audio": reading.ENDINGS}
_BY_ENDING = {ending: kind for kind, endings in ENDINGS.items() for ending in endings}


def checked(owner: object, kind: Any) -> Kind | None:
    return None if kind is None else cast(Kind, checks.option(owner, "kind", kind, ("image", "audio", "text")))


def kind_by_name(name: str) -> Kind | None:
    return _BY_ENDING.get(name.rpartition(".")[2].lower()) if "." in name else None


def kind_by_start(data: bytes) -> Kind | None:
    return "image" if image_folder.SIGNATURES.match(data) else "audio" if reading.SIGNATURES.match(data) else None


def json_field(data: bytes, field: str | None) -> Any:
    """Dots lead into nested objects, unless a key has them."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as cause:
        raise ValueError(f"it is not JSON ({getattr(cause, 'msg', cause)})") from cause
    keys = [] if field is None else [field] if isinstance(value, dict) and field in value else field.split(".")
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            raise ValueError(f"it has no field {field!r}")
        value = value[key]
    return value
