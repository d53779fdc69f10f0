"""Finds the MCP servers that plugins and extensions bring. They get no wrapper: an update would undo it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gatewright.gateway.install.clients.document import Table, read_table, table_at
from gatewright.gateway.install.clients.known_clients import locations

_MANIFESTS = (
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".plugin/plugin.json",
    "plugin.json",
    "openclaw.plugin.json",
)
_SERVER_FILES = (".mcp.json", "mcp.json")


class PluginServer(NamedTuple):
    name: str
    source: str  # such as "plugin github"


def servers_of(client: str) -> list[PluginServer]:
    return list(dict.fromkeys(_FINDERS.get(client, tuple)()))


def _claude_code() -> Iterator[PluginServer]:
    for folder in locations("$CLAUDE_CONFIG_DIR/"):
        enabled = table_at(read_table(folder / "settings.json"), ["enabledPlugins"])
        installed = table_at(read_table(folder / "plugins/installed_plugins.json"), ["plugins"])
        for key, copies in installed.items():
            for copy in _tables(copies):
                is_off = enabled.get(key) is False and copy.get("scope", "user") == "user"
                if not is_off and isinstance(copy.get("installPath"), str):
                    yield from _bundle(Path(copy["installPath"]), key.partition("@")[0])


def _codex() -> Iterator[PluginServer]:
    for folder in locations("$CODEX_HOME/"):
        config = read_table(folder / "config.toml")
        for root in sorted(folder.glob("plugins/cache/*/*/*")):
            market, name, _version = root.parts[-3:]
            if table_at(config, ["plugins", f"{name}@{market}"]).get("enabled") is not False:
                yield from _bundle(root, name)


def _gemini() -> Iterator[PluginServer]:
    for folder in locations("$GEMINI_CLI_HOME/.gemini/extensions/*"):
        origin = read_table(folder / ".gemini-extension-install.json")
        root = Path(str(origin.get("source"))) if origin.get("type") == "link" else folder
        for name in table_at(read_table(root / "gemini-extension.json"), ["mcpServers"]):
            yield PluginServer(name, f"extension {folder.name}")


def _claude_desktop() -> Iterator[PluginServer]:
    for base in ("$XDG_CONFIG_HOME", "~/Library/Application Support"):
        for path in locations(f"{base}/Claude/Claude Extensions/*/manifest.json"):
            yield PluginServer(str(read_table(path).get("name", path.parent.name)), "an extension")


def _vscode() -> Iterator[PluginServer]:
    for edition in ("~/.vscode", "~/.vscode-insiders"):
        for manifest in map(read_table, locations(f"{edition}/extensions/*/package.json")):
            for provider in _tables(table_at(manifest, ["contributes"]).get("mcpServerDefinitionProviders")):
                yield PluginServer(str(provider.get("label")), f"extension {manifest.get('name')}")


def _cursor() -> Iterator[PluginServer]:
    yield from _bundles("~/.cursor/plugins/local/*")
    for root in locations("~/.cursor/plugins/cache/*/*/*"):
        yield from _bundle(root, root.parent.name)


def _bundles(pattern: str) -> Iterator[PluginServer]:
    for root in locations(pattern):
        yield from _bundle(root, root.name)


def _bundle(root: Path, plugin: str) -> Iterator[PluginServer]:
    """A manifest lists its servers, or names the files that do. The usual files count too."""
    sources: list[object] = [*_SERVER_FILES]
    for name in _MANIFESTS:
        declared = read_table(root / name).get("mcpServers")
        sources += declared if isinstance(declared, list) else [declared]
    for source in sources:
        listing = read_table(root / source) if isinstance(source, str) else source
        if isinstance(listing, dict):
            servers = table_at(listing, ["mcpServers"]) if "mcpServers" in listing else listing
            yield from (
                PluginServer(name, f"plugin {plugin}") for name in servers if table_at(servers, [name])
            )


def _tables(value: object) -> list[Table]:
    listed = value if isinstance(value, list) else [value]
    return [each for each in listed if isinstance(each, dict)]


_FINDERS: dict[str, Callable[[], Iterable[PluginServer]]] = {
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "codex": _codex,
    "copilot": lambda: _bundles("$COPILOT_HOME/installed-plugins/*/*"),
    "cursor": _cursor,
    "gemini": _gemini,
    "openclaw": lambda: _bundles("$OPENCLAW_STATE_DIR/extensions/*"),
    "vscode": _vscode,
}
