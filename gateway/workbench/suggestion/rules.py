"""The suggestion's new rules. A grant is made to each group of a server's tools that needed the same."""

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


def allow_rules(lessons: Usage, taken: Collection[str]) -> Iterator[str]:
    """A rule for each grant, to go with `default: deny`."""
    ids = set(taken)
    for callers, grant in _groups(lessons):
        if note := _note(grant):
            yield f"  # {note}"
        yield f"  - id: {_free_id(_stem(callers, grant), ids)}"
        yield "    allow:"
        yield from _match(callers, grant)
        yield ""


def deny_rule(lessons: Usage, taken: Collection[str]) -> Iterator[str]:
    """One rule that refuses all but the grants. It allows nothing, so it cannot widen any policy."""
    yield f"  - id: {_free_id('never-needed', set(taken))}"
    yield "    reason: The calls that this policy was drawn from needed nothing like it."
    yield "    deny: {}"
    yield "    unless:"
    for callers, grant in _groups(lessons):
        if note := _note(grant):
            yield f"      # {note}"
        first, *rest = _match(callers, grant)
        yield f"      - {first.lstrip()}"
        yield from (f"  {line}" for line in rest)
    yield ""


def _groups(lessons: Usage) -> list[tuple[list[Caller], _Grant]]:
    folders = Folders()
    groups: dict[tuple[str, str, _Grant], list[Caller]] = {}
    for caller, needed in sorted(lessons.needs().items(), key=lambda entry: tuple(map(str, entry[0]))):
        for grant in _grants(needed, folders):
            groups.setdefault((caller.server, caller.method, grant), []).append(caller)
    return [(callers, grant) for (_, _, grant), callers in groups.items()]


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


def _stem(callers: Sequence[Caller], grant: _Grant) -> str:
    server, method, tool = callers[0]
    what = "-".join(grant.kinds) or ((tool or method) if len(callers) == 1 else "tools")
    return "-".join(re.findall(r"[a-z0-9]+", f"allow {server[:40]} {what[:40]}".lower()))


def _free_id(stem: str, taken: set[str]) -> str:
    id = next(id for n in range(1, len(taken) + 2) if (id := f"{stem}-{n}" if n > 1 else stem) not in taken)
    taken.add(id)
    return id
