"""The policy in force, which follows its files as they are edited."""

import os
import time
from pathlib import Path
from typing import Protocol

from gatewright.errors import UsageError
from gatewright.gateway.gate.archive import keep
from gatewright.gateway.system import diagnostics
from gatewright.policies import Policy, PolicyError, Sources, files_in_use

LOOK_EVERY = 0.5  # seconds


def default_file(home: Path) -> Path:
    return home / "policy.yaml"


def default_reference(home: Path) -> str:
    return str(default_file(home)) if os.path.lexists(default_file(home)) else "balanced"


class PolicyInForce(Protocol):
    current: Policy

    def refresh(self) -> None: ...

    def archive(self, policy: Policy) -> None:
        """Before a receipt names it. Raises `LogError`."""


class FixedPolicy:
    """For a gate that must go on judging by one policy, whatever becomes of its files."""

    def __init__(self, policy: Policy) -> None:
        self.current = policy

    def refresh(self) -> None:
        pass

    def archive(self, policy: Policy) -> None:
        """Its receipts are thrown away."""


class LivePolicy:
    def __init__(self, reference: str | None, home: Path) -> None:
        """With no `reference`, the default applies: the file in `home` once there is one, else the pack."""
        self._home, self._follows_default = home, reference is None
        self._reference = default_reference(home) if reference is None else reference
        self._tried, self._in_use = Sources(), files_in_use(home)
        try:
            self.current = Policy(self._reference, home, self._tried)
        except PolicyError as error:
            raise UsageError(str(error)) from None
        self._last_seen, self._next_look = self._tried, time.monotonic() + LOOK_EVERY
        self._archived: Policy | None = None
        self.failed_reloads, self.is_stale = 0, False

    def archive(self, policy: Policy) -> None:
        if policy is not self._archived:
            keep(self._home, policy)
            self._archived = policy

    def refresh(self) -> None:
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + LOOK_EVERY
        self._archived = None  # so that a copy that was deleted is made again
        if self._follows_default and os.path.lexists(file := default_file(self._home)):
            self._follows_default = False  # deleting the file later must not loosen anything
            if self._reference != str(file):
                self._reference, self._tried = str(file), Sources.awaiting(file)
        before, self._last_seen = self._last_seen, self._tried.reread()
        # Half of a file can be a valid policy, so an edit has to stand still before it is read.
        if self._last_seen != self._tried and self._last_seen == before:
            self._reload()
        elif (in_use := files_in_use(self._home)) != self._in_use:
            self._in_use = in_use
            try:
                self.current = self.current.guarding_anew()
            except Exception as error:
                diagnostics.warn("another gateway's files are not guarded by this one", cause=error)

    def _reload(self) -> None:
        self._tried = Sources()
        try:
            self.current = Policy(self._reference, self._home, self._tried)
        except Exception as error:
            self.failed_reloads, self.is_stale = self.failed_reloads + 1, True
            diagnostics.warn("the edited policy is faulty, so the old rules stay in force", cause=error)
        else:
            self.is_stale = False
            diagnostics.info("the policy was reloaded", digest=self.current.digest)
