"""Lets a person go on, on the record, from a log that was cut, restored or damaged. Nothing is deleted."""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from gatewright.audit import atomic, latest, loss, segments
from gatewright.audit.errors import BadRecord, Diverged, Lost, NoLog, Stranded, unusable_log
from gatewright.audit.keys.store import has_secret
from gatewright.audit.log import Log
from gatewright.audit.tree.store import consistent_tree, last_signed_path
from gatewright.audit.verification.whole_log import verify


class Damage(NamedTuple):
    why: str
    needs_new_log: bool  # or else this one can be continued


class Recovered(NamedTuple):
    receipt: int  # the seq of the acknowledgement
    set_aside: Path | None  # the folder that now holds the old log


def diagnose(home: Path) -> Damage | None:
    """What `recover` would sign for. Raises LogError at a fault of another sort, such as a held lock."""
    try:
        if segments.has_log(home):
            with closing(Log(home)) as log:
                log.check()
        verify(home)
    except Lost as error:
        return Damage(error.why, needs_new_log=False)
    except Stranded as error:
        return Damage(error.why, needs_new_log=True)
    except BadRecord as error:
        return Damage(str(error), needs_new_log=True)
    except NoLog:
        return None
    return None


def recover(home: Path, damage: Damage, principal: str, open_log: Callable[[], Log]) -> Recovered:
    """Signs the loss, unless a writer has, and then a person's acknowledgement of it."""
    try:
        aside = _set_aside(home) if damage.needs_new_log else None
        with closing(open_log()) as log:
            if aside:
                where = aside.relative_to(home)
                why = f"the log before this one was set aside in {where}, because {damage.why}"
                log.append(loss.KIND, {"why": why, "set_aside": str(where)})
            log.repair()
            losses = _signed_losses(home, log)
            _retire_checkpoint(home)
            return Recovered(
                log.append(loss.ACKNOWLEDGEMENT, {"losses": losses, "principal": principal}), aside
            )
    except OSError as error:
        raise unusable_log(error, home) from error


def _signed_losses(home: Path, log: Log) -> list[int]:
    """The seqs of the open `loss` receipts. One that only a checkpoint shows is signed now."""
    try:
        verify(home)
    except Lost as error:
        return error.receipts or [log.append(loss.KIND, {"why": error.why, "reached": error.reached})]
    return []


def _retire_checkpoint(home: Path) -> None:
    """Renames a checkpoint that covers lost receipts, since no later one could be signed beside it."""
    try:
        consistent_tree(home)
    except Diverged:
        path = last_signed_path(home)
        path.rename(path.with_suffix(f".{time.time_ns()}.lost"))


def _set_aside(home: Path) -> Path:
    """Moves the log and its keys into a folder that is a home of its own, so that it can still be read.

    The new log gets a new key, and so a new id. The key for digests stays, as the state depends on it.
    """
    atomic.make_folder(home / "set-aside")
    aside = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=home / "set-aside"))
    (aside / "keys").mkdir(mode=0o700)
    digest_key = home / "keys" / "digest.key"
    keys = [path for path in home.glob("keys/*") if path != digest_key or not has_secret(path)]
    for path in (*keys, home / "checkpoints", latest.path_in(home), segments.folder_in(home)):
        if path.exists():
            path.rename(aside / path.relative_to(home))
    atomic.sync_folder(home)
    return aside
