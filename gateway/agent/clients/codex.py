"""Codex in a sandbox."""

from functools import partial
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.agent.setup import Setup, located
from gatewright.gateway.doors.hooks.managed import settings_file
from gatewright.gateway.install.clients import codex_trust
from gatewright.gateway.install.clients.document import Table, read_table, table_at
from gatewright.gateway.install.clients.hooks import without_hooks
from gatewright.gateway.install.managed import with_hooks_on

VARIABLES = r"CODEX_HOME|RUST_LOG"

_MANAGED = Path("/etc/codex")
_HISTORY = r"\d+/\d+/\d+/rollout-[\w-]+\.jsonl"
_NO_SANDBOX = "danger-full-access"  # it cannot make one inside ours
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
        setup.copy(_MANAGED / "managed_config.toml", partial(with_hooks_on, client=setup.client))
        if settings_file(setup.client).exists():  # the hooks of `install --managed` cannot run inside
            setup.copy(settings_file(setup.client), partial(without_hooks, client=setup.client, earlier={}))
        setup.home.rebuild(_MANAGED)
    else:
        setup.freeze_in_project(".codex/config.toml")

    setup.share_history(folder / "sessions", folder / "sessions", _HISTORY, has_other_projects=True)
    setup.keep_files(folder, "history.jsonl", "session_index.jsonl")
    _turn_off_sandbox(setup)


def _turn_off_sandbox(setup: Setup) -> None:
    """Where a flag or the project asks for it. Ours is as strict as `workspace-write`."""
    words = setup.arguments
    for at, word in enumerate(words):
        flag, equals, mode = word.rpartition("=")
        if not equals and at:
            flag = words[at - 1]
        if flag in ("-s", "--sandbox") and mode == "read-only":
            raise UsageError("Codex cannot make its read-only sandbox inside ours. Leave that option out.")
        if flag in ("-s", "--sandbox") and mode == "workspace-write":
            words[at] = word.removesuffix(mode) + _NO_SANDBOX
    configs = [read_table(folder / ".codex/config.toml") for folder in (setup.project, setup.cwd)]
    if any("sandbox_mode" in config for config in configs):
        words[:0] = ["-c", f"sandbox_mode={_NO_SANDBOX}"]


def _config(setup: Setup, config: Table) -> Table:
    """Without other projects. This one is trusted unless the user has said otherwise."""
    projects = {
        str(folder): {"trust_level": "trusted"} | table_at(config, ["projects", str(folder)])
        for folder in (setup.project, setup.cwd)
    }
    features = {"daemon_auto_start": False}  # each new home would get a copy of it, and an updater
    if not config.get("plugins"):  # or each start would be a question about their catalogue's host
        features["plugins"] = False
    return {key: value for key, value in config.items() if key not in _OUTSIDE_ONLY} | {
        "features": table_at(config, ["features"]) | features,
        "sandbox_mode": _NO_SANDBOX,
        "check_for_update_on_startup": False,
        "projects": projects,
    }
