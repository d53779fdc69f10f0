"""Derives a recorded verdict again, from its receipt's facts and the archived policy."""

import functools
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from gatewright.gateway.gate.archive import archive_path
from gatewright.gateway.workbench.approval_lookup import ApprovalLookup, Others, Unproven
from gatewright.gateway.workbench.signed_decision import SignedDecision, Stated
from gatewright.policies import (
    MAX_ARCHIVE_BYTES,
    ArchivedPolicy,
    Derived,
    NoVerdictError,
    UndecidableError,
    UnusableArchiveError,
)

State = Literal[
    "replayed",  # the policy gives this verdict
    "contradicted",  # it does not
    "unarchived",  # the policy is not in the archive
    "damaged",  # what is there is not that policy, or cannot be run
    "unknown",  # something that the verdict rested on is not in the log
]

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_OWN = "gatewright/"
_DOOR_QUESTIONS = ("gatewright/network", "gatewright/publish")


class Replay(NamedTuple):
    state: State
    why: str = ""  # for `replayed`, only where the rules alone say otherwise
    derived: Derived | None = None


class Reproduction:
    """Checks recorded verdicts. Not thread-safe. When pickled, it carries only the paths of its logs."""

    def __init__(self, home: Path, others: Others = (), is_laptop: bool = False) -> None:
        self._home = home
        self._others = others
        self._is_laptop = is_laptop
        self._consents = ApprovalLookup(home, others, is_laptop=is_laptop)
        self._opened = functools.lru_cache(maxsize=16)(self._open)

    def __reduce__(self) -> tuple[object, ...]:
        return Reproduction, (self._home, self._others, self._is_laptop)

    def check(self, fields: Mapping[str, Any]) -> Replay | None:
        """None for a receipt that is no decision. Signatures are not its concern."""
        if fields.get("kind") != "decision":
            return None
        try:
            decision = msgspec.convert(fields, SignedDecision)
        except msgspec.ValidationError as error:
            return Replay("contradicted", f"it is not a whole decision: {error}")
        if isinstance(policy := self.policy(decision.policy), Replay):
            return policy
        try:
            return self._compare(policy, decision)
        except NoVerdictError as error:
            return Replay("contradicted", str(error))
        except UnusableArchiveError as error:
            return _damaged(decision.policy, error)
        except UndecidableError as error:
            return Replay("unknown", str(error))

    def policy(self, digest: str) -> ArchivedPolicy | Replay:
        """Or the state of every receipt that names it."""
        if not _DIGEST.fullmatch(digest):
            return Replay("contradicted", "it names no policy by a digest")
        try:
            status = os.stat(_place(self._home, digest))
        except OSError:
            why = f"policy {digest} is not archived: it was removed, or the receipt predates the archive"
            return Replay("unarchived", why)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_ARCHIVE_BYTES:
            return _damaged(digest, f"it is not a regular file of at most {MAX_ARCHIVE_BYTES >> 20} MiB")
        return self._opened(digest, status.st_ino, status.st_ctime_ns, status.st_size)

    def _open(self, digest: str, *_stamp: int) -> ArchivedPolicy | Replay:
        try:
            with open(_place(self._home, digest), "rb") as file:
                return ArchivedPolicy(file.read(MAX_ARCHIVE_BYTES), digest)
        except (OSError, UnusableArchiveError) as error:
            return _damaged(digest, error)

    def _compare(self, policy: ArchivedPolicy, decision: SignedDecision) -> Replay:
        document = policy.document
        if decision.error is not None and not decision.facts and _is_refusal(policy, decision):
            return Replay("replayed", "the gate refused it before any rule was asked")
        if fault := decision.fault(document.governed):
            return Replay("contradicted", fault)
        derived = policy.derive(decision.facts)
        if decision.observed is None and _is_refusal(policy, decision, derived):
            return Replay("replayed", f"the gate itself refused it; the rules say {_said(derived)}", derived)
        derived = _with_door_question(derived, decision)
        is_lifted = (derived.verdict, decision.verdict) == ("ask", "allow")
        if decision.rules != derived.rules or not (is_lifted or decision.verdict == derived.verdict):
            why = f"it says {_said(decision)}, and its policy gives {_said(derived)}"
        else:
            why = _observed_fault(policy, decision)
        if why and decision.hides((document.observed or document.enforced).reads):
            return Replay("unknown", f"{why}, but the policy reads a name that the receipt masks", derived)
        if why:
            return Replay("contradicted", why, derived)
        return self._lifted(policy, decision, derived) if is_lifted else Replay("replayed", "", derived)

    def _lifted(self, policy: ArchivedPolicy, decision: SignedDecision, derived: Derived) -> Replay:
        rules = policy.document.rules
        approvers = {id: rules[id].approvers for id in derived.rules if id in rules and rules[id].approvers}
        found = self._consents.behind(decision, approvers)
        if not isinstance(found, Unproven):
            return Replay("replayed", f"the rules say {_said(derived)}, and {found}", derived)
        why = f"it says allow, its policy gives {_said(derived)}, and {found.why}"
        return Replay("unknown" if found.may_be_gone else "contradicted", why, derived)


@functools.lru_cache(maxsize=64)
def _place(home: Path, digest: str) -> str:
    return str(archive_path(home, digest))


def _is_refusal(policy: ArchivedPolicy, decision: SignedDecision, derived: Derived | None = None) -> bool:
    """Whether it is a denial of the gate's own. Limits are looked at only if the rules do not deny."""
    if decision.verdict != "deny" or not decision.rules:
        return False
    if derived and derived.verdict != "deny" and policy.document.limits.keys() >= set(decision.rules):
        return True
    if derived and (derived.verdict, derived.rules) == ("deny", decision.rules):
        return False
    return all(id.startswith(_OWN) and id not in policy.document.rules for id in decision.rules)


def _with_door_question(derived: Derived, decision: SignedDecision) -> Derived:
    """The egress door may add a question of its own to a call that the rules do not refuse."""
    if derived.verdict == "deny" or decision.approval is None:
        return derived
    if not decision.rules or decision.rules[-1] not in _DOOR_QUESTIONS:
        return derived
    asking = derived.rules if derived.verdict == "ask" else ()
    return derived._replace(verdict="ask", rules=(*asking, decision.rules[-1]))


def _observed_fault(policy: ArchivedPolicy, decision: SignedDecision) -> str:
    observed, program = decision.observed, policy.document.observed
    if observed is None and program is None:
        return ""
    if observed is None or program is None:
        return "it and its policy disagree on whether rules are only observed"
    if program.rego and (observed.verdict, observed.rules) == ("deny", (f"{_OWN}error",)):
        return ""  # Rego that is only observed failed
    facts = [*(fact for fact in decision.facts if not fact.startswith("rego(")), *observed.facts]
    if not all(fact.startswith("rego(") for fact in observed.facts):
        return "only what Rego said may differ in the facts that it observed"
    derived = policy.derive(facts, observed=True)
    if (observed.verdict, observed.rules) == derived[:2]:
        return ""
    return f"it says that it observed {_said(observed)}, and its policy gives {_said(derived)}"


def _said(said: Stated | Derived) -> str:
    return f"{said.verdict} ({', '.join(said.rules)[:200] or 'by default'})"


def _damaged(digest: str, why: object) -> Replay:
    return Replay("damaged", f"the archive of policy {digest} cannot be used: {why}")
