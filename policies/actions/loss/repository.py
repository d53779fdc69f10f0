"""Asks git about a repository, within a time bound, and without running anything that it configures."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from gatewright.errors import GatewrightError
from gatewright.policies.actions import view

SECONDS = 4.0  # for all the questions about one call

# The only settings that git is given: how the repository is stored, how files are compared with it,
# and who the user is.
_PASSIVE = re.compile(
    r"core\.(repositoryformatversion|filemode|ignorecase|precomposeunicode|symlinks|autocrlf|eol|trustctime"
    r"|checkstat|excludesfile|attributesfile|sparsecheckout(cone)?)|index\.sparse"
    r"|extensions\.(objectformat|refstorage)|user\.email"
)
_CONTENTS = ("objects", "refs", "packed-refs", "reftable", "shallow", "info", "worktrees")


class NoAnswerError(GatewrightError):
    """git is missing, failed or took too long."""


class Change(NamedTuple):
    path: str  # absolute. An ignored folder stands for all that it holds.
    state: Literal["staged", "modified", "untracked", "ignored"]  # `modified` has changes that are not staged


class Repository:
    """Its methods raise `NoAnswerError`."""

    def __init__(self, top: str, seconds: float = SECONDS) -> None:
        self.top = top
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    @functools.cached_property
    def changes(self) -> list[Change]:
        """The files whose content is in no commit."""
        options = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--no-renames"]
        listing = self._git("status", "--porcelain", "-z", *options)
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

    @functools.cached_property
    def own_addresses(self) -> set[str]:
        """`user.email`, and those that git has worked under here, which it guesses if that is not set.

        Each is also given as `.mailmap` rewrites it, since that is how `blame` shows it.
        """
        configured = self._git("config", "--default", "", "--get", "user.email")
        used = self._git("log", "--walk-reflogs", "--max-count=200", "--format=%ge%n%gE", "HEAD", "--")
        return set(f"{configured}\n{used}".casefold().split())

    def committed_lines(self, path: str) -> list[str]:
        """Those of a file at HEAD. There are none if it is not there, or nothing has been committed."""
        name = os.path.relpath(path, self.top)
        if "\n" in name or "\r" in name:
            raise NoAnswerError("git cannot be asked about a name with a line break")
        _, *lines = self._git("cat-file", "--batch", lines=[f"HEAD:{name}"]).split("\n")
        return [line.removesuffix("\r") for line in lines]

    def lines_by_others(self, path: str) -> list[str]:
        """The lines of a committed file whose author has none of `own_addresses`."""
        options = ["--line-porcelain", "--no-textconv"]
        blame = self._git("blame", *options, "--", path)
        lines = []
        is_users = False
        commit = ""
        for row in blame.split("\n"):
            if row.startswith("\t"):
                if not is_users:
                    lines.append(row[1:].removesuffix("\r"))
                commit = ""
            elif not commit:
                commit = row.partition(" ")[0]
            elif row.startswith("author-mail "):
                is_uncommitted = not commit.strip("0")
                address = row.removeprefix("author-mail ").strip("<>").casefold()
                is_users = is_uncommitted or address in self.own_addresses
        return lines

    def _count(self, revisions: list[str]) -> int:
        return int(self._git("rev-list", "--count", "--stdin", lines=revisions))

    def _git(self, *words: str, lines: Sequence[str] = ()) -> str:
        if not view.is_visible(os.path.join(self.top, ".git")):
            raise NoAnswerError("the repository is outside the sandbox")
        try:
            with self._disarmed() as variables:
                return self._run(words, variables, lines)
        except subprocess.TimeoutExpired:
            raise NoAnswerError(f"git did not answer in {self._seconds:g} seconds") from None
        except (subprocess.CalledProcessError, OSError, ValueError):
            raise NoAnswerError("git could not read the repository") from None

    @contextmanager
    def _disarmed(self) -> Iterator[dict[str, str]]:
        """Variables that show git the repository's contents, with no hooks and with settings of ours.

        Overriding its own would not do: a confined program can add one after they have been listed.
        """
        own, common = self._folders
        with tempfile.TemporaryDirectory(prefix="gatewright-") as stand_in:
            Path(stand_in, "config").write_bytes(os.fsencode(self._passive_settings))
            for name in _CONTENTS:
                Path(stand_in, name).symlink_to(Path(self.top, common, name))
            yield {
                "GIT_DIR": own,
                "GIT_COMMON_DIR": stand_in,
                "GIT_WORK_TREE": self.top,
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
            }

    @functools.cached_property
    def _folders(self) -> list[str]:
        """This working tree's own, and the one that it shares with linked ones."""
        return self._run(["rev-parse", "--absolute-git-dir", "--git-common-dir"], {}).split("\n")[:-1]

    @functools.cached_property
    def _passive_settings(self) -> str:
        lines = []
        for entry in self._run(["config", "--list", "-z"], {}).split("\0"):
            key, has_value, value = entry.partition("\n")
            if _PASSIVE.fullmatch(key):
                section, name = key.split(".")
                quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
                lines += [f"[{section}]", f'{name} = "{quoted}"' if has_value else name]
        return "".join(f"{line}\n" for line in lines)

    def _run(self, words: Sequence[str], variables: Mapping[str, str], lines: Sequence[str] = ()) -> str:
        program = shutil.which("git")
        if program is None:
            raise NoAnswerError("git is not installed")
        users = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ}
        done = subprocess.run(
            [program, "--no-optional-locks", "--no-pager", "-C", self.top, *words],
            env={**users, **variables},
            input=os.fsencode("".join(f"{line}\n" for line in lines)),
            capture_output=True,
            timeout=max(self._deadline - time.monotonic(), 0.01),
            check=True,
        )
        return os.fsdecode(done.stdout)
