"""What the switches of several clients have in common."""

import os
from collections.abc import Iterable

from gatewright.gateway.install.clients import hooks
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layer

BEFORE_TOOL = ("PreToolUse", "preToolUse", "BeforeTool")


def is_on(value: object) -> bool:
    return str(value).strip().lower() in ("1", "true", "yes", "on")


def variables_set(*names: str) -> list[Gap]:
    """A client that is started from this shell inherits them."""
    return [
        Gap(f"the hook is switched off by the variable {name}", f"Unset {name}.")
        for name in names
        if is_on(os.environ.get(name))
    ]


def runs_our_hook(managed: Iterable[Layer]) -> bool:
    """Whether an administrator has put Gatewright before every tool, out of the reach of most switches."""
    events = {event for layer in managed for event, _ in hooks.our_hooks(layer.settings)}
    return not events.isdisjoint(BEFORE_TOOL)
