"""When each client last ran its hook. That is the time of an empty file, so recording it is one call."""

from contextlib import suppress
from pathlib import Path


def note_heard(home: Path, client: str) -> None:
    file = _file(home, client)
    with suppress(OSError):  # it only informs `doctor`, so it must not refuse a call
        if not file.parent.is_dir():
            file.parent.parent.mkdir(mode=0o700, exist_ok=True)
            file.parent.mkdir(mode=0o700, exist_ok=True)
        file.touch(0o600)


def last_heard(home: Path, client: str) -> float | None:
    """In seconds since 1970."""
    try:
        return _file(home, client).stat().st_mtime
    except OSError:
        return None


def _file(home: Path, client: str) -> Path:
    return home / "hooks" / "heard" / client
