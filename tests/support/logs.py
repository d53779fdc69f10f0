"""Small receipt logs, and what someone with their keys could do to them."""

import os
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from gatewright.audit import BadRecord, Log, log_id, record, verify
from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.keys.store import load_secrets
from gatewright.audit.record import Head
from gatewright.audit.tree.checkpoint import Checkpoint, origin_of
from gatewright.audit.tree.frontier import Frontier, hash_leaf


def write(home: Path, count: int, segment_bytes: int = 10**9) -> list[Path]:
    home.mkdir(exist_ok=True)
    with closing(Log(home, segment_bytes=segment_bytes)) as log:
        for number in range(count):
            log.append("note", {"number": number})
    return segments(home)


def rotate(home: Path) -> tuple[Path, Path]:
    """The files of the old public key and the new."""
    with closing(Log(home)) as log:
        _, old, new = log.rotate()
    return home / "keys" / f"{old}.pub", home / "keys" / f"{new}.pub"


def segments(home: Path) -> list[Path]:
    return sorted(home.glob("receipts/*.jsonl"))


def secret(home: Path) -> SigningKey:
    return load_secrets(home, create=False)[0]


def head(home: Path) -> Head:
    line = segments(home)[-1].read_bytes().splitlines(keepends=True)[-1]
    return Head(record.read_envelope(line).seq, record.leaf_hash(line))


def checkpoint(home: Path, path: Path) -> Path:
    """Of a log that was never pruned."""
    tree = Frontier()
    for line in b"".join(each.read_bytes() for each in segments(home)).splitlines():
        tree.append(hash_leaf(line))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(Checkpoint(origin_of(log_id(home)), tree.size, tree.root()).sign(secret(home)))
    return path


def fault(home: Path, key: Path | None = None) -> BadRecord:
    with pytest.raises(BadRecord) as caught:
        verify(home, key=key)
    return caught.value


class _Crash(BaseException):
    pass


def crashes(step: int, action: Callable[[], object]) -> bool:
    """Stop `action` dead before its change number `step` to the disk. False if it has fewer."""
    steps = count()

    def fragile(real):
        def call(*arguments, **options):
            if next(steps) >= step:  # and so does any cleaning up
                raise _Crash
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("fsync", "link", "pwrite", "replace", "unlink"):
            patch.setattr(os, name, fragile(getattr(os, name)))
        try:
            action()
        except _Crash:
            return True
    return False
