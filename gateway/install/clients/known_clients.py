"""The clients that `install` knows. A new one is one more entry."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct


class Client(Struct, frozen=True):
    """A path may start with `~`, or with a variable in `_FOLDERS`. `*` stands for any one name."""

    name: str
    files: tuple[str, ...]  # the user's own lists of servers
    project_files: tuple[str, ...] = ()
    tables: tuple[str, ...] = ("mcpServers",)  # where in those files the servers are
    hook: str | None = None  # its name to `gatewright hook`
    hook_file: str | None = None
    folders: tuple[str, ...] = ()  # which show that it has been run, if its hook file is not among its own
    url_key: str = "url"
    reference: str = "${%s}"  # how an argument names a variable, so that the client leaves it for us
    splits_at_spaces: bool = False
    reads_bare_lists: bool = False  # a project's file may have its servers at the top
    drops_variables: bool = False  # its servers get only a few of the user's
    caches_tools: bool = False  # it offers a server's tools, and asks the hook, before it starts the server


# For clients that would reject a `${VAR}`, or fill it in from the entry's `env` and so show it in `ps`.
_ESCAPED_REFERENCE = "${GATEWRIGHT_DOLLAR:-$}{%s}"


def _desktop(path: str) -> tuple[str, str]:
    return f"$XDG_CONFIG_HOME/{path}", f"~/Library/Application Support/{path}"


def _vscode_folders() -> Iterator[str]:
    for edition in ("Code", "Code - Insiders"):
        yield from _desktop(f"{edition}/User")
        yield f"$VSCODE_APPDATA/{edition}/User"
    yield "$VSCODE_PORTABLE/user-data/User"
    yield "~/.vscode-server/data/User"  # on a machine that it works on from afar


def _opencode(folder: str) -> tuple[str, str]:
    return f"{folder}opencode.json", f"{folder}opencode.jsonc"


CLIENTS = {
    "claude-desktop": Client(
        "Claude Desktop", _desktop("Claude/claude_desktop_config.json"), drops_variables=True
    ),
    "claude-code": Client(
        "Claude Code",
        ("$CLAUDE_STATE/.claude.json",),
        (".mcp.json",),
        tables=("mcpServers", "projects.*.mcpServers"),
        hook="claude-code",
        hook_file="$CLAUDE_CONFIG_DIR/settings.json",
        reference=_ESCAPED_REFERENCE,
    ),
    "cursor": Client(
        "Cursor",
        ("~/.cursor/mcp.json",),
        (".cursor/mcp.json",),
        hook="cursor",
        hook_file="~/.cursor/hooks.json",
        splits_at_spaces=True,
    ),
    "windsurf": Client("Windsurf", ("~/.codeium/windsurf/mcp_config.json",), url_key="serverUrl"),
    "devin": Client(
        "Devin Desktop", ("$XDG_CONFIG_HOME/devin/mcp_config.json",), (".devin/mcp_config.json",)
    ),
    "vscode": Client(
        "VS Code",
        tuple(
            f"{folder}/{profile}mcp.json" for folder in _vscode_folders() for profile in ("", "profiles/*/")
        ),
        (".vscode/mcp.json",),
        tables=("servers",),
        hook="vscode",
        hook_file="~/.copilot/hooks/gatewright-vscode.json",
        folders=tuple(_vscode_folders()),
    ),
    "copilot": Client(
        "Copilot CLI",
        ("$COPILOT_HOME/mcp-config.json",),
        (".mcp.json", ".github/mcp.json"),
        hook="copilot",
        hook_file="$COPILOT_HOME/hooks/gatewright.json",
        reads_bare_lists=True,
        caches_tools=True,
        reference=_ESCAPED_REFERENCE,
    ),
    "opencode": Client(
        "OpenCode",
        (
            *_opencode("$XDG_CONFIG_HOME/opencode/"),
            "$XDG_CONFIG_HOME/opencode/config.json",
            *_opencode("$OPENCODE_CONFIG_DIR/"),
            "$OPENCODE_CONFIG",
        ),
        (*_opencode(""), *_opencode(".opencode/")),
        tables=("mcp",),
        hook="opencode",
        hook_file="$XDG_CONFIG_HOME/opencode/plugins/gatewright.js",
    ),
    "codex": Client(
        "Codex",
        ("$CODEX_HOME/config.toml",),
        (".codex/config.toml",),
        tables=("mcp_servers",),
        hook="codex",
        hook_file="$CODEX_HOME/hooks.json",
        drops_variables=True,
    ),
    "gemini": Client(
        "Gemini CLI",
        ("$GEMINI_CLI_HOME/.gemini/settings.json",),
        (".gemini/settings.json",),
        hook="gemini",
        hook_file="$GEMINI_CLI_HOME/.gemini/settings.json",
    ),
    "openclaw": Client(
        "OpenClaw",
        ("$OPENCLAW_CONFIG_PATH",),
        tables=("mcp.servers",),
        hook="openclaw",
        hook_file="$OPENCLAW_CONFIG_PATH",
        reference="$${%s}",
        drops_variables=True,
    ),
}

# For each name in a path, the variable that sets it and what it is otherwise, if anything.
_FOLDERS = {
    "$XDG_CONFIG_HOME": ("XDG_CONFIG_HOME", "~/.config"),
    "$CLAUDE_CONFIG_DIR": ("CLAUDE_CONFIG_DIR", "~/.claude"),
    "$CLAUDE_STATE": ("CLAUDE_CONFIG_DIR", "~"),
    "$CODEX_HOME": ("CODEX_HOME", "~/.codex"),
    "$GEMINI_CLI_HOME": ("GEMINI_CLI_HOME", "~"),
    "$COPILOT_HOME": ("COPILOT_HOME", "~/.copilot"),
    "$OPENCODE_CONFIG_DIR": ("OPENCODE_CONFIG_DIR", "~/.opencode"),
    "$OPENCODE_CONFIG": ("OPENCODE_CONFIG", None),
    "$OPENCLAW_STATE_DIR": ("OPENCLAW_STATE_DIR", "$OPENCLAW_HOME/.openclaw"),
    "$OPENCLAW_HOME": ("OPENCLAW_HOME", "~"),
    "$VSCODE_APPDATA": ("VSCODE_APPDATA", None),
    "$VSCODE_PORTABLE": ("VSCODE_PORTABLE", None),
    "$OPENCLAW_CONFIG_PATH": ("OPENCLAW_CONFIG_PATH", "$OPENCLAW_STATE_DIR/openclaw.json"),
}


def locations(pattern: str) -> list[Path]:
    """Where a variable puts the file, then the usual place: a client started from the desktop uses that."""
    first, _, rest = pattern.partition("/")
    if first == "~":
        roots = [Path.home()]
    else:
        variable, usual = _FOLDERS[first]
        moved = os.environ.get(variable, "").strip()
        roots = [Path(os.path.abspath(os.path.expanduser(moved)))] if moved else []
        if first == "$OPENCLAW_STATE_DIR":
            # One for each OPENCLAW_PROFILE.
            roots += [path.parent for path in locations("$OPENCLAW_HOME/.openclaw-*/openclaw.json")]
        if usual:
            roots += locations(usual)
    return [path for root in roots for path in (sorted(root.glob(rest)) if "*" in rest else [root / rest])]
