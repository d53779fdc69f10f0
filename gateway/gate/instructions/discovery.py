"""Finds the skills, subagents, commands, plugins and instruction files that clients load."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Literal, NamedTuple

from gatewright.policies import places

MAX_DEPTH = 8
MAX_FILES = 5000  # beneath one folder

Kind = Literal["instructions", "skill", "subagent", "command", "plugin"]

_MOVED_BY = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "OPENCODE_CONFIG_DIR", "OPENCLAW_STATE_DIR")
_SHARED = (".claude", ".codex", ".gemini", ".cursor", ".agents", ".opencode", ".windsurf")
_IN_HOME = (*_SHARED, ".copilot", ".openclaw", ".openclaw/workspace")
_IN_PROJECT = (*_SHARED, ".github")
_NAMES = re.compile(
    r"(?:CLAUDE|AGENTS|GEMINI|SOUL)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules"
    r"|copilot-instructions\.md"
)
_FOLDERS: dict[str, Kind] = {
    "skills": "skill",
    "skill": "skill",
    "agents": "subagent",
    "agent": "subagent",
    "commands": "command",
    "command": "command",
    "prompts": "command",
    "rules": "instructions",
    "instructions": "instructions",
    "output-styles": "instructions",
}
_PLUGIN_FOLDERS = ("plugins", "extensions", "installed-plugins")
_PLUGIN_FILES = ("plugin.json", "gemini-extension.json", "openclaw.plugin.json", "hooks.json", ".mcp.json")
_PASSED_OVER = (".git", "node_modules", "__pycache__", ".venv", "marketplaces")  # the last is a catalogue


class Found(NamedTuple):
    path: str  # with every link resolved
    kind: Kind


def client_folders() -> list[str]:
    """The user's own, which apply to every project."""
    home = os.path.expanduser("~")
    folders = [f"{home}/{name}" for name in _IN_HOME]
    folders.append(f"{os.environ.get('XDG_CONFIG_HOME') or home + '/.config'}/opencode")
    folders.append(f"{os.environ.get('GEMINI_CLI_HOME') or home}/.gemini")
    folders += filter(None, map(os.environ.get, _MOVED_BY))
    return list(dict.fromkeys(os.path.realpath(each) for each in folders if os.path.isdir(each)))


def is_in_plugin(path: str) -> bool:
    return places.is_within(path, [f"{top}/{name}" for top in client_folders() for name in _PLUGIN_FOLDERS])


def discover(working_folders: Sequence[str], *, with_plugins: bool) -> list[Found]:
    """Those of the user, of the working folders and of the folders above them."""
    found: list[Found] = []
    clients = client_folders()
    for folder in places.project_folders(working_folders):
        clients += [os.path.realpath(f"{folder}/{name}") for name in _IN_PROJECT]
    above = [str(each) for name in working_folders for each in (name, *PurePath(name).parents)]
    for folder in dict.fromkeys([*above, *clients]):
        named = [entry for entry in _entries(folder) if _NAMES.fullmatch(entry.name)]
        found += [Found(os.path.realpath(entry.path), "instructions") for entry in named]
    for folder in dict.fromkeys(clients):
        for entry in _entries(folder):
            if entry.name in _FOLDERS or (with_plugins and entry.name in _PLUGIN_FOLDERS):
                found += islice(_walk(_real(entry), _FOLDERS.get(entry.name, "plugin"), set()), MAX_FILES)
    return list({each.path: each for each in found}.values())


def nested(project: str) -> Iterator[Found]:
    """The instruction files of a project's subfolders. It lists the whole project, so no hook calls it."""
    for path in files_beneath(project):
        if _NAMES.fullmatch(os.path.basename(path)) and not places.is_dependency(path):
            yield Found(os.path.realpath(path), "instructions")


def files_beneath(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if name not in _PASSED_OVER)
        yield from (os.path.join(folder, name) for name in sorted(files))


def _walk(folder: str, kind: Kind, seen: set[str], depth: int = 0) -> Iterator[Found]:
    """Skills are often links to folders, so links are followed."""
    if depth > MAX_DEPTH or folder in seen:
        return
    seen.add(folder)
    entries = _entries(folder)
    skills = [entry for entry in entries if entry.name == "SKILL.md"]
    yield from (Found(_real(entry), "skill") for entry in skills)
    if skills and kind == "skill" and depth:
        return
    for entry in entries:
        if entry.name in _PASSED_OVER or entry in skills:
            continue
        if os.path.isdir(entry):
            inner = _FOLDERS.get(entry.name, kind) if kind == "plugin" else kind
            yield from _walk(_real(entry), inner, seen, depth + 1)
        elif _NAMES.fullmatch(entry.name):
            yield Found(_real(entry), "instructions")
        elif _is_loaded(entry.name, kind):
            yield Found(_real(entry), kind)


def _is_loaded(name: str, kind: Kind) -> bool:
    if kind == "plugin":
        return name in _PLUGIN_FILES
    return kind != "skill" and name.endswith((".md", ".mdc", ".toml"))


def _real(entry: os.DirEntry[str]) -> str:
    return os.path.realpath(entry.path) if entry.is_symlink() else entry.path


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except (OSError, ValueError):
        return []
