"""Chooses the secrets of a result that are hidden, and makes and recognises their placeholders."""

import re
from collections.abc import Iterator, Sequence

from gatewright.audit import Log
from gatewright.detectors import Finding, has_own_shape, is_sample
from gatewright.gateway.gate.secrets.leaving import is_command
from gatewright.gateway.gate.secrets.local import Secret, is_env_file
from gatewright.policies import Action, places

MIN_BARE_LENGTH = 8  # a shorter value, or a plain word, is hidden only after its name
MAX_OCCURRENCES = 1000  # of one value
CONTEXT = 80

_PLACEHOLDER = re.compile(r"\[secret:([\w.-]{1,64}):([0-9a-f]{6})([0-9a-f]{4})\]")
_LOGS_IN = re.compile(
    r"(?i)log.?in|sign.?(?:in|up)|authenticate|authori[sz]e|oauth|register|presign|signed.?(?:url|link)"
    r"|(?:create|start|open|new|refresh|exchange|issue|mint).?(?:access.?)?(?:session|token)|/(?:token|session)s?\b"
)
_TOKEN_FIELD = re.compile(
    r"""(?i)(?:token|cursor|jwt|session|ticket|cookie)[\w-]{0,8}\\?["']?\s*[:=\n]\s*\\?["']?$"""
)
_IN_LINK = re.compile(r"""https?://[^\s"']*\?[^\s"']*$""")
_FILE_OF_LINE = re.compile(r"(?:^|\n)([\w./@-]+\.\w+)[:-][^\n]*$")


def real_secrets(findings: Sequence[Finding], text: str, action: Action | None) -> tuple[Finding, ...]:
    """The findings without the sample passwords of docs, tests and compose files."""
    if all(finding.kind != "secret" for finding in findings):
        return tuple(findings)
    effects = action.effects if action else ()
    paths = [each.path for each in effects if each.path and each.kind == "read" and not each.guessed]
    is_from_samples = bool(paths) and all(map(places.holds_samples, paths))

    def is_real(finding: Finding) -> bool:
        if is_sample(
            text[finding.start : finding.end], finding.name, text[finding.end : finding.end + CONTEXT]
        ):
            return False
        if has_own_shape(finding.name) or any(map(is_env_file, paths)):
            return True
        line = _FILE_OF_LINE.search(text, max(finding.start - 400, 0), finding.start)
        return not is_from_samples and not (line and places.holds_samples(line[1]))

    return tuple(finding for finding in findings if finding.kind != "secret" or is_real(finding))


def local_findings(secrets: Sequence[Secret], text: str) -> Iterator[Finding]:
    """Where the text shows a value that this machine keeps as a secret, whatever its shape."""
    for secret in secrets:
        for value in dict.fromkeys([secret.value, *secret.value.splitlines()]):
            if not value or value not in text:
                continue
            pattern = f"({re.escape(value)})"
            if len(value) < MIN_BARE_LENGTH or (value.isalpha() and value.islower()):
                pattern = rf"""{re.escape(secret.variable.rstrip("_"))}["']?\s*[=:]\s*["']?{pattern}"""
            for found in list(re.finditer(pattern, text))[:MAX_OCCURRENCES]:
                yield Finding("secret", secret.shape or "local-value", *found.span(1))


def is_handed_out(finding: Finding, text: str, action: Action) -> bool:
    """Whether a service gave this out for use with itself: a login's token, a signed link or a cursor."""
    hosts = [effect for effect in action.effects if effect.host]
    is_local = is_command(action) or any(effect.path and not effect.guessed for effect in action.effects)
    if (
        "secret" in action.returns
        or finding.name in ("local-value", "private-key")
        or (is_local and not hosts)
    ):
        return False
    request = " ".join([action.call.tool or "", *(effect.url or "" for effect in hosts)])
    if action.call.tool == "http:send" or (_LOGS_IN.search(request) and "password" not in finding.name):
        return True
    start = max(finding.start - 2000, 0)
    if finding.name == "query-parameter" or _IN_LINK.search(text[start : finding.start].rpartition(" ")[2]):
        return True
    is_generic = finding.name == "jwt" or not has_own_shape(finding.name)
    return is_generic and bool(_TOKEN_FIELD.search(text[max(finding.start - CONTEXT, 0) : finding.start]))


def placeholder(log: Log, finding: Finding, fingerprint: str) -> str:
    """The same for one secret in every result. Its last digits prove that this home made it."""
    name = re.sub(r"[^\w.-]", "-", finding.name[:64])
    number = fingerprint[:6].ljust(6, "0")
    return f"[secret:{name}:{number}{_seal(log, name, number)}]"


def placeholders_in(log: Log, text: str) -> list[str]:
    return [found[0] for found in _PLACEHOLDER.finditer(text) if found[3] == _seal(log, found[1], found[2])]


def _seal(log: Log, name: str, number: str) -> str:
    return log.digest(f"placeholder {name} {number}".encode())[:4]
