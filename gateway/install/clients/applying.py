"""Writes a plan that a person has agreed to, allowing for a client that has saved the file since."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gatewright.gateway.install.clients import files, originals
from gatewright.gateway.install.clients.discovery import SettingsFile
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.listing import Keys
from gatewright.gateway.install.clients.originals import Original
from gatewright.gateway.install.clients.plans import Plan

_ATTEMPTS = 3


def carry_out(agreed: Plan, planner: Callable[[SettingsFile], Plan]) -> Plan:
    """Returns what was done. A file that has changed is edited only if that takes the very same edits."""
    plan = agreed
    for _ in range(_ATTEMPTS):
        try:
            _write(plan)
        except files.ConcurrentEdit:
            plan = planner(agreed.place)
            if not plan.changes:
                return plan
            if _edits(plan) != _edits(agreed):
                break
        except FileError as error:
            return replace(plan, fault=str(error))
        else:
            return plan
    return replace(plan, fault=str(files.ConcurrentEdit()))


def _write(plan: Plan) -> None:
    """The original is on record before the file changes, and until it has been given back."""
    path = plan.place.path
    known = originals.load(path)
    if plan.original:
        originals.save(path, plan.original)
    try:
        files.replace(path, plan.before, plan.after)
    except FileError:
        if plan.original:
            originals.save(path, known)
        raise
    if not plan.original:
        with suppress(FileError):  # the file is restored all the same, and `uninstall` reports what is left
            originals.save(path, None)
    if plan.after is None:
        _remove_folders(path, known)


def _remove_folders(path: Path, known: Original | None) -> None:
    """Removes the empty folders that `install` made, or that bear our name."""
    made = known.made_folder + known.made_above if known else 0
    folders = list(path.parents)
    named = [depth for depth, folder in enumerate(folders[:2], 1) if folder.name == "gatewright"]
    with suppress(OSError):  # something else is there
        for folder in folders[: max([made, *named])]:
            folder.rmdir()


def _edits(plan: Plan) -> dict[Keys, tuple[object, object]]:
    return dict(_differences(plan.old, plan.new, ()))


def _differences(old: object, new: object, keys: Keys) -> Iterator[tuple[Keys, tuple[object, object]]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() | new.keys():
            yield from _differences(old.get(key), new.get(key), (*keys, key))
    else:
        yield keys, (old, new)
