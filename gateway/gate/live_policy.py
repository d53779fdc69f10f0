"""Holds the policy in force, and reloads it when its files are edited."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from gatewright.errors import UsageError
from gatewright.gateway.gate.archive import keep
from gatewright.gateway.system import diagnostics
from gatewright.policies import Policy, PolicyError, Sources, files_in_use, find_layers

LOOK_EVERY = 0.5  # seconds
MAX_REPORTED = 8  # `policy check` lists them all


def default_file(home: Path) -> Path:
    return home / "policy.yaml"


def default_reference(home: Path) -> str:
    file = default_file(home)
    if os.path.lexists(file):
        return str(file)
    return "balanced"


def working_folders(named: Sequence[str] = ()) -> tuple[str, ...]:
    """Where projects' policies are looked for. Claude Code names its project, wherever the agent has gone."""
    folders = [*named, os.environ.get("CLAUDE_PROJECT_DIR", "")]
    with suppress(FileNotFoundError):  # it has been deleted
        folders.append(os.getcwd())
    return tuple(filter(os.path.isabs, folders))


def file_hash(path: Path | str) -> str:
    """Empty if it cannot be read."""
    try:
        return hashlib.sha256(Sources().data(Path(path))).hexdigest()
    except PolicyError:
        return ""


class PolicyInForce(Protocol):
    current: Policy
    contents: str  # a hash of the files that `current` was read from

    @property
    def reference(self) -> str:
        """By which another process can load the same policy. Empty for the default."""

    def refresh(self) -> None: ...

    def archive(self, policy: Policy) -> None:
        """Stores a copy of the policy, before a receipt names it. Raises `LogError`."""


class FixedPolicy:
    """A policy that is never reloaded, whatever becomes of its files."""

    contents = ""
    reference = ""

    def __init__(self, policy: Policy) -> None:
        self.current = policy

    def refresh(self) -> None:
        pass

    def archive(self, policy: Policy) -> None:
        """Stores nothing, since its gate's receipts are thrown away."""


class LivePolicy:
    def __init__(self, reference: str | None, home: Path, folders: Sequence[str] = ()) -> None:
        """With no `reference`, the default applies: the file in `home` once there is one, else the pack.

        The projects' policies of `folders` apply besides that of the working folder.
        """
        self._folders = working_folders(folders)
        self._layers = find_layers(home, self._folders)
        self._home = home
        self._follows_default = reference is None
        self._reference = default_reference(home) if reference is None else reference
        self._tried = Sources()  # the files as the last load read them, whether or not it succeeded
        self._in_use = files_in_use(home)
        try:
            self.current = Policy(self._reference, home, self._tried, self._layers)
        except PolicyError as error:
            raise UsageError(str(error)) from None
        self.contents = _hashed(self._tried, self.current)
        self._file = os.path.abspath(self.current.file)
        self._last_seen = self._tried
        self._next_look = time.monotonic() + LOOK_EVERY
        self._archived: Policy | None = None
        self.failed_reloads = 0
        self.is_stale = False

    @property
    def reference(self) -> str:
        return "" if self._follows_default else self._file

    def report_ignored(self) -> None:
        for where, message in self.current.ignored[:MAX_REPORTED]:
            diagnostics.warn("part of the policy does not apply", where=where, cause=message)

    def archive(self, policy: Policy) -> None:
        if policy is not self._archived:
            keep(self._home, policy)
            self._archived = policy

    def is_as_loaded(self) -> bool:
        """Whether a fresh load would read the same files. If so, the next receipt archives it again."""
        self._archived = None
        if self._follows_default and default_reference(self._home) != self._reference:
            return False
        if find_layers(self._home, self._folders) != self._layers:
            return False
        return self._tried.reread() == self._tried and files_in_use(self._home) == self._in_use

    def refresh(self) -> None:
        """Reloads the policy if its files have changed. It looks at most once in `LOOK_EVERY`."""
        now = time.monotonic()
        if now < self._next_look:
            return
        self._next_look = now + LOOK_EVERY
        self._archived = None  # so that a copy that was deleted is made again
        if self._follows_default:
            self._adopt_default_file()
        self._adopt_layers()
        before = self._last_seen
        self._last_seen = self._tried.reread()
        # Half of a file can be a valid policy, so an edit has to stand still before it is read.
        if self._last_seen != self._tried and self._last_seen == before:
            self._reload()
        else:
            self._guard_files_in_use()

    def _adopt_default_file(self) -> None:
        """Moves from the default pack to the user's own file, once there is one."""
        file = default_file(self._home)
        if not os.path.lexists(file):
            return
        self._follows_default = False  # deleting the file later must not loosen anything
        if self._reference != str(file):
            self._reference = self._file = str(file)
            self._tried = Sources.awaiting(file)

    def _adopt_layers(self) -> None:
        """A layer that has come or gone counts as an edit."""
        layers = find_layers(self._home, self._folders)
        if layers != self._layers:
            changed = set(layers).symmetric_difference(self._layers)
            self._layers = layers
            self._tried = Sources.awaiting(min(changed).path)

    def _guard_files_in_use(self) -> None:
        """Extends the built-in rules to the files that other gateways have begun to use."""
        in_use = files_in_use(self._home)
        if in_use == self._in_use:
            return
        self._in_use = in_use
        try:
            self.current = self.current.guarding_anew()
        except Exception as error:
            diagnostics.warn("another gateway's files are not guarded by this one", cause=error)

    def _reload(self) -> None:
        self._tried = Sources()
        try:
            self.current = Policy(self._reference, self._home, self._tried, self._layers)
        except Exception as error:
            self.failed_reloads += 1
            self.is_stale = True
            diagnostics.warn("the edited policy is faulty, so the old rules stay in force", cause=error)
        else:
            self.is_stale = False
            self.contents = _hashed(self._tried, self.current)
            self.report_ignored()
            diagnostics.info("the policy was reloaded", digest=self.current.digest)


def _hashed(sources: Sources, policy: Policy) -> str:
    """Without projects' files, so that a process in another folder gets the same hash."""
    return hashlib.sha256(b"\0".join(data for data, _ in sources.contents(policy.own_files))).hexdigest()
