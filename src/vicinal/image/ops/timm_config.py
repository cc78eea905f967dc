"""timm's config strings. What timm would skip, or read differently from one release to the next, is refused."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from vicinal.core import checks

TABLES = ("original", "originalr", "v0", "v0r", "3a")
OP_SETS = ("weights", "3a", "3aw")
_WHOLE, _DECIMAL = r"\d{1,9}", r"\d{1,9}(\.\d{0,20})?"
# For each policy: its keys, with the form of their numbers and their defaults.
_KEYS: dict[str, dict[str, tuple[str, Any]]] = {
    "rand": {
        "m": (_WHOLE, 10),
        "n": (_WHOLE, 2),
        "p": (_DECIMAL, 0.5),
        "mstd": (_DECIMAL, 0),
        "mmax": (_WHOLE, 10),
        "inc": (_WHOLE, 0),
        "t": ("|".join(OP_SETS), None),
    },
    "augmix": {
        "m": (_WHOLE, 3),
        "w": (_WHOLE, 3),
        "d": (_WHOLE, 0),
        "a": (_DECIMAL, 1),
        "b": (_WHOLE, 0),
        "mstd": (_DECIMAL, math.inf),
    },
    **{table: {"mstd": (_DECIMAL, 0)} for table in TABLES},
}
_TRAPS = {
    ("rand", "inc0+"): "older releases of timm read it as inc1. Leave it out to turn it off",
    ("rand", "mmax0+"): "timm reads it as mmax10. Leave it out, or use m0",
    ("rand", "mstdinf"): "timm skips it. For uniform magnitudes, write mstd101",
    ("rand", r"w\d+"): "timm has dropped that key. Its nearest successor is tweights",
    ("augmix", "mstdinf"): "timm skips it. Leave it out: uniform magnitudes are the default",
    ("augmix", "d"): "a dash only parts sections. For a random depth, leave d out",
}


class Config(NamedTuple):
    policy: str
    values: Mapping[str, Any]  # for every key of the policy


def parse(owner: object, config: Any) -> Config:
    def refuse(wanted: str) -> NoReturn:
        checks.refuse(owner, "config", wanted, config)

    policy, *sections = config.split("-") if isinstance(config, str) else [""]
    if policy not in _KEYS:
        refuse(f'a string such as "rand-m9-mstd0.5-inc1" that starts with one of {", ".join(_KEYS)}')
    keys, given = _KEYS[policy], {}
    for section in sections:
        for (name, pattern), why in _TRAPS.items():
            if name == policy and re.fullmatch(pattern, section):
                refuse(f"without {section!r:.40} ({why})")
        key = next((key for key, (form, _) in keys.items() if re.fullmatch(f"{key}({form})", section, re.ASCII)), None)
        if key is None:
            refuse(f"without {section!r:.40} ({policy} takes {_in_words(keys)})")
        if key in given:
            refuse(f"without a second {key!r}")
        text = section.removeprefix(key)
        given[key] = {_WHOLE: int, _DECIMAL: float}.get(keys[key][0], str)(text)
    values = {key: given.get(key, default) for key, (_, default) in keys.items()}
    if policy == "rand" and values["mstd"] > 100:
        values["mstd"] = math.inf
    return Config(policy, values)


def _in_words(keys: Mapping[str, tuple[str, Any]]) -> str:
    forms = {_WHOLE: "whole number", _DECIMAL: "number"}
    return ", ".join(f"{key}<{forms.get(form, form)}>" for key, (form, _) in keys.items())
