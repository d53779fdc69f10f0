"""Gemini CLI in a sandbox."""

import json
import os
import re
import shutil
from functools import partial
from hashlib import sha256
from pathlib import Path

from gatewright.gateway.agent.setup import Setup, located
from gatewright.gateway.install.clients.document import Table, read_table, table_at, with_value
from gatewright.sandbox import portable_settings

VARIABLES = r"GEMINI_CLI_HOME|GEMINI_MODEL"

_HISTORY = r"chats/.+\.jsonl?|logs\.json|checkpoint-[^/]+\.json"
_OWNER = ".project_root"
_OVERRIDES = {
    ("general", "enableAutoUpdate"): False,
    ("general", "enableAutoUpdateNotification"): False,
    ("privacy", "usageStatisticsEnabled"): False,  # their host would be a question
    ("advanced", "ignoreLocalEnv"): True,  # the agent can write .env, which would reach our hook's shell
    ("tools", "sandbox"): False,  # it cannot make one inside ours
    ("security", "toolSandboxing"): False,
}


def prepare(setup: Setup) -> None:
    folder = located("$GEMINI_CLI_HOME/.gemini")
    setup.require_hooks(folder / "settings.json", in_project=True)
    setup.home.make_folder(folder)
    setup.copy(folder / "settings.json", partial(_settings, setup))
    setup.home.freeze(*(folder / name for name in ("commands", "skills", "agents", "policies")))
    setup.home.show(folder / "GEMINI.md", folder / "google_accounts.json", folder / "installation_id")
    setup.home.make_folder(folder / "extensions")
    setup.home.rebuild(folder / "extensions", without=["gatewright"])

    name = _claim_name(folder, setup.cwd)
    projects = json.dumps({"projects": {str(setup.cwd): name}}).encode()
    setup.home.write(folder / "projects.json", projects, writable=True)
    setup.home.write(folder / "tmp" / name / _OWNER, os.fsencode(setup.cwd), writable=True)
    setup.share_history(folder / "tmp" / name, folder / "tmp" / name, _HISTORY)
    # It runs no hooks in a folder that it does not trust, and its system settings must belong to root.
    setup.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SANDBOX": "false"}
    # It looks on the PATH for the shell that runs hooks, and the project may be there.
    first_on_path = setup.home.outside(Path(setup.ours.program).parent)
    (first_on_path / "bash").symlink_to(shutil.which("bash") or "/bin/bash")
    # Its shell skips the system's git settings, which is where a sandbox has the user's identity.
    setup.home.write(setup.home.path / ".gitconfig", os.fsencode(portable_settings(setup.cwd)), writable=True)
    setup.frozen.append(setup.cwd / ".gemini/.env")


def _settings(setup: Setup, settings: Table) -> Table:
    for keys, value in _OVERRIDES.items():
        settings = with_value(settings, keys, value)
    return setup.with_hooks(settings)


def _claim_name(folder: Path, project: Path) -> str:
    """The name of the project's history. Gemini CLI finds one that it has not listed by its owner's file."""
    listed = table_at(read_table(folder / "projects.json"), ["projects"]).get(str(project))
    if isinstance(listed, str) and re.fullmatch(r"[a-z0-9-]+", listed):
        return listed
    name = f"project-{sha256(os.fsencode(project)).hexdigest()[:12]}"
    (folder / "tmp" / name).mkdir(parents=True, exist_ok=True)
    (folder / "tmp" / name / _OWNER).write_bytes(os.fsencode(project))
    return name
