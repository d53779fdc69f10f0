"""The suggestion's `tests:`: for each tool a call that it made, and the same call aimed elsewhere."""

import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from gatewright.gateway.workbench.masked_arguments import is_gone
from gatewright.gateway.workbench.reanalysis import Reanalysis
from gatewright.gateway.workbench.suggestion.flow_style import of_json
from gatewright.gateway.workbench.suggestion.needs import is_sayable
from gatewright.gateway.workbench.suggestion.usage import Usage
from gatewright.policies import Call, Policy, Session, UndecidableError, argument_role

MAX_TOOLS = 40
FILLER = "some text"  # in place of what was written or sent, which has no business in a policy

_ELSEWHERE = {
    "path": "/somewhere/else/file.txt",
    "host": "https://elsewhere.example/",
    "to": "stranger@elsewhere.example",
    "command": "whoami",
    "table": "SELECT * FROM some_other_table",
}


def tests(lessons: Usage, policy: Policy) -> Iterator[str]:
    """Writes the tests that would pass in any folder, with no tool listed."""
    busiest = [caller for caller, _ in lessons.calls.most_common() if caller.tool][:MAX_TOOLS]
    for caller in sorted(busiest):
        for reading in lessons.examples[caller]:
            call = replace(reading.action.call, arguments=_plain(reading.gaps.filled, ""), definition=None)
            if _verdict(policy, call) == "allow":
                yield from _test(f"{caller.tool} does what it did", call, "allow")
                refused = (
                    other for other in _aimed_elsewhere(call, reading) if _verdict(policy, other) == "deny"
                )
                if other := next(refused, None):
                    yield from _test(f"{caller.tool} goes no further", other, "deny")
                break
    stranger = Call("tools/call", next(iter(lessons.calls)).server, "never_seen_before")
    if _verdict(policy, stranger) == "deny":
        yield from _test("any other tool is refused", stranger, "deny")


def _test(name: str, call: Call, expect: str) -> Iterator[str]:
    yield f"  - name: {of_json(name)}"
    yield f"    calls: {of_json([{'tool': f'{call.server}/{call.tool}', 'args': call.arguments}])}"
    yield f"    expect: {expect}"


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(member, key) for key, member in value.items() if is_sayable(key)}
    if isinstance(value, list):
        return [_plain(item, name) for item in value]
    return (
        FILLER if isinstance(value, str) and (argument_role(name) == "content" or is_gone(value)) else value
    )


def _aimed_elsewhere(call: Call, reading: Reanalysis) -> Iterator[Call]:
    effects = [effect for effect in reading.action.effects if not effect.guessed]
    keys = [key for key in reversed(_ELSEWHERE) if any(getattr(effect, key) for effect in effects)]
    for key in keys:
        for name, value in call.arguments.items():
            if isinstance(value, str | list) and value != FILLER:
                other = _ELSEWHERE[key] if isinstance(value, str) else [_ELSEWHERE[key]]
                yield replace(call, arguments={**call.arguments, name: other})


def _verdict(policy: Policy, call: Call) -> str | None:
    """None unless it is the same for a server in its own folders, in none, and in another."""
    try:
        actions = [
            policy.reduce(replace(call, folders=f)) for f in (call.folders, (), (tempfile.gettempdir(),))
        ]
        verdicts = {policy.decide(action, Session()).verdict for action in actions}
    except UndecidableError:
        return None
    return verdicts.pop() if len(verdicts) == 1 else None
