"""Finds in the log what turned an `ask` into an `allow`: a person's approval, or the call that it continues.

It searches the segments themselves. An index could have been written by whoever forged the receipt.
In a fleet, an approval may be given, used and withdrawn in different logs, which only their clocks order.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.workbench.signed_decision import SignedDecision

MAX_APPROVALS = 100_000
IN_FLIGHT_SECONDS = 60  # a grant may be withdrawn between its use and the signing of that decision
SKEW_SECONDS = 60  # between the clocks of two replicas

_CHUNK = 4 << 20  # the longest receipt
_FOR_GOOD = "replay will say so until this receipt is pruned too"

Others = Sequence[tuple[str, Path]]  # the id and the home of each other replica's log


class Unproven(NamedTuple):
    why: str
    may_be_gone: bool = False  # the part of the log that would hold it was pruned, or not read


class _Answer(Struct, frozen=True, gc=False):
    """An `approval` receipt, or a decision that names an approval."""

    seq: int
    time: datetime
    kind: str
    approval: str
    session: str
    policy: str
    rules: tuple[str, ...]
    server: str
    method: str
    tool: str | None
    verdict: str = ""
    outcome: str = ""
    digest: str = ""
    via: str = ""
    scope: str | None = None
    by: str | None = None
    laptop_approval: str = ""
    log: str = ""  # the id of the other log that holds it

    @property
    def place(self) -> str:
        return f"receipt {self.seq} of log {self.log}" if self.log else f"receipt {self.seq}"

    def precedes(self, decision: SignedDecision, *, skew: float = 0) -> bool:
        if self.log:
            return self.time.timestamp() <= decision.time.timestamp() + skew
        return self.seq < decision.seq


class ApprovalLookup:
    def __init__(self, home: Path, others: Others = (), *, is_laptop: bool = False) -> None:
        """For a laptop's log, `others` are those of its team's server."""
        self._is_laptop = is_laptop
        self._folder, self._others = home / "receipts", others
        self._others_searched = False
        self._read: dict[Path, int] = {}  # how far each segment has been searched
        self._searched_to = 0  # a seq
        self._grants: dict[str, _Answer] = {}
        self._for_sessions: dict[tuple[str, str], list[_Answer]] = {}
        self._for_projects: list[_Answer] = []
        self._for_laptops: set[tuple[str, str, str | None]] = set()  # each id there, digest and approver
        self._first_uses: dict[str, dict[str, _Answer]] = {}
        self._withdrawn: dict[str, datetime] = {}

    def behind(self, decision: SignedDecision, approvers: Mapping[str, Sequence[str]]) -> str | Unproven:
        """What allowed it, in words. `approvers` has those of its rules that name any."""
        try:
            if decision.continues is not None:
                return self._continued(decision, decision.continues)
            if decision.approval is not None:
                return self._approved(decision, decision.approval, approvers)
        except (OSError, ValueError) as error:
            return Unproven(f"the log could not be searched for its approval: {error}", may_be_gone=True)
        return Unproven("it names no approval")

    def _approved(
        self, decision: SignedDecision, id: str, approvers: Mapping[str, Sequence[str]]
    ) -> str | Unproven:
        self._search_to(decision.seq)
        if self._is_laptop:
            needs_others = bool(approvers)
        else:
            needs_others = not self._others_searched or id not in self._grants
        if needs_others:
            self._search_others()
        grant = self._grants.get(id)
        if grant is None or not grant.precedes(decision, skew=SKEW_SECONDS):
            why = f"no earlier receipt gives approval {id[:40]}"
            return Unproven(why) if grant else self._not_found(why)
        is_elsewhere = (grant.session, grant.policy) != (decision.session, decision.policy)
        if is_elsewhere and grant.scope != "project":
            return Unproven(f"{grant.place} approves a call in another session or under another policy")
        if not self._stands(grant, decision):
            return Unproven(f"the approval in {grant.place} had been withdrawn")
        if grant.scope in ("session", "project"):
            grants = [*self._for_sessions.get((decision.session, decision.policy), ()), *self._for_projects]
            covered = {rule for each in grants if self._stands(each, decision) for rule in each.rules}
        elif grant.scope == "task" and (grant.server, grant.method, grant.tool) == decision.call[:3]:
            covered = set(grant.rules)
        elif (grant.server, grant.method, grant.tool, grant.digest) != decision.call:
            return Unproven(f"{grant.place} approves another call")
        elif used := [use for use in self._first_uses.get(id, {}).values() if use.precedes(decision)]:
            return Unproven(f"{used[0].place} had used that approval up")
        else:
            covered = set(grant.rules)
        if not covered.issuperset(decision.rules):
            why = f"{grant.place} answers other rules"
            return self._not_found(why) if grant.scope == "session" else Unproven(why)
        if approvers:
            return self._by_approver(grant, approvers)
        return f"a person approved it in {grant.place}"

    def _by_approver(self, grant: _Answer, approvers: Mapping[str, Sequence[str]]) -> str | Unproven:
        """A laptop's owner can sign any answer, so there it counts only with the server's own receipt."""
        for rule, names in approvers.items():
            if (grant.via, grant.scope) != ("page", "once") or grant.by not in names:
                return Unproven(f"{grant.place} is not the answer of an approver whom {rule} names")
        if self._is_laptop and (grant.approval, grant.digest, grant.by) not in self._for_laptops:
            why = f"the server has no receipt of the answer in {grant.place}, or has pruned or not shipped it"
            return Unproven(why, may_be_gone=True)
        return f"{grant.by} approved it in {grant.place}"

    def _stands(self, grant: _Answer, decision: SignedDecision) -> bool:
        withdrawn = self._withdrawn.get(grant.approval)
        is_over = withdrawn and decision.time.timestamp() > withdrawn.timestamp() + IN_FLIGHT_SECONDS
        return grant.precedes(decision, skew=SKEW_SECONDS) and not is_over

    def _not_found(self, why: str) -> Unproven:
        if (first := self._first_seq()) > 1:
            why += f". Receipts before {first} were pruned, and may have held its approval; {_FOR_GOOD}"
            return Unproven(why, may_be_gone=True)
        if len(self._grants) >= MAX_APPROVALS:
            return Unproven(f"{why}. Only the first {MAX_APPROVALS:,} approvals are read", may_be_gone=True)
        if self._others and not self._is_laptop:
            return Unproven(f"{why}. Another replica may have it, and not have shipped it", may_be_gone=True)
        return Unproven(why)

    def _continued(self, decision: SignedDecision, seq: int) -> str | Unproven:
        if 0 < seq < self._first_seq():
            why = f"receipt {seq}, which it continues, has been pruned; {_FOR_GOOD}"
            return Unproven(why, may_be_gone=True)
        earlier = self._decision(seq) if seq < decision.seq else None
        if (
            earlier is None
            or (earlier.verdict, earlier.session) != ("allow", decision.session)
            or earlier.call != decision.call
            or not set(earlier.rules).issuperset(decision.rules)
        ):
            return Unproven(f"receipt {seq}, which it claims to continue, did not allow the same call")
        return f"it continues the call that receipt {seq} allowed"

    def _decision(self, seq: int) -> SignedDecision | None:
        for path in [path for path in _segments(self._folder) if int(path.stem) <= seq][-1:]:
            for lines in _blocks(path, 0):
                for line in _holding(b'"seq":%d,' % seq, lines):
                    fields = msgspec.json.decode(line)
                    if (fields.get("seq"), fields.get("kind")) == (seq, "decision"):
                        return msgspec.convert(fields, SignedDecision)
        return None

    def _search_to(self, seq: int) -> None:
        if seq <= self._searched_to:
            return
        for path in _segments(self._folder):
            if int(path.stem) <= seq:
                for lines in self._search(path, ""):
                    last = lines[lines.rfind(b"\n", 0, -1) + 1 :]
                    self._searched_to = max(self._searched_to, msgspec.json.decode(last, type=_Place).seq)

    def _search_others(self) -> None:
        for log, home in self._others:
            for path in _segments(home / "receipts"):
                for _ in self._search(path, log):
                    pass
        self._others_searched = True

    def _search(self, path: Path, log: str) -> Iterator[bytes]:
        """Gives each block that it has searched."""
        for lines in _blocks(path, self._read.get(path, 0)):
            self._read[path] = self._read.get(path, 0) + len(lines)
            for line in _holding(b'"approval":"', lines):
                self._note(line, log)
            yield lines

    def _note(self, line: bytes, log: str) -> None:
        try:
            answer = replace(msgspec.json.decode(line, type=_Answer), log=log)
        except msgspec.DecodeError:
            return  # the word was among a call's arguments
        if log and self._is_laptop:
            if answer.laptop_approval and answer.outcome == "allowed":
                self._for_laptops.add((answer.laptop_approval, answer.digest, answer.by))
            return
        id = answer.approval
        may_be_granted = self._others and len(self._first_uses) + len(self._withdrawn) < 2 * MAX_APPROVALS
        if id in self._grants or may_be_granted:  # in a log that has yet to be searched
            if (answer.kind, answer.verdict) == ("decision", "allow"):
                self._first_uses.setdefault(id, {}).setdefault(log, answer)
            elif (answer.kind, answer.outcome) == ("approval", "denied"):
                self._withdrawn.setdefault(id, answer.time)
        # What a client's own prompt allowed has run by then, with no further decision.
        is_spent = answer.via == "client" and answer.scope != "task"
        if (answer.kind, answer.outcome) == ("approval", "allowed") and not is_spent:
            self._grant(answer)

    def _grant(self, answer: _Answer) -> None:
        if answer.approval not in self._grants and len(self._grants) < MAX_APPROVALS:
            self._grants[answer.approval] = answer
            if answer.scope == "session":
                self._for_sessions.setdefault((answer.session, answer.policy), []).append(answer)
            elif answer.scope == "project" and answer.rules == ("gatewright/network",):
                self._for_projects.append(answer)

    def _first_seq(self) -> int:
        return next((int(path.stem) for path in _segments(self._folder)), 1)


class _Place(Struct):
    seq: int


def _segments(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.jsonl") if path.stem.isdecimal())


def _blocks(path: Path, offset: int) -> Iterator[bytes]:
    """Whole lines, a few mebibytes at a time."""
    with path.open("rb") as file:
        file.seek(offset)
        while block := file.read(_CHUNK) + file.readline(_CHUNK):
            if whole := block[: block.rfind(b"\n") + 1]:
                yield whole
            if len(whole) < len(block):
                return


def _holding(word: bytes, lines: bytes) -> Iterator[bytes]:
    end = 0
    while (found := lines.find(word, end)) >= 0:
        end = lines.index(b"\n", found)
        yield lines[lines.rfind(b"\n", 0, found) + 1 : end]
