"""Finding and masking: every rule's findings, merged into one list."""

from functools import cache

from msgspec.structs import replace

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets.assignments import Assignments
from gatewright.detectors.secrets.logins import LOGINS
from gatewright.detectors.secrets.personal import CARD, NUMBERS
from gatewright.detectors.secrets.private_keys import PemKeys, PuttyKeys
from gatewright.detectors.secrets.providers import TOKENS
from gatewright.detectors.secrets.rules import Rules

_SECRETS = (PemKeys(), PuttyKeys(), *TOKENS, *LOGINS, Assignments())


def find_secrets(text: str) -> list[Finding]:
    """The secrets and personal numbers in `text`, in order and never overlapping."""
    found = _rules(personal=True).scan(text)
    return _merge(found) if found else found


def mask(text: str) -> str:
    """`text` with `[secret:NAME]` for each secret and card number, or the same object if it has none."""
    pieces: list[str] = []
    position = 0
    for finding in _merge(_rules(personal=False).scan(text)):
        pieces += text[position : finding.start], f"[secret:{finding.name}]"
        position = finding.end
    if not pieces:
        return text
    return "".join([*pieces, text[position:]])


@cache
def _rules(*, personal: bool) -> Rules:
    return Rules((*_SECRETS, *NUMBERS) if personal else (*_SECRETS, CARD))


def _merge(findings: list[Finding]) -> list[Finding]:
    """Overlapping findings become one that covers them all, so that no part of a secret is left showing."""
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda found: found.start):
        if not merged or finding.start >= merged[-1].end:
            merged.append(finding)
        elif finding.kind == merged[-1].kind:
            last = merged[-1]
            surest = max(last, finding, key=lambda found: found.score)
            merged[-1] = replace(surest, start=last.start, end=max(last.end, finding.end))
        elif finding.kind == "secret":  # it displaces a personal number
            merged[-1] = finding
    return merged
