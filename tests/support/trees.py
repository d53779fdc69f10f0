"""Small logs, and RFC 6962's tree as that document defines it."""

from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any

from gatewright.audit import Log, read_key


def grow(home: Path, receipts: int, *, segment_bytes: int = 1500, word: str = "first") -> None:
    home.mkdir(exist_ok=True)
    with closing(Log(home, segment_bytes=segment_bytes)) as log:
        for _ in range(receipts):
            log.append("note", {"word": word})


def segments(home: Path) -> list[Path]:
    return sorted(home.glob("receipts/*.jsonl"))


def lines(home: Path) -> list[bytes]:
    return [line for path in segments(home) for line in path.read_bytes().split(b"\n")[:-1]]


def cut(home: Path, receipts: int) -> None:
    """Remove that many from the end of the log."""
    for _ in range(receipts):
        last = segments(home)[-1]
        if kept := last.read_bytes().splitlines(keepends=True)[:-1]:
            last.write_bytes(b"".join(kept))
        else:
            last.unlink()


def trusted(home: Path) -> dict[str, Any]:
    return {path.stem: read_key(path) for path in home.glob("keys/*.pub")}


def root(leaves: list[bytes]) -> bytes:
    if len(leaves) < 2:
        return sha256(b"".join(b"\0" + leaf for leaf in leaves)).digest()
    left = max(1 << power for power in range(32) if 1 << power < len(leaves))
    return sha256(b"\1" + root(leaves[:left]) + root(leaves[left:])).digest()
