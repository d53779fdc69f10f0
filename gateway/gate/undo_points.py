"""Decides when a working folder is snapshotted: at each prompt, and before a call that may destroy files."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.system import diagnostics
from gatewright.policies import Action, places, view

SECONDS = 5.0  # for one snapshot. A hook has 12 in all.
MAX_FOLDERS = 4
MAX_NAMED = 256  # paths of one call


class UndoPoints:
    """Takes the snapshots. It never refuses a call: without a snapshot, the rules stand as they are."""

    def __init__(self, home: Path) -> None:
        self._home = Path(os.path.realpath(home))

    def at_prompt(self, folders: Sequence[str]) -> None:
        for folder in snapshot_folders(folders):
            self._take(folder, "at a prompt", ())

    def before(self, action: Action) -> None:
        effects = [effect for effect in action.effects if effect.kind in ("write", "delete", "opaque")]
        is_command = any(effect.command for effect in action.effects)
        # A tool that reads the file too makes an edit, which its result shows.
        edited = {e.path for e in action.effects if e.kind == "read" and not e.guessed and not is_command}
        named = [e.path for e in effects if e.path and (e.kind == "delete" or e.path not in edited)]
        named += [path for loss in action.losses for path in loss.paths]
        named = [path for path in named[:MAX_NAMED] if os.path.lexists(path)]
        may_do_anything = is_command and any(effect.kind == "opaque" for effect in effects)
        if not (named or may_do_anything):
            return
        for folder in snapshot_folders(action.call.folders):
            inside = [path for path in named if places.is_within(path, [folder])]
            if inside or may_do_anything:
                self._take(folder, f"before {_described(action)}", inside)

    def _take(self, folder: str, cause: str, named: Sequence[str]) -> None:
        from gatewright.gateway.storage.snapshots.history import History
        from gatewright.gateway.storage.snapshots.object_store import SnapshotError

        history = History(self._home, folder)
        if history.why_skipped() or not shutil.which("git"):
            return
        try:
            with history.store.locked(SECONDS):
                history.take(cause, named)
        except SnapshotError as error:
            diagnostics.warn(
                "no snapshot was taken, so `undo` will not cover this", folder=folder, cause=error
            )


def snapshot_folders(folders: Sequence[str]) -> list[str]:
    """The projects among working folders, each by its top. The home folder and /tmp are none."""
    confined_to = view.project()  # a sandbox can name any folder
    projects = places.project_folders([confined_to] if confined_to else folders)
    tops = [each for each in projects if not places.is_within(os.path.dirname(each), projects)]
    return [top for top in tops if os.path.isdir(top) and not _is_scratch_itself(top)][:MAX_FOLDERS]


def _is_scratch_itself(folder: str) -> bool:
    return places.is_scratch(f"{folder}/file") and not places.is_scratch(folder)


def _described(action: Action) -> str:
    """The tool and its programs. Their arguments stay in the receipt, where they are masked."""
    programs = dict.fromkeys(
        effect.command[0] for effect in action.effects if effect.command and not effect.guessed
    )
    name = action.call.tool or action.call.method
    text = f"{name}: {', '.join(list(programs)[:4])}" if programs else name
    return "".join(filter(str.isprintable, mask_name(text[:200])))
