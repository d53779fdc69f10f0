"""Asks git about a repository, within a time bound, and without running anything that it configures."""

import functools
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from gatewright.errors import GatewrightError
from gatewright.policies.actions import view

SECONDS = 4.0  # for all the questions about one call

# Each of these would let a repository's own settings start a program.
_SETTINGS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "protocol.allow": "never"}
_FILTER_SETTINGS = {"clean": "", "smudge": "", "process": "", "required": "false"}


class NoAnswerError(GatewrightError):
    """git is missing, failed or took too long."""


class Change(NamedTuple):
    path: str  # absolute. An ignored folder stands for all that it holds.
    state: Literal["staged", "modified", "untracked", "ignored"]  # `modified` has changes that are not staged


class Repository:
    """Its methods raise `NoAnswerError`."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._deadline = time.monotonic() + SECONDS

    @functools.cached_property
    def changes(self) -> list[Change]:
        """The files whose content is in no commit."""
        options = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--no-renames"]
        listing = self._git("status", "--porcelain", "-z", *options, settings=self._without_filters())
        changes = []
        for entry in filter(None, listing.split("\0")):
            staged = entry[0]
            modified = entry[1]
            path = os.path.join(self.top, entry[3:].rstrip("/"))
            if staged == "?":
                changes.append(Change(path, "untracked"))
            elif staged == "!":
                changes.append(Change(path, "ignored"))
            elif modified not in " D":
                changes.append(Change(path, "modified"))
            elif staged not in " D":
                changes.append(Change(path, "staged"))
        return changes

    @functools.cached_property
    def refs(self) -> list[str]:
        return self._git("for-each-ref", "--format=%(refname)").split()

    @functools.cached_property
    def branch(self) -> str:
        """Empty if HEAD is detached."""
        return self._git("branch", "--show-current").strip()

    @property
    def has_stash(self) -> bool:
        return "refs/stash" in self.refs

    def commits_only_on(self, branches: list[str], *, keeping: str | None = None) -> int:
        """How many commits no other branch, tag or remote has, nor the revision that is kept."""
        refs = [f"refs/heads/{name}" for name in branches if f"refs/heads/{name}" in self.refs]
        others = [f"^{ref}" for ref in self.refs if ref not in refs and ref != "refs/stash"]
        if keeping is not None:
            others.append(f"^{keeping}")
        return self._count([*refs, *others]) if refs else 0

    def unpushed_commits(self) -> int:
        local = [ref for ref in self.refs if ref.startswith("refs/heads/")]
        pushed = [f"^{ref}" for ref in self.refs if ref.startswith("refs/remotes/")]
        return self._count([*local, *pushed]) if local else 0

    def unpushed_patch(self, revisions: Sequence[str]) -> str:
        """What these revisions' commits change, as far as no remote has them."""
        if not self.refs:
            return ""
        names = [name for name in revisions if name in ("--branches", "--tags") or not name.startswith("-")]
        options = ["--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "--no-prefix"]
        commits = ["--ignore-missing", *names, "--not", "--remotes", "--"]
        message = "--format=+++ a commit's message%n%w(0,1,1)%B"  # as a file whose lines are indented
        return self._git("log", "--patch", "--unified=0", message, *options, *commits)

    def _count(self, revisions: list[str]) -> int:
        return int(self._git("rev-list", "--count", "--stdin", lines=revisions))

    def _without_filters(self) -> dict[str, str]:
        """`status` would pass a file through its filter to compare it."""
        keys = self._git("config", "--list", "--name-only", "-z").split("\0")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        return {f"{name}.{key}": value for name in filters for key, value in _FILTER_SETTINGS.items()}

    def _git(
        self, *words: str, settings: dict[str, str] | None = None, lines: list[str] | None = None
    ) -> str:
        program = shutil.which("git")
        if program is None:
            raise NoAnswerError("git is not installed")
        if not view.is_visible(os.path.join(self.top, ".git")):
            raise NoAnswerError("the repository is outside the sandbox")
        try:
            done = subprocess.run(
                [program, "--no-optional-locks", "--no-pager", "-C", self.top, *words],
                env=_environment(_SETTINGS | (settings or {})),
                input=os.fsencode("".join(f"{line}\n" for line in lines or ())),
                capture_output=True,
                timeout=max(self._deadline - time.monotonic(), 0.01),
                check=True,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswerError(f"git did not answer in {SECONDS:g} seconds") from None
        except (subprocess.CalledProcessError, OSError, ValueError):
            raise NoAnswerError("git could not read the repository") from None
        return os.fsdecode(done.stdout)


def _environment(settings: dict[str, str]) -> dict[str, str]:
    environment = {
        name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ
    }
    environment["GIT_NO_LAZY_FETCH"] = "1"
    environment["GIT_CONFIG_COUNT"] = str(len(settings))
    for number, (key, value) in enumerate(settings.items()):
        environment[f"GIT_CONFIG_KEY_{number}"] = key
        environment[f"GIT_CONFIG_VALUE_{number}"] = value
    return environment
