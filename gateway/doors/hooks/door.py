"""Takes one event through the gate."""

import importlib
import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, cast

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.doors.hooks.events import Change, Client, Object, Stage, Use
from gatewright.gateway.doors.hooks.open_calls import OpenCall, OpenCalls
from gatewright.gateway.doors.hooks.options import Options
from gatewright.gateway.gate import Gate, Ruling, wording
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.ruling import cause_of
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.wrapped_servers import Marks
from gatewright.gateway.system import identity, settings
from gatewright.policies import Action, Call, Session, UndecidableError, use_cache

if TYPE_CHECKING:
    from gatewright.audit import Log
    from gatewright.detectors import Scanner
    from gatewright.gateway.storage.state import Store


def handle(options: Options, stage: Stage, event: Object, afterwards: ExitStack) -> Object:
    """The client's answer. No objection is `{}`, since `allow` would skip the client's own questions."""
    if (client := _speaker(options.client, event)) is None:
        return {}
    with _opened(afterwards) as (log, store):
        door = _Door(options, client, log, store)
        if stage == "prompt":
            door.hear(client.prompt(event))
            return {}
        if (use := client.use(event)) is None:
            return {}
        return door.before(use) if stage == "before" else door.after(use, event)


def label_unscanned(options: Options) -> None:
    with closing(storage.open_store()) as store:
        store.note(mask_name(options.session or ""), ("untrusted", "unscanned"), options.client, done=False)


class _Door:
    def __init__(self, options: Options, client: Client, log: "Log", store: "Store") -> None:
        home = settings.home_path()
        use_cache(home / "hooks" / "cache")
        self._options, self._client, self._log, self._store = options, client, log, store
        self._session = mask_name(options.session or "")
        self._policy = LivePolicy(options.policy, home)
        self._marks = Marks(home, self._session)
        self._calls = OpenCalls(home, log, self._session)

    def hear(self, prompt: str) -> None:
        self._gate(self._options.client).vouch(prompt)

    def before(self, use: Use) -> Object:
        if self._is_wrapped(use):
            self._calls.open(use, OpenCall(use.server))
            return {}
        gate = self._gate(use.server)
        ruling = gate.decide(_call(use), client_asks=use.client_asks)
        gate.approvals.finish()
        approval = gate.approvals.find(ruling.approval) if use.client_asks and ruling.approval else None
        if not ruling.allowed and approval is None:
            return self._client.objection("deny", ruling.explanation)
        if ruling.action and _starts_a_gateway(ruling.action):
            self._marks.doubt()
        self._calls.open(use, OpenCall(use.server, ruling.receipt, ruling.approval, ruling.began))
        if approval is None:
            return {}
        gate.approvals.hand_over(approval)
        # A client's prompt grants this one call, so what a wider grant would cover is left out.
        question = re.sub(r"\nAllowing it for the session.*(\n  .*)*", "", approval.subject.question)
        elsewhere = f"Where this cannot be asked, the user can run: gatewright approvals allow {approval.id}"
        reset = wording.reset(self._session)  # or one false alarm would bring questions all day
        advice = elsewhere + reset if reset in ruling.explanation else elsewhere
        return self._client.objection("ask", f"{question}\n{advice}")

    def after(self, use: Use, event: Object) -> Object:
        opened, result = self._calls.close(use), self._client.result(event)
        if result is None or (opened.receipt is None if opened else self._is_wrapped(use)):
            return {}
        opened = opened or OpenCall(use.server, began=time.monotonic_ns())
        gate = self._gate(opened.server)
        if opened.approval:
            gate.approvals.ran(opened.approval)
        action = self._action(_call(use._replace(server=opened.server)))
        ruling = Ruling(action.call, "allow", receipt=opened.receipt, began=opened.began, action=action)
        reply = json.dumps(result.value).encode()
        if not use.is_mcp and not action.effects:  # a plan or a subagent: the agent's own words, come back
            result = result._replace(value=None)
        from gatewright.gateway.doors.hooks.results import review

        change: Change | None = review(gate, ruling, result, is_mcp=use.is_mcp)
        has_failed = result.failed or (change and change.withheld)
        gate.record_result(ruling, "error" if has_failed else "ok", reply, exited_zero=result.exited_zero)
        gate.flush()
        return self._client.change(event, change) if change else {}

    def _action(self, call: Call) -> Action:
        try:
            return self._policy.current.reduce(call)
        except UndecidableError as error:
            raise UsageError(cause_of(error)) from None

    def _is_wrapped(self, use: Use) -> bool:
        # In `mcp__a__b__c` the server may be `a` or `a__b`.
        is_certain = use.is_mcp and "__" not in use.tool
        return is_certain and self._marks.wraps(use.server, respelt=self._options.client == "codex")

    def _gate(self, server: str) -> Gate:
        memory = SessionState(self._store, self._session, server, Session(identity.principal()))
        return Gate(self._policy, self._log, self._store, _scanner, memory)


@contextmanager
def _opened(afterwards: ExitStack) -> Iterator[tuple["Log", "Store"]]:
    try:
        log = afterwards.enter_context(closing(storage.open_log()))  # in a fleet, closing it ships
        with closing(storage.open_store()) as store:
            yield log, store
    except (LogError, StateError) as error:
        raise UsageError(cause_of(error)) from None


def _speaker(name: str, event: Object) -> Client | None:
    """Cursor also runs the hooks in Claude Code's settings, with its own events."""
    if name == "claude-code" and "cursor_version" in event:
        from gatewright.gateway.doors.hooks import cursor

        return None if cursor.has_own_hook() else cursor
    return cast(Client, importlib.import_module(f"{__package__}.{name.replace('-', '_')}"))


def _call(use: Use) -> Call:
    return Call("tools/call", use.server, use.tool, use.arguments, None, use.folders)


def _starts_a_gateway(action: Action) -> bool:
    return any(e.command[:1] == ("gatewright",) and "run" in e.command for e in action.effects)


def _scanner() -> "Scanner":
    from gatewright.gateway.system.settings.classifier import configured_scanner

    return configured_scanner()
