"""When Copilot CLI and VS Code ignore the user's hook files. They share those, and their managed settings."""

from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layer, Layers, switched
from gatewright.gateway.install.coverage.switches.common import runs_our_hook

_MANAGED = (
    "/etc/github-copilot/managed-settings.json",
    "/Library/Application Support/GitHubCopilot/managed-settings.json",
    "/Library/Managed Preferences/com.github.copilot.plist",
)
_VSCODE_POLICIES = ("/etc/vscode/policy.json", "/Library/Managed Preferences/com.microsoft.VSCode.plist")
_IN_PROJECT = (
    (".claude/settings.json", ".claude/settings.local.json"),
    (".github/copilot/settings.json", ".github/copilot/settings.local.json"),
)
_LOCATIONS = "chat.hookFilesLocations"


def cli_gaps(layers: Layers, hook_file: Path, project: Path | None) -> Iterator[Gap]:
    if runs_our_hook(layers.managed("/etc/github-copilot/policy.d/*.json")):
        return
    yield from switched(layers.managed(*_MANAGED), "allowManagedHooksOnly", to=True)
    yield from switched(layers.read(hook_file), "disableAllHooks", to=True)
    user = layers.read(hook_file.parent.with_name("settings.json"))
    for gap in switched(user, "disableAllHooks", to=True):
        # It is meant to stop every hook, though version 1.0.102 still runs the user's hook files.
        yield gap._replace(cause="`disableAllHooks` may switch the hook off")
    for names in _IN_PROJECT:
        yield from switched(layers.in_project(project, *names), "disableAllHooks", to=True)


def vscode_gaps(layers: Layers, hook_file: Path, project: Path | None) -> Iterator[Gap]:
    yield from switched(layers.managed(*_MANAGED), "allowManagedHooksOnly", to=True)
    yield from switched(layers.managed(*_VSCODE_POLICIES), "ChatHooks", to=False)
    yield from switched(layers.read(hook_file), "disableAllHooks", to=True)
    settings = [*layers.read(*_profiles()), *layers.in_project(project, ".vscode/settings.json")]
    for layer in settings:
        yield from switched([layer], "chat.useHooks", to=False)
        yield from _location_off(layer, short(hook_file.parent))


def _profiles() -> Iterator[Path]:
    for folder in CLIENTS["vscode"].folders:
        yield from locations(f"{folder}/settings.json")
        yield from locations(f"{folder}/profiles/*/settings.json")


def _location_off(layer: Layer, folder: str) -> Iterator[Gap]:
    listed = layer.get(_LOCATIONS)
    if isinstance(listed, dict) and listed.get(folder) is False:
        yield layer.gap(_LOCATIONS, folder)
