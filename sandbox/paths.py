"""Follow a path as the kernel does, keeping the links on the way."""

import os
from collections.abc import Iterable
from pathlib import Path

from gatewright.sandbox.job import SandboxError

_MAX_LINKS = 40


def follow(path: Path) -> tuple[Path, dict[Path, str]]:
    """The real path, and each link that led there with its text. The path need not exist."""
    real = Path("/")
    ahead = list(path.parts)
    hops = 0
    links: dict[Path, str] = {}
    while ahead:
        part = ahead.pop(0)
        step = real.parent if part == ".." else real / part
        if not os.path.islink(step):
            real = step
        elif (hops := hops + 1) > _MAX_LINKS:
            raise SandboxError(f"{path} is a loop of symbolic links")
        else:
            links[step] = os.readlink(step)
            ahead[:0] = Path(links[step]).parts
    return real, links


def within(path: Path, folders: Iterable[Path]) -> bool:
    """Whether the path is one of the folders, or beneath one."""
    parts = path.parts
    return any(parts[: len(folder.parts)] == folder.parts for folder in folders)
