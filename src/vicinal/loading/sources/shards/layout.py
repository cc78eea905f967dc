"""Which members are a sample's input and label. The first samples tell, where the user didn't."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from vicinal.core import checks
from vicinal.loading.sources.kinds import ENDINGS, Kind, kind_by_name, kind_by_start
from vicinal.loading.sources.shards import headers as h
from vicinal.loading.sources.shards.tar import Ending, Member, members_with_keys, named_members
from vicinal.loading.storage.copies import Copy, NoRoomError
from vicinal.loading.storage.files import File

_LOOKED_AT, _GATHERED = 200, 50  # members, and samples
_LABEL_ENDINGS = ("cls", "cls2", "class", "label")
_LABEL_FIELDS = ("label", "cls", "class", "class_id", "category", "target")
_CODE = ("pyd", "pickle", "pkl", "pth", "pt", "npy", "npz", "ten", "mp", "msgpack")


class Choice(NamedTuple):
    endings: tuple[str, ...]  # any of which will do
    field: str | None = None  # of a JSON object, with dots between the levels

    def __str__(self) -> str:
        return " or ".join(f".{ending}" for ending in self.endings)


class Layout(NamedTuple):
    kind: Kind
    input: Choice | None  # None takes any member of the kind
    label: Choice | None
    others: tuple[str, ...]  # one of these without an input shows that the input is missing

    def endings(self) -> list[Ending]:
        inputs = ENDINGS[self.kind] if self.input is None else self.input.endings
        return [
            *(Ending(text, h.INPUT, self.input is not None) for text in inputs),
            *(Ending(text, h.LABEL) for text in (self.label.endings if self.label else ())),
            *(Ending(text, h.OTHER) for text in self.others),
            # a.1.jpg is no .jpg member, but must not be left out without a word.
            *(Ending(text, h.OTHER, False) for text in inputs),
        ]


def layout_of(files: Sequence[File], input: Any, label: Any, kind: Kind | None, is_kept: bool) -> Layout:
    for file in files:
        if members := _first_members(file, is_kept):
            return _Start(file, members).layout(input, label, kind)
    raise ValueError(f"Shards: there are no samples in {files[0]}" + " or the other shards" * (len(files) > 1) + ".")


def _first_members(file: File, is_kept: bool) -> list[Member]:
    """Where most are alone, as after `tar cf a.tar *.jpg *.cls`, the rest of their samples may lie anywhere."""
    members = list(islice(named_members(file), _LOOKED_AT))
    keys = list(dict.fromkeys(member.key for member in members))
    if len(members) < _LOOKED_AT or len(keys) < 0.75 * len(members):
        return members

    def gathered(file: File) -> list[Member]:
        return list(islice(members_with_keys(file, keys[:_GATHERED]), _LOOKED_AT))

    def write(file: File, add: Callable[[bytes], object]) -> None:
        add(json.dumps(gathered(file)).encode())

    if is_kept:
        with suppress(NoRoomError):
            return [Member(*member) for member in json.loads(Copy(file, "first members 1", write).read_bytes())]
    return gathered(file)


class _Start:
    """The first members of a shard."""

    def __init__(self, file: File, members: list[Member]) -> None:
        self._file, self._members = file, members
        self._endings = list(dict.fromkeys(member.ending for member in members))

    def layout(self, input: Any, label: Any, kind: Kind | None) -> Layout:
        chosen = None if input is None else self._choice("input", input)
        kind = kind or (self._commonest_kind() if chosen is None else self._kind_of(chosen))
        if chosen is None and kind == "text":
            chosen = self._choice("input", "txt;text")
        inputs = [
            member
            for member in self._members
            if (member.ending in chosen.endings if chosen else kind_by_name(member.name) == kind)
        ]
        endings: dict[int, str] = {}
        if not inputs or any(endings.setdefault(member.key, member.ending) != member.ending for member in inputs):
            self._refuse("cannot tell which member is the input", "Name its ending, with input=")
        others = {member.ending for member in self._members if member.key in endings} - set(endings.values())
        labels = None
        if label is not False:
            labels = (
                self._usual_label(kind, others.union(endings.values()))
                if label is None
                else self._choice("label", label)
            )
        return Layout(kind, chosen, labels, tuple(sorted(others)))

    def _choice(self, argument: str, given: Any) -> Choice:
        if not isinstance(given, str) or not given.isprintable():
            checks.refuse("Shards", argument, 'an ending such as "jpg", or a field such as "json:label"', given)
        text, _, field = given.partition(":")
        choice = Choice(tuple(ending.strip().lstrip(".").lower() for ending in text.split(";")), field or None)
        if code := [ending for ending in choice.endings if ending.rpartition(".")[2] in _CODE]:
            problem = f"{argument}={given!r} names .{code[0]} members, which are never loaded, as some can run code"
            raise ValueError(f"Shards: {problem}. Store pictures, sounds, texts or JSON.")
        if set(choice.endings).isdisjoint(self._endings):
            if not field and given.partition(".")[0] in self._fields():
                return Choice(("json",), given)
            self._refuse(f"there is no member for {argument}={given!r}", "Name one of those")
        if not field and text.lower().endswith("json") and (fields := self._fields(choice.endings[0])):
            usual = _LABEL_FIELDS if argument == "label" else ("text", "caption")
            field = next((name for name in usual if name in fields), "")
            if not field:
                listed = ", ".join(f"{name!r:.80}" for name in fields[:50])
                way_out = f'Name one, as in {argument}="{text}:{fields[0]:.80}"'
                raise ValueError(f"Shards: the {choice} members of {self._file} have the fields {listed}. {way_out}.")
        return choice._replace(field=field or None)

    def _usual_label(self, kind: Kind, beside: set[str]) -> Choice | None:
        """`beside` are the endings in samples that have an input, which a README.txt has not."""
        if endings := [ending for ending in _LABEL_ENDINGS if ending in self._endings]:
            return Choice((endings[0],))
        fields = self._fields() if "json" in beside else []
        if named := [name for name in _LABEL_FIELDS if name in fields]:
            return Choice(("json",), named[0])
        return Choice(("txt",)) if kind != "text" and "txt" in beside else None

    def _commonest_kind(self) -> Kind:
        kinds = [kind for member in self._members if (kind := kind_by_name(member.name))]
        if len(set(kinds)) > 1 and min(map(kinds.count, set(kinds))) > len(kinds) / 4:
            self._refuse("the samples have both pictures and sounds", "Name the input's ending, with input=")
        if not kinds and {"txt", "text"}.isdisjoint(self._endings):
            self._refuse("no member is a picture, a sound or a text", "Name the input's ending, with input=")
        return max(set(kinds), key=kinds.count) if kinds else "text"

    def _kind_of(self, input: Choice) -> Kind:
        by_name = kind_by_name(f".{input.endings[0]}")
        return by_name or kind_by_start(next(iter(self._contents(input.endings)), b"")) or "text"

    def _fields(self, ending: str = "json") -> list[str]:
        """Of the first few JSON objects."""
        fields: dict[str, Any] = {}
        for data in self._contents([ending]):
            try:
                value = json.loads(data)
            except (ValueError, RecursionError):
                continue
            fields |= value if isinstance(value, dict) else {}
        return list(fields)

    def _contents(self, endings: Sequence[str]) -> list[bytes]:
        fitting = [each for each in self._members if each.ending in endings and 0 < each.size <= h.MAX_LABEL_BYTES]
        return [self._file.read(member.offset, member.size) for member in fitting[:4]]

    def _refuse(self, problem: str, way_out: str) -> NoReturn:
        listed = ", ".join(f".{ending:.80}" for ending in self._endings[:20])
        raise ValueError(f"Shards: {problem} in {self._file}. Its first members end in {listed}. {way_out}.")
