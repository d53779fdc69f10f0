"""Takes one hook event through the gate."""

import importlib
import re
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import cast

from msgspec.structs import replace

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks import cursor, events, managed, results, unread
from gatewright.gateway.doors.hooks.answered import Answered
from gatewright.gateway.doors.hooks.conversation import CONTINUING, Sessions, place_of
from gatewright.gateway.doors.hooks.endings import Endings
from gatewright.gateway.doors.hooks.events import Client, Object, Stage, Use
from gatewright.gateway.doors.hooks.heard import note_heard
from gatewright.gateway.doors.hooks.open_calls import OpenCall, OpenCalls
from gatewright.gateway.doors.hooks.options import Options
from gatewright.gateway.doors.hooks.sender import SHARING
from gatewright.gateway.gate import Gate, Ruling, cause_of, wording
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.approvals import Approval
from gatewright.gateway.storage.state.conversations import Conversation
from gatewright.gateway.storage.wrapped_servers import Marks
from gatewright.gateway.system import confined, identity, settings
from gatewright.policies import Action, Call, Session, UndecidableError

_ONE_AT_A_TIME = ("claude-code", "gemini")  # conversations in a process


class Host:
    """The process that handles an event. This one has no other to look after."""

    def __init__(self, afterwards: ExitStack) -> None:
        self.afterwards = afterwards  # closed once the client has its answer

    def policy(self, reference: str | None, folders: tuple[str, ...]) -> LivePolicy:
        return LivePolicy(reference, settings.make_home(), folders)

    def commit(self) -> None:
        """From here on the event leaves a record, and must not be tried again."""

    def aside(self) -> AbstractContextManager[None]:
        """Around a slow scan."""
        return nullcontext()


def handle(options: Options, sessions: Sessions, stage: Stage, event: Object, host: Host) -> Object:
    """The client's answer. No objection is `{}`, since `allow` would skip the client's own questions."""
    home = settings.make_home()
    if not confined.has_confined_client():  # that would say nothing about the hooks that are installed
        note_heard(home, sessions.client)
        if managed.stands_down(home, options, sessions):
            return {}
    if sessions.client == "cursor" != options.client and cursor.has_own_hook():
        return {}
    try:
        policy = host.policy(options.policy, events.working_folders(event))
        gates = host.afterwards.enter_context(Gates(policy, long_lived=False))
        door = _Door(sessions, gates, host)
        if sessions.client not in SHARING or "timestamp" not in event:
            return door.handle(stage, event)
        answered = Answered(home, gates.log, options, event)
        if answered.by_another_hook():
            return {}
        answer = door.handle(stage, event)
        answered.record()
        return answer
    except (LogError, StateError, UndecidableError) as error:
        raise UsageError(cause_of(error)) from None


class _Door:
    def __init__(self, sessions: Sessions, gates: Gates, host: Host) -> None:
        self._host = host
        self._home = settings.home_path()
        self._sessions = sessions
        self._client = _client_module(sessions.client)
        self._gates = gates
        self._session = mask_name(sessions.own)
        self._marks = Marks(self._home, mask_name(sessions.process))
        self._calls = OpenCalls(self._home, gates.log, self._session)
        self._endings = Endings(self._home, sessions, gates)

    def handle(self, stage: Stage, event: Object) -> Object:
        if stage == "end":
            return self._endings.answer(event, self._host.aside)
        gate = self._gate(self._sessions.client)
        if self._sessions.own != self._sessions.process:
            gate.join(self._conversation(stage, event))
        if stage in ("start", "prompt"):
            gate.instructions.check_loaded(events.working_folders(event), with_plugins=stage == "start")
        if stage == "start":
            self._endings.note_start(event)
            return {}
        if stage == "prompt":
            gate.vouch(self._client.prompt(event), events.working_folders(event))
            return {}
        if stage == "before":
            unread.collect(self._home, self._sessions.own, lambda tool: gate.note_unread(mask_name(tool)))
        use = self._client.use(event)
        if use is None:
            return {}
        if stage == "before":
            return self._before(use, event)
        return self._after(use, event)

    def _conversation(self, stage: Stage, event: Object) -> Conversation:
        client = self._sessions.client
        # OpenClaw's chats share one folder, and each keeps its name when it is cleared.
        place = (
            self._session
            if client == "openclaw"
            else [client, event.get("cwd"), event.get("workspace_roots")]
        )
        is_subagent = bool(event.get("agent_id"))
        return Conversation(
            self._session,
            mask_name(self._sessions.process),
            place_of(self._gates.log, place),
            is_sole=client in _ONE_AT_A_TIME and stage in ("start", "prompt") and not is_subagent,
            is_continuation=is_subagent or (stage == "start" and event.get("source") in CONTINUING),
        )

    def _before(self, use: Use, event: Object) -> Object:
        if self._is_wrapped(use):
            self._calls.open(use, OpenCall(use.server))
            return {}
        gate = self._gate(use.server)
        if not gate.believes_client:
            use = use._replace(client_asks=False)
        self._host.commit()
        ruling = gate.decide(_call(use), client_asks=use.client_asks, hiding=use.hiding)
        approval = None
        if use.client_asks and ruling.approval and ruling.approvers is None:
            approval = gate.find_approval(ruling.approval)
        if not ruling.allowed and approval is None:
            return self._client.objection(event, "deny", ruling.explanation)

        if ruling.action and _starts_a_gateway(ruling.action):
            self._marks.doubt()
        if ruling.action and not use.shows_result and _fetches(ruling.action):
            gate.note_unread(mask_name(use.tool))
        self._calls.open(use, OpenCall(use.server, ruling.receipt, ruling.approval, ruling.began))
        if approval is None:
            return {}
        gate.hand_over(approval)
        return self._client.objection(event, "ask", self._question(ruling, approval))

    def _question(self, ruling: Ruling, approval: Approval) -> str:
        # A client's prompt grants this one call, so what a wider grant would cover is left out.
        question = re.sub(r"\nAllowing it for the session.*(\n  .*)*", "", approval.subject.question)
        question += (
            f"\nWhere this cannot be asked, the user can run: gatewright approvals allow {approval.id}"
        )
        reset = wording.reset(self._session)
        if reset in ruling.explanation:  # or one false alarm would bring questions all day
            question += reset
        return question

    def _after(self, use: Use, event: Object) -> Object:
        opened = self._calls.find(use)
        result = self._client.result(event)
        is_judged_elsewhere = opened.receipt is None if opened else self._is_wrapped(use)
        if result is None or is_judged_elsewhere:
            self._calls.close(use)
            return {}
        server = opened.server if opened else use.server
        gate = self._gate(server)
        began = opened.began if opened else time.monotonic_ns()
        ruling = gate.reopen(_call(use._replace(server=server)), None, began)
        reading = results.Reading(gate, ruling, result, is_mcp=use.is_mcp)
        if reading.inspection.needs_scan:
            with self._host.aside():
                reading.inspection.scan()

        self._host.commit()
        opened = self._calls.close(use)
        if opened:
            ruling = replace(ruling, receipt=opened.receipt, began=opened.began)
        if opened and opened.approval:
            gate.approved_in_client(opened.approval)
        change = reading.finish(ruling)
        if change is None:
            return {}
        return self._client.change(event, change)

    def _is_wrapped(self, use: Use) -> bool:
        """Whether `gatewright run` stands in front of this tool's server, and so judges the call."""
        if use.may_be:
            pinned = self._gates.pinned_tools()
            return any(use.may_be(server, tool) and self._marks.wraps(server) for server, tool in pinned)
        if not use.is_mcp or "__" in use.tool:  # in `mcp__a__b__c`, the server may be `a` or `a__b`
            return False
        if self._sessions.client == "codex":  # one process serves every project, and each has its own servers
            return self._marks.wraps(use.server, respelt=True, folder=use.folders[0])
        return self._marks.wraps(use.server)

    def _gate(self, server: str) -> Gate:
        return self._gates.open(self._session, server, Session(identity.principal()))


def _client_module(name: str) -> Client:
    return cast(Client, importlib.import_module(f"{__package__}.{name.replace('-', '_')}"))


def _call(use: Use) -> Call:
    return Call("tools/call", use.server, use.tool, use.arguments, None, use.folders)


def _fetches(action: Action) -> bool:
    return any(effect.kind == "fetch" for effect in action.effects)


def _starts_a_gateway(action: Action) -> bool:
    return any(effect.command[:1] == ("gatewright",) and "run" in effect.command for effect in action.effects)
