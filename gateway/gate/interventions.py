"""What a person does to running gateways: answer, accept, dismiss, halt and resume.

The commands and the console both come through here, so they leave the same receipts.
"""

import contextlib
import difflib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence

from gatewright.audit import LogError
from gatewright.detectors import mask
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.gate.approvals import MAX_GROUNDS
from gatewright.gateway.gate.instructions.pins import source_of
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.pins import GET_SIGNATURE, NEEDS_SIGNATURE, receipt_fields
from gatewright.gateway.gate.standing import IN_CLIENT, FlaggedTool, standings
from gatewright.gateway.gate.wording import who_approves
from gatewright.gateway.storage import reserve
from gatewright.gateway.storage.answers import Answer, Channel, record, scope_given
from gatewright.gateway.storage.state import EVERY_SESSION, TEAM_HALT, SessionRecord, Store
from gatewright.gateway.storage.state.approvals import State
from gatewright.gateway.storage.state.pins import FILES, Change, Definition, Pin
from gatewright.gateway.system import identity, settings
from gatewright.gateway.system.terminal import visible

TOO_LATE: dict[State, str] = {
    "allowed": "it has been allowed already",
    "used": "it was allowed, and has been used",
    "series": "it has been allowed already",
    "granted": "it has been allowed for the session already",
    "remembered": "it has been allowed for the project already",
    "covered": "another approval has allowed it",
    "denied": "it was denied",
    "cancelled": "its call was cancelled",
    "expired": "it has expired",
}
_EXTENTS = {"once": "once", "task": "with the deletions like it in this task", "session": "for the session"}


class Unrecorded(UsageError):
    """It was `done`, but has no receipt."""

    def __init__(self, done: str, cause: Exception) -> None:
        super().__init__(str(cause))
        self.done = done


def answer(store: Store, id: str, given: Answer) -> str:
    """Returns what to tell the person."""
    if not (approval := store.approvals.find(id) if id.isprintable() else None):
        raise UsageError(
            f"there is no approval {mask(id)!r}, or it has expired. "
            "`gatewright approvals list` shows the pending ones."
        )
    if given.ending == "allowed" and approval.subject.approvers is not None:
        raise UsageError(f"{id} cannot be allowed here. {who_approves(approval.subject.approvers)}")
    if given.scope == "session" and not approval.subject.grants:
        raise UsageError(f"a call with more than {MAX_GROUNDS} targets can be allowed only once")
    if given.scope == "project" and not approval.subject.host:
        raise UsageError("only a host that `gatewright agent` asks about can be allowed for the project")
    with contextlib.closing(storage.open_log()) as log:
        if not record(store.approvals, log, approval, given):
            raise UsageError(f"{id} cannot be {given.ending}: {TOO_LATE[store.approvals.states([id])[id]]}")
    [standing] = standings(store, [approval])
    subject = approval.subject
    called = visible(f"{subject.server}/{subject.tool or subject.method}")
    if given.ending == "denied" and approval.state != "pending":
        return f"Revoked {id}: {called}"
    if given.ending == "denied" and standing.is_in_client:
        return f"{id} is not stopped: {called}. {IN_CLIENT} A repeat of the call will be refused."
    if given.ending == "denied":
        return f"Denied {id}: {called}"
    if given.scope == "project":
        place = visible(f"{subject.host} for {subject.project}")
        return f"Allowed {place}. To take it back: gatewright approvals deny {id}"
    if standing.obstacle:
        return f"Your answer to {id} is recorded, but does not let {called} run. {standing.obstacle}"
    extent = _EXTENTS[scope_given(approval, given)]
    if standing.is_in_client:
        called += ", if the agent repeats it. The client's own prompt still needs its own answer"
    return f"Allowed {id} {extent}: {called}. Any edit to the policy since the call cancels this."


def difference(pin: Pin, change: Change) -> list[str]:
    """A unified diff, which is empty if only a masked secret differs."""
    old, new = definition_lines(pin.definition), definition_lines(change.definition)
    return [*difflib.unified_diff(old, new, "pinned", "listed", lineterm="")]


def accept(store: Store, changes: Iterable[tuple[Pin, Change]]) -> Iterator[str]:
    """Pins those that still stand as they were read, and yields the name of each.

    Raises `UsageError` after the others, if one needs a signature.
    """
    changes = list(changes)
    unsigned = [pair for pair in changes if pair[1].because in NEEDS_SIGNATURE]
    changes = [pair for pair in changes if pair[1].because not in NEEDS_SIGNATURE]
    with contextlib.closing(storage.open_log()) as log:
        for server, group in itertools.groupby(changes, lambda pair: pair[0].server):
            accepted = []
            with store.pins.board(server) as board:
                for pin, change in group:
                    if board.get(pin.tool) == pin:  # or a gateway has just moved it on
                        by = {"listed": change.definition.digest, "principal": identity.principal()}
                        log.append("pin", {**receipt_fields("accept", pin), **by})
                        board.repin(pin, change.definition)
                        accepted.append(pin)
            for pin in accepted:
                if server == FILES:  # the sessions that have read it no longer take it for a stranger's
                    for id in store.passages.ids_from(source_of(pin.tool)):
                        store.passages.dismiss(id)
                yield pin.name
    if unsigned:
        pin, change = unsigned[0]
        raise UsageError(f"{pin.name} stays held: {NEEDS_SIGNATURE[change.because]}. {GET_SIGNATURE}")


def still_refused(flagged: FlaggedTool) -> str:
    return visible(
        f"{flagged.server}/{flagged.tool} is refused, because its definition holds {flagged.found}. "
        "Accepting does not lift that. For a false alarm, add this under `findings:` in the policy: "
        f"- {flagged.exemption}"
    )


def record_restore(folder: str, snapshot: str, files: int) -> None:
    receipt = {
        "principal": identity.principal(),
        "folder": mask_name(folder).encode(errors="replace").decode(),
        "snapshot": snapshot,
        "files": files,
    }
    try:
        with contextlib.closing(storage.open_log()) as log:
            log.append("restore", receipt)
    except LogError as error:
        raise UsageError(f"nothing was changed, since the restore could get no receipt: {error}") from None


def halt(store: Store, name: str | None) -> str:
    """One session, or with None, all. Returns what to tell the person."""
    with reserve.released(settings.home_path()):
        session = EVERY_SESSION if name is None else find_session(store, name).name
        store.halt(session)  # before its receipt: a broken log must not keep the kill switch from working
        done = (
            f"Halted {visible(session) or 'every session'}. Calls that are already running are not stopped."
        )
        try:
            _record("halt", session)
        except (LogError, UsageError) as error:
            raise Unrecorded(done, error) from None
    return done


def resume(store: Store, name: str | None) -> str:
    halts = store.halts()
    if TEAM_HALT in halts:
        raise UsageError("your team's lead has halted this laptop, and only they can lift that.")
    if name is None:
        session = EVERY_SESSION
    elif EVERY_SESSION in halts:
        raise UsageError("every session is halted. `gatewright session resume --all` lifts that.")
    elif name in halts:
        session = name
    else:  # it may have inherited its halt
        found = find_session(store, name).name
        session = store.view(found, "").halted_as or found
    _record("resume", session)
    store.resume(session)
    return f"Resumed {visible(session) or 'every session'}."


def reset(store: Store, name: str) -> str:
    session = find_session(store, name)
    # It lets refused calls through, so like a call it has its receipt first.
    _record("reset", session.name, labels=[*session.labels])
    store.reset(session.name)
    return f"Cleared the labels of {visible(session.name)}: {', '.join(session.labels) or 'it had none'}"


def dismiss(store: Store, ids: Sequence[str], via: Channel) -> str:
    """Marks passages as false alarms, in every session and for good."""
    found = {id: store.passages.find(id) if id.isprintable() else [] for id in ids}
    known = store.passages.dismissed([id for id in ids if id.isprintable()])
    for id, holders in found.items():
        if not holders and id not in known:
            raise UsageError(
                f"no session remembers a passage {mask(id)!r}. A question or a warning gives its id."
            )
    lines = []
    for id, holders in found.items():
        for session, passage in holders:
            _record("dismiss", session, passage=id, source=passage.source)
        store.passages.dismiss(id)
        source = f", from {visible(holders[0][1].source)}" if holders else ""
        lines.append(f"Dismissed {id}{source}.")
    caused = [
        approval for approval in store.approvals.pending() if set(approval.subject.passages) & found.keys()
    ]
    if caused:
        with contextlib.closing(storage.open_log()) as log:
            for approval in caused:
                record(store.approvals, log, approval, Answer("cancelled", via))
        lines.append(
            f"Closed the approvals that it caused: {len(caused)}. The agent can make those calls again."
        )
    return "\n".join(lines)


def find_session(store: Store, name: str) -> SessionRecord:
    found = store.sessions(mask(name)) if name.isprintable() else []
    if not found:
        raise UsageError(f"there is no session {mask(name)!r}. `gatewright session list` shows them.")
    return found[0]


def _record(kind: str, session: str, **fields: object) -> None:
    with contextlib.closing(storage.open_log(despite_key=kind == "halt")) as log:
        log.append(kind, {"session": session or None, "principal": identity.principal(), **fields})


def definition_lines(definition: Definition) -> list[str]:
    if definition.text is None:
        return [f"(too large to keep; its digest is {definition.digest})"]
    value = json.loads(definition.text)
    if isinstance(value, list):  # the lines of a file
        return value
    return json.dumps(value, indent=2, ensure_ascii=False).split("\n")
