"""What one call needs a policy to allow."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.workbench.masked_arguments import is_gone
from gatewright.gateway.workbench.reanalysis import Reanalysis
from gatewright.policies import (
    Declaration,
    Effect,
    Selector,
    argument_role,
    escape_glob,
    host_glob,
    name_glob,
)

MAX_WORDS = 8

# How many words after the program say what it is to do.
_SUBCOMMANDS = {
    **dict.fromkeys(("gh", "glab", "aws", "gcloud", "az"), 2),
    **dict.fromkeys(("git", "hg", "svn", "docker", "podman", "kubectl", "helm", "terraform", "systemctl"), 1),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "npx", "pip", "pip3", "uv", "uvx", "poetry", "conda"), 1),
    **dict.fromkeys(("cargo", "go", "make", "just", "mvn", "gradle", "dotnet", "brew", "apt", "apt-get"), 1),
}
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")


class Need(NamedTuple):
    kind: str  # of effect. Empty for the whole call
    key: str  # of a match, or the selector of a script. Empty for any target
    value: str  # a pattern; but a path, or a script, is as it was


WHOLE_CALL = Need("", "", "")


def needs(reading: Reanalysis, declaration: Declaration | None) -> set[Need] | None:
    """Lists what a call needs. None if a rule for it would name a secret, or allow far more."""
    call = reading.action.call
    effects = [effect for effect in reading.action.effects if not effect.guessed]
    if reading.lost or not all(map(is_sayable, (call.server, call.tool or call.method))):
        return None
    if not effects or any(effect.kind == "opaque" for effect in effects):
        return _whole(reading, declaration) if any(effect.command for effect in effects) else {WHOLE_CALL}
    found = {_need(effect) for effect in effects}
    return None if None in found else {need for need in found if need}


def is_sayable(text: str) -> bool:
    """Whether it may stand in a policy: it holds no secret, no mask, and nothing that UTF-8 cannot."""
    is_text = text.isascii() or not re.search(r"[\ud800-\udfff]", text)
    return is_text and bool(text.strip()) and not is_gone(text) and mask_name(text) == text


def _whole(reading: Reanalysis, declaration: Declaration | None) -> set[Need] | None:
    """To allow the whole of a shell would allow every command, so the script is pinned."""
    arguments = reading.action.call.arguments
    named = [
        Selector(f"$.{key}", (key,))
        for key in arguments
        if key.isidentifier() and argument_role(key) == "shell"
    ]
    for selector in [declaration.shell] if declaration and declaration.shell else named:
        match selector.find_with_gaps(arguments):
            case [str(script)] if is_sayable(script):
                return {Need("", selector.text, script)}
    return None


def _need(effect: Effect) -> Need | None:
    if effect.unknown or effect.path == "/":  # no pattern names the root alone
        return None
    if effect.path:
        return Need(effect.kind, "path", effect.path) if is_sayable(effect.path) else None
    if not effect.target:
        return Need(effect.kind, "", "")
    if effect.host:
        host = effect.host if effect.host.startswith("[") else escape_glob(effect.host)
        key, value = "host", host if effect.port in (None, 80, 443) else f"{host}:{effect.port}"
    elif effect.command:
        key, value = "command", " ".join(map(_word, _leading(effect.command)))
    else:
        key, value = (
            ("to", escape_glob(effect.to)) if effect.to else ("table", escape_glob(effect.table or ""))
        )
    plain = effect.host or effect.to or effect.table or " ".join(_leading(effect.command))
    return Need(effect.kind, key, value) if is_sayable(plain) and _loads(key, value) else None


def _leading(command: Sequence[str]) -> Sequence[str]:
    """The program, and the words up to its subcommand."""
    wanted, end = _SUBCOMMANDS.get(os.path.basename(command[0]), 0), 1
    while wanted and end < min(len(command), MAX_WORDS):
        is_value = command[end - 1].startswith("-") and len(command[end - 1]) == 2  # as in `git -C site`
        wanted -= bool(_SUBCOMMAND.fullmatch(command[end])) and not is_value
        end += 1
    return command[:end]


def _word(word: str) -> str:
    return re.sub(r"\[\s\]|\s", "?", escape_glob(word)) or "*"


def _loads(key: str, pattern: str) -> bool:
    try:
        (host_glob if key == "host" else name_glob)(pattern)
    except ValueError:
        return False
    return True
