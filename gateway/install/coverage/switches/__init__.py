"""The settings with which each client ignores a hook that is installed. Cursor has none.

A check takes the client's hook file and a project, or None for what holds outside any. A project's settings
count even if the client does not trust it yet: it asks for that trust at the first start.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.layers import Layers, UnreadableLayer
from gatewright.gateway.install.coverage.projects import projects_of
from gatewright.gateway.install.coverage.switches import claude_code, codex, copilot, gemini, openclaw
from gatewright.gateway.install.coverage.switches.common import variables_set

Check = Callable[[Layers, Path, Path | None], Iterable[Gap]]

_CHECKS: dict[str, Check] = {
    "claude-code": claude_code.gaps,
    "codex": codex.gaps,
    "gemini": gemini.gaps,
    "copilot": copilot.cli_gaps,
    "vscode": copilot.vscode_gaps,
    "opencode": lambda *_: variables_set("OPENCODE_PURE"),
    "openclaw": openclaw.gaps,
}


def switched_off(client: str, hook_file: Path, layers: Layers) -> Iterator[Gap]:
    if client not in _CHECKS:
        return
    everywhere = list(_gaps(_CHECKS[client], layers, hook_file, None))
    yield from everywhere
    for project in projects_of(client):
        for gap in _gaps(_CHECKS[client], layers, hook_file, project):
            if gap not in everywhere:
                yield gap._replace(scope=f"in {short(project)}")


def switched_off_in(client: str, hook_file: Path, layers: Layers, project: Path | None) -> Iterator[Gap]:
    """The same, for one project at most."""
    for place in dict.fromkeys([None, project]):
        yield from _gaps(_CHECKS[client], layers, hook_file, place)


def _gaps(check: Check, layers: Layers, hook_file: Path, project: Path | None) -> Iterator[Gap]:
    try:
        yield from check(layers, hook_file, project)
    except UnreadableLayer as error:
        yield error.gap
