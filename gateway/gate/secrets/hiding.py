"""Chooses the secrets of a result that are hidden, and makes and recognises their placeholders."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from gatewright.audit import Log
from gatewright.detectors import Finding, has_own_shape, is_sample, is_secret_name, looks_random
from gatewright.gateway.gate.secrets import services
from gatewright.gateway.gate.secrets.leaving import is_command
from gatewright.gateway.gate.secrets.local import Secret, is_env_file
from gatewright.policies import Action, places

MIN_BARE_LENGTH = 8  # a shorter value, or a plain word, is hidden only after its name
MAX_OCCURRENCES = 1000  # of one value
CONTEXT = 80  # characters around a finding in which its field or its host is sought
MAX_LINE_LENGTH = 400
MAX_LINK_LENGTH = 2000
PIECE = 12  # characters in a row by which a value that was cut short is recognised

_PLACEHOLDER = re.compile(r"\[secret:([\w.-]{1,64}):([0-9a-f]{6})([0-9a-f]{4})\]")
_LOGS_IN = re.compile(
    r"(?i)log.?in|sign.?(?:in|up)|authenticate|authori[sz]e|oauth|register|presign|signed.?(?:url|link)"
    r"|(?:create|start|open|new|refresh|exchange|issue|mint).?(?:access.?)?(?:session|token)|/(?:token|session)s?\b"
)
_TOKEN_FIELD = re.compile(
    r"""(?i)(?:token|cursor|jwt|session|ticket|cookie)[\w-]{0,8}\\?["']?\s*[:=\n]\s*\\?["']?$"""
)
_CURSOR_FIELD = re.compile(
    r"""(?i)(?:cursor|\b(?:next|after)|(?:next|page|continuation)_?token)\\?["']?\s*[:=\n]\s*\\?["']?$"""
)
_VARIABLE = re.compile(r"""\b[A-Z][A-Z0-9]*_[A-Z0-9_]+=["']?$""")
_TEST_RUNNER = re.compile(
    r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|(?:go|cargo|npm|pnpm|yarn) test)\b"
)
_BARE_TOKEN = re.compile(r"(?m)^(?=\S*\d)(?=\S*[A-Za-z])\w[\w.+/=~-]{19,}(?=\r?$)")
_SIGNS_LINK = re.compile(r"\b(?:presign|sign-?url|generate-sas)\b")
_IN_LINK = re.compile(r"""https?://[^\s"']*\?[^\s"']*$""")
_FILE_OF_LINE = re.compile(r"(?:^|\n)([\w./@-]+\.\w+)[:-][^\n]*$")


def real_secrets(findings: Sequence[Finding], text: str, action: Action | None) -> tuple[Finding, ...]:
    """Drops the findings that are sample passwords, and adds the token that a command prints."""
    if any(finding.kind == "secret" for finding in findings):
        findings = [each for each in findings if each.kind != "secret" or _is_real(each, text, action)]
    if action and action.printed and _prints_token(action):
        return (*findings, *_bare_tokens(text, findings))
    return tuple(findings)


def _is_real(finding: Finding, text: str, action: Action | None) -> bool:
    value = text[finding.start : finding.end]
    following = text[finding.end : finding.end + CONTEXT]
    if is_sample(value, finding.name, following):
        return False
    if has_own_shape(finding.name):
        return True
    effects = action.effects if action else ()
    paths = [each.path for each in effects if each.path and each.kind == "read" and not each.guessed]
    if any(map(is_env_file, paths)):
        return True
    if paths and all(map(places.holds_samples, paths)):
        return False
    is_literal = following.startswith(("'", '"'))
    if is_literal and any(_TEST_RUNNER.search(" ".join(effect.command[:3])) for effect in effects):
        return False  # a failing test's source is quoted
    return not places.holds_samples(_file_named_before(text, finding.start))


def _file_named_before(text: str, position: int) -> str:
    """Returns the file that a line of a search or of a diff comes from, if the text says."""
    line = _FILE_OF_LINE.search(text, max(position - MAX_LINE_LENGTH, 0), position)
    if line:
        return line[1]
    header = text.rfind("\n+++ ", 0, position)
    line_start = text.rfind("\n", 0, position) + 1
    if header < 0 or text[line_start] not in "+- ":
        return ""
    return text[header + len("\n+++ ") : header + MAX_LINE_LENGTH].partition("\n")[0].strip()


def _prints_token(action: Action) -> bool:
    return any(
        source.kind == "credential" or (source.kind == "variable" and is_secret_name(source.name))
        for source in action.printed
        if not source.is_partial
    )


def _bare_tokens(text: str, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Finds the lines that are one long word, which is all that tells a token of no known shape."""
    for line in islice(_BARE_TOKEN.finditer(text), MAX_OCCURRENCES):
        if not any(each.start < line.end() and line.start() < each.end for each in findings):
            yield Finding("secret", "local-value", *line.span())


def local_findings(secrets: Sequence[Secret], text: str) -> Iterator[Finding]:
    """Finds the values that this machine keeps as secrets, whatever their shape."""
    for secret in secrets:
        for value in dict.fromkeys([secret.value, *secret.value.splitlines()]):
            if value and value in text:
                for found in islice(re.finditer(_pattern_of(value, secret), text), MAX_OCCURRENCES):
                    yield Finding("secret", secret.shape or "local-value", *found.span(found.lastindex or 0))
            elif secret.is_printed and _is_one_random_word(secret):
                yield from _remains_of(value, text)


def _pattern_of(value: str, secret: Secret) -> str:
    """A value that could be an ordinary word counts after its name, or if it is printed alone on a line."""
    literal = f"({re.escape(value)})"
    is_word = value.isalpha() and value.islower()
    if len(value) >= MIN_BARE_LENGTH and not is_word:
        return literal
    name = re.escape(secret.variable.rstrip("_"))
    named = rf"""{name}["']?\s*[=:]\s*["']?{literal}"""
    if secret.is_printed:
        return rf"""(?m){named}|^["']?{literal}["']?\r?$"""
    return named


def _is_one_random_word(secret: Secret) -> bool:
    """Whether a piece of it gives it away. A phrase has pieces in common with other text, as JWTs have."""
    return secret.shape not in ("jwt", "private-key") and looks_random(secret.value)


def _remains_of(value: str, text: str) -> Iterator[Finding]:
    """Finds the longest stretch of a value that the text shows, as after `cut -c`."""
    for offset in range(0, len(value) - PIECE + 1, PIECE // 3):
        start = text.find(value[offset : offset + PIECE])
        if start >= 0:
            before = _shared_length(value[:offset][::-1], text[max(start - offset, 0) : start][::-1])
            onward = _shared_length(value[offset:], text[start : start + len(value)])
            yield Finding("secret", "local-value", start - before, start + onward)
            return


def _shared_length(first: str, second: str) -> int:
    """Counts the characters with which both texts start."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def is_handed_out(finding: Finding, text: str, action: Action) -> bool:
    """Whether a service gave this out for use with itself: a login's token, a signed link or a cursor."""
    if "secret" in action.returns or finding.name in ("local-value", "private-key"):
        return False
    before = text[max(finding.start - CONTEXT, 0) : finding.start]
    is_generic = finding.name == "jwt" or not has_own_shape(finding.name)
    if _VARIABLE.search(before) and not _logs_in(action):
        return False
    if is_generic and _CURSOR_FIELD.search(before):
        return True
    if not _asks_service(action):
        return False
    if action.call.tool == "http:send" or finding.name == "query-parameter":
        return True
    if _IN_LINK.search(word_before(text, finding.start)):
        return True
    if _logs_in(action) and "password" not in finding.name:
        return is_generic or _is_from_provider(finding, action)
    return is_generic and bool(_TOKEN_FIELD.search(before))


def word_before(text: str, position: int) -> str:
    """Returns the start of the word, such as a link, that goes on at this position."""
    return text[max(position - MAX_LINK_LENGTH, 0) : position].rpartition(" ")[2]


def _asks_service(action: Action) -> bool:
    """Whether the result is a service's answer, and not a file or a program's output, here or over ssh."""
    requests = [effect for effect in action.effects if effect.host]
    if any(source.kind == "environment" or is_env_file(source.name) for source in action.printed):
        return False
    if is_command(action):
        is_signing = any(_SIGNS_LINK.search(" ".join(effect.command[:5])) for effect in action.effects)
        return is_signing or any((effect.url or "").startswith("http") for effect in requests)
    return bool(requests) or not any(effect.path and not effect.guessed for effect in action.effects)


def _logs_in(action: Action) -> bool:
    links = [effect.url for effect in action.effects if effect.url]
    return bool(_LOGS_IN.search(" ".join([action.call.tool or "", *links])))


def _is_from_provider(finding: Finding, action: Action) -> bool:
    """A token of one provider's in another's answer is a stored key, and no login's."""
    secret = Secret("", finding.name)
    if not services.has_known_hosts(secret) or services.is_own_server(secret, action.call.server):
        return True
    return any(services.is_own_host(secret, effect.host) for effect in action.effects if effect.host)


def placeholder(log: Log, finding: Finding, fingerprint: str) -> str:
    """Makes a secret's placeholder, the same in every result.

    Its last digits prove that this home made it.
    """
    name = re.sub(r"[^\w.-]", "-", finding.name[:64])
    number = fingerprint[:6].ljust(6, "0")
    return f"[secret:{name}:{number}{_seal(log, name, number)}]"


def placeholders_in(log: Log, text: str) -> list[str]:
    return [found[0] for found in _PLACEHOLDER.finditer(text) if found[3] == _seal(log, found[1], found[2])]


def _seal(log: Log, name: str, number: str) -> str:
    return log.digest(f"placeholder {name} {number}".encode())[:4]
