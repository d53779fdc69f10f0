"""The files through which a git repository runs programs: hooks, settings, and what points to them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gatewright import sandbox

# What `init`, `clone`, `submodule` and everyday work write. Any other setting may name a program.
_INERT_KEY = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|sparsecheckout\w*)|extensions\.(objectformat|refstorage|relativeworktrees)"
    r"|(user|author|committer)\.(name|email)|(commit|tag)\.gpgsign|init\.defaultbranch|pull\.(rebase|ff)"
    r"|push\.(default|autosetupremote)|gc\.auto|lfs\.repositoryformatversion|submodule\.(.+\.)?(active|url)"
    r"|remote\..+\.(url|fetch|tagopt|mirror|promisor|partialclonefilter|gh-resolved)"
    r"|branch\..+\.(remote|merge|rebase|description|vscode-merge-base)"
)
_MAX_POINTER_BYTES = 4096


def is_git_dir(names: set[str]) -> bool:
    """Whether git could take a folder that holds these names, in lower case, for a repository's own."""
    return "head" in names and ("commondir" in names or {"objects", "refs"} <= names)


def is_inert(setting: sandbox.GitSetting, writable: list[Path]) -> bool:
    """Whether a setting can neither run a program nor send git outside the writable folders."""
    if setting.key == "core.worktree":
        return sandbox.within(Path(os.path.realpath(setting.file.parent / setting.value)), writable)
    names_helper = re.match(r"[\w+.-]+::", setting.value)  # `ext::` makes a command of an address
    return bool(_INERT_KEY.fullmatch(setting.key)) and not names_helper


def git_dir_of(work_tree: Path) -> Path:
    """Where `.git` leads. In a linked worktree or a submodule it is a file that names the place."""
    return _pointed_to(work_tree / ".git", "gitdir: ") or Path(os.path.realpath(work_tree / ".git"))


def common_dir_of(git_dir: Path) -> Path:
    return _pointed_to(git_dir / "commondir") or git_dir


def work_tree_of(git_dir: Path) -> Path | None:
    """The linked worktree that a folder under `.git/worktrees` belongs to."""
    marker = _pointed_to(git_dir / "gitdir")
    return marker.parent if marker else None


def is_linked(git_dir: Path) -> bool:
    """Whether the folder lies where `git worktree add` puts one."""
    return git_dir.parent == common_dir_of(git_dir) / "worktrees"


def outside_git_dir(work_tree: Path) -> Path | None:
    """The repository of a linked worktree or a submodule, if it names this folder in turn.

    An earlier run could have written `.git`, in order to be given another repository.
    """
    git_dir = git_dir_of(work_tree)
    if git_dir.is_relative_to(work_tree):
        return None
    if is_linked(git_dir) and work_tree_of(git_dir) == work_tree:
        return common_dir_of(git_dir)
    for setting in sandbox.git_settings(file=git_dir / "config") or ():
        if setting.key == "core.worktree" and (git_dir / setting.value).resolve() == work_tree:
            return git_dir
    return None


def named_by_settings(git_dir: Path, work_tree: Path) -> tuple[list[Path], list[Path]]:
    """The configuration files that a repository reads, and the folders of hooks that they name."""
    files = []
    folders = []
    for setting in sandbox.git_settings(git_dir=git_dir) or ():
        named = os.path.expanduser(setting.value)
        if os.path.isfile(setting.file):
            files.append(setting.file)
        if re.fullmatch(r"include(if\..*)?\.path", setting.key):
            files.append(setting.file.parent / named)
        elif setting.key == "core.hookspath":
            folder = Path(os.path.normpath(work_tree / named))
            if folder.name == "_":  # Husky's, whose hooks run the scripts one level up
                folder = folder.parent
            if not work_tree.is_relative_to(folder):
                folders.append(folder)
    return [Path(os.path.normpath(file)) for file in files], folders


def hooks_in(folder: Path) -> Iterator[Path]:
    """The files that git could run. No hook has a dot in its name, which leaves out the samples."""
    for each in (folder, folder / "_"):
        with suppress(OSError):
            yield from [each / name for name in os.listdir(each) if "." not in name and name != "_"]


def _pointed_to(file: Path, prefix: str = "") -> Path | None:
    if not os.path.isfile(file):
        return None
    with suppress(OSError, ValueError), file.open("rb") as stream:
        text = os.fsdecode(stream.read(_MAX_POINTER_BYTES)).rstrip("\r\n")
        return Path(os.path.realpath(file.parent / text.removeprefix(prefix)))
    return None
