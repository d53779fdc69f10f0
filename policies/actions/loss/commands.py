"""Says what another program's command would lose: by its family's table, or else by its verb."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from gatewright.policies.actions.commands.patterns import MAX_OPERANDS, Command, Table, load
from gatewright.policies.call import Loss

MAX_SUBCOMMANDS = 4

# Only as the last word: elsewhere `-h` names a host, and `--version` what is to be deleted.
_ASKS_FOR_HELP = ("help", "-h", "--version")
_FAMILIES = Path(__file__).with_name("families")
_VERB = r"delete|destroy|purge|drop|wipe|erase|nuke|obliterate|terminate|teardown|truncate"
# As in `delete`, `delete-bucket`, `batch-delete-image`, `db:drop` and `deleteAll`.
_DESTROYS = re.compile(rf"(?:[a-z:_-]+[:_-])?(?:{_VERB})(?:[:_-][a-z:_-]+|[A-Z]\w*|all|db)?")
# These destroy only when they are said of something that holds data, as in `volume rm` and `reset-db`.
_MILD_VERB = r"rm|remove|del|reset|clear|flush|prune|empty|expire"
_STORE = (
    r"(?:volume|bucket|database|db|cluster|snapshot|backup|secret|instance|topic|queue|table|collection|zone"
    r"|namespace|dataset|disk|vm)s?"
)
_EMPTIES_STORE = re.compile(rf"{_STORE}[ :_-](?:{_MILD_VERB})|(?:{_MILD_VERB})[:_-]{_STORE}")
# What follows one of these is a name or a text, whatever it says.
_HARMLESS_VERB = re.compile(
    r"(?:get|list|ls|show|describe|view|inspect|find|help|lint|create|add|install|i|make|generate|g|explain"
    r"|completion|man|status|commit|checkout|switch|can-i|wait|set|put|pub|send|echo|print|cat|tail|diff|why"
    r"|start|restart|validate|require)(?:[:_-].*)?"
    r"|[a-z]+:(?:make|create|generate|new|list|show)"
)
# These also name environments and profiles, so they count only where they cannot be an option's value.
_HARMLESS_NOUN = re.compile(
    r"(?:search|plan|preview|test|check|new|docs?|info|logs?|build|branch|config)(?:[:_-].*)?|.*cache.*"
)


def of_command(words: Sequence[str]) -> Loss | None:
    """Returns what the command would lose, or None if it is not known to lose anything."""
    if words[-1] in _ASKS_FOR_HELP:
        return None
    command = Command(words)
    found = _table().find(command)
    if found is None:
        return _by_verb(command)
    if found.meaning is None or not found.rest:
        return found.meaning
    targets = " ".join(found.rest)[:200]
    return found.meaning._replace(what=f"{found.meaning.what}: {targets}")


@functools.cache
def known_programs() -> frozenset[str]:
    return _table().programs()


def _by_verb(command: Command) -> Loss | None:
    """Looks for a destructive verb in a subcommand's place."""
    words = command.words
    subcommands = 0
    for index in command.operands[:MAX_OPERANDS]:
        word = words[index][:64]
        may_be_value = command.may_be_value(index)
        if _HARMLESS_VERB.fullmatch(word) or (_HARMLESS_NOUN.fullmatch(word) and not may_be_value):
            return None
        is_data = may_be_value and index != command.operands[0] and index == len(words) - 1
        if _destroys(command, index) and not is_data:
            return Loss(f"whatever `{' '.join(words[: index + 2])[:200]}` removes")
        if not may_be_value:
            subcommands += 1
        if subcommands == MAX_SUBCOMMANDS:
            break
    return None


def _destroys(command: Command, index: int) -> bool:
    word = command.words[index][:64]
    if _DESTROYS.fullmatch(word) or _EMPTIES_STORE.fullmatch(word):
        return True
    if index == 1 or command.may_be_value(index - 1):
        return False
    return bool(_EMPTIES_STORE.fullmatch(f"{command.words[index - 1][:64]} {word}"))


@functools.cache
def _table() -> Table[Loss | None]:
    """Joins the families: every `harmless` pattern, then the `losses`, then the `otherwise_harmless`."""
    families = [load(path) for path in sorted(_FAMILIES.glob("*.yaml"))]
    entries: list[tuple[str, Loss | None]] = []
    for family in families:
        entries += [(pattern, None) for pattern in family.get("harmless", ())]
    for family in families:
        for entry in family.get("losses", ()):
            loss = Loss(entry["loses"], entry.get("instead", ""))
            entries += [(pattern, loss) for pattern in entry["commands"]]
    for family in families:
        entries += [(pattern, None) for pattern in family.get("otherwise_harmless", ())]
    return Table(entries)
