"""The folder where each policy that was decided by is kept, under its digest."""

from contextlib import suppress
from pathlib import Path

from gatewright.audit import IF_DISK_FULL, LogError, make_folder, publish
from gatewright.policies import Policy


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
        publish(path, policy.archive)  # gateways that race write the same bytes
    except OSError as error:
        raise LogError(
            f"the policy cannot be archived in {path.parent}: {error.strerror}. "
            f"Make that a folder that can be written to. {IF_DISK_FULL}"
        ) from error
