"""The files that decide which servers and hooks a client runs, and whether it runs ours.

An agent may not change these. Files that can add a hook, but mostly hold something else, are in
`actions/hook_files.py`.
"""

import os
from itertools import chain

from msgspec.structs import replace

from gatewright.policies.matching.globs import PathGlob, escape_glob, expand_braces, path_globs

_MAC = "Library/Application Support"
_OPENCODE = ("opencode.json", "opencode.jsonc", "config.json", "plugin", "plugins", "tool", "tools")
_COPILOT = ("config.json", "settings.json", "mcp-config.json", "lsp-config.json", "hooks", "extensions")
_VSCODE = tuple(
    f"{edition}/User/{name}" for edition in ("Code", "Code - Insiders") for name in ("mcp.json", "profiles")
)
_GEMINI = (
    "settings.json",
    "trustedFolders.json",
    "trusted_hooks.json",
    "extensions/extension-enablement.json",
    "extensions/gatewright",
)

CLIENT_SETTINGS = (
    # Claude
    "**/claude_desktop_config.json",
    f"~/{{.config,{_MAC}}}/Claude/claude_desktop_config.json",
    "~/.claude.json",
    "**/.mcp.json",
    "{~,**}/.claude/settings{,.local}.json",
    "~/.claude/{remote-settings,plugins/installed_plugins,plugins/known_marketplaces}.json",
    f"/{{etc/claude-code,{_MAC}/ClaudeCode}}/managed-{{settings.json,settings.d,mcp.json}}",
    # Codex
    "{~,**}/.codex/{config.toml,hooks.json}",
    "~/.codex/*.config.toml",
    "/etc/codex/{config.toml,managed_config.toml,requirements.toml,hooks.json}",
    # Copilot CLI and VS Code
    *(f"~/.copilot/{name}" for name in _COPILOT),
    "**/.github/{mcp.json,hooks/*.json,copilot/settings.json,copilot/settings.local.json}",
    "/etc/github-copilot",
    "**/.vscode/mcp.json",
    f"~/{{.config,{_MAC}}}/Code{{, - Insiders}}/User/{{,profiles/*/}}mcp.json",
    "~/.vscode-server/data/User/{,profiles/*/}mcp.json",
    # Cursor and Windsurf
    "{~,**}/.cursor/{mcp,hooks}.json",
    f"/{{etc/cursor,{_MAC}/Cursor}}/hooks.json",
    "~/{.codeium/windsurf,.config/devin}/{mcp_config,hooks}.json",
    "**/.windsurf/hooks.json",
    "**/.devin/mcp_config.json",
    # Gemini CLI
    "**/.gemini/settings.json",
    *(f"~/.gemini/{name}" for name in _GEMINI),
    f"/{{etc/gemini-cli,{_MAC}/GeminiCli}}/{{settings,system-defaults}}.json",
    # OpenClaw
    "~/.openclaw{,-*}/openclaw.json",
    # OpenCode. Its plugins and tools run in the same process as our hook.
    "**/opencode.json{,c}",
    "**/.opencode/{opencode.json,opencode.jsonc,plugin/**,plugins/**,tool/**,tools/**}",
    *(f"~/.config/opencode/{name}" for name in _OPENCODE),
    f"/{{etc,{_MAC}}}/opencode",
)
# Variables that move those settings elsewhere, and the files that they move. "" is the named file itself.
MOVED_SETTINGS = {
    "CLAUDE_CONFIG_DIR": (
        ".claude.json",
        "settings.json",
        "remote-settings.json",
        "plugins/installed_plugins.json",
        "plugins/known_marketplaces.json",
    ),
    "CODEX_HOME": ("config.toml", "*.config.toml", "hooks.json"),
    "COPILOT_HOME": _COPILOT,
    "GEMINI_CLI_HOME": tuple(f".gemini/{name}" for name in _GEMINI),
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH": ("",),
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH": ("",),
    "GEMINI_CLI_TRUSTED_FOLDERS_PATH": ("",),
    "OPENCLAW_CONFIG_PATH": ("",),
    "OPENCLAW_HOME": (".openclaw/openclaw.json", ".openclaw-*/openclaw.json"),
    "OPENCLAW_STATE_DIR": ("openclaw.json",),
    "OPENCODE_CONFIG": ("",),
    "OPENCODE_CONFIG_DIR": _OPENCODE,
    "VSCODE_APPDATA": _VSCODE,
    "VSCODE_PORTABLE": ("user-data/User/mcp.json", "user-data/User/profiles"),
    "XDG_CONFIG_HOME": (
        "Claude/claude_desktop_config.json",
        *_VSCODE,
        "devin/mcp_config.json",
        *(f"opencode/{name}" for name in _OPENCODE),
    ),
}


def guarded_paths() -> list[PathGlob]:
    """The settings, for a rule."""
    moved = [os.path.join(escape_glob(folder), name, "**") for folder, name in _moved_settings()]
    globs = []
    for pattern in (*CLIENT_SETTINGS, *moved):
        for glob in path_globs(pattern, restricts=True):
            # Not searched for: a project, or its node_modules, may be deleted though it holds such a file.
            glob = replace(glob, deep=False)
            if pattern.startswith("**/.github/"):  # a folder that is copied and removed for its other files
                glob = replace(glob, parents=None)
            globs.append(glob)
    return globs


def settings_globs() -> list[str]:
    """The settings, for `glob`. Each is absolute, or starts with `**/` and names a path in any project."""
    from glob import escape  # only a sandbox needs it

    home = escape(os.path.expanduser("~"))
    globs = [os.path.join(escape(folder), name).rstrip("/") for folder, name in _moved_settings()]
    for pattern in chain.from_iterable(map(expand_braces, CLIENT_SETTINGS)):
        if pattern.startswith("~"):
            globs.append(home + pattern[1:])
        else:
            globs.append(pattern.removesuffix("/**").removesuffix("/*.json"))
    return globs


def _moved_settings() -> list[tuple[str, str]]:
    """Each folder that a variable names, with each glob beneath it."""
    return [
        (os.path.abspath(os.path.expanduser(os.environ[variable])), name)
        for variable, names in MOVED_SETTINGS.items()
        if os.environ.get(variable)
        for name in names
    ]
