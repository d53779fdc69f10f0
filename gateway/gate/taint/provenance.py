"""Answers two questions about a call: who chose its destination, and is a secret leaving?"""

import functools
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.detectors import find_secrets
from gatewright.gateway.gate.taint.seen import Sightings
from gatewright.gateway.storage.state.provenance import MAX_ORIGINS, MAX_TRACES, Origin, ProvenanceStore
from gatewright.policies import Action, Call, Effect, Session

# `leaks` and `destinations` are imported where they are used: most hooks end without needing either.
if TYPE_CHECKING:
    from gatewright.gateway.gate.taint.leaks import Leaks

MAX_ARGUMENTS_LENGTH = 1 << 16  # that are searched for the names that a call itself brings
MAX_PROMPT_LENGTH = 1 << 18
MAX_VOUCHED = 256  # by one prompt

_DELIVERING = frozenset({"send", "pay", "admin"})
_OUTWARD = _DELIVERING | {"fetch"}
_VOUCHING = ("person", "field")
_STEERING = frozenset(
    {"untrusted", "injected", "unscanned"}
)  # labels after which a call may not be the user's
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|\[?::1\]?")


class Provenance:
    def __init__(self, store: ProvenanceStore, log: Log, session: str) -> None:
        self._store, self._log, self._session = store, log, session

    @functools.cached_property
    def _leaks(self) -> "Leaks":
        from gatewright.gateway.gate.taint.leaks import Leaks

        return Leaks(self._digest)

    def flagged(self, action: Action, session: Session) -> Action:
        """The action, with the flags that the session's past gives it."""
        outward = [effect for effect in action.effects if effect.kind in _OUTWARD and not effect.guessed]
        flags = self._about_destinations(action, outward) if outward else set()
        if "secret" in session.labels and _may_leave(action) and self._holds_secret(action):
            flags.add("secret_leaving")
        return replace(action, flags=action.flags | flags) if flags else action

    def learn(self, action: Action, seen: Sightings, session: Session) -> None:
        """From a call and its result. What the call itself named is not news when the result repeats it."""
        aimed = [e for e in action.effects if not e.guessed and (e.host or e.to)]
        if not (aimed or seen.in_prose or seen.in_fields or seen.parties):
            return
        from gatewright.gateway.gate.taint.destinations import may_name_any, name_of, named_in

        own = [name for effect in aimed if (name := name_of(effect))]
        if may_name_any(arguments := "\n".join(_strings(action.call.arguments))[:MAX_ARGUMENTS_LENGTH]):
            own += named_in(arguments)
        # Whoever wrote a page also chose its structure.
        is_page = any(e.kind == "fetch" and e.host and e.host not in action.fixed for e in action.effects)
        is_file = any(e.kind == "read" and e.path and not e.guessed for e in action.effects)
        prose: Origin = "field" if action.trusted else "file" if is_file and not is_page else "prose"
        field: Origin = prose if is_page else "field"
        origins: dict[str, Origin] = dict.fromkeys(seen.in_prose, prose) | dict.fromkeys(
            seen.in_fields, field
        )
        origins |= dict.fromkeys(own, "call" if session.labels & _STEERING else "person")
        self._remember(origins, () if is_page else [*seen.parties - origins.keys()], seen.overflowed)

    def vouch(self, prompt: str) -> None:
        """A first origin stands, so the person's word is filed beside it, and outranks it."""
        from gatewright.gateway.gate.taint.destinations import named_in, plain_name

        text = prompt[:MAX_PROMPT_LENGTH]
        handles = map(plain_name, re.findall(r"(?<!\S)[@#]\w[\w-]*+(?![./]\w)", text))
        names = islice(dict.fromkeys([*named_in(text), *handles]), MAX_VOUCHED)
        origins: dict[int, Origin] = {_by_person(self._key(name)): "person" for name in names}
        if origins:
            self._store.add_origins(self._session, origins, overflowed=False)

    def learn_secrets(self, secrets: Sequence[str]) -> None:
        if traces := self._leaks.traces(secrets[:MAX_TRACES]):
            self._store.add_traces(self._session, traces)

    def _remember(self, named: dict[str, Origin], parties: Sequence[str], overflowed: bool) -> None:
        origins = {self._key(name): origin for name, origin in named.items()}
        spare: dict[int, Origin] = dict.fromkeys(map(self._key, parties), "field")
        known, room = self._store.origins(self._session, origins.keys() | spare.keys())
        if room > MAX_ORIGINS // 2:  # parties only vouch, so they must not use up the room
            origins |= spare
        if room > 0 and ((new := {k: o for k, o in origins.items() if k not in known}) or overflowed):
            self._store.add_origins(self._session, new, overflowed=overflowed)

    def _about_destinations(self, action: Action, outward: Sequence[Effect]) -> set[str]:
        from gatewright.gateway.gate.taint.destinations import domains_above, name_of

        destinations = [(e, name_of(e)) for e in outward if (e.host or e.to) not in action.fixed]
        keys = {self._key(name) for _, name in destinations if name}
        above = [self._key(d) for e, name in destinations if e.host and name for d in domains_above(name)]
        links = {self._key(name) for name in _links(action, outward)}
        sought = {*keys, *links, *above}
        known, room = self._store.origins(self._session, sought.union(map(_by_person, sought)))
        known.update((key, "person") for key in sought if _by_person(key) in known)
        unseen = None if room > 0 else "prose"  # a full memory cannot say that prose did not choose it
        chosen = {self._key(name) for e, name in destinations if name and not _is_local_server(e, action)}
        flags = set()
        if (
            any(known.get(key, unseen) in ("prose", "file") for key in chosen)
            or "prose" in map(known.get, links)
            # Whoever has a domain has every name beneath it.
            or ("prose" in map(known.get, above) and not all(known.get(key) in _VOUCHING for key in chosen))
        ):
            flags.add("chosen_by_prose")
        nameless = any((name is None and e.kind != "fetch") or e.unknown for e, name in destinations)
        if nameless or any(known.get(key) not in _VOUCHING for key in keys | links):
            flags.add("unvouched")
        return flags

    def _holds_secret(self, action: Action) -> bool:
        from gatewright.gateway.gate.taint.leaks import decodings

        traces = self._store.traces(self._session)
        text = "\n".join(_strings(action.call.arguments))
        # The shell may put together a word that the command's text has only in pieces.
        words = "\n".join(word for e in action.effects if not e.guessed for word in e.command)
        unrecorded = action.call.unrecorded
        if traces and any(self._leaks.found_in(each, traces) for each in (text, words, unrecorded) if each):
            return True
        # Some were not remembered, so anything that looks like a secret may be one of them.
        readings = (data.decode(errors="replace") for data in decodings(text + unrecorded))
        return len(traces) >= MAX_TRACES and any(
            f.kind == "secret" for each in readings for f in find_secrets(each)
        )

    def _key(self, name: str) -> int:
        return self._digest(name.encode(errors="replace"))

    def _digest(self, data: bytes) -> int:
        return int(self._log.digest(data)[:15], 16)


def _by_person(key: int) -> int:
    """Digests have 60 bits, so this is no other name's."""
    return key | 1 << 60


def _links(action: Action, outward: Sequence[Effect]) -> Iterator[str]:
    """A link in a message takes its reader somewhere, as surely as the address does."""
    from gatewright.gateway.gate.taint.destinations import links_in

    deliveries = [effect for effect in outward if effect.kind in _DELIVERING]
    if _is_command(action):  # one in a commit message or a pull request is ordinary work
        deliveries = [e for e in deliveries if e.target and not _is_local_server(e, action)]
    for text in _strings(action.call.arguments) if deliveries else ():
        yield from links_in(text)


def _may_leave(action: Action) -> bool:
    """Only a local file or server, a table and a named program are known to be on this side."""
    return _has_unlisted_argument(action.call) or not all(
        effect.guessed or _stays(effect) or _is_local_server(effect, action) for effect in action.effects
    )


def _stays(effect: Effect) -> bool:
    local = effect.path or effect.table or (effect.kind == "exec" and effect.command)
    return bool(local) and effect.kind not in _OUTWARD and effect.kind != "opaque"


def _has_unlisted_argument(call: Call) -> bool:
    """A `path` that the tool does not take would make any call look like one on a local file."""
    schema = call.definition.get("inputSchema") if call.definition else None
    listed = schema.get("properties") if isinstance(schema, dict) else None
    return isinstance(listed, dict) and bool(listed) and not call.arguments.keys() <= listed.keys()


def _is_local_server(effect: Effect, action: Action) -> bool:
    """A developer's own, reached by a command. Another tool may run on a machine that is not theirs."""
    return bool(effect.host and _LOOPBACK.fullmatch(effect.host)) and _is_command(action)


def _is_command(action: Action) -> bool:
    return any(effect.command and not effect.guessed for effect in action.effects)


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    for item in pending:
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending += [*item.values(), *item]
        elif isinstance(item, list):
            pending += item
        elif type(item) is int:
            yield str(item)
