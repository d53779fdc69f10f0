"""Tells a program that uses a credential from one that shows it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gatewright.policies.actions.commands.patterns import Command, sections
from gatewright.policies.call import DataSource

# An option or a variable by which a program is told where its key or its settings are.
_NAMES_FILE = re.compile(
    r"(?i).*(?:key|keys|cert|certificate|identity|credentials?|config|conf|netrc|keyring|keystore|token"
    r"|password|pass|defaults|defaults.extra|env|auth|home|gnupghome|pgpassfile)(?:.?(?:file|path|dir))?"
)
_KEY_FILE = re.compile(
    r"(?:.*/)?(?:\.(?:ssh|gnupg|aws|kube|docker)(?:/.*)?|id_\w+|\.(?:netrc|pgpass|npmrc|pypirc))"
)
_OWNER_ONLY = re.compile(r"0?[4-7]00|(?:u=rw?x?,)?(?:go|og)(?:-[rwx]+|=)")


def names_credential_file(name: str) -> bool:
    return bool(_NAMES_FILE.fullmatch(name[-64:]))


def used_files(words: Sequence[str]) -> set[str]:
    """The words that a command gives only as the value of an option such as `--kubeconfig`."""
    used = set()
    others = set()
    for before, word in pairwise(words):
        option, _, attached = word.partition("=")
        if attached and names_credential_file(option):
            used.update([attached, word])
        elif before.startswith("-") and names_credential_file(before):
            used.add(word)
        else:
            others.add(word)
    return used - others


def only_protects(mode: str, path: str) -> bool:
    """Whether a `chmod` does no more than keep others away from a key."""
    return bool(_OWNER_ONLY.fullmatch(mode) and _KEY_FILE.fullmatch(path[-512:]))


def printed_by(words: Sequence[str]) -> list[DataSource]:
    """The credentials that a command prints, as `gh auth token` does."""
    found = sections("printers").find(Command(words))
    if found is None:
        return []
    name = " ".join(found.name)
    if found.meaning == "environment":
        return [DataSource("environment", name)]
    if found.meaning == "credential":
        return [DataSource("credential", name)]
    return [DataSource("raw credential", name)]
