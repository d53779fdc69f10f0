"""Reads a policy's `tests:`. Each is a session: some calls, what they bring back, and the verdicts due."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies import claims
from gatewright.policies.call import LABELS, VERDICTS, Verdict
from gatewright.policies.language.document import Node
from gatewright.policies.language.matches import blaming

TEST_KEYS = ("name", "calls", "expect", "rules", "session", "principal", "claims", "task")
CALL_KEYS = (
    *("tool", "server", "method", "args", "definition"),
    *("result", "error", "approve", "repeat", "expect", "rules"),
)
MAX_REPEATS = 1000
MAX_VALUES = 100_000  # in one call's arguments or result, once aliases are expanded
MAX_NUMBER_LENGTH = 400


class Expectation(Struct, frozen=True):
    verdict: Verdict
    rules: frozenset[str] | None  # all the ids behind the verdict, where the test gives them
    where: str


class Step(Struct, frozen=True):
    """One entry of `calls`."""

    where: str
    method: str
    server: str | None  # None if the test does not say
    tool: str | None
    arguments: dict[str, Any]
    definition: dict[str, Any] | None = None
    result: object = None
    error: bool = False
    approve: bool = False
    repeat: int = 1
    expected: Expectation | None = None  # of the last repeat


class Case(Struct, frozen=True):
    name: str
    where: str
    steps: tuple[Step, ...]
    labels: frozenset[str] = frozenset()
    principal: str | None = None
    task: str | None = None
    claims: frozenset[str] = frozenset()


def read_tests(nodes: Iterable[Node]) -> list[Case]:
    """Raises `PolicyError` at the first mistake."""
    return [_case(node, number) for number, node in enumerate(nodes, 1)]


def _case(node: Node, number: int) -> Case:
    fields = node.mapping("a test", TEST_KEYS)
    if "calls" not in fields or not fields["calls"].items():
        raise node.error("this test has no calls. Write it as {calls: [{tool: deploy}], expect: deny}.")
    *earlier, last = map(_step, fields["calls"].items())
    if expected := _expectation(fields):
        if last.expected:
            raise fields["expect"].error("the last call has an `expect` of its own. Keep one of the two.")
        last = replace(last, expected=expected)
    if last.expected is None:
        raise node.error("this test expects nothing of its last call. Add `expect:` allow, ask or deny.")
    labels = fields["session"].items() if "session" in fields else []
    return Case(
        fields["name"].prose("name").strip() if "name" in fields else f"test {number}",
        node.where,
        (*earlier, last),
        frozenset(label.choice("label", LABELS) for label in labels),
        _text(fields, "principal"),
        _text(fields, "task"),
        frozenset(map(_claim, fields["claims"].items() if "claims" in fields else [])),
    )


def _claim(node: Node) -> str:
    with blaming(node):
        return claims.checked_claims(node.text("a claim"))


def _step(node: Node) -> Step:
    if isinstance(node.value, str):
        raise node.error(f"a call is a mapping. For a tool, write {{tool: {node.value or 'NAME'}}}.")
    fields = node.mapping("a call", CALL_KEYS)
    method, server, tool = _address(node, fields)
    return Step(
        node.where,
        method,
        server,
        tool,
        _object(fields, "args") or {},
        _object(fields, "definition"),
        _json(fields["result"], [MAX_VALUES]) if "result" in fields else None,
        _switch(fields, "error"),
        _switch(fields, "approve"),
        _repeat(fields["repeat"]) if "repeat" in fields else 1,
        _expectation(fields),
    )


def _address(node: Node, fields: dict[str, Node]) -> tuple[str, str | None, str | None]:
    """The method, server and tool. Beside `server`, a slash is part of the tool's own name."""
    method, server, tool = (_text(fields, key) for key in ("method", "server", "tool"))
    method = method or "tools/call"
    if (tool is None) == (method == "tools/call"):
        raise node.error("a call needs either a `tool`, or a `method` such as resources/read")
    if server is None and tool and "/" in tool:
        server, _, tool = tool.partition("/")
        if not (server and tool):
            raise fields["tool"].error("write a tool as name, or as server/name")
    if server and "/" in server:
        raise fields["server"].error("a server's name cannot hold a slash")
    return method, server, tool


def _expectation(fields: dict[str, Node]) -> Expectation | None:
    if "expect" not in fields:
        if "rules" in fields:
            raise fields["rules"].error("`rules` goes with `expect`: they are the ids behind that verdict")
        return None
    rules = frozenset(id.text("a rule's id") for id in fields["rules"].items()) if "rules" in fields else None
    return Expectation(fields["expect"].choice("verdict", VERDICTS), rules, fields["expect"].where)


def _text(fields: dict[str, Node], key: str) -> str | None:
    return fields[key].text(key).strip() if key in fields else None


def _switch(fields: dict[str, Node], key: str) -> bool:
    return key in fields and fields[key].choice(f"value of {key}", ("true", "false")) == "true"


def _repeat(node: Node) -> int:
    count = node.scalar("repeat")
    if not (isinstance(count, Decimal) and 1 <= count <= MAX_REPEATS and count == int(count)):
        raise node.error(f"repeat takes a whole number from 1 to {MAX_REPEATS}")
    return int(count)


def _object(fields: dict[str, Node], key: str) -> dict[str, Any] | None:
    if key not in fields:
        return None
    budget = [MAX_VALUES]
    return {name: _json(value, budget) for name, value in fields[key].mapping(key).items()}


def _json(node: Node, budget: list[int]) -> object:
    budget[0] -= 1
    if budget[0] < 0:
        raise node.error(f"this comes to more than {MAX_VALUES:,} values")
    if isinstance(node.value, dict):
        return {key: _json(member, budget) for key, member in node.value.items()}
    if isinstance(node.value, list):
        return [_json(item, budget) for item in node.value]
    if not node.plain:
        return node.value
    value = None if node.is_blank() else node.scalar("a value")
    return _number(node, node.value) if isinstance(value, Decimal) else value


def _number(node: Node, text: str) -> int | float:
    if len(text) <= MAX_NUMBER_LENGTH:
        if text.lstrip("+-").isdecimal():
            return int(text)
        if math.isfinite(float(text)):
            return float(text)
    raise node.error("this number is too large. If it is text, put it in quotes.")
