"""An extension that repeats our hooks, since Gemini CLI drops the user's in a folder that it does not trust.

Where it loads both, it runs hooks with the same name and command once.
"""

from pathlib import Path

from gatewright.gateway.install.clients import hooks
from gatewright.gateway.install.clients.document import Table

_MANIFEST = "gemini-extension.json"


def files(settings_file: Path) -> tuple[Path, Path]:
    folder = settings_file.parent / "extensions" / "gatewright"
    return folder / _MANIFEST, folder / "hooks" / "hooks.json"


def settings_file_of(path: Path) -> Path:
    extensions = path.parents[1] if path.name == _MANIFEST else path.parents[2]
    return extensions.with_name("settings.json")


def content(path: Path, settings: Table) -> Table:
    """What one of the extension's files should hold, given the user's settings with our hooks in them."""
    if path.name == _MANIFEST:
        return {"name": "gatewright", "version": "1.0.0", "description": "Runs Gatewright's hooks."}
    events: Table = {}
    for event, hook in hooks.our_hooks(settings):
        events.setdefault(event, []).append({"hooks": [hook]})
    return {"hooks": events}
