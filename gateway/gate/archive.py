"""The folder where each policy that was decided by is kept, under its digest."""

import os
from contextlib import suppress
from pathlib import Path

from audit import LogError
from audit.atomic import make_folder, sync_folder
from policies import Policy


def archive_path(home: Path, digest: str) -> Path:
    return home / "policy-archive" / f"{digest.removeprefix('sha256:')}.json"


def keep(home: Path, policy: Policy) -> None:
    """One stat if it is there already. Raises `LogError`: a receipt must not name a policy that is not."""
    path = archive_path(home, policy.digest)
    with suppress(OSError):
        if path.stat().st_size == len(policy.archive):
            return
    try:
        make_folder(path.parent)
        _replace(path, policy.archive)
    except OSError as error:
        raise LogError(
            f"the policy cannot be archived in {path.parent}: {error.strerror}. "
            "Make that a folder that can be written to, with room on its disk."
        ) from error


def _replace(path: Path, content: bytes) -> None:
    """Gateways that race write the same bytes, so it does not matter who wins."""
    draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)
