"""Remembers the project folder of each Codex conversation.

Before a command, Codex gives as `cwd` the folder that the model chose to run it in. If that passed for the
project, deleting any folder would be ordinary work. With a prompt, `cwd` is the person's.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from gatewright.gateway.system import settings

MAX_PROJECTS = 512


def remember(conversation: object, folder: str) -> None:
    file = _file(conversation)
    file.parent.parent.mkdir(mode=0o700, exist_ok=True)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with suppress(FileNotFoundError):  # another hook is clearing them too
        oldest_first = sorted(file.parent.iterdir(), key=lambda each: each.lstat().st_mtime)
        for old in oldest_first[:-MAX_PROJECTS]:
            old.unlink()
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_bytes(os.fsencode(folder))
    draft.replace(file)


def recall(conversation: object) -> str | None:
    try:
        return os.fsdecode(_file(conversation).read_bytes())
    except FileNotFoundError:
        return None


def _file(conversation: object) -> Path:
    name = sha256(ascii(conversation).encode()).hexdigest()[:32]
    return settings.home_path() / "hooks" / "projects" / f"1-{name}"
