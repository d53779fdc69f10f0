"""Reads git's settings, with git itself, since only it knows how they combine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from msgspec import Struct

from gatewright.sandbox.runtime import SYSTEM_PATH

# The user's habits. None of these holds a credential, or needs a key or a program that a sandbox lacks.
_PORTABLE = re.compile(
    r"(user|author|committer)\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile|hookspath)"
    r"|pull\.(rebase|ff)|push\.default|merge\.(ff|conflictstyle)|rebase\.auto\w+|filter\.lfs\.\w+"
)
_PATIENCE_SECONDS = 10


class GitSetting(Struct, frozen=True):
    key: str  # as git spells it: in lower case, but for a subsection
    value: str
    file: Path


def git_settings(*, git_dir: Path | None = None, file: Path | None = None) -> list[GitSetting] | None:
    """Lists the settings in force in a repository, those of one file alone, or else the user's.

    Returns None if git cannot read them. Reading them runs nothing that they name.
    """
    if file:
        return _list(["config", "--file", str(file)], Path("/"))
    if git_dir:
        return _list(["--git-dir", str(git_dir), "config"], Path("/"))
    return _list(["config"], Path("/"))


def portable_settings(project: Path) -> str:
    """The text of a git configuration file with the user's identity and habits, as they are in a project."""
    lines = []
    for setting in _list(["config"], project) or ():
        if _PORTABLE.fullmatch(setting.key) and setting.file.parent != project / ".git":
            lines.append(git_setting_text(setting))
    return "".join(lines)


def git_setting_text(setting: GitSetting) -> str:
    """Spells a setting as a configuration file has it."""
    section, _, rest = setting.key.partition(".")
    subsection, _, name = rest.rpartition(".")
    if subsection:
        section += f" {_quoted(subsection)}"
    return f"[{section}]\n\t{name} = {_quoted(setting.value)}\n"


def ignore_files(home: Path) -> list[Path]:
    """The user's own lists of files to ignore. Without them, `git add` would take what it should not."""
    named = [each.value for each in git_settings() or () if each.key == "core.excludesfile"]
    files = [home / ".config/git/ignore", *(home / name.removeprefix("~/") for name in named)]
    return [file for file in files if os.path.isfile(file)]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _list(arguments: list[str], folder: Path) -> list[GitSetting] | None:
    # The system's comes first: the search path often has a folder that a sandbox could write.
    git = shutil.which("git", path=os.pathsep.join(SYSTEM_PATH)) or shutil.which("git")
    if git is None:
        return None
    command = [git, *arguments, "--list", "--show-origin", "--null"]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    fields = os.fsdecode(done.stdout).split("\0")
    settings = []
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        settings.append(
            GitSetting(key, value if has_value else "true", folder / origin.removeprefix("file:"))
        )
    return settings
