"""OpenCode in a sandbox."""

import os
import shlex
from pathlib import Path

from gatewright.gateway.agent.setup import Setup, located
from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations

VARIABLES = r"OPENCODE_(CONFIG|CONFIG_DIR|PERMISSION|(DISABLE|ENABLE|EXPERIMENTAL)\w*)|XDG_(CONFIG|DATA)_HOME"

_MANAGED = Path("/etc/opencode")


def prepare(setup: Setup) -> None:
    home = setup.home
    folder = located("$XDG_CONFIG_HOME/opencode")
    plugin = folder / "plugins/gatewright.js"
    setup.require_hooks(plugin, in_project=False)
    home.make_folder(folder)
    for path in (path for pattern in CLIENTS["opencode"].files for path in locations(pattern)):
        if path.is_file() and not path.is_relative_to(setup.project):
            setup.copy(path, dict)
    command = shlex.join([setup.ours.program, "hook", "opencode"])
    home.write(plugin, registration.opencode_plugin(command).encode())
    # A plugin or a tool in one of these would run in the same process as our hook.
    home.rebuild(plugin.parent)
    for each in (folder, *locations("$OPENCODE_CONFIG_DIR")):
        home.write(each / ".gitignore", b"")  # or it fails on writing one
        home.rebuild(each)
    home.show(*(home.path / ".cache/opencode" / name for name in ("packages", "models.json")))
    home.show(home.path / ".claude/CLAUDE.md", home.path / ".claude/skills")
    if setup.has_own_etc and _MANAGED.is_dir():
        home.rebuild(_MANAGED)

    # Its one database holds every project's conversations, so the sandbox has another.
    data = Path(os.environ.get("XDG_DATA_HOME") or home.path / ".local/share", "opencode")
    home.make_folder(data)
    for name in ("database", "snapshot", "bin"):
        home.keep(data / name, setup.kept / name)
    setup.keep_files(home.path / ".local/state/opencode", "model.json", "kv.json", "prompt-history.jsonl")
    setup.env |= {
        "OPENCODE_DB": str(home.inside(data / "database/opencode.db")),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",  # its host would be a question, and the user has the list
    }
