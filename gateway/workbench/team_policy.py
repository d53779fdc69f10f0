"""Checks a policy that is to become a team's, and finds what it would newly allow on the laptops."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.workbench import counterexamples
from gatewright.policies import SHIPPED, Call, Difference, Policy, PolicyError, Sources, compare_policies

# The second holds nothing but what is locked, so it shows a rule that has only lost its lock.
_USERS = {
    "balanced": "On a laptop with the default policy",
    "observe": "On a laptop whose owner has turned off all that is not locked",
}


def read(file: Path, home: Path) -> str:
    """Returns the file's text. Raises `UsageError` unless it is a whole policy in one file."""
    sources = Sources()
    try:
        Policy(str(file.absolute()), home, sources)
        text = sources.text(file.absolute())
    except PolicyError as error:
        raise UsageError(str(error)) from None
    for path in sources.paths:
        if path != file.absolute() and not path.is_relative_to(SHIPPED):
            raise UsageError(f"{file} needs {path}, but a team's policy is one file. It may extend a pack.")
    return text


def compare(old: str | None, new: str, home: Path, known: Sequence[Call]) -> Iterator[tuple[str, Difference]]:
    """Yields each kind of laptop on which `new` may allow more than `old`, which is None for no policy."""
    with tempfile.TemporaryDirectory() as folder:
        before = _saved(old, Path(folder, "old.yaml"))
        after = _saved(new, Path(folder, "new.yaml"))
        for pack, heading in _USERS.items():
            policies = _loaded(pack, before, home), _loaded(pack, after, home)
            difference = compare_policies(*policies, known, counterexamples.stage)
            if difference.changes or difference.doubts:
                yield heading, difference


def _saved(text: str | None, path: Path) -> Path | None:
    if text is None:
        return None
    path.write_bytes(text.encode())
    return path


def _loaded(pack: str, layer: Path | None, home: Path) -> Policy:
    try:
        return Policy(str(layer or "balanced"), home)
    except PolicyError as error:
        raise UsageError(str(error)) from None
