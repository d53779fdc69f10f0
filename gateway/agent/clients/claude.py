"""Claude Code in a sandbox."""

import json
import re
import string
from functools import partial
from pathlib import Path

from gatewright.gateway.agent.setup import Setup, located
from gatewright.gateway.doors.hooks.managed import settings_file
from gatewright.gateway.install.clients.document import Table, table_at
from gatewright.gateway.install.managed import with_hooks_on

VARIABLES = (
    r"(?!CLAUDE_CODE_SHELL_PREFIX)(CLAUDE|DISABLE|MCP)_\w+"
    r"|ANTHROPIC_\w*MODEL\w*|BASH_(DEFAULT|MAX)_\w+|MAX_\w+_TOKENS"
)

_MANAGED = Path("/etc/claude-code")
_MAX_NAME_LENGTH = 200  # of a project's folder. A longer one is cut, and ends in a hash.
_HISTORY = r"[\w-]+\.jsonl|[\w-]+/(subagents|tool-results)/.+\.(jsonl?|txt)|memory/.+\.md"
_EXTENSIONS = ("skills", "agents", "commands", "plugins", "hooks", "rules", "output-styles", "workflows")
_OUTSIDE_ONLY = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper")
_SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",  # updates and telemetry, whose hosts would be questions
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_INSTALLATION_CHECKS",
    "IS_SANDBOX",  # or root may not bypass its prompts
)
_OVERRIDES: Table = {
    "disableAllHooks": False,
    "sandbox": {"enabled": False},  # it cannot make one inside ours
    "skipDangerousModePermissionPrompt": True,  # the answer would be forgotten after each run
}


def prepare(setup: Setup) -> None:
    folder = located("$CLAUDE_CONFIG_DIR")
    setup.require_hooks(folder / "settings.json", in_project=not setup.has_own_etc)
    setup.home.make_folder(folder)
    setup.copy(folder / "settings.json", partial(_settings, setup))
    setup.copy(located("$CLAUDE_STATE/.claude.json"), partial(_state, setup), writable=True)
    setup.home.freeze(*(folder / name for name in _EXTENSIONS))
    setup.home.show(folder / "CLAUDE.md", folder / "keybindings.json", *folder.glob("statusline*"))
    if setup.has_own_etc:
        _manage(setup)
    else:
        setup.freeze_in_project(".claude/settings.json", ".claude/settings.local.json")

    for name in {_name_of(setup.cwd), _name_of(setup.project)}:
        setup.share_history(folder / "projects" / name, folder / "projects" / name, _HISTORY)
    setup.keep_files(folder, "history.jsonl")
    setup.env |= dict.fromkeys(_SWITCHES, "1")


def _settings(setup: Setup, settings: Table) -> Table:
    return setup.with_hooks(_without_helpers(settings) | _OVERRIDES)


def _state(setup: Setup, state: Table) -> Table:
    """Without other projects. This one is trusted, or no hook would run until the user said so again."""
    projects = {
        str(folder): table_at(state, ["projects", str(folder)]) | {"hasTrustDialogAccepted": True}
        for folder in (setup.project, setup.cwd)
    }
    return {key: value for key, value in state.items() if key != "githubRepoPaths"} | {"projects": projects}


def _manage(setup: Setup) -> None:
    """An administrator's settings outrank the project's, which could turn our hooks off or wrap them."""
    settings = setup.with_hooks(with_hooks_on(_OVERRIDES, setup.client))
    setup.home.make_folder(_MANAGED)
    setup.home.write(settings_file(setup.client), json.dumps(settings).encode())
    if (_MANAGED / "managed-settings.json").exists():
        setup.copy(_MANAGED / "managed-settings.json", _without_helpers)
    setup.home.rebuild(_MANAGED / "managed-settings.d")
    setup.home.rebuild(_MANAGED)


def _without_helpers(settings: Table) -> Table:
    return {key: value for key, value in settings.items() if key not in _OUTSIDE_ONLY}


def _name_of(project: Path) -> str:
    """What Claude Code calls a project among its histories. It replaces each UTF-16 unit, and hashes them."""
    data = str(project).encode("utf-16-le", "surrogatepass")
    units = [int.from_bytes(data[at : at + 2], "little") for at in range(0, len(data), 2)]
    name = re.sub(r"[^a-zA-Z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    return f"{name[:_MAX_NAME_LENGTH]}-{_hash(units)}"


def _hash(units: list[int]) -> str:
    """Java's hash of a string, without its sign, in base 36."""
    number = 0
    for unit in units:
        number = (number * 31 + unit) % (1 << 32)
    number = min(number, (1 << 32) - number)
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return digits
