"""When Claude Code ignores the hooks in the user's settings."""

from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.install.clients.document import read_table, table_at
from gatewright.gateway.install.clients.known_clients import locations
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layer, Layers, deciding, switched
from gatewright.gateway.install.coverage.switches.common import is_on, runs_our_hook, variables_set
from gatewright.gateway.install.coverage.switches.variables import redirections

_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/etc/claude-code/managed-settings.d/*.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.d/*.json",
    "/Library/Managed Preferences/com.anthropic.claudecode.plist",
)
_MODES_WITHOUT_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
_PLUGINS_ONLY = "strictPluginOnlyCustomization"


def gaps(layers: Layers, hook_file: Path, project: Path | None) -> Iterator[Gap]:
    [user, remote] = layers.read(hook_file, hook_file.with_name("remote-settings.json"))
    managed = [*layers.managed(*_MANAGED), remote._replace(is_managed=True)]
    local = layers.in_project(project, ".claude/settings.json", ".claude/settings.local.json")
    yield from _variables(user, local)
    if runs_our_hook(managed):
        yield from switched(managed, "disableAllHooks", to=True)
        return
    yield from switched([user, *local, *managed], "disableAllHooks", to=True)
    if not project:
        yield from _invalid_switch(user)
        yield from _restrictions(managed)
        yield from _modes([user, *managed])


def _variables(user: Layer, local: list[Layer]) -> Iterator[Gap]:
    yield from redirections(user.path, table_at(user.settings, ["env"]), is_users=True)
    for layer in local:
        variables = dict(table_at(layer.settings, ["env"]))
        variables.pop("XDG_DATA_HOME", None)  # it does not take this one from a project
        yield from redirections(layer.path, variables, is_users=layer.path == user.path)


def _invalid_switch(user: Layer) -> Iterator[Gap]:
    """A value such as `"false"`, in quotes, makes it drop the whole file."""
    if not isinstance(user.settings.get("disableAllHooks", False), bool):
        cause = "it ignores its settings, since `disableAllHooks` is neither true nor false"
        yield user.gap("disableAllHooks")._replace(cause=cause)


def _restrictions(managed: list[Layer]) -> Iterator[Gap]:
    yield from switched(managed, "allowManagedHooksOnly", to=True)
    yield from switched(managed, _PLUGINS_ONLY, to=True)
    yield from (layer.gap(_PLUGINS_ONLY, "hooks") for layer in managed if layer.lists(_PLUGINS_ONLY, "hooks"))


def _modes(settings: list[Layer]) -> Iterator[Gap]:
    """A project cannot set these variables."""
    yield from variables_set(*_MODES_WITHOUT_HOOKS)
    state = [Layer(path, read_table(path)) for path in locations("$CLAUDE_STATE/.claude.json")]
    for key in (f"env.{name}" for name in _MODES_WITHOUT_HOOKS):
        layer = deciding([*state, *settings], key)
        if layer and is_on(layer.get(key)):
            yield layer.gap(key)
