"""When OpenClaw does not load the plugin that runs our hook."""

from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layers, switched


def gaps(layers: Layers, hook_file: Path, _project: Path | None) -> Iterator[Gap]:
    [user] = layers.read(hook_file)
    yield from switched([user], "plugins.enabled", to=False)
    yield from switched([user], "plugins.entries.gatewright.enabled", to=False)
    if user.lists("plugins.deny", "gatewright"):
        yield user.gap("plugins.deny", "gatewright")
