"""`gatewright undo`: list, compare and restore the snapshots of the working folder."""

import argparse
import os
import re
import shutil
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count, json_line, local_time, say, table, utc_time, warn
from gatewright.gateway.cli.output.questions import agrees
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.gate.interventions import record_restore
from gatewright.gateway.gate.undo_points import snapshot_folders
from gatewright.gateway.storage.snapshots import restoring
from gatewright.gateway.storage.snapshots.history import ID_DIGITS, History
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible

MAX_LISTED = 40


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers()
    listing = commands.add_parser("list", help="list the snapshots of this folder, the latest first")
    listing.set_defaults(handler=_list)
    add_json(listing)
    diff = commands.add_parser("diff", help="show what a restore would change")
    diff.set_defaults(handler=_diff)
    restore = commands.add_parser(
        "restore", help="put a snapshot back, after taking one of the folder as it is"
    )
    restore.set_defaults(handler=_restore)
    restore.add_argument("--yes", action="store_true", help="do it without asking")
    for command in (diff, restore):
        command.add_argument(
            "id", nargs="?", metavar="ID", help="default: the latest that differs from the folder"
        )
        command.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")


def _list(options: argparse.Namespace) -> int:
    history = _history()
    snapshots = history.snapshots()
    if options.json:
        for each in snapshots:
            print(json_line({"id": each.id, "time": utc_time(each.taken), "cause": each.cause}))
    elif snapshots:
        table(
            [("ID", "TAKEN", "CAUSE"), *((each.id, local_time(each.taken), each.cause) for each in snapshots)]
        )
    else:
        say(f"There is no snapshot of {history.store.folder} yet.")
    why = history.why_skipped()
    if why:
        warn(f"this folder is being skipped, since {why}. A .gitignore can leave the bulk of it out.")
    return 0


def _diff(options: argparse.Namespace) -> int:
    history = _history()
    with history.store.locked():
        plan = _plan(history, options)
        text = restoring.diff(history, plan)
    for line in text.split("\n")[:-1]:
        print("\t".join(map(visible, line.split("\t"))))
    if not plan.paths:
        say("The folder does not differ.")
    return 0


def _restore(options: argparse.Namespace) -> int:
    history = _history()
    with history.store.locked():
        plan = _plan(history, options)
    if not plan.paths:
        say("The folder does not differ. Nothing was changed.")
        return 0
    _show(plan)
    if not options.yes and not agrees(f"Change {count(len(plan.paths), 'file')}? [y/N] "):
        say("Nothing was changed.")
        return 1
    record_restore(history.store.folder, plan.snapshot.id, len(plan.paths))
    with history.store.locked():
        restoring.restore(history, plan)
        say(f"Restored {count(len(plan.paths), 'file')}.")
        way_back = restoring.plan(history, history.snapshots()[0].id)
    if way_back.paths:  # an ignored file that came back is never removed again
        say(f"`gatewright undo restore {way_back.snapshot.id}` takes that back.")
    return 0


def _history() -> History:
    """Finds the snapshots of this folder, or of the nearest one above it that has any."""
    if not shutil.which("git"):
        raise UsageError("snapshots need git, which is not installed.")
    home = Path(os.path.realpath(settings.make_home()))
    here = Path.cwd()
    for folder in (here, *here.parents):
        history = History(home, str(folder))
        if history.store.exists:
            return history
    projects = snapshot_folders([str(here)])
    if not projects:
        raise UsageError(
            f"{here} is no project's folder, so it is never snapshotted. Go to the project first."
        )
    return History(home, projects[0])


def _plan(history: History, options: argparse.Namespace) -> restoring.Plan:
    id = options.id
    paths = list(options.paths)
    if id is not None and (not re.fullmatch(rf"[0-9a-fA-F]{{{ID_DIGITS}}}", id) or os.path.lexists(id)):
        paths.insert(0, id)
        id = None
    inside = [os.path.relpath(path, history.store.folder) for path in paths]
    for path, relative in zip(paths, inside, strict=True):
        if relative.split("/")[0] == "..":
            raise UsageError(f"{path} is outside {history.store.folder}.")
    plan = restoring.plan(history, id, inside)
    unknown = [path for path in paths if not os.path.lexists(path)]
    if unknown and not plan.paths:
        raise UsageError(f"{unknown[0]} is neither a snapshot's id nor a file that one holds.")
    return plan


def _show(plan: restoring.Plan) -> None:
    snapshot = plan.snapshot
    say(f"Snapshot {snapshot.id}, taken {local_time(snapshot.taken)}, {snapshot.cause}:")
    for verb, names in {"bring back": plan.missing, "change": plan.changed, "remove": plan.extra}.items():
        for name in names[:MAX_LISTED]:
            say(f"  {verb:10} {name}")
        if len(names) > MAX_LISTED:
            say(f"  {verb:10} {len(names) - MAX_LISTED:,} more")
