"""Guards against a rug pull: compares a server's tools with their pins, and holds those that changed."""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.storage.state.pins import MAX_PINS, Change, Definition, Pin, Pinboard, PinStore
from gatewright.gateway.system import diagnostics, settings
from gatewright.policies import Action, Call, Policy, Session

if TYPE_CHECKING:
    from gatewright.gateway.gate.signed_tools import Coverage, SignedTools

MAX_NAMED = 8  # tools in one diagnostic

# Where the policy requires a signature, no person can accept these.
NEEDS_SIGNATURE = {
    "unsigned": "the policy requires a signature, and no trusted key has signed it",
    "altered": "the policy requires a signature, and the latest signed manifest does not define it so",
    "older": "the policy requires a signature, and its manifest is older than one that was accepted",
}
GET_SIGNATURE = (
    "Install the server's latest signed version, or have this one signed (`gatewright vet --sign`), "
    "and then run `gatewright manifest add FILE`."
)
REASONS = {
    **NEEDS_SIGNATURE,
    "off-manifest": "its server has a manifest, and no valid signature covers this definition",
    "running": "it changed while its server was running",
    "findings": "it changed, and the new definition does not scan clean",
    "twice": "it is listed twice, with different definitions",
    "schema": "its arguments changed since it was pinned",
    "changed": "it changed since it was pinned",
    # Of instruction files.
    "request": "an agent wrote it after a stranger's request",
    "commit": "someone else's commit changed it",
    "download": "it changed while an agent's command downloaded or installed something",
    "plugin": "it belongs to a plugin, and changed in place",
    "unattributed": "it changed, and git could not say who changed it",
    "again": "it has gone back to a version that was held",
}
_NOTICES = {
    "hold": "held tools that changed. See `gatewright tools diff`, then `gatewright tools accept`",
    "unsigned": f"held tools that are not signed. See `gatewright tools diff`. {GET_SIGNATURE}",
    "observe": "tools changed, and a policy that enforces would hold them. See `gatewright tools diff`",
    "repin": "re-pinned tools whose wording changed between starts, and scans clean",
    "shadow": "tools have names like those of another server's. See `gatewright tools list`",
    "full": f"withheld tools past the {MAX_PINS:,} that can be pinned. Run the server under another --name",
}

_NOTHING = Definition("", "{}")  # the pin of a tool whose first sight is not trusted

_News = dict[str, list[str]]  # for each notice, the tools that it is about


class _Listed(Struct, frozen=True):
    """A tool as one page of a listing defines it."""

    definitions: tuple[Definition, ...]  # more than one if the name is listed twice, differently
    suspicion: str | None  # if this is a change, why it cannot be re-pinned

    @property
    def digests(self) -> list[str]:
        return [definition.digest for definition in self.definitions]


class Pins:
    def __init__(self, store: PinStore, log: Log, session: str, server: str, *, relays: bool = False) -> None:
        self._store = store
        self._log = log
        self._session = session
        self._server = server
        self._agreed: dict[str, str] = {}  # the digest of each tool that this process has let through
        self._disputed: dict[str, _Listed] = {}  # the other tools that it has seen
        self._kept_back: set[str] = set()  # the held tools that the client's listing lacks
        self._running = False  # the first listing, with all its pages, is over
        self._relays = relays
        self._signed_tools: SignedTools | None = None
        self._compared_with: Coverage | None = None  # by which the disputed tools were last judged

    def review(self, policy: Policy, tools: Sequence[Passage]) -> Collection[str]:
        """Compares one page of a listing with the pins. Returns the names to keep from the client."""
        masked_names: dict[str, str] = {}
        passages: dict[str, list[Passage]] = {}
        for passage in tools:
            if passage.defines and passage.defines.tool:
                tool = mask_name(passage.defines.tool)
                masked_names[passage.defines.tool] = tool
                passages.setdefault(tool, []).append(passage)
        # Pages hold different names, so one that comes again belongs to a later listing.
        if any(map(self._has_seen, passages)):
            self._running = True
        self._follow_manifest(policy)
        self._reconcile(policy, {tool: self._read(policy, same) for tool, same in passages.items()})
        if not policy.holds_tools:
            return ()
        self._kept_back -= passages.keys()
        self._kept_back |= passages.keys() & self._disputed.keys()
        return {name for name, tool in masked_names.items() if tool not in self._agreed}

    @property
    def awaits_acceptance(self) -> bool:
        return bool(self._kept_back)

    def any_released(self, policy: Policy) -> bool:
        """Whether a tool that was kept from the client is no longer held. Read the session first."""
        self._follow_manifest(policy)
        held = self._store.held(self._server) if policy.holds_tools else {}
        released = self._kept_back - held.keys()
        self._kept_back -= released
        return bool(released)

    def exist(self) -> bool:
        """Whether the server has been listed before, so that a tool of it could be held."""
        return self._store.has_pins(self._server)

    def obstacle(self, policy: Policy, call: Call) -> Refusal | None:
        """Refuses a call to a held tool. Run it on every call, after the session has been read."""
        if call.tool is None:
            return None
        if self._agreed or self._disputed:
            self._running = True
        if not policy.holds_tools:
            return None
        coverage = self._follow_manifest(policy)
        held = self._store.held(self._server)
        if not held and not self._disputed and coverage is None:
            return None
        tool = mask_name(call.tool)
        if tool in self._disputed and tool not in held:
            # It was accepted, or else only some other process's server has changed back.
            self._reconcile(policy, {tool: self._disputed[tool]})
            held = self._store.held(self._server)
        # An unsigned version that runs elsewhere is no reason to refuse the signed one here.
        is_signed_here = tool in self._agreed and self._was_signed(policy, tool, self._agreed[tool])
        if tool in held and not (is_signed_here and held[tool] in NEEDS_SIGNATURE):
            return _refusal(f"{self._server}/{tool}", held[tool])
        if coverage and coverage.required and not self._is_signed(policy, coverage, tool):
            return _refusal(f"{self._server}/{tool}", coverage.fault)
        return None

    def is_vetted(self, name: str) -> bool:
        """Whether `vet` admitted the tool's current definition."""
        tool = mask_name(name)
        digests = self._current_digests(tool)
        if not digests:
            return False
        return self._store.admitted(self._server).issuperset((tool, digest) for digest in digests)

    def pinned(self, tool: str) -> Mapping[str, Any] | None:
        """The tool's pinned definition, with its secrets masked."""
        pin = self._store.find(self._server, mask_name(tool))
        if pin is None or not pin.definition.text:
            return None
        definition: Mapping[str, Any] = json.loads(pin.definition.text)
        return definition

    def _coverage(self, policy: Policy) -> "Coverage | None":
        signers = policy.signers(self._server) if self._relays else None
        if signers is None:
            return None
        if self._signed_tools is None:
            from gatewright.gateway.gate.signed_tools import SignedTools  # slow to import

            self._signed_tools = SignedTools(settings.home_path(), self._log, self._server)
        return self._signed_tools.coverage(signers)

    def _follow_manifest(self, policy: Policy) -> "Coverage | None":
        """Judges the disputed tools again, if the manifest or the policy's signers have changed."""
        coverage = self._coverage(policy)
        if self._disputed and coverage != self._compared_with:
            self._reconcile(policy, dict(self._disputed))
        self._compared_with = coverage
        return coverage

    def _is_signed(self, policy: Policy, coverage: "Coverage", tool: str) -> bool:
        """A client may call a tool that it never had listed, or that was listed under a laxer policy."""
        if tool in self._agreed:
            return self._was_signed(policy, tool, self._agreed[tool])
        digests = self._current_digests(tool)
        return coverage.covers(tool, digests) if digests else tool in coverage.digests

    def _was_signed(self, policy: Policy, tool: str, digest: str) -> bool:
        signers = policy.signers(self._server)
        return bool(signers and self._signed_tools and self._signed_tools.was_signed(signers, tool, digest))

    def _current_digests(self, tool: str) -> list[str]:
        """Those that this process saw listed. If the client has asked for no listing, that of the pin."""
        if tool in self._disputed:
            return self._disputed[tool].digests
        if tool in self._agreed:
            return [self._agreed[tool]]
        if self._agreed or self._disputed:
            return []
        pin = self._store.find(self._server, tool)
        if pin is None or pin.held:
            return []
        return [pin.definition.digest]

    def _has_seen(self, tool: str) -> bool:
        return tool in self._agreed or tool in self._disputed

    def _read(self, policy: Policy, passages: Sequence[Passage]) -> _Listed:
        from gatewright.gateway.gate.definitions import canonical  # slow to import, and a hook pins nothing

        definitions = tuple(dict.fromkeys(canonical(p.body, self._log.digest) for p in passages))
        suspicion = None
        if len(definitions) > 1:
            suspicion = "twice"
        elif any(_has_findings(policy, passage) for passage in passages):
            suspicion = "findings"
        elif self._running:
            suspicion = "running"
        return _Listed(definitions, suspicion)

    def _reconcile(self, policy: Policy, tools: Mapping[str, _Listed]) -> None:
        """Pins the new tools, and re-pins or holds those that changed.

        If this fails, the tools stay disputed, and each call to one tries again.
        """
        agreed_before = {tool: self._agreed.pop(tool) for tool in tools if tool in self._agreed}
        self._disputed.update(tools)
        news: _News = {}
        agreeing = []
        unpinned = []
        coverage = self._coverage(policy)
        with self._store.board(self._server) as board:
            for tool, listed in tools.items():
                pin = board.get(tool) or self._pin(
                    board, tool, _NOTHING if coverage else listed.definitions[0], news
                )
                # What another process's server did is no reason to hold a tool that has not changed here.
                is_unchanged = listed.digests == [agreed_before.get(tool)]
                if is_unchanged and coverage and coverage.required:
                    is_unchanged = self._was_signed(policy, tool, agreed_before[tool])
                if pin is None:
                    unpinned.append(tool)
                elif is_unchanged or self._compare(policy, board, pin, listed, coverage, news):
                    agreeing.append(tool)

        for tool in agreeing:
            self._agreed[tool] = tools[tool].definitions[0].digest
        for tool in agreeing + unpinned:
            del self._disputed[tool]
        for notice, names in news.items():
            diagnostics.warn(_NOTICES[notice], server=self._server, tools=_abridged(names))

    def _pin(self, board: Pinboard, tool: str, definition: Definition, news: _News) -> Pin | None:
        """Pins a tool on first use. Returns None if the server has too many pins."""
        if board.is_full:
            news.setdefault("full", []).append(tool)
            return None
        from gatewright.gateway.gate.definitions import likeness

        pin = Pin(self._server, tool, likeness(tool), definition, board.now)
        namesakes = board.namesakes(pin)
        if namesakes:
            self._record("shadow", pin, shadows=namesakes)
            news.setdefault("shadow", []).append(f"{tool} (shadows {namesakes[0]})")
        board.put(pin)
        return pin

    def _compare(
        self,
        policy: Policy,
        board: Pinboard,
        pin: Pin,
        listed: _Listed,
        coverage: "Coverage | None",
        news: _News,
    ) -> bool:
        """Updates the pin, with a receipt before each change. Returns whether the tool now matches it."""
        changed = [each for each in listed.definitions if each.digest != pin.definition.digest]
        suspicion = listed.suspicion
        if coverage and not coverage.covers(pin.tool, listed.digests):
            suspicion = "off-manifest"
            if coverage.required:  # then a pin counts for nothing
                suspicion = coverage.fault
                changed = changed or [pin.definition]
        elif coverage and changed:
            self._record(
                "signed", pin, listed=changed[0].digest, manifest=coverage.manifest, policy=policy.digest
            )
            board.repin(pin, changed[0])
            return True
        if not changed:
            if pin.held:
                self._record("restore", pin)
                board.put(replace(pin, held=None))
            return True
        new = changed[0]
        from gatewright.gateway.gate.definitions import changes_arguments

        if suspicion is None and changes_arguments(pin.definition, new):
            suspicion = "schema"  # a new argument is a new way for data to leave, however it is worded
        if pin.held is None and suspicion is None and policy.repins_tools:
            self._record("repin", pin, listed=new.digest, policy=policy.digest)
            board.repin(pin, new)
            news.setdefault("repin", []).append(pin.tool)
            return True
        because = suspicion or "changed"
        if _is_new_hold(pin.held, new, because):
            enforced = policy.holds_tools
            self._record(
                "hold", pin, listed=new.digest, because=because, enforced=enforced, policy=policy.digest
            )
            board.put(replace(pin, held=Change(new, because)))
        notice = "unsigned" if because in NEEDS_SIGNATURE else "hold"
        news.setdefault(notice if policy.holds_tools else "observe", []).append(pin.tool)
        return False

    def _record(self, event: str, pin: Pin, **details: object) -> None:
        self._log.append("pin", {**receipt_fields(event, pin), "session": self._session, **details})


def receipt_fields(event: str, pin: Pin) -> dict[str, object]:
    return {"event": event, "server": pin.server, "tool": pin.tool, "pinned": pin.definition.digest}


def _is_new_hold(held: Change | None, new: Definition, because: str) -> bool:
    """The first reason stands, unless a signature is at stake: that decides who can lift the hold."""
    if held is None or held.definition.digest != new.digest:
        return True
    return held.because != because and (because in NEEDS_SIGNATURE or held.because in NEEDS_SIGNATURE)


def _has_findings(policy: Policy, passage: Passage) -> bool:
    """Whether a definition has findings that the policy neither ignores nor exempts."""
    if not passage.marks or passage.defines is None:
        return False
    handlings = policy.treat(Action(passage.defines, ()), Session(), passage.marks)
    return any(handling.intended != "exempt" for handling in handlings.values())


def _abridged(tools: Sequence[str]) -> str:
    text = ", ".join(tools[:MAX_NAMED])
    if len(tools) > MAX_NAMED:
        text += f" and {len(tools) - MAX_NAMED} more"
    return text


def _refusal(name: str, because: str) -> Refusal:
    word = shlex.quote(name)
    if name.startswith("-"):
        word = f"-- {word}"
    way_out = (
        f"The user can read the change with `gatewright tools diff {word}`, "
        f"and allow it with `gatewright tools accept {word}`."
    )
    if because in NEEDS_SIGNATURE:
        way_out = f"Tell the user: {GET_SIGNATURE}"
    return Refusal(
        ("gatewright/held-tool",),
        "Gatewright refused this call, and it did not run.\n"
        f"Rule gatewright/held-tool: The tool is held, because {REASONS[because]}.\n"
        f"Do not work around it. {way_out}",
    )
