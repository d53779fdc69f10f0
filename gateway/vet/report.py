"""Builds an examination's report, signs it into the log, and admits the server or withdraws it."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from gatewright.audit import Log
from gatewright.detectors import is_secret_field, mask
from gatewright.gateway.confinement.profiles import profile_text, save_profile
from gatewright.gateway.gate.definitions import canonical, likeness
from gatewright.gateway.gate.masking import MASKED, mask_name
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.pins import Pin
from gatewright.gateway.vet.examination import Examination
from gatewright.gateway.vet.observations import Observation
from gatewright.gateway.vet.verdict import POLICY, Verdict

MAX_LISTED = 100  # of each kind
MAX_TEXT_LENGTH = 300


class Reason(Struct, frozen=True):
    verdict: Verdict
    rule: str
    path: tuple[str, ...]


class Tool(Struct, frozen=True):
    name: str
    digest: str
    declares: list[str]
    worked: bool


class Report(Struct):
    verdict: Verdict
    server: str
    command: tuple[str, ...]
    reasons: list[Reason]
    canaries: list[tuple[str, ...]]
    observed: list[tuple[str, ...]]
    tools: list[Tool]
    revisions: list[str]
    source_files: int
    policy: str
    log: str | None = None  # the end of what a server that could not be examined wrote there
    profile: str | None = None
    notes: tuple[str, ...] = ()
    receipt: int | None = None


def record(found: Examination, command: Sequence[str], home: Path, log: Log, store: Store) -> Report:
    """Signs the report, and then pins the tools. Any verdict but `admit` withdraws an earlier admission."""
    server = found.evidence.server
    definitions = [(mask_name(tool["name"]), canonical(tool, log.digest)) for tool in found.tools]
    report = _report(found, command, {name: each.digest for name, each in reversed(definitions)})
    if found.verdict != "reject" and not any(step.fault for step in found.evidence.steps):
        report.profile = str(save_profile(profile_text(found.profile), server, home))
        report.notes = _safe(found.notes)
    fields = msgspec.to_builtins(report)
    del fields["receipt"]
    with store.pins.board(server) as board:
        report.receipt = log.append("vet", fields)
        admitted = definitions if found.verdict == "admit" else []
        board.admit((name, definition.digest) for name, definition in admitted)
        for name, definition in dict(reversed(admitted)).items():
            board.put(Pin(server, name, likeness(name), definition, board.now))
    return report


def _report(found: Examination, command: Sequence[str], digests: dict[str, str]) -> Report:
    evidence = found.evidence
    reasons = dict.fromkeys(Reason(r.verdict, r.rule, _safe(r.observation.path)) for r in found.reasons)
    tools = []
    for name, digest in reversed(digests.items()):
        steps = [step for step in evidence.steps if step.tool and mask_name(step.tool["name"]) == name]
        declares = sorted({claim for step in steps for claim in step.claims})
        tools.append(Tool(_safe([name])[0], digest, declares, any(step.worked for step in steps)))
    logged = mask("".join(step.logged for step in evidence.steps)[-1 << 16 :]).strip()[-MAX_TEXT_LENGTH:]
    return Report(
        found.verdict,
        evidence.server,
        _safe(_without_secrets(command)),
        list(reasons)[:MAX_LISTED],
        _paths(found.observations, "opened", "leak"),
        _paths(found.observations, "request", "connection", "program", "change"),
        tools,
        evidence.revisions,
        found.files_read,
        hashlib.sha256(POLICY.read_bytes()).hexdigest(),
        logged if logged and any(step.fault for step in evidence.steps) else None,
    )


def _without_secrets(command: Sequence[str]) -> list[str]:
    """The option before a word may be all that shows it to be a secret."""
    pairs = zip(("", *command), command, strict=False)
    return [MASKED if is_secret_field(before.lstrip("-"), word) else word for before, word in pairs]


def _paths(seen: Iterable[Observation], *kinds: str) -> list[tuple[str, ...]]:
    paths = list(dict.fromkeys(each.path for each in seen if each.kind in kinds))
    return [_safe(path) for path in paths[:MAX_LISTED]]


def _safe(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        mask(text[: 1 << 16])[:MAX_TEXT_LENGTH].encode(errors="backslashreplace").decode() for text in texts
    )
