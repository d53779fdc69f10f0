"""Works out a recorded call's effects under another policy.

That policy may declare the tool differently, so the call is reduced again. But only the receipt knows the
disk as it was, and the arguments that are now masked. So where the two agree, the receipt's effects are kept.
"""

import functools
import os
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.workbench.history import Recorded, RecordedEffect
from gatewright.gateway.workbench.masked_arguments import STAND_IN, MaskedArguments, is_gone
from gatewright.policies import (
    KINDS,
    TAINT_FLAGS,
    Action,
    Declaration,
    Effect,
    Kind,
    Patterns,
    Policy,
    Selector,
    argument_role,
    catalogued_tool,
    url_addresses,
)

FLOW_FLAGS = frozenset({*TAINT_FLAGS, "unvetted"})

_NOWHERE = f"/{STAND_IN}"  # stands for a server's folders where they were not recorded


class Reanalysis(Struct, frozen=True):
    action: Action  # with the effects that are certain, and the recorded flow flags
    gaps: MaskedArguments
    lost: frozenset[Kind] = frozenset()  # it may have further effects of these kinds, on any target
    as_recorded: bool = True


class Reanalyzer:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._declarations = policy, policy.loaded.whole.tools
        self._tools = Patterns((regex, index) for index, (regex, _) in enumerate(self._declarations))
        self.declared = functools.lru_cache(maxsize=1024)(self._find)

    def read(self, recorded: Recorded) -> Reanalysis:
        """Reduces a recorded call again. Raises `UndecidableError` as `Policy.reduce` does."""
        gaps, then = MaskedArguments(recorded.call.arguments), recorded.decided.action
        call = replace(recorded.call, arguments=gaps.filled, folders=recorded.call.folders or (_NOWHERE,))
        effects = [_effect(effect) for effect in then.effects]
        fresh = self._policy.reduce(call)
        declared = self.declared(call.server, call.tool)
        known = declared or catalogued_tool(call)
        is_whole = not _reads_gaps(known, gaps)
        if is_whole and then.more_effects:
            stands = False
        elif not is_whole:
            stands = declared is None or _could_give(declared, fresh.effects, effects)
        elif not (stands := _agree(fresh.effects, effects)):
            # The tool may not have been listed yet, or a long value may have been a URL or a path.
            bare = replace(call, definition=None, listing=frozenset())
            unlisted = call.definition and self._policy.reduce(bare).effects
            stands = declared is None and (bool(gaps) or _agree(unlisted or (), effects))
        stands = stands or (recorded.decided.policy == self._policy.digest and not then.more_effects)

        flags = recorded.decided.named("flag")
        if stands:
            found, flags = _merged(effects, fresh.effects), flags - {"unscanned"}
        else:
            found, flags = list(fresh.effects), flags & FLOW_FLAGS | fresh.flags
        lost = {effect.kind for effect in found if _is_lost(effect) and not effect.guessed}
        if not is_whole and (then.more_effects or not stands):
            lost |= _possible_kinds(known)
            is_script = not stands and declared is not None and bool(declared.shell or declared.sql)
            found = [e for e in found if (e.target and not (is_script and _is_lost(e)))]
        # Of an effect whose target is lost, the kind is left.
        kept = (Effect(e.kind) if _is_lost(e) else e for e in found if not (e.guessed and _is_lost(e)))
        certain = tuple(dict.fromkeys(kept))
        action = replace(fresh, call=replace(call, arguments=gaps.blanked()), effects=certain, flags=flags)
        return Reanalysis(action, gaps, frozenset(lost), stands or (is_whole and bool(then.more_effects)))

    def _find(self, server: str, tool: str | None) -> Declaration | None:
        """The policy's own declaration, if it says what the tool does."""
        found = self._tools.match(f"{server}/{tool}") if tool is not None else ()
        declaration = self._declarations[min(found)][1] if found else None
        return declaration if declaration and declaration.has_effects else None


def _effect(recorded: RecordedEffect) -> Effect:
    addresses = url_addresses(recorded.url) if recorded.url else []
    return Effect(
        recorded.kind,
        recorded.path,
        recorded.aliases,
        recorded.tree or (recorded.kind == "delete" and recorded.path is not None),
        recorded.host,
        next((address.port for address in addresses if address.host == recorded.host), None),
        recorded.url,
        recorded.to,
        tuple(recorded.command.split()),
        recorded.table,
        recorded.unknown,
        recorded.guessed,
    )


def _is_lost(effect: Effect) -> bool:
    """A URL's host, and a command's first two words, may have outlived a secret that came after them."""
    if effect.guessed and effect.path:  # `**/.env` can be told without knowing the folder
        return is_gone(effect.path.removeprefix(_NOWHERE))
    return is_gone(effect.path or effect.host or effect.to or effect.table or " ".join(effect.command[:2]))


def _reads_gaps(declaration: Declaration | None, gaps: MaskedArguments) -> bool:
    if not gaps:
        return False
    if declaration is None or not declaration.has_effects:
        names = [next((key for key in reversed(p) if isinstance(key, str)), None) for p in gaps.places]
        return any(name is None or argument_role(name) not in (None, "content") for name in names)
    if any(not inputs for _, inputs in declaration.readers):  # such a reader looks at any argument
        return True
    sources = [source for _, group in declaration.effects or () for source in group]
    sources += [selector for _, inputs in declaration.readers for group in inputs for selector in group]
    named = [*sources, *(declaration.move or ()), declaration.shell, declaration.sql, declaration.folder]
    return gaps.under(source for source in named if isinstance(source, Selector))


def _could_give(declaration: Declaration, fresh: Sequence[Effect], recorded: Sequence[Effect]) -> bool:
    """Whether the recorded effects are of the sort that this declaration makes of what is gone."""
    if declaration.shell or declaration.sql:
        return any(effect.command if declaration.shell else effect.table for effect in recorded)
    known = _kinds_and_targets(effect for effect in fresh if not (_is_lost(effect) or effect.unknown))
    others = {kind for kind, target in _kinds_and_targets(recorded) - known if target}
    return known <= _kinds_and_targets(recorded) and others == {
        kind for kind, _ in _kinds_and_targets(fresh) - known
    }


def _possible_kinds(declaration: Declaration | None) -> set[Kind]:
    if declaration is None or declaration.shell or declaration.sql or declaration.move or declaration.readers:
        return set(KINDS)
    return {kind for kind, _ in declaration.effects or ()}


def _agree(fresh: Sequence[Effect], recorded: Sequence[Effect]) -> bool:
    """Whether the two differ by no more than a change on the disk would explain."""
    if (now := _kinds_and_targets(fresh)) == (then := _kinds_and_targets(recorded)):
        return True
    if {(kind, bool(name)) for kind, name in now} != {(kind, bool(name)) for kind, name in then}:
        return False
    if {each for each in now if each[1][:1] != "/"} != {each for each in then if each[1][:1] != "/"}:
        return False
    # A script's wildcards find other files today, and with no folders, `.` has no name.
    if any(effect.command or effect.path == _NOWHERE for effect in fresh):
        return True
    return _named_in(fresh, recorded) and _named_in(recorded, fresh)


def _kinds_and_targets(effects: Iterable[Effect]) -> set[tuple[Kind, str]]:
    return {
        (e.kind, e.path or e.host or e.to or e.table or "".join(e.command[:1]))
        for e in effects
        if not e.guessed
    }


def _named_in(effects: Sequence[Effect], others: Sequence[Effect]) -> bool:
    known = {name for other in others if not other.guessed for name in _names(other)}
    return all(_names(effect) & known for effect in effects if effect.path and not effect.guessed)


def _names(effect: Effect) -> set[tuple[Kind, str]]:
    return {(effect.kind, os.path.basename(path)) for path in (effect.path, *effect.aliases) if path}


def _merged(recorded: Sequence[Effect], fresh: Sequence[Effect]) -> list[Effect]:
    """A receipt leaves out the guesses that no rule caught, and runs a command's words together."""
    commands = {tuple(" ".join(e.command).split()): e.command for e in fresh if e.command}
    exact = [replace(e, command=commands.get(e.command, e.command)) if e.command else e for e in recorded]
    return list(dict.fromkeys([*exact, *(effect for effect in fresh if effect.guessed)]))
