"""The forms that a tool's calls can take, as the solver sees them."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from msgspec import Struct

from gatewright.policies.call import Effect, Kind, TargetKey

Form = TargetKey | Literal["tree", "aimless", "unknown"]

OUTWARD: frozenset[Kind] = frozenset({"fetch", "send", "pay", "admin"})


class Option(NamedTuple):
    """One sort of effect."""

    kind: Kind
    form: Form
    guessed: bool = False


class Slot(Struct, frozen=True):
    """An effect that every call of a shape has."""

    options: frozenset[Option]
    pattern: str | None = None  # that its target is known to match
    twin: int | None = None  # an earlier slot, which has the same target


class Shape(Struct, frozen=True):
    slots: tuple[Slot, ...] = ()
    extras: frozenset[Option] = frozenset()  # any number of these may come too
    flags: frozenset[str] = frozenset()  # that it always has
    possible_flags: frozenset[str] = frozenset()
    oddness: int = 0  # of two that would do, the more ordinary makes the better example


def options(kinds: Collection[Kind], forms: Collection[Form], *, guessed: bool = False) -> frozenset[Option]:
    return frozenset(Option(kind, form, guessed) for kind in kinds for form in forms)


def option_of(effect: Effect) -> Option:
    return Option(effect.kind, _form(effect), effect.guessed)


def matched_text(effect: Effect) -> str:
    """Its target, as patterns see it."""
    if effect.host is not None:
        return f"{effect.host}:{effect.port or ''}"
    return effect.path or effect.to or effect.table or "\0".join(effect.command)


def sort_of(form: Form) -> str:
    return "path" if form == "tree" else form


def _form(effect: Effect) -> Form:
    forms: dict[Form, object] = {
        "unknown": effect.unknown,
        "tree": effect.path and effect.tree,
        "path": effect.path,
        "host": effect.host,
        "to": effect.to,
        "table": effect.table,
        "command": effect.command,
    }
    return next((form for form, value in forms.items() if value), "aimless")
