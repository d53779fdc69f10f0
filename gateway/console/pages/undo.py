"""The snapshots of working folders, what restoring one would change, and restoring it."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException

from gatewright.detectors import mask
from gatewright.errors import UsageError
from gatewright.gateway.console.diffs import Line, marked
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.gate import interventions
from gatewright.gateway.storage.snapshots import restoring
from gatewright.gateway.storage.snapshots.history import History
from gatewright.gateway.storage.snapshots.object_store import snapshotted_folders
from gatewright.gateway.system import settings

MAX_FOLDERS = 30
MAX_LISTED = 500
MAX_DIFFS = 25
MAX_LINES = 400  # of one file
MAX_DIFF_LENGTH = 200_000
SECONDS = 4.0  # for which a page may keep a gateway from its snapshot


class File(NamedTuple):
    name: str
    change: str
    lines: list[Line]
    is_cut: bool


def folders(_: Asked) -> Values:
    histories = _histories()
    shown = [*histories.items()][:MAX_FOLDERS]
    return {
        "folders": [(key, each.store.folder, each.snapshots(), each.why_skipped()) for key, each in shown],
        "more": len(histories) - len(shown),
    }


def snapshot(asked: Asked) -> Values:
    history = _histories().get(asked.get("folder", ""))
    if history is None or asked.get("id", "") not in (each.id for each in history.snapshots()):
        raise HTTPException(404, "There is no such snapshot. It may have been forgotten.")
    with history.store.locked(SECONDS):
        plan = restoring.plan(history, asked["id"])
        changes = {"comes back": plan.missing, "is changed": plan.changed, "is removed": plan.extra}
        named = [(name, change) for change, names in changes.items() for name in names]
        files = [_file(history, plan, *each) for each in named[:MAX_DIFFS]]
    return {
        "key": asked["folder"],
        "folder": history.store.folder,
        "snapshot": plan.snapshot,
        "files": files,
        "listed": named[MAX_DIFFS:MAX_LISTED],
        "count": len(named),
        "more": len(named[MAX_LISTED:]),
        "shown": _digest(plan),
    }


def restore(asked: Asked) -> str:
    history = _histories().get(asked.get("folder", ""))
    if history is None:
        raise UsageError("nothing was changed: that folder has no snapshots.")
    with history.store.locked():
        plan = restoring.plan(history, asked.get("id", ""))
        if _digest(plan) != asked.get("shown"):
            raise UsageError("nothing was changed: the folder is no longer as it was shown. Look again.")
        interventions.record_restore(history.store.folder, plan.snapshot.id, len(plan.paths))
        restoring.restore(history, plan)
    return "Restored. The latest snapshot holds the folder as it was just before."


def stamp() -> list[int]:
    """Changes when a snapshot is taken, which leaves no receipt."""
    with suppress(OSError):
        return sorted(each.stat().st_mtime_ns for each in _home().glob("snapshots/*/refs/snapshots"))
    return []


def _home() -> Path:
    return Path(os.path.realpath(settings.home_path()))


def _histories() -> dict[str, History]:
    """By their stores' names, so that no address can name a folder of its own choosing."""
    home = _home()
    found = [History(home, folder) for folder in snapshotted_folders(home) if os.path.isdir(folder)]
    return {history.store.path.name: history for history in found}


def _file(history: History, plan: restoring.Plan, name: str, change: str) -> File:
    text = restoring.diff(history, plan._replace(missing=[], changed=[name], extra=[]))
    start = re.search(r"^(@@ |Binary files |old mode )", text, re.MULTILINE)
    body = text[start.start() :] if start else ""
    lines = [line.expandtabs(4) for line in mask(body[:MAX_DIFF_LENGTH]).split("\n")[:-1]]
    return File(
        name, change, marked(lines[:MAX_LINES]), len(lines) > MAX_LINES or len(body) > MAX_DIFF_LENGTH
    )


def _digest(plan: restoring.Plan) -> str:
    return hashlib.sha256(ascii(plan).encode()).hexdigest()
