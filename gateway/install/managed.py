"""Puts the hooks into the settings that clients take from an administrator, which users cannot edit.

A file that was there before is kept beside its successor, so that `uninstall` can give it back.
"""

import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks import CLIENT_WAIT_SECONDS, managed
from gatewright.gateway.doors.hooks.options import MANAGED
from gatewright.gateway.install.clients import files, hooks
from gatewright.gateway.install.clients.discovery import SettingsFile, Use
from gatewright.gateway.install.clients.document import (
    Document,
    Table,
    pruned,
    read_bytes,
    read_table,
    value_at,
    with_value,
)
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.install.clients.wrapping import Gatewright
from gatewright.policies import PACKAGE

# What outranks the settings with which a user or a project would turn hooks off, or wrap them.
_SWITCHES: dict[str, dict[tuple[str, ...], object]] = {
    "claude-code": {("disableAllHooks",): False, ("env", "CLAUDE_CODE_SHELL_PREFIX"): ""},
    "codex": {("features", "hooks"): True},
    "gemini": {("hooksConfig", "enabled"): True},
}


def with_hooks_on(settings: Table, client: str) -> Table:
    for keys, value in _SWITCHES.get(client, {}).items():
        settings = with_value(settings, keys, value)
    return settings


def check_program(ours: Gatewright) -> None:
    """Every user's client will run it, and none of them may be able to replace it or its Python."""
    for named in (Path(ours.program), Path(sys.executable), PACKAGE):
        for path in (named, named.resolve()):
            for each in (path, *path.parents):
                problem = _problem(each.stat())
                if problem:
                    raise UsageError(
                        f"nothing was changed: every user's hooks would run {path}, but {each} {problem}. "
                        "Install Gatewright as root in a folder such as /opt, and run that copy."
                    )


def _problem(status: os.stat_result) -> str | None:
    if status.st_uid != 0:
        return "belongs to a user, who could replace it"
    if not status.st_mode & stat.S_IXOTH:
        return "is closed to other users"
    writers = stat.S_IWOTH if status.st_gid == 0 else stat.S_IWOTH | stat.S_IWGRP
    is_sticky = stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX
    if status.st_mode & writers and not is_sticky:
        return "can be written by other users"
    return None


def to_install(client: str, ours: Gatewright) -> Plan:
    plan = Plan(_place(client), "install")
    try:
        document = _read(plan)
        plan.new = hooks.with_hooks(with_hooks_on(plan.old, client), client, ours, f" {MANAGED}")
        if client == "gemini":
            plan.new = _renamed(plan.new)
        if client == "copilot":
            plan.new = _with_native_keys(plan.new)
        plan.after = document.edited_to(plan.new)
        _check(plan)
    except FileError as error:
        plan.fault = str(error)
    return plan


def to_uninstall(client: str) -> Plan:
    plan = Plan(_place(client), "uninstall")
    path = plan.place.path
    try:
        document = _read(plan)
        if not _is_installed(plan):
            return plan
        original = read_bytes(_original_of(path))
        earlier = Document(path, original or b"").value
        plan.new = hooks.without_hooks(plan.old, client, earlier)
        for keys in _SWITCHES.get(client, {}):
            before = value_at(earlier, keys)
            plan.new = with_value(plan.new, keys, before)
            if before is None:
                plan.new = pruned(plan.new, keys, earlier)
        is_as_before = plan.new == earlier or (not earlier and hooks.holds_only_scaffolding(plan.new, client))
        plan.after = original if is_as_before else document.edited_to(plan.new)
        _check(plan)
    except FileError as error:
        plan.fault = str(error)
    return plan


def carry_out(plan: Plan) -> None:
    """Sets the plan's `fault` if it fails."""
    path = plan.place.path
    original = _original_of(path)
    is_first = not _is_installed(plan)
    try:
        if plan.command == "install" and is_first:
            files.replace(original, read_bytes(original), plan.before)
        files.replace(path, plan.before, plan.after, is_public=True)
        if plan.command == "uninstall":
            files.replace(original, read_bytes(original), None)
    except FileError as error:
        plan.fault = str(error)
    if plan.after is None:
        with suppress(OSError):  # something else is there
            for folder in path.parents[: 2 if path.parent.suffix == ".d" else 1]:
                folder.rmdir()


def covers(client: str) -> bool:
    """Whether an administrator has installed this client's hook, and its program is there."""
    if client not in managed.CLIENTS:
        return False
    found = _managed_hooks(read_table(managed.settings_file(client)))
    return bool(found) and all(os.path.exists(hooks.program_of(hook)[0]) for hook in found)


def _is_installed(plan: Plan) -> bool:
    return bool(_managed_hooks(plan.old)) or _original_of(plan.place.path).exists()


def _managed_hooks(settings: Table) -> list[Table]:
    return [hook for _, hook in hooks.our_hooks(settings) if MANAGED in hook["command"]]


def _place(client: str) -> SettingsFile:
    return SettingsFile(managed.settings_file(client), (Use(client, "hooks"),))


def _original_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.before-gatewright")


def _read(plan: Plan) -> Document:
    path = plan.place.path
    if os.path.lexists(path) and not path.is_file():
        raise FileError("it is not a file, nor a link to one")
    plan.before = plan.after = read_bytes(path)
    document = Document(path, plan.before or b"")
    plan.old = plan.new = document.value
    return document


def _check(plan: Plan) -> None:
    if plan.changes and os.geteuid() == 0:  # anyone may see a dry run
        files.check_writable(plan.place.path)


def _renamed(settings: Table) -> Table:
    """Gemini CLI lets any settings file disable a hook by its name. A project cannot guess this one."""
    name = f"gatewright-{secrets.token_hex(8)}"
    for hook in _managed_hooks(settings):
        if hook.get("name") == "gatewright":
            hook["name"] = name
    return settings


def _with_native_keys(settings: Table) -> Table:
    """In a policy file, Copilot CLI does not take `command` for `bash`, and then blocks every prompt."""
    for hook in _managed_hooks(settings):
        hook["bash"] = hook["command"]
        hook["timeoutSec"] = CLIENT_WAIT_SECONDS
    return settings
