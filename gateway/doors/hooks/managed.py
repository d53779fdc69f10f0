"""Lets a user's hook stand down where an administrator's judges the same events.

It does so only once the other has been heard from in this conversation and process: settings alone would
not show that the client runs it. The administrator's hook never stands down.
"""

import sys
from contextlib import suppress
from pathlib import Path

from gatewright.gateway.doors.hooks.conversation import Sessions
from gatewright.gateway.doors.hooks.notes import Notes
from gatewright.gateway.doors.hooks.options import MANAGED, Options

ROOT = Path("/")

_MAC = "Library/Application Support"
# Each client's folder on Linux and on macOS, and the file in it that takes an administrator's hooks.
_FILES = {
    "claude-code": ("etc/claude-code", f"{_MAC}/ClaudeCode", "managed-settings.d/zz-gatewright.json"),
    "codex": ("etc/codex", "etc/codex", "requirements.toml"),
    "gemini": ("etc/gemini-cli", f"{_MAC}/GeminiCli", "settings.json"),
    "copilot": ("etc/github-copilot", "etc/github-copilot", "policy.d/gatewright.json"),
    "cursor": ("etc/cursor", f"{_MAC}/Cursor", "hooks.json"),
}
CLIENTS = tuple(_FILES)


def settings_file(client: str) -> Path:
    linux, mac, name = _FILES[client]
    return ROOT / (mac if sys.platform == "darwin" else linux) / name


def stands_down(home: Path, options: Options, sessions: Sessions) -> bool:
    """A hook with a policy of its own adds to the administrator's, and so goes on."""
    notes = Notes(home, "managed")
    is_heard = notes.recall(sessions) is not None
    if options.is_managed and not is_heard:
        notes.remember(sessions, "")
    if options.is_managed or options.policy or not is_heard:
        return False
    with suppress(OSError, KeyError):  # it may have been taken back since
        return MANAGED.encode() in settings_file(sessions.client).read_bytes()
    return False
