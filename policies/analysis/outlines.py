"""Outlines: over-approximations of a tool's calls. One may say too much, and never too little."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from gatewright.policies.actions.arguments import CHOOSERS, name_words
from gatewright.policies.actions.client_tools import TOOL_READERS
from gatewright.policies.actions.declaration import Declaration, Source
from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.inference import argument_role, leaves_choice, may_hold_script
from gatewright.policies.actions.reduction import reduce_call
from gatewright.policies.analysis.drafts import declaration_of, drafts
from gatewright.policies.analysis.places import layout
from gatewright.policies.analysis.shapes import (
    OUTWARD,
    Form,
    Option,
    Shape,
    Slot,
    matched_text,
    option_of,
    options,
)
from gatewright.policies.call import KINDS, OWN_FLAGS, Call, Kind
from gatewright.policies.language.clients import possible_declarations
from gatewright.policies.matching.patterns import literal
from gatewright.policies.policy import Policy

_FORMS: tuple[Form, ...] = ("path", "tree", "host", "to", "table", "command", "aimless", "unknown")
_PLAUSIBLE: dict[Form, Iterable[Kind]] = {
    "command": ("exec",),
    "to": ("send", "pay", "admin"),
    "table": set(KINDS) - {"fetch"},
}
_EVERY_EFFECT = frozenset(o for o in options(KINDS, _FORMS) if o.kind in _PLAUSIBLE.get(o.form, KINDS))
_GUESSES = frozenset(
    o._replace(guessed=True) for o in _EVERY_EFFECT if o.form in ("path", "tree", "host", "command")
)
_OF_SCRIPTS = frozenset(option for option in _EVERY_EFFECT if option.kind != "pay")
_OF_READERS = {
    "remove": options(["delete"], ["tree", "unknown"]),
    "patch": options(["read", "write", "delete"], ["path", "tree", "unknown"]),
    "links": options(["fetch"], ["host", "unknown"]) | options(["read"], ["path"]),
    "search": options(["read"], ["path", "tree", "unknown"]),
    "list": options(["read"], ["path", "unknown"]),
    **dict.fromkeys(["typed", "code", *TOOL_READERS], _OF_SCRIPTS),
}
_ARGV = {("args",), ("arguments",), ("argv",)}


def outline(policy: Policy, tool: Call) -> Shape:
    """A declared tool does what is declared. Any other does what its name and its schema suggest."""
    if tool.tool is None:
        return anything()
    if _depends_on_values(policy, tool):
        return anything()
    if (declaration := declaration_of(policy, tool)) and declaration.has_effects:
        return declared(declaration)
    texts, is_open = layout(tool.definition)
    names = {step for steps in texts for step in steps if isinstance(step, str)}
    if is_open or any(_could_add_anything(tool.tool, name) for name in names):
        return inferred(tool)
    kinds = {e.kind for draft in drafts(policy, tool) for e in draft.action.effects if not e.guessed}
    return inferred(tool, kinds)


def _depends_on_values(policy: Policy, tool: Call) -> bool:
    """Whether the catalogue has several declarations, among which the arguments choose."""
    own = policy.declared(tool.server, tool.tool)
    if own and own.has_effects:
        return False
    return len(possible_declarations(tool)) > 1


def _could_add_anything(tool: str, argument: str) -> bool:
    is_script = argument_role(argument) in ("shell", "sql") or may_hold_script(tool, argument)
    return is_script or argument in CHOOSERS or name_words(argument)[-1:] in _ARGV


def anything() -> Shape:
    return _shape((), _EVERY_EFFECT)


def inferred(tool: Call, kinds: Iterable[Kind] | None = None) -> Shape:
    """`kinds` are all that its arguments can add. With none given, they can add anything."""
    action = reduce_call(replace(tool, arguments={}), None)
    instead_of_reading = options(["fetch"], _FORMS) & _EVERY_EFFECT
    slots = [
        Slot(_of_kinds([effect.kind]) | (instead_of_reading if effect.kind == "read" else frozenset()))
        for effect in action.effects
        if effect.kind != "opaque" or not _may_choose(tool)
    ]
    extras = _EVERY_EFFECT if kinds is None else _of_kinds(kinds)
    return _shape(slots, extras)


def _may_choose(tool: Call) -> bool:
    """Whether an argument could name the operation, so that the call is not opaque."""
    return any(leaves_choice(tool, [name]) for name in (*CHOOSERS, "command"))


def declared(declaration: Declaration) -> Shape:
    slots: list[Slot] = []
    extras: set[Option] = set()
    for kind, sources in declaration.effects or ():
        fixed = [slot for source in sources for slot in _fixed(kind, source)]
        if not sources:
            slots.append(Slot(options([kind], ["aimless"])))
        elif all(_fixed(kind, source) for source in sources):
            slots += fixed
        else:  # a selector may find a list
            slots += fixed or [Slot(_selected(kind))]
            extras |= _selected(kind)
    if declaration.move is not None:
        slots += [Slot(options([kind], ["tree", "unknown"])) for kind in ("read", "write", "delete")]
        extras |= options(["read", "write", "delete"], ["tree", "unknown"])
    for name, _ in declaration.readers:  # each gives at least one effect
        slots.append(Slot(_OF_READERS[name]))
        extras |= _OF_READERS[name]
    runs = any(kind == "exec" and sources for kind, sources in declaration.effects or ())
    scripted = bool(runs or declaration.shell or declaration.sql or declaration.argv)
    return _shape(slots, extras | _OF_SCRIPTS if scripted else extras)


def _shape(slots: Iterable[Slot], extras: Iterable[Option]) -> Shape:
    slots = tuple(slots)
    extras = frozenset(extras)
    possible = {"secret_leaving", "secret_at_risk"}
    kinds = {option.kind for option in extras.union(*(slot.options for slot in slots))}
    if not kinds.isdisjoint(OUTWARD):
        possible |= {"chosen_by_prose", "unvouched"}
    if kinds - {"read"}:
        possible |= {*OWN_FLAGS, "from_request", "after_finding", "private_leaving"}
    return Shape(slots, extras | _GUESSES, frozenset(), frozenset(possible))


def _of_kinds(kinds: Iterable[Kind]) -> frozenset[Option]:
    return options([*kinds], _FORMS) & _EVERY_EFFECT


def _selected(kind: Kind) -> frozenset[Option]:
    """What `Effects.target` can make of any text."""
    if kind == "exec":
        return options([kind], ["command", "unknown"])
    if kind == "fetch":
        return options([kind], ["host", "unknown"]) | options(["read"], ["path"])
    return options([kind], ["tree" if kind == "delete" else "path", "host", "unknown"]) | (
        options([kind], ["to"]) & _EVERY_EFFECT
    )


def _fixed(kind: Kind, source: Source) -> list[Slot]:
    """Nothing for a selector, nor for a file, which depends on the server's folders and on links."""
    if not isinstance(source, str):
        return []
    effects = Effects((os.sep,), (), declared=False)
    if not effects.target(kind, source) or any(effect.path for effect in effects.found):
        return []
    return [Slot(frozenset({option_of(e)}), literal(matched_text(e)) or None) for e in effects.found]
