"""Finds the agents that `install` cannot set up: those that it has no hook for, and those never started."""

import os
import shutil
from collections.abc import Collection

from gatewright.gateway.install.clients.known_clients import locations


def _extension(name: str) -> tuple[str, ...]:
    editors = ("vscode", "vscode-insiders", "vscode-server", "cursor", "windsurf")
    return tuple(f"~/.{editor}/extensions/{name}-*" for editor in editors)


# Signs of each: a path, or a program on the PATH. Other software is also called amp, goose and zed.
_UNSUPPORTED = {
    "Aider": ("aider", "~/.aider", "~/.aider.conf.yml"),
    "Amazon Q": ("~/.aws/amazonq",),
    "Amp": (
        "$XDG_CONFIG_HOME/amp/settings.json",
        "~/.local/share/amp/threads",
        *_extension("sourcegraph.amp"),
    ),
    "Antigravity": ("antigravity", "~/.gemini/antigravity"),
    "Augment": ("auggie", "~/.augment", *_extension("augment.vscode-augment")),
    "Cline": ("cline", "~/.cline", *_extension("saoudrizwan.claude-dev")),
    "Continue": ("~/.continue", *_extension("continue.continue")),
    "Crush": ("$XDG_CONFIG_HOME/crush", "~/.local/share/crush"),
    "Factory Droid": ("~/.factory",),
    "Goose": ("$XDG_CONFIG_HOME/goose",),
    "Junie": ("junie", "~/.junie"),
    "Kilo Code": ("kilocode", "~/.kilocode", "$XDG_CONFIG_HOME/kilo", *_extension("kilocode.kilo-code")),
    "Kimi CLI": ("~/.kimi",),
    "Kiro": ("kiro", "kiro-cli", "~/.kiro"),
    "OpenHands": ("openhands", "~/.openhands"),
    "Qwen Code": ("qwen", "~/.qwen"),
    "Roo Code": ("~/.roo", *_extension("rooveterinaryinc.roo-cline")),
    "Warp": ("~/.warp", "$XDG_CONFIG_HOME/warp-terminal"),
    "Zed": ("$XDG_CONFIG_HOME/zed",),
}

# The same for the clients in `CLIENTS`, which may have made none of the files that `install` looks for.
_SUPPORTED = {
    "claude-code": ("claude",),
    "claude-desktop": ("$XDG_CONFIG_HOME/Claude", "~/Library/Application Support/Claude"),
    "codex": ("codex",),
    "copilot": ("copilot",),
    "cursor": ("cursor-agent",),
    "devin": ("$XDG_CONFIG_HOME/devin",),
    "gemini": ("gemini",),
    "openclaw": ("openclaw",),
    "opencode": ("opencode",),
    "windsurf": ("windsurf", "~/.codeium/windsurf"),
}


def unsupported() -> list[str]:
    """Their names."""
    return [name for name, signs in _UNSUPPORTED.items() if _is_present(signs)]


def supported() -> list[str]:
    """Their keys in `CLIENTS`."""
    return [key for key, signs in _SUPPORTED.items() if _is_present(signs)]


def _is_present(signs: Collection[str]) -> bool:
    paths = [path for sign in signs if "/" in sign for path in locations(sign)]
    programs = [sign for sign in signs if "/" not in sign]
    return any(map(os.path.exists, paths)) or any(map(shutil.which, programs))
