"""Approvals, as every process sees them. Each change is one transaction, so a grant is used only once."""

import secrets
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Literal

import msgspec
from msgspec import Struct

from gatewright.gateway.storage.state.database import SKIP_FIRST, Database, Transaction, placeholders

State = Literal[
    "pending",
    "allowed",  # once, and not used yet
    "used",
    "series",  # for this deletion and those like it, until the task ends
    "granted",  # for the session
    "remembered",  # a host, for a project: in any session and under any policy
    "covered",  # by another approval's grant
    "denied",
    "cancelled",
    "expired",  # never stored: the row is out of date, or gone
]
ClientPrompt = Literal["", "open", "over"]  # if the client asks. It is over once the user has typed a prompt.

PENDING_SECONDS = 3600
ONCE_SECONDS = 15 * 60
SESSION_SECONDS = 12 * 3600
PROJECT_SECONDS = 365 * 24 * 3600
MAX_PENDING = 256  # in one session
MAX_ROWS = 4096
SKEW_SECONDS = 60

# One that is dated ahead shows that the clock was set back, which must not lengthen its life.
_IN_FORCE = "expires > ? AND opened <= ?"


class Subject(Struct, frozen=True):
    """What an approval is about. All of it is masked."""

    server: str
    method: str
    tool: str | None
    rules: tuple[str, ...]
    reasons: tuple[str, ...]  # `rules`, and the default if it had a say
    grants: tuple[str, ...]  # a keyed digest of each rule and target. Empty if it cannot be widened.
    aimed: bool  # each of those has a target
    question: str
    passages: tuple[str, ...] = ()  # the ids of those that are behind it
    policy_reference: str = ""  # by which another process can tell whether the policy has been edited
    policy_contents: str = ""
    project_policies: tuple[tuple[str, str], ...] = ()  # paths and hashes, which `policy_contents` lacks
    client_prompt: ClientPrompt = ""
    series: str = ""  # a keyed digest of what it shares with the other deletions of its task
    project: str = ""  # the folder whose remembered hosts count for it
    host: str = ""  # if that is all that it asks about, so that it can be remembered for the project
    approvers: tuple[str, ...] | None = None  # who alone may allow it, if its rules name any
    caller: str = ""  # as `serve` authenticated them. Only with one is it on the approvers' page.
    laptop_approval: str = ""  # on a team's server, the id that it has on its laptop
    answered_by: str = ""


class Approval(Struct, frozen=True):
    id: str
    state: State
    session: str
    policy: str
    digest: str
    subject: Subject
    opened: int  # in microseconds, to keep the order of a burst
    expires: int


_LIFETIMES: dict[State, int] = {"granted": SESSION_SECONDS, "remembered": PROJECT_SECONDS}
_decode_subject = msgspec.json.Decoder(Subject).decode


class ApprovalStore:
    """Opens, answers and uses up approvals. Every method raises `StateError`."""

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def claim(self, session: str, policy: str, digest: str, subject: Subject) -> tuple[Approval, bool]:
        """The grant that lets this call through, or else its pending approval; and whether that is new."""
        with self._database.writing(f"approvals {session}") as db:
            grant = _covering(self._grants(db, session, policy, subject.project), subject)
            if grant:
                return grant, False
            where = "session = ? AND state IN ('allowed', 'pending') AND digest = ? AND policy = ?"
            same_action = self._select(db, where, session, digest, policy)
            alike = [each for each in same_action if each.subject.caller == subject.caller]
            for approval in alike:
                if approval.state == "allowed" and set(subject.reasons) <= set(approval.subject.reasons):
                    return self._set_state(db, approval, "used"), False
            for approval in alike:
                if approval.state == "pending" and subject.reasons == approval.subject.reasons:
                    return self._set_state(db, approval, "pending", PENDING_SECONDS), False
            return self._open(db, session, policy, digest, subject), True

    def open(self, session: str, policy: str, digest: str, subject: Subject) -> Approval:
        """Opens an approval for a call that was decided elsewhere."""
        with self._database.writing(f"approvals {session}") as db:
            return self._open(db, session, policy, digest, subject)

    def give_back(self, id: str) -> None:
        """Makes a used approval usable again."""
        with self._changing(id) as db:
            db.execute("UPDATE approvals SET state = 'allowed' WHERE id = ? AND state = 'used'", [id])

    def allow(self, id: str, grant: State, *, sign: Callable[[], object], by: str = "") -> bool:
        """Moves a pending approval to `grant`: allowed, series, granted or remembered.

        False unless it was pending. Nobody can use the grant until `sign` has returned.
        """
        with self._changing(id) as db:
            found = self._select(db, "id = ? AND state = 'pending'", id)
            if not found:
                return False
            [approval] = found
            sign()
            self._amend(db, approval, answered_by=by)
            if grant == "allowed":
                self._set_state(db, approval, "allowed", ONCE_SECONDS)
                return True
            self._set_state(db, approval, grant, _LIFETIMES.get(grant, ONCE_SECONDS))
            grants = self._grants(db, approval.session, approval.policy, approval.subject.project)
            for other in self._in_state(db, approval.session, approval.policy, "pending"):
                if _covering(grants, other.subject):
                    self._set_state(db, other, "covered")
            return True

    def close(self, id: str, state: State, if_in: Collection[State], by: str = "") -> bool:
        """Moves an approval to `state`. Returns False if its state is not one of `if_in`."""
        with self._changing(id) as db:
            found = [approval for approval in self._select(db, "id = ?", id) if approval.state in if_in]
            for approval in found:
                self._set_state(db, approval, state)
                if by:
                    self._amend(db, approval, answered_by=by)
            return bool(found)

    def hand_over(self, id: str) -> None:
        """Notes that the client's own prompt is asking."""
        self._set_client_prompt(id, "open")

    def end_task(self, session: str) -> None:
        """Ends the session's series and its client's prompts, and forgets which calls were denied."""
        with self._database.reading() as db:
            ended = self._select(db, "session = ? AND state IN ('series', 'denied')", session)
            pending = self._select(db, "session = ? AND state = 'pending'", session)
        for approval in pending:
            if approval.subject.client_prompt == "open":
                self._set_client_prompt(approval.id, "over")
        for approval in ended:
            self.close(approval.id, "used" if approval.state == "series" else "cancelled", [approval.state])

    def was_denied(self, session: str, digest: str) -> bool:
        with self._database.reading() as db:
            return bool(self._select(db, "session = ? AND state = 'denied' AND digest = ?", session, digest))

    def find(self, id: str) -> Approval | None:
        with self._database.reading() as db:
            return next(iter(self._select(db, "id = ?", id)), None)

    def states(self, ids: Collection[str]) -> dict[str, State]:
        query = (
            f"SELECT id, state FROM approvals WHERE {_IN_FORCE} AND id IN ({placeholders([*ids]) or 'NULL'})"
        )
        with self._database.reading() as db:
            found = dict(db.execute(query, [*self._now(), *ids]))
        return {id: found.get(id, "expired") for id in ids}

    def pending(self) -> list[Approval]:
        with self._database.reading() as db:
            return self._select(db, "state = 'pending'")

    def of_session(self, session: str) -> list[Approval]:
        """Those that are pending, allowed once and unused, or denied."""
        with self._database.reading() as db:
            return self._select(db, "session = ? AND state IN ('pending', 'allowed', 'denied')", session)

    def remembered(self) -> list[Approval]:
        with self._database.reading() as db:
            return self._select(db, "state = 'remembered'")

    def grants(self) -> list[Approval]:
        """What a person has allowed, and can still be used."""
        with self._database.reading() as db:
            return self._select(db, "state IN ('allowed', 'series', 'granted', 'remembered')")

    def _set_client_prompt(self, id: str, prompt: ClientPrompt) -> None:
        with self._changing(id) as db:
            for approval in self._select(db, "id = ?", id):
                self._amend(db, approval, client_prompt=prompt)

    def _amend(self, db: Transaction, approval: Approval, **changes: str) -> None:
        subject = msgspec.json.encode(msgspec.structs.replace(approval.subject, **changes))
        db.execute("UPDATE approvals SET subject = ? WHERE id = ?", [subject.decode(), approval.id])

    def _changing(self, id: str) -> AbstractContextManager[Transaction]:
        """Begins a write that locks the approval's session.

        An approval never moves to another session, so whose it is can be read before the lock.
        """
        with self._database.reading() as db:
            rows = db.execute("SELECT session FROM approvals WHERE id = ?", [id])
            return self._database.writing(*[f"approvals {session}" for (session,) in rows])

    def _now(self) -> list[int]:
        """The values for `_IN_FORCE`."""
        now = int(self._clock())
        return [now, (now + SKEW_SECONDS) * 1_000_000]

    def _grants(self, db: Transaction, session: str, policy: str, project: str) -> list[Approval]:
        remembered = self._select(db, "state = 'remembered'") if project else []
        where = "session = ? AND state IN ('series', 'granted') AND policy = ?"
        return [
            *(approval for approval in remembered if approval.subject.project == project),
            *self._select(db, where, session, policy),
        ]

    def _in_state(self, db: Transaction, session: str, policy: str, state: State) -> list[Approval]:
        return self._select(db, "session = ? AND state = ? AND policy = ?", session, state, policy)

    def _select(self, db: Transaction, where: str, *values: str) -> list[Approval]:
        query = f"SELECT * FROM approvals WHERE {where} AND {_IN_FORCE} ORDER BY opened"
        rows = db.execute(query, [*values, *self._now()])
        return [
            Approval(id, state, session, policy, digest, _decode_subject(subject), opened, expires)
            for id, state, session, policy, digest, subject, opened, expires in rows
        ]

    def _set_state(self, db: Transaction, approval: Approval, state: State, seconds: int = 0) -> Approval:
        expires = int(self._clock()) + seconds if seconds else approval.expires
        db.execute("UPDATE approvals SET state = ?, expires = ? WHERE id = ?", [state, expires, approval.id])
        return msgspec.structs.replace(approval, state=state, expires=expires)

    def _open(self, db: Transaction, session: str, policy: str, digest: str, subject: Subject) -> Approval:
        # Ids are random, so that one copied from an old refusal can never come to mean another call.
        id = secrets.token_hex(6)
        now = self._clock()
        times = int(now * 1e6), int(now) + PENDING_SECONDS
        row = id, "pending", session, policy, digest, msgspec.json.encode(subject).decode(), *times
        db.execute("INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._trim(db, session)
        return Approval(id, "pending", session, policy, digest, subject, *times)

    def _trim(self, db: Transaction, session: str) -> None:
        """Deletes expired and surplus approvals.

        Forgetting an approval allows nothing. What a person has granted goes last.
        """
        surplus = self._database.sweep("approvals", f"id IN (SELECT id FROM approvals {{}} {SKIP_FIRST})")
        db.execute(self._database.sweep("approvals", "expires <= ? OR opened > ?"), self._now())
        mine = "WHERE session = ? AND state = 'pending' ORDER BY expires DESC, opened DESC"
        db.execute(surplus.format(mine), [session, MAX_PENDING])
        if db.execute("SELECT count(*) FROM approvals").fetchone()[0] > MAX_ROWS:
            is_grant = "state IN ('allowed', 'granted', 'remembered')"
            order = f"ORDER BY {is_grant} DESC, state = 'pending' DESC, opened DESC"
            db.execute(surplus.format(order), [MAX_ROWS])


def _covering(grants: list[Approval], subject: Subject) -> Approval | None:
    """The newest of the grants that between them cover every rule and target."""
    for grant in grants:
        if grant.state == "series" and grant.subject.series == subject.series:
            return grant
    needed = set(subject.grants)
    helping = [g for g in grants if g.state != "series" and not needed.isdisjoint(g.subject.grants)]
    covered = {key for grant in helping for key in grant.subject.grants}
    return helping[-1] if needed and needed <= covered else None
