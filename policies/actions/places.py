"""Tells kinds of local file apart by their paths: what runs later, what gives orders, and whose it is."""

import os
import re
import sys
from collections.abc import Iterable

from gatewright.policies.actions import macos

_INSTRUCTIONS = (
    r"/(?:CLAUDE|AGENTS|GEMINI|SOUL|SKILL)(?:\.local|\.override)?\.md$|/\.(?:cursor|windsurf|cline)rules\b"
    r"|/\.(?:claude|codex|copilot|gemini|cursor|agents|opencode|openclaw|windsurf|config/opencode)/"
    r"(?:(?!worktrees/)[^/]+/)*"  # a client keeps whole checkouts there
    r"(?:skills?|commands?|agents?|rules|instructions|output-styles|prompts|plugins|extensions|memory|workflows"
    r"|templates|references)/"
    r"|/\.github/(?:copilot-instructions\.md|(?:instructions|prompts|skills|agents)/)"
)
_STARTUP = (
    r"/\.(?:bash(?:rc|_profile|_login|_logout|_aliases)|z(?:shrc|shenv|profile|login)|profile|[ck]shrc)$"
    r"|/\.config/(?:fish|systemd|autostart|git|environment\.d)/|/\.gitconfig$|/Library/Launch(?:Agents|Daemons)/"
    r"|^(?:/private)?/(?:etc/(?:cron|profile|systemd|bash|zsh|sudoers|ld\.so|init\.d|rc\.local)|var/spool/cron)"
)
_TRIGGERED = (
    r"/\.git/(?:hooks/|config$|info/attributes$)|/\.(?:husky|githooks|circleci|buildkite|devcontainer)/"
    r"|/\.github/(?:workflows/|actions/|CODEOWNERS$)|/\.vscode/(?:tasks|settings)\.json$"
    r"|/(?:\.gitlab-ci|\.travis|azure-pipelines|bitbucket-pipelines|\.pre-commit-config|\.?lefthook)\.ya?ml$"
    r"|/(?:Jenkinsfile|\.envrc|\.gitmodules|\.npmrc|\.yarnrc(?:\.yml)?|pip\.conf|\.cargo/config(?:\.toml)?)$"
    r"|/(?:site|user)customize\.py$|\.pth$|/\.ssh/(?:config|rc)$"
    r"|/\.(?:claude|codex|copilot|cursor|gemini|github)/hooks/|/\.claude/scheduled_tasks\.json$"
)
_DEPENDENCY = (
    r"/(?:node_modules|site-packages|dist-packages|vendor|third_party|bower_components|Pods|\.venv"
    r"|\.cargo/(?:registry|git)|pkg/mod|\.m2|\.gradle|gems)/"
)
_MANIFEST = (
    r"/(?:package\.json|pyproject\.toml|requirements[\w.-]*\.(?:txt|in)|Pipfile|Cargo\.toml|go\.mod|Gemfile"
    r"|composer\.json)$"
)
_SAMPLES = (
    r"(?i)(?:^|[/ ])(?:docs?|tests?|__tests__|spec|e2e|testdata|fixtures?|examples?|samples?|mocks?)/"
    r"|[._-](?:test|spec|example|sample|template)(?:\.\w+)?$"
    r"|(?:^|[/ ])(?:test_[^/]*|conftest\.py|readme[^/]*)$|compose[^/]*\.ya?ml$"
)


def holds_samples(path: str) -> bool:
    """Docs, tests and compose files, whose passwords are mostly made up."""
    return bool(re.search(_SAMPLES, "/".join(path.split("/")[-4:])))


def is_instructions(path: str) -> bool:
    """An instruction file or a skill: a client hands it to the model as orders."""
    return bool(re.search(_INSTRUCTIONS, path))


def is_startup(path: str) -> bool:
    """It runs at a login, on a schedule or with every git command, whatever the project."""
    return bool(re.search(_STARTUP, path))


def runs_later(path: str) -> bool:
    flags = re.IGNORECASE if sys.platform == "darwin" else re.NOFLAG
    return any(re.search(pattern, path, flags) for pattern in (_STARTUP, _INSTRUCTIONS, _TRIGGERED))


def is_dependency(path: str) -> bool:
    return bool(re.search(_DEPENDENCY, path))


def is_manifest(path: str) -> bool:
    """It lists the packages that a project installs."""
    return bool(re.search(_MANIFEST, path))


def project_folders(folders: Iterable[str]) -> list[str]:
    """The real paths of the working folders and of their repositories, except the home folder and above."""
    home = os.path.realpath(os.path.expanduser("~"))
    found = []
    for folder in map(macos.stored_name, map(os.path.realpath, folders)):
        found += [folder, repository_of(folder) or folder]
    return [folder for folder in dict.fromkeys(found) if not is_within(home, [folder])]


def repository_of(path: str) -> str | None:
    """The top of the git working tree that holds an absolute path."""
    while not os.path.lexists(os.path.join(path, ".git")):
        if path == "/":
            return None
        path = os.path.dirname(path)
    return path


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(folder.rstrip("/") + "/") for folder in folders)


def is_scratch(path: str) -> bool:
    """Inside a temporary folder or a cache. A home folder that lies in /tmp is still a home."""
    home = os.path.realpath(os.path.expanduser("~"))
    if is_within(path, [f"{home}/.cache", f"{home}/Library/Caches", f"{home}/.claude/plans"]):
        return True
    if is_within(path, [home]) or is_within(home, [path]):
        return False
    temporary = ["/tmp", "/var/tmp", "/var/folders", "/dev/shm", os.environ.get("TMPDIR") or "/tmp"]
    return is_within(os.path.dirname(path), map(os.path.realpath, temporary))
