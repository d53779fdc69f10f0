"""Codex in a sandbox."""

from pathlib import Path

from gatewright.gateway.agent.setup import Setup, located
from gatewright.gateway.install.clients import codex_trust
from gatewright.gateway.install.clients.document import Table, table_at, with_value

VARIABLES = r"CODEX_HOME|RUST_LOG"

_MANAGED = Path("/etc/codex")
_HISTORY = r"\d+/\d+/\d+/rollout-[\w-]+\.jsonl"
_OUTSIDE_ONLY = ("sqlite_home", "log_dir", "notify", "default_permissions", "projects")


def prepare(setup: Setup) -> None:
    folder = located("$CODEX_HOME")
    hook_file = folder / "hooks.json"
    setup.require_hooks(hook_file, in_project=not setup.has_own_etc)
    setup.home.make_folder(folder)
    hooks = setup.copy(hook_file, setup.with_hooks)

    def trusting(config: Table) -> Table:
        return codex_trust.with_trust(_config(setup, config), setup.home.inside(hook_file), hooks, setup.ours)

    setup.copy(folder / "config.toml", trusting)
    for profile in folder.glob("*.config.toml"):
        setup.copy(profile, trusting)
    setup.home.freeze(folder / "rules", folder / "prompts", folder / "agents")
    setup.home.show(*folder.glob("AGENTS*.md"), *folder.glob("skills/[!.]*"), folder / "plugins")
    if setup.has_own_etc:
        setup.home.make_folder(_MANAGED)
        setup.copy(_MANAGED / "managed_config.toml", _with_hooks_on)
        setup.home.rebuild(_MANAGED)
    else:
        setup.freeze_in_project(".codex/config.toml")

    setup.share_history(folder / "sessions", folder / "sessions", _HISTORY, has_other_projects=True)
    setup.keep_files(folder, "history.jsonl", "session_index.jsonl")


def _config(setup: Setup, config: Table) -> Table:
    """Without other projects. This one is trusted unless the user has said otherwise."""
    projects = {
        str(folder): {"trust_level": "trusted"} | table_at(config, ["projects", str(folder)])
        for folder in (setup.project, setup.cwd)
    }
    return {key: value for key, value in config.items() if key not in _OUTSIDE_ONLY} | {
        "sandbox_mode": "danger-full-access",  # it cannot make a sandbox inside ours
        "check_for_update_on_startup": False,
        "projects": projects,
    }


def _with_hooks_on(managed: Table) -> Table:
    """An administrator's settings outrank the project's."""
    return with_value(managed, ("features", "hooks"), True)
