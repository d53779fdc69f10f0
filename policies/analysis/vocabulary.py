"""Numbers every set of values that the policies test for, and ties their matches to those sets."""

import os
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.analysis.automata import automaton, shortest
from gatewright.policies.analysis.sorts import Numbers, Sort, Texts, numbered
from gatewright.policies.call import KINDS
from gatewright.policies.matching.comparisons import Comparison, Matching, OneOf, Test
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.matching.globs import fold
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.patterns import literal
from gatewright.policies.matching.targets import aim, target_keys

SORT_OF_KEY = {"server": "name", "tool": "name", "did": "past"}
SORT_OF_KEY |= {key: key for key in ("method", "principal", "claim", "task")}

_NAME = r"(?:[^/.\x00]|\.[^/.\x00]|\.\.[^/\x00])[^/\x00]*"  # of a file: not `.` or `..`
_WORD = "[a-z][a-z0-9_]*"
_CONSTANTS = {True: "true", False: "false", None: "null"}
_TYPES = {str: ["string"], Decimal: ["number"], bool: ["true", "false"], type(None): ["null"]}


class Vocabulary:
    def __init__(self) -> None:
        home = literal(fold(os.path.realpath(os.path.expanduser("~"))).rstrip("/"))
        names = ("server/tool", f"server/{_WORD}", "[^/]+/tool", "[^/]+/[^/]+")
        self.sorts: dict[str, Sort] = {
            "name": Texts(*names),
            "past": Texts(*names),
            "method": Texts("tools/call", "[a-zA-Z]+/[a-zA-Z/]+", ".*"),
            "principal": Texts("someone", ".+", ".*"),
            "claim": Texts("name=value", ".+=example", ".+=.+", ".*"),
            "task": Texts("something", ".+"),
            "path": Texts(
                f"{home}(?:/{_NAME})*/notes\\.txt",
                f"{home}(?:/{_NAME})+",
                f"(?:/{_NAME})*/notes\\.txt",
                f"(?:/{_NAME})+|/",
            ),
            "host": Texts(r"other\.example:443", r"(?:[a-z0-9-]+\.)+[a-z]+:443", r".+:[1-9]\d*", r".+:\d*"),
            "to": Texts(r"someone@other\.example", r"someone@(?:[a-z-]+\.)+[a-z]+", r"[a-z]+@.+", ".+"),
            "table": Texts("records", rf"{_WORD}(?:\.{_WORD})?", ".+"),
            "command": Texts("make", r"[^\x00]+(?:\x00[^\x00]+)*", ".+"),
        }
        self.selectors: dict[tuple[object, ...], tuple[int, Selector]] = {}
        self._tests: dict[tuple[int, Test], int] = {}
        self._comparisons: dict[tuple[int, tuple[Test, ...]], int] = {}

    def number(self, key: str, pattern: str) -> int:
        """`key` is a match's, or the name of a sort."""
        sort = self.sorts[SORT_OF_KEY.get(key, key)]
        if key == "server":
            pattern = of_server(pattern)
        elif key in ("tool", "did") and pattern not in sort.sets:
            _make_room(sort, pattern)
        return numbered(sort, pattern)

    def match_facts(self, match: Match) -> Iterator[str]:
        """For `facts.lp`."""
        name = asp_string(match.name)
        for key in SORT_OF_KEY:
            yield from (f"_key({name},{key},{self.number(key, each)})" for each in getattr(match, key))
        yield from (f"_comparison({name},{self._comparison(comparison)})" for comparison in match.args)
        for key in target_keys(match):
            patterns = [glob.names for glob in match.path] if key == "path" else getattr(match, key)
            yield from (
                f"_aim({asp_string(aim(match, key))},{key},{self.number(key, each)})" for each in patterns
            )
        if match.path:
            yield from self._folder_facts(match, asp_string(aim(match, "path")))

    def facts(self) -> Iterator[str]:
        """For `calls.lp`, once every set has its number."""
        for (selector, test), number in self._tests.items():
            yield f"tests({number},{selector})"
            yield from self._test_facts(selector, test, number)
        counts = [0] * len(self.selectors)
        for (selector, tests), number in self._comparisons.items():
            counts[selector] += 1
            yield f"compares({number},{selector})"
            yield from (f"includes({number},{self._tests[selector, test]})" for test in tests)
        for number, found in self.selectors.values():
            # Values that disagree make a comparison unknown. One more for each is enough to show that.
            values = 1 + counts[number] if None in found.steps else 1
            yield from (f"value({number},value({number},{index}))" for index in range(values))
        for name, sort in self.sorts.items():
            yield f"set({name},0..{len(sort.sets) - 1})"

    def _folder_facts(self, match: Match, name: str) -> Iterator[str]:
        for glob in match.path:
            if glob.parents:
                yield f"_parents({name},{(parents := self.number('path', glob.parents))})"
                if glob.anchored and not glob.deep:
                    yield f"_leads({parents},{self.number('path', glob.names)})"
        for kind in (*(match.effect or KINDS), "opaque"):
            if any(glob.deep and (glob.anchored or kind == "delete") for glob in match.path):
                yield f"_seeks({name},{kind})"

    def _comparison(self, comparison: Comparison) -> int:
        entry = len(self.selectors), comparison.selector
        selector, _ = self.selectors.setdefault(comparison.selector.steps, entry)
        for test in comparison.tests:
            self._tests.setdefault((selector, test), len(self._tests))
        return self._comparisons.setdefault((selector, comparison.tests), len(self._comparisons))

    def _test_facts(self, selector: int, test: Test, number: int) -> Iterator[str]:
        strings, numbers = f"(string,{selector})", f"(number,{selector})"
        if strings not in self.sorts:
            self.sorts |= {strings: Texts("example", "[ -~]+", ".*"), numbers: Numbers()}
        accepted: list[tuple[str, object]] = []
        if isinstance(test, Matching):
            types, accepted = ["string"], [(strings, f".*(?:{test.regex}).*")]
        elif not isinstance(test, OneOf):
            types, accepted = ["number"], [(numbers, test)]
        else:
            types = [name for kind in test.types for name in _TYPES[kind]]
            for kind, choice in sorted(test.choices, key=repr):
                if isinstance(choice, str):
                    accepted.append((strings, literal(choice)))
                elif isinstance(choice, bool | None):
                    yield f"accepts_constant({number},{_CONSTANTS[choice]})"
                else:
                    accepted.append((numbers, OneOf(frozenset({(kind, choice)}), frozenset({kind}))))
        yield from (f"judges({number},{name})" for name in types)
        yield from (f"accepts({number},{s},{numbered(self.sorts[s], values)})" for s, values in accepted)


def spelt_by(patterns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """For each pattern of `server/tool`, a server and a tool that it matches."""
    for pattern in dict.fromkeys(patterns):
        vocabulary = Vocabulary()
        inside = frozenset({vocabulary.number("tool", pattern)})
        if isinstance(text := vocabulary.sorts["name"].find(inside, frozenset(), pleasant=True), str):
            server, _, tool = text.partition("/")
            yield server, tool


def of_server(pattern: str) -> str:
    return f"(?:{_without_slashes(pattern)})/.*"


def _without_slashes(pattern: str) -> str:
    return re.sub(r"\\.|\[(?:\\.|[^\]])*\]|\.", lambda part: "[^/]" if part[0] == "." else part[0], pattern)


def _make_room(sort: Sort, pattern: str) -> None:
    """MCP advises against a slash in a tool's name. Such tools are considered if a pattern needs them."""
    assert isinstance(sort, Texts)
    if pattern.replace("[^/", "").count("/") > 1 and (machine := automaton(pattern)):
        usual = automaton(sort.spellings[-1])
        if usual and shortest([machine, usual], []) is None:
            sort.spellings += ("[^/]+/.+",)
