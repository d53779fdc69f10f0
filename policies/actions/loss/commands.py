"""Says what another program's command would lose: by its family's table, or else by its verb."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from gatewright.policies.actions.commands.patterns import Command, Table, load
from gatewright.policies.call import Loss

MAX_SUBCOMMANDS = 4

_FAMILIES = Path(__file__).with_name("families")
_VERB = r"delete|destroy|purge|drop|wipe|erase|nuke|obliterate|terminate|teardown|truncate"
# As in `delete`, `delete-bucket`, `batch-delete-image`, `db:drop` and `deleteAll`.
_DESTROYS = re.compile(rf"(?:[a-z:_-]+[:_-])?(?:{_VERB})(?:[:_-][a-z:_-]+|[A-Z]\w*|all|db)?")
_HARMLESS = re.compile(
    r"(?:get|list|ls|show|describe|view|search|find|help|plan|preview|test|check|lint|create|new|add|install|make"
    r"|generate|explain|completion|docs?|man|info|status|logs?|build|commit|branch|checkout|switch)(?:[:_-].*)?"
    r"|.*cache.*"
)


def of_command(words: Sequence[str]) -> Loss | None:
    command = Command(words)
    found = _table().find(command)
    if found:
        if found.meaning is None:
            return None
        named = f": {' '.join(found.rest)[:200]}" if found.rest else ""
        return found.meaning._replace(what=found.meaning.what + named)

    for index in command.operands[:MAX_SUBCOMMANDS]:
        word = words[index][:64]
        if _HARMLESS.fullmatch(word):
            break
        is_data = command.may_be_value(index) and index != command.operands[0] and index == len(words) - 1
        if _DESTROYS.fullmatch(word) and not is_data:
            return Loss(f"whatever `{' '.join(words[: index + 2])[:200]}` removes")
    return None


@functools.cache
def _table() -> Table[Loss | None]:
    """What is harmless comes first, whichever family says so."""
    families = [load(path) for path in sorted(_FAMILIES.glob("*.yaml"))]
    entries: list[tuple[str, Loss | None]] = [
        (pattern, None) for family in families for pattern in family.get("harmless", ())
    ]
    for family in families:
        for entry in family.get("losses", ()):
            loss = Loss(entry["loses"], entry.get("instead", ""))
            entries += [(pattern, loss) for pattern in entry["commands"]]
    return Table(entries)
