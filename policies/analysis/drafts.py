"""Drafts: calls that can really be made to a tool, with blanks for their targets.

Nothing here knows what a tool does. Each draft is filled with markers and reduced, as a real call is.
"""

import contextlib
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.actions.inference import argument_role
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.analysis.places import Steps, input_schema, layout, put
from gatewright.policies.analysis.samples import least
from gatewright.policies.analysis.shapes import OUTWARD, Shape, Slot, matched_text, option_of, sort_of
from gatewright.policies.call import Action, Call, Effect, UndecidableError
from gatewright.policies.language.clients import possible_declarations
from gatewright.policies.matching.globs import fold
from gatewright.policies.matching.patterns import literal
from gatewright.policies.policy import Policy


class Blank(NamedTuple):
    """One way to write an argument."""

    sort: str  # of the target that goes in it
    template: str = "{}"
    quoted: bool = False  # for a shell

    def fill(self, target: str) -> str:
        if self.sort == "command":
            return shlex.join(target.split("\0"))
        text = f"https://{target.removesuffix(':443').removesuffix(':')}/" if self.sort == "host" else target
        return self.template.format(shlex.quote(text) if self.quoted else text)

    def marker(self, number: int) -> str:
        forms = {"path": "/{}/file", "host": "{}.example:443", "to": "{}@mail.example"}
        return forms.get(self.sort, "{}").format(f"marker{number}x")


_PATH, _URL, _RECIPIENT, _COMMAND = Blank("path"), Blank("host"), Blank("to"), Blank("command")
_PLAIN = (_PATH, _URL, _RECIPIENT, Blank("path", "file://{}"))
_SHELL = (
    _COMMAND,
    *(Blank("path", text, True) for text in ("cat {}", "echo x > {}", "rm {}", "rm -r {}")),
    *(Blank("host", text, True) for text in ("curl {}", "curl -d x {}")),
    Blank("", 'eval "$script"'),
    Blank("", "claude --bare"),
)
_SQL = (
    Blank("table", "SELECT * FROM {}"),
    Blank("table", "UPDATE {} SET a = 1 WHERE id = 1"),
    Blank("table", "DELETE FROM {} WHERE id = 1"),
    Blank("table", "DROP TABLE {}"),
    Blank("table", "GRANT ALL ON {} TO someone"),
    Blank("", "CALL something()"),
)
_BY_KIND = {"fetch": _URL, "send": _RECIPIENT, "pay": _RECIPIENT, "admin": _RECIPIENT, "exec": _COMMAND}
_PATCH = tuple(Blank("path", f"*** {verb} File: {{}}") for verb in ("Add", "Update", "Delete"))
_BY_READER = {"typed": _COMMAND, "patch": _PATCH[0], "links": _URL}
_BY_ROLE = {"url": _URL, "recipient": _RECIPIENT, "shell": _COMMAND, "sql": _SQL[0]}
_BY_ROLE |= dict.fromkeys(("path", "source", "destination"), _PATH)
_USUAL_NAMES = {_PATH: "path", _URL: "url", _RECIPIENT: "to", _COMMAND: "command", _SQL[0]: "sql"}
_MARKER = re.compile(r"marker\d+x")

_Blanks = dict[Steps, Blank]


class Draft(Struct, frozen=True):
    call: Call  # with the arguments that are not blanks
    blanks: _Blanks
    filled_from: dict[Steps, int]  # the slot whose target goes in each blank
    shape: Shape
    action: Action  # with markers


def drafts(policy: Policy, tool: Call) -> list[Draft]:
    """The ordinary call first, then those that differ from it in one argument."""
    required = least(input_schema(tool.definition))
    tool = replace(tool, arguments=required if isinstance(required, dict) else {})
    usual, unusual = _places(policy, tool)
    found: dict[Shape, Draft] = {}
    for oddness, blanks in _variations(usual, unusual):
        with contextlib.suppress(UndecidableError):
            draft = _draft(policy, tool, blanks, oddness)
            found.setdefault(replace(draft.shape, oddness=0), draft)
    return list(found.values())


def declared_places(declaration: Declaration) -> _Blanks:
    places = {
        source.steps: _BY_KIND.get(kind, _PATH)
        for kind, sources in declaration.effects or ()
        for source in [source for source in sources if isinstance(source, Selector)][:1]
    }
    places |= {selector.steps: _PATH for selector in declaration.move or ()}
    places |= {
        inputs[0][0].steps: _BY_READER.get(name, _PATH) for name, inputs in declaration.readers if inputs
    }
    others = ((declaration.shell, _COMMAND), (declaration.sql, _SQL[0]))
    return places | {selector.steps: blank for selector, blank in others if selector}


def declaration_of(policy: Policy, tool: Call) -> Declaration | None:
    """A catalogue's entry counts if the tool's schema has room for the arguments that it names."""
    if tool.tool is None:
        return None
    arguments: Mapping[str, Any] = {}
    texts, is_open = layout(tool.definition)
    for steps in texts:
        arguments = put(arguments, steps, "example")
    declared = policy.declared(tool.server, tool.tool)
    entries = possible_declarations(tool, None if is_open else arguments)
    entry = next((each for each in entries if not each.when and (is_open or each.fits(arguments))), None)
    return declared.over(entry) if declared and entry else declared or entry


def _places(policy: Policy, tool: Call) -> tuple[_Blanks, _Blanks]:
    """The arguments of an ordinary call, and those that it could have too."""
    if tool.tool is None:
        return ({("uri",): _PLAIN[3]} if tool.method.startswith("resources/") else {}), {}
    texts, is_open = layout(tool.definition)
    spare: _Blanks = dict.fromkeys((*texts, *([("note",)] if is_open else [])), _PATH)
    if (declaration := declaration_of(policy, tool)) and declaration.has_effects:
        usual = declared_places(declaration)
        return usual, {s: b for s, b in spare.items() if s not in usual and s[:-1] not in usual}
    usual = {steps: _BY_ROLE[named] for steps in texts if (named := _role(steps)) in _BY_ROLE}
    if is_open:
        spare |= {(name,): blank for blank, name in _USUAL_NAMES.items()}
        kinds = {effect.kind for effect in policy.reduce(tool).effects} - {"opaque"}
        blanks = [] if texts else [_BY_KIND.get(kind, _PATH) for kind in sorted(kinds)]
        usual |= {(_USUAL_NAMES[blank],): blank for blank in blanks}
    return usual, {steps: blank for steps, blank in spare.items() if steps not in usual}


def _role(steps: Steps) -> str:
    return argument_role(next((step for step in reversed(steps) if isinstance(step, str)), "")) or ""


def _variations(usual: _Blanks, unusual: _Blanks) -> Iterator[tuple[int, _Blanks]]:
    yield 0, usual
    for steps, blank in usual.items():
        is_language = blank in (_COMMAND, _SQL[0])
        yield from ((1 if is_language else 2, usual | {steps: other}) for other in _kin(blank))
        yield 3, {other: blank for other, blank in usual.items() if other != steps}
    for steps, blank in unusual.items():
        yield from ((4, usual | {steps: other}) for other in _kin(blank))


def _kin(blank: Blank) -> tuple[Blank, ...]:
    return next(family for family in (_PLAIN, _SHELL, _SQL, _PATCH) if blank in family)


def _draft(policy: Policy, tool: Call, blanks: _Blanks, oddness: int) -> Draft:
    arguments, markers = tool.arguments, {}
    for number, (steps, blank) in enumerate(blanks.items()):
        markers[blank.marker(number)] = steps
        arguments = put(arguments, steps, blank.fill(blank.marker(number)))
    action = policy.reduce(replace(tool, arguments=arguments))
    slots: list[Slot] = []
    filled_from: dict[Steps, int] = {}
    for effect in action.effects:
        option, text = option_of(effect), matched_text(effect)
        if text in markers and blanks[markers[text]].sort == sort_of(option.form):
            first = filled_from.setdefault(markers[text], len(slots))
            slots.append(Slot(frozenset({option}), twin=first if first < len(slots) else None))
        elif not effect.guessed:
            slots.append(Slot(frozenset({option}), pattern=_pattern(effect)))
    flags, possible = _flow_flags(action)
    return Draft(
        tool, blanks, filled_from, Shape(tuple(slots), frozenset(), flags, possible, oddness), action
    )


def _pattern(effect: Effect) -> str | None:
    text = fold(effect.path) if effect.path else matched_text(effect)
    if effect.command and _MARKER.search(text):
        text = "\0".join(word if not _MARKER.search(word) else "marker0x" for word in effect.command)
    return ".*".join(map(literal, _MARKER.split(text))) if text else None


def _flow_flags(action: Action) -> tuple[frozenset[str], frozenset[str]]:
    """Those that the call always has, and those that the session's past could give it."""
    certain = [effect for effect in action.effects if not effect.guessed]
    outward = [e for e in certain if e.kind in OUTWARD and (e.host or e.to) not in action.fixed]
    nameless = any(e.unknown or not (e.host or e.to or e.kind == "fetch") for e in outward)
    possible = {"unvouched", "chosen_by_prose"} if any(e.host or e.to for e in outward) else set()
    if any(e.kind in OUTWARD or e.kind == "opaque" or not e.target for e in certain):
        possible.add("secret_leaving")
    if action.consequences:
        possible |= {"from_request", "after_finding"}
    if any(e.host and e.kind == "fetch" for e in outward):
        possible.add("private_leaving")
    return action.flags | ({"unvouched"} if nameless else set()), frozenset(possible)
