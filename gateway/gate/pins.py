"""Compares the tools that a server lists with their pins, and holds those that changed."""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.storage.state.pins import MAX_PINS, Change, Definition, Pin, Pinboard, PinStore
from gatewright.gateway.system import diagnostics
from gatewright.policies import Action, Call, Policy, Session

MAX_NAMED = 8  # tools in one diagnostic

REASONS = {
    "running": "it changed while its server was running",
    "findings": "it changed, and the new definition does not scan clean",
    "twice": "it is listed twice, with different definitions",
    "changed": "it changed since it was pinned",
}
_NOTICES = {
    "hold": "held tools that changed. See `gatewright tools diff`, then `gatewright tools accept`",
    "observe": "tools changed, and a policy that enforces would hold them. See `gatewright tools diff`",
    "repin": "re-pinned tools that changed between starts and scan clean",
    "shadow": "tools have names like those of another server's. See `gatewright tools list`",
    "full": f"withheld tools past the {MAX_PINS:,} that can be pinned. Run the server under another --name",
}

_News = dict[str, list[str]]  # for each notice, the tools that it is about


class _Sighting(Struct, frozen=True):
    """What one page of a listing says under one name."""

    definitions: tuple[Definition, ...]  # more than one if the name is listed twice, differently
    suspicion: str | None  # if this is a change, why it cannot be re-pinned


class Pins:
    def __init__(self, store: PinStore, log: Log, session: str, server: str) -> None:
        self._store, self._log, self._session, self._server = store, log, session, server
        self._agreed: dict[str, str] = {}  # the digest of each tool that this process has let through
        self._disputed: dict[str, _Sighting] = {}  # the other tools that it has seen
        self._running = False  # the first listing, with all its pages, is over

    def review(self, policy: Policy, tools: Sequence[Passage]) -> Collection[str]:
        """One page of a listing: `defines.tool`, `body`, `marks`. The names to keep from the client."""
        names = {p.defines.tool: mask_name(p.defines.tool) for p in tools if p.defines and p.defines.tool}
        listed: dict[str, list[Passage]] = {}
        for passage in tools:
            if passage.defines and passage.defines.tool:
                listed.setdefault(names[passage.defines.tool], []).append(passage)
        # Pages hold different names, so one that comes again belongs to a later listing.
        self._running = self._running or any(map(self._has_seen, listed))
        self._settle(policy, {tool: self._sighting(policy, same) for tool, same in listed.items()})
        if not policy.holds_tools:
            return ()
        return {name for name, tool in names.items() if tool not in self._agreed}

    def obstacle(self, policy: Policy, call: Call) -> Refusal | None:
        """Runs on every call, after the session has been read."""
        if call.tool is None:
            return None
        if not self._running and (self._agreed or self._disputed):
            self._running = True
        if not policy.holds_tools or not ((held := self._store.held(self._server)) or self._disputed):
            return None
        if (tool := mask_name(call.tool)) in self._disputed and tool not in held:
            # It was accepted, or else only some other process's server has changed back.
            self._settle(policy, {tool: self._disputed[tool]})
            held = self._store.held(self._server)
        return _refusal(f"{self._server}/{tool}", held[tool]) if tool in held else None

    def is_vetted(self, name: str) -> bool:
        """By what this process saw listed. If the client did not ask it for a listing, by the pin."""
        if (tool := mask_name(name)) in self._disputed:
            digests = [definition.digest for definition in self._disputed[tool].definitions]
        elif tool in self._agreed:
            digests = [self._agreed[tool]]
        elif self._agreed or self._disputed or not (pin := self._store.find(self._server, tool)) or pin.held:
            return False
        else:
            digests = [pin.definition.digest]
        return self._store.admitted(self._server).issuperset((tool, digest) for digest in digests)

    def pinned(self, tool: str) -> Mapping[str, Any] | None:
        """The definition as it is kept, masked."""
        pin = self._store.find(self._server, mask_name(tool))
        return json.loads(pin.definition.text) if pin and pin.definition.text else None

    def _has_seen(self, tool: str) -> bool:
        return tool in self._agreed or tool in self._disputed

    def _sighting(self, policy: Policy, passages: Sequence[Passage]) -> _Sighting:
        from gatewright.gateway.gate.definitions import canonical  # slow to import, and a hook pins nothing

        definitions = tuple(dict.fromkeys(canonical(p.body, self._log.digest) for p in passages))
        suspicions = {
            "twice": len(definitions) > 1,
            "findings": any(_has_findings(policy, passage) for passage in passages),
            "running": self._running,
        }
        return _Sighting(definitions, next((name for name, holds in suspicions.items() if holds), None))

    def _settle(self, policy: Policy, sightings: Mapping[str, _Sighting]) -> None:
        """If this fails, the tools stay disputed, and each call to one tries again."""
        agreed = {tool: self._agreed.pop(tool) for tool in sightings if tool in self._agreed}
        self._disputed.update(sightings)
        news: _News = {}
        verdicts: dict[str, bool | None] = {}
        with self._store.board(self._server) as board:
            for tool, sighting in sightings.items():
                if (pin := board.get(tool) or self._pin(board, tool, sighting, news)) is None:
                    verdicts[tool] = None
                elif [agreed.get(tool)] == [definition.digest for definition in sighting.definitions]:
                    verdicts[tool] = True  # whatever another process's server did, this one has not changed
                else:
                    verdicts[tool] = self._compare(policy, board, pin, sighting, news)
        for tool, verdict in verdicts.items():
            if verdict:
                self._agreed[tool] = sightings[tool].definitions[0].digest
            if verdict is not False:
                del self._disputed[tool]
        for notice, tools in news.items():
            more = f" and {len(tools) - MAX_NAMED} more" if len(tools) > MAX_NAMED else ""
            diagnostics.warn(_NOTICES[notice], server=self._server, tools=", ".join(tools[:MAX_NAMED]) + more)

    def _pin(self, board: Pinboard, tool: str, sighting: _Sighting, news: _News) -> Pin | None:
        if board.is_full:
            news.setdefault("full", []).append(tool)
            return None
        from gatewright.gateway.gate.definitions import likeness

        pin = Pin(self._server, tool, likeness(tool), sighting.definitions[0], board.now)
        if namesakes := board.namesakes(pin):
            self._record("shadow", pin, shadows=namesakes)
            news.setdefault("shadow", []).append(f"{tool} (shadows {namesakes[0]})")
        board.put(pin)
        return pin

    def _compare(self, policy: Policy, board: Pinboard, pin: Pin, sighting: _Sighting, news: _News) -> bool:
        """Bring the pin up to date, each receipt before its change. Says whether the two now agree."""
        new = next((d for d in sighting.definitions if d.digest != pin.definition.digest), None)
        if new is None:
            if pin.held:
                self._record("restore", pin)
                board.put(replace(pin, held=None))
            return True
        if pin.held is None and sighting.suspicion is None and policy.repins_tools:
            self._record("repin", pin, listed=new.digest, policy=policy.digest)
            board.repin(pin, new)
            news.setdefault("repin", []).append(pin.tool)
            return True
        if pin.held is None or pin.held.definition.digest != new.digest:
            because, enforced = sighting.suspicion or "changed", policy.holds_tools
            self._record(
                "hold", pin, listed=new.digest, because=because, enforced=enforced, policy=policy.digest
            )
            board.put(replace(pin, held=Change(new, because)))
        news.setdefault("hold" if policy.holds_tools else "observe", []).append(pin.tool)
        return False

    def _record(self, event: str, pin: Pin, **details: object) -> None:
        self._log.append("pin", {**receipt_fields(event, pin), "session": self._session, **details})


def receipt_fields(event: str, pin: Pin) -> dict[str, object]:
    return {"event": event, "server": pin.server, "tool": pin.tool, "pinned": pin.definition.digest}


def _has_findings(policy: Policy, passage: Passage) -> bool:
    """Those that the policy ignores or exempts do not count."""
    if not passage.marks or passage.defines is None:
        return False
    handlings = policy.treat(Action(passage.defines, ()), Session(), passage.marks)
    return any(handling.intended != "exempt" for handling in handlings.values())


def _refusal(name: str, because: str) -> Refusal:
    word = f"{'-- ' if name.startswith('-') else ''}{shlex.quote(name)}"
    return Refusal(
        ("gatewright/held-tool",),
        "Gatewright refused this call, and it did not run.\n"
        f"Rule gatewright/held-tool: The tool is held, because {REASONS[because]}.\n"
        f"Do not work around it. The user can read the change with `gatewright tools diff {word}`, "
        f"and allow it with `gatewright tools accept {word}`.",
    )
