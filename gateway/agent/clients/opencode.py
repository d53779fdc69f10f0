"""OpenCode in a sandbox."""

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path

from gatewright.gateway.agent.setup import Setup, located
from gatewright.gateway.doors.egress.logins.documents import read_text
from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations

VARIABLES = r"OPENCODE_(CONFIG|CONFIG_DIR|PERMISSION|(DISABLE|ENABLE|EXPERIMENTAL)\w*)|XDG_(CONFIG|DATA)_HOME"

_MANAGED = Path("/etc/opencode")
_FILE_REFERENCE = re.compile(r"\{file:([^}]+)\}")
_NO_SETTINGS = re.compile(r".*\.(md|lock)|package(-lock)?\.json")


def prepare(setup: Setup) -> None:
    home = setup.home
    folder = located("$XDG_CONFIG_HOME/opencode")
    plugin = folder / "plugins/gatewright.js"
    setup.require_hooks(plugin, in_project=False)
    home.make_folder(folder)
    for path in (path for pattern in CLIENTS["opencode"].files for path in locations(pattern)):
        if path.is_file() and not path.is_relative_to(setup.project):
            setup.copy(path, partial(_with_files, setup, path.parent))
    command = shlex.join([setup.ours.program, "hook", "opencode"])
    home.write(plugin, registration.opencode_plugin(command).encode())
    # A plugin or a tool in one of these would run in the same process as our hook.
    home.rebuild(plugin.parent)
    for each in (folder, *locations("$OPENCODE_CONFIG_DIR")):
        home.write(each / ".gitignore", b"")  # or it fails on writing one
        for file in filter(Path.is_file, each.iterdir() if each.is_dir() else ()):
            is_searched = not home.has_copy(file) and not _NO_SETTINGS.fullmatch(file.name)
            if is_searched and setup.withholder.keeps_out(file):  # plugins keep their logins here
                home.hide(file)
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


def _with_files(setup: Setup, folder: Path, settings: Table) -> Table:
    """OpenCode does not start without each file that its settings name. A server's are taken for secrets."""

    def path_of(name: str) -> Path:
        return Path(os.path.normpath(folder / os.path.expanduser(name)))

    def filled_in(reference: re.Match[str]) -> str:
        secret = read_text(path_of(reference[1])).strip()
        setup.withholder.known.add(secret)
        setup.home.hide(path_of(reference[1]))
        return json.dumps(secret)[1:-1]

    def text_of(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    if "mcp" in settings:
        settings = settings | {"mcp": json.loads(_FILE_REFERENCE.sub(filled_in, text_of(settings["mcp"])))}
    others = [value for key, value in settings.items() if key not in ("mcp", "provider")]
    for path in map(path_of, _FILE_REFERENCE.findall(text_of(others))):
        is_there = path.is_relative_to(folder) or path.is_relative_to(setup.project)
        if path.is_relative_to(setup.home.path) and not is_there:
            setup.home.show(path)
    return settings
