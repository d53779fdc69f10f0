"""The suggestion's `rules:`: one for each group of a server's tools that needed the same."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gatewright.gateway.workbench.suggestion.flow_style import fitted, quoted
from gatewright.gateway.workbench.suggestion.folders import Folders
from gatewright.gateway.workbench.suggestion.needs import WHOLE_CALL, Need
from gatewright.gateway.workbench.suggestion.usage import Caller, Usage
from gatewright.policies import KINDS, escape_glob, yaml_list, yaml_scalar

_WHOLE = "What these calls do cannot be told, so they are allowed whole. A `tools:` entry could narrow that."
_SCRIPTS = "These commands are partly opaque, which no allow on effects covers, so each is allowed as typed."
_AIMLESS = "The calls named no target for this effect, so any is allowed."


class _Grant(NamedTuple):
    kinds: tuple[str, ...]
    key: str
    values: tuple[str, ...]


def rules(lessons: Usage) -> Iterator[str]:
    folders, ids = Folders(), set[str]()
    groups: dict[tuple[str, str, _Grant], list[Caller]] = {}
    for caller, needed in sorted(lessons.needs().items(), key=lambda entry: tuple(map(str, entry[0]))):
        for grant in _grants(needed, folders):
            groups.setdefault((caller.server, caller.method, grant), []).append(caller)
    for (_, _, grant), callers in groups.items():
        if note := _note(grant):
            yield f"  # {note}"
        yield f"  - id: {_id(callers, grant, ids)}"
        yield "    allow:"
        yield from _match(callers, grant)
        yield ""


def _grants(needed: Collection[Need], folders: Folders) -> list[_Grant]:
    if WHOLE_CALL in needed:
        return [_Grant((), "", ())]
    values: dict[tuple[str, str], set[str]] = {}
    for kind, key, value in needed:
        if not key or Need(kind, "", "") not in needed:
            values.setdefault((kind, key), set()).update([value] if key else [])
    kinds: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (kind, key), found in sorted(values.items()):
        patterns = folders.patterns(found) if key == "path" else sorted(found)
        kinds.setdefault((key, tuple(patterns)), []).append(kind)
    return [_Grant(tuple(k for k in KINDS if k in some), *target) for target, some in kinds.items()]


def _note(grant: _Grant) -> str:
    if grant.kinds:
        return "" if grant.key else _AIMLESS
    return _SCRIPTS if grant.key else _WHOLE


def _match(callers: Sequence[Caller], grant: _Grant) -> Iterator[str]:
    server, method, tool = callers[0]
    if tool is None:
        yield f"      server: {yaml_scalar(escape_glob(server))}"
        yield f"      method: {yaml_scalar(method)}"
    else:
        yield from fitted(
            "      tool", [yaml_scalar(escape_glob(f"{server}/{caller.tool}")) for caller in callers]
        )
    if grant.kinds:
        yield f"      effect: {yaml_list(grant.kinds)}"
    if grant.kinds and grant.key:
        yield from fitted(f"      {grant.key}", [yaml_scalar(value) for value in grant.values])
    elif grant.key:
        yield "      args:"
        yield from fitted(
            f"        {yaml_scalar(grant.key.removeprefix('$.'))}", list(map(quoted, grant.values))
        )


def _id(callers: Sequence[Caller], grant: _Grant, taken: set[str]) -> str:
    server, method, tool = callers[0]
    what = "-".join(grant.kinds) or ((tool or method) if len(callers) == 1 else "tools")
    stem = "-".join(re.findall(r"[a-z0-9]+", f"allow {server[:40]} {what[:40]}".lower()))
    id = next(id for n in range(1, len(taken) + 2) if (id := f"{stem}-{n}" if n > 1 else stem) not in taken)
    taken.add(id)
    return id
