"""Finds the calls that would show the model a secret which could not be hidden afterwards."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from gatewright.detectors import has_own_shape
from gatewright.gateway.gate.secrets.contents import UNRECOGNISED, Contents, TooLargeError
from gatewright.gateway.gate.secrets.leaving import is_command
from gatewright.gateway.gate.secrets.local import LocalSecrets, Secret, is_env_file
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.policies import Action, DataSource, places

MAX_ORDINARY_BYTES = 1 << 18

Hiding = Literal["always", "on success", "if brief", "never"]  # when a door can replace a result

# After one of these, a command that has printed something ends well.
_PLAIN = frozenset(
    """cat head tail grep rg sed awk cut sort uniq tr wc echo printf true ls pwd env printenv jq nl tee xargs
    base64""".split()  # noqa: SIM905
)
_FOLLOWS = re.compile(r"--follow|-\w*[fF]")
_BRIEF = _PLAIN | {"cd", "git", "find", "test", "[", "which", "file", "stat", "diff", "source", ".", "set"}


def exposures(action: Action, local: LocalSecrets, hiding: Hiding) -> Iterator[Evidence]:
    """Yields the first sign that a call would print a secret which the door could not hide."""
    is_hidden = _is_hidden(action, hiding)
    for source in _shown(action):
        if source.is_partial and source.kind != "file":
            continue  # a program was given it to use
        if is_hidden and not source.is_encoded and source.kind != "raw credential":
            continue
        if source.kind == "file" and hiding != "never" and not is_env_file(source.name):
            secret = _plain_key(source, local)
        else:
            secret = _first_secret(source, action, local)
        if secret:
            yield Evidence("secret_at_risk", note=f"It would show {secret.place}, which could not be hidden.")
            return


def _is_hidden(action: Action, hiding: Hiding) -> bool:
    if hiding == "on success":
        return not _may_fail_late(action)
    if hiding == "if brief":
        return not _may_run_on(action)
    return hiding == "always"


def _shown(action: Action) -> list[DataSource]:
    if is_command(action):
        return [source for source in action.printed if source.kind != "text"]
    reads = [effect for effect in action.effects if effect.kind == "read" and not effect.guessed]
    return [
        DataSource("file", each.path)
        for each in reads
        if each.path and (each.tree or os.path.isfile(each.path))
    ]


def _first_secret(source: DataSource, action: Action, local: LocalSecrets) -> Secret | None:
    """Returns one secret that printing the source would show, if there is any."""
    if source.kind == "environment":
        return next((secret for secret in local.secrets if _passes_search(secret, source, local)), None)
    if source.kind == "file" and os.path.isdir(source.name):
        return _searched_for(action, local)
    has_settings = source.kind == "file" and is_env_file(source.name)
    with suppress(TooLargeError):
        for secret in Contents(local).secrets_in(source):
            is_unset = source.kind == "variable" and not secret.value
            is_left_out = has_settings and not _passes_search(secret, source, local)
            if secret.shape != UNRECOGNISED and not is_unset and not is_left_out:
                return secret
    return None


def _plain_key(source: DataSource, local: LocalSecrets) -> Secret | None:
    """An ordinary file is printed so often that only an unmistakable key is worth a question."""
    if source.is_partial or source.matching or places.holds_samples(source.name):
        return None
    with suppress(OSError, TooLargeError):
        if os.path.isfile(source.name) and os.path.getsize(source.name) <= MAX_ORDINARY_BYTES:
            return next(
                (each for each in Contents(local).secrets_in(source) if has_own_shape(each.shape)), None
            )
    return None


def _passes_search(secret: Secret, source: DataSource, local: LocalSecrets) -> bool:
    """Whether a setting's line gets through the `grep` that the source has been through, if any."""
    if not source.matching or "export" in source.matching:
        return True
    line = f"{secret.variable}={local.settings.get(secret.variable, '')} {secret.value}".lower()
    return any(term in line for term in source.matching)


def _searched_for(action: Action, local: LocalSecrets) -> Secret | None:
    """A search of a folder shows a key if it looks for a part of the key's name."""
    words = [word for effect in action.effects for word in effect.command[1:]]
    words += [value for value in action.call.arguments.values() if isinstance(value, str)]
    terms = [term.lower() for word in words for term in word.replace("\\", "").split("|") if len(term) >= 3]
    in_files = [secret for secret in local.secrets if not secret.place.endswith("the environment")]
    return next((each for each in in_files if any(term in each.variable.lower() for term in terms)), None)


def _may_fail_late(action: Action) -> bool:
    """Whether a command may print something and then fail, by its last program or by a missing file."""
    programs = [effect.command[0] for effect in action.effects if effect.command and not effect.guessed]
    if len(programs) > 1 and programs[-1] not in _PLAIN and not _prints_last(action, programs[-1]):
        return True
    files = [source.name for source in action.printed if source.kind == "file"]
    return len(files) > 1 and not all(map(os.path.exists, files))


def _may_run_on(action: Action) -> bool:
    """Whether a command may print something and still be running long after."""
    commands = [effect.command for effect in action.effects if effect.command and not effect.guessed]
    for program, *words in commands:
        if program == "tail" and any(_FOLLOWS.match(word) for word in words):
            return True
        if len(commands) > 1 and program not in _BRIEF and not _prints_last(action, program):
            return True
    return False


def _prints_last(action: Action, program: str) -> bool:
    return all(source.name.partition(" ")[0] == program for source in action.printed if source.kind != "text")
