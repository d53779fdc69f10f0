"""Format 1 of an archived policy. A policy's digest is the SHA-256 of this document.

It holds the whole ASP program, `verdict.lp` and the built-in rules included, so what it means does not
change with the release that reads it. It holds no path, so a policy has one digest on every machine.
"""

import json
import re
from hashlib import sha256
from typing import TYPE_CHECKING

from gatewright.policies.asp.program import MEANING, compile_rules
from gatewright.policies.call import GOVERNED_METHODS
from gatewright.policies.language.rules import Rule, Rulebook
from gatewright.policies.language.sources import Sources

if TYPE_CHECKING:
    from gatewright.policies.asp.extensions import Extensions

VERSION = 1
MAX_ARCHIVE_BYTES = 64 << 20

Side = tuple[Rulebook, "Extensions | None"]


def document(sources: Sources, enforced: Side, observed: Side | None) -> bytes:
    whole = (observed or enforced)[0]
    members = {
        "v": VERSION,
        "sources": [{"sha256": sha256(data).hexdigest(), "text": text} for data, text in sources.contents()],
        "governed": sorted(GOVERNED_METHODS),
        "rules": {id: _rule(rule) for id, rule in whole.rules.items()},
        "limits": {id: limit.reason for id, limit in enforced[0].limits.items()},
        "meaning": _without_comments(MEANING.read_text(encoding="utf-8")),
        "enforced": _program(*enforced),
        "observed": observed and _program(*observed),
    }
    return json.dumps(members, sort_keys=True, separators=(",", ":")).encode() + b"\n"


def digest_of(document: bytes) -> str:
    return f"sha256:{sha256(document).hexdigest()}"


def _rule(rule: Rule) -> dict[str, object]:
    described: dict[str, object] = {"verdict": rule.verdict, "reason": rule.reason}
    if rule.layer != "user":
        described["layer"] = rule.layer
    if rule.approvers:
        described["approvers"] = rule.approvers
    return described


def _program(rulebook: Rulebook, extensions: "Extensions | None") -> dict[str, object]:
    """Users' rules are given as clingo prints them, which is without comments."""
    own = "".join(f"{statement}\n" for statement in extensions.statements) if extensions else ""
    return {
        "asp": compile_rules(rulebook, sorted(extensions.matches) if extensions else ()) + own,
        "reads": sorted(extensions.reads) if extensions else [],
        "rego": bool(rulebook.rego),
    }


def _without_comments(program: str) -> str:
    return re.sub(r"\n(?:%.*)?(?=\n)", "", f"\n{program}").lstrip()
