"""Reads a match: the `{tool: …, path: …}` of a rule, an exception or an entry in `matches`."""

import contextlib
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.call import FLAGS, KINDS, LABELS
from gatewright.policies.language.document import Node, did_you_mean
from gatewright.policies.language.rules import NamedMatch
from gatewright.policies.matching import comparisons, globs
from gatewright.policies.matching.comparisons import Comparison, Test
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.patterns import compile_regex

_GLOBS: dict[str, Callable[[str], str]] = {
    "server": globs.name_glob,
    "method": globs.name_glob,
    "principal": globs.name_glob,
    "claim": globs.claim_glob,
    "task": globs.name_glob,
    "host": globs.host_glob,
    "to": globs.recipient_glob,
    "command": globs.command_glob,
    "table": globs.table_glob,
}
_WORDS = {"effect": ("effect", KINDS), "session": ("label", LABELS), "flag": ("flag", FLAGS)}
_KEYS = ("tool", "did", *_GLOBS, *_WORDS, "path", "args")
_OPERATORS = ("eq", "in", "glob", "regex", "gt", "lt")
# Slips that would load as a pattern which matches nothing, and so switch a rule off unnoticed.
_CURLY_QUOTES = ("\u201c", "\u2018")
_RUN_ON = {
    "path": re.compile(r"[,\s](?:~/|\*\*/)|,\s+(?:[/~]|\*\*)|\s/"),
    **dict.fromkeys(("principal", "claim", "command"), re.compile(r",\s")),
    **dict.fromkeys(("tool", "did", "server", "method", "host", "to"), re.compile(r"[\s,]")),
    "table": re.compile(","),
}


def read_named_match(node: Node, name: str, named: dict[str, NamedMatch]) -> NamedMatch:
    return NamedMatch(
        read_alternatives(node, f"{name}#permitting", named, restricts=False),
        read_alternatives(node, f"{name}#restricting", named, restricts=True),
    )


def read_alternatives(
    node: Node, name: str, named: dict[str, NamedMatch], *, restricts: bool
) -> tuple[Match, ...]:
    """One match or a list of them, each written out or given by its name under `matches`."""
    if not (items := node.items()):
        raise node.error("the match is missing. To match every call, write {}.")
    found: list[Match] = []
    for number, item in enumerate(items, 1):
        if not isinstance(item.value, str):
            found.append(read_match(item, name if number == 1 else f"{name}#{number}", restricts=restricts))
        elif item.text("a match") in named:
            found += named[item.value].restricting if restricts else named[item.value].permitting
        else:
            hint = did_you_mean(item.value, named) if named else f"For a tool, write {{tool: {item.value}}}."
            raise item.error(f"there is no match named {item.value!r}. {hint}")
    return tuple(found)


def read_match(node: Node, name: str, *, restricts: bool) -> Match:
    fields: dict[str, Any] = {}
    for key, value in node.mapping("a match", _KEYS).items():
        if key == "args":
            fields[key] = tuple(read_comparison(*pair) for pair in value.mapping("args").items())
            if not fields[key]:
                raise value.error("args is empty. Name an argument, or leave it out.")
        else:
            fields[key] = tuple(each for item in value.some(key) for each in _values(key, item, restricts))
    return Match(name, **fields)


@contextlib.contextmanager
def blaming(node: Node) -> Iterator[None]:
    """Give a malformed pattern or selector the line that it stands on."""
    try:
        yield
    except UnicodeEncodeError:
        raise node.error("no file can have that name in this locale. Set LC_ALL=C.UTF-8.") from None
    except ValueError as error:
        raise node.error(str(error)) from None


def _values(key: str, node: Node, restricts: bool) -> list[object]:
    if key == "claim" and isinstance(node.value, dict):
        raise node.error("a claim is one string, name=value, such as groups=admin")
    if key in _WORDS:
        return [node.choice(*_WORDS[key])]
    text = node.text(key).strip()
    if text.startswith(_CURLY_QUOTES):
        raise node.error(f"{text} is in curly quotes, which YAML takes for part of it. Use straight ones.")
    if node.plain and key in _RUN_ON and _runs_on(text, _RUN_ON[key]):
        several = text if "," in text else ", ".join(text.split())
        raise node.error(f"{text!r} is read as one {key}. For several, write [{several}]. For one, quote it.")
    with blaming(node):
        if key == "path":
            return [*globs.path_globs(text, restricts=restricts)]
        return [globs.tool_glob(text, restricts=restricts) if key in ("tool", "did") else _GLOBS[key](text)]


def _runs_on(text: str, joint: re.Pattern[str]) -> bool:
    """A comma between braces is the glob's own, unless a space follows it."""
    depth, marks = 0, list(text)
    for found in re.finditer(r"[{}]|,(?!\s)", text):
        depth = max(0, depth + (found[0] == "{") - (found[0] == "}"))
        if depth and found[0] == ",":
            marks[found.start()] = "|"
    return bool(joint.search(text if depth else "".join(marks)))


def read_comparison(name: str, node: Node) -> Comparison:
    with blaming(node):
        selector = Selector.parse(name if name.startswith("$") else f"$.{name}")
    operators = node.mapping(name, _OPERATORS) if isinstance(node.value, dict) else {"in": node}
    if not operators:
        raise node.error(f"the test of {name!r} is empty. Use one of: {', '.join(_OPERATORS)}.")
    return Comparison(selector, tuple(_test(*pair) for pair in operators.items()))


def _test(operator: str, node: Node) -> Test:
    if operator in ("eq", "in"):
        values = [node] if isinstance(node.value, str) else node.some(operator)
        return comparisons.one_of([value.scalar("a value to compare") for value in values])
    if operator in ("gt", "lt"):
        if not isinstance(bound := node.scalar(operator), Decimal):
            raise node.error(f"{operator} needs a plain number such as 1000 or 99.5, not {node.value!r}")
        return comparisons.Above(bound) if operator == "gt" else comparisons.Below(bound)
    with blaming(node):
        patterns = [item.text(operator) for item in node.some(operator)]
        if operator == "glob":
            patterns = [rf"\A{globs.name_glob(pattern)}\z" for pattern in patterns]
        for pattern in patterns:
            compile_regex(pattern)  # so that an error quotes the pattern as it was written
        compile_regex(regex := "|".join(f"(?:{pattern})" for pattern in patterns))
        return comparisons.Matching(regex)
