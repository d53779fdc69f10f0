"""When Gemini CLI ignores the user's hooks. In a folder that it does not trust, only our extension's run."""

import os
from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.install.clients.document import table_at
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layer, Layers, deciding, switched
from gatewright.gateway.install.coverage.switches.variables import in_env_files

_NAME = "gatewright"  # of our hooks, and of our extension
_UNTRUSTED = "in a folder that it does not trust"


def gaps(layers: Layers, hook_file: Path, project: Path | None) -> Iterator[Gap]:
    merged = [
        *_system(layers, "system-defaults.json", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"),
        *layers.read(hook_file),
        *layers.in_project(project, ".gemini/settings.json"),
        *_system(layers, "settings.json", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
    ]
    yield from switched(merged, "hooksConfig.enabled", to=False)
    for layer in merged:  # these lists are joined
        if layer.lists("hooksConfig.disabled", _NAME):
            yield layer.gap("hooksConfig.disabled", _NAME)
    users = [hook_file.with_name(".env"), hook_file.parent.with_name(".env")]
    yield from in_env_files(users, is_users=True)
    if project:
        yield from in_env_files([file for file in _env_file(project) if file not in users], is_users=False)
    if not project and not switched(merged, "security.folderTrust.enabled", to=False):
        yield from (gap._replace(scope=_UNTRUSTED) for gap in _extension_off(layers, hook_file, merged))


def _env_file(project: Path) -> list[Path]:
    """It loads only the nearest one."""
    files = [folder / name for folder in (project, *project.parents) for name in (".gemini/.env", ".env")]
    return list(filter(os.path.exists, files))[:1]


def _system(layers: Layers, name: str, variable: str) -> list[Layer]:
    moved = os.environ.get(variable)
    if moved:
        return layers.read(Path(moved))
    return layers.managed(f"/etc/gemini-cli/{name}", f"/Library/Application Support/GeminiCli/{name}")


def _extension_off(layers: Layers, hook_file: Path, merged: list[Layer]) -> Iterator[Gap]:
    yield from switched(merged, "admin.extensions.enabled", to=False)
    allowlist = deciding(merged, "security.allowedExtensions")
    if allowlist and allowlist.get("security.allowedExtensions"):  # ours has no source for it to match
        yield allowlist.gap("security.allowedExtensions")
    [enablement] = layers.read(hook_file.parent / "extensions/extension-enablement.json")
    rules = table_at(enablement.settings, [_NAME]).get("overrides")
    if isinstance(rules, list) and any(str(rule).startswith("!") for rule in rules):
        yield enablement.gap(_NAME)._replace(cause="the hook is dropped, since our extension is disabled")
