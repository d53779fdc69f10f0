"""`gatewright tools`: see the pinned tool definitions, and read and accept the changes that are held."""

import argparse
import json
import shlex
from collections.abc import Callable, Sequence

from gatewright.detectors import mask
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import local_time, table, utc_time
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.definitions import new_arguments
from gatewright.gateway.gate.pins import GET_SIGNATURE, NEEDS_SIGNATURE, REASONS
from gatewright.gateway.gate.standing import flagged_tools
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.pins import MAX_NAMESAKES, Change, Definition, Pin
from gatewright.gateway.system.terminal import visible

_Command = Callable[[Store, argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers()
    listing = commands.add_parser("list", help="list the pinned tools, and which are held or shadow another")
    diff = commands.add_parser("diff", help="show how each held tool differs from its pin")
    accept = commands.add_parser("accept", help="pin the held definitions, and let their calls through")
    for command, action in ((listing, _list), (diff, _diff), (accept, _accept)):
        command.set_defaults(handler=_with_store, action=action)
        command.add_argument("names", nargs="*", metavar="SERVER[/TOOL]", help="a tool, or a whole server")
    for command in (listing, diff):
        add_json(command)
    accept.add_argument("--all", action="store_true", help="accept every held tool of every server")


def _with_store(options: argparse.Namespace) -> int:
    action: _Command = options.action
    with storage.store_for_command() as store:
        action(store, options)
    return 0


def _list(store: Store, options: argparse.Namespace) -> None:
    pins = store.pins.every()
    alike: dict[str, list[Pin]] = {}
    for pin in pins:
        alike.setdefault(pin.likeness, []).append(pin)
    rows = [("TOOL", "STATUS", "PINNED", "SHADOWS")]
    for pin in _chosen(pins, options.names):
        shadows = [other.name for other in alike[pin.likeness] if other.server != pin.server][:MAX_NAMESAKES]
        status = "held" if pin.held else "pinned"
        if options.json:
            row = {"status": status, "since": utc_time(pin.since), "shadows": shadows}
            print(json.dumps({**_identity(pin), **row}))
        rows.append((pin.name, status, local_time(pin.since), ", ".join(shadows) or "-"))
    if not options.json:
        table(rows, least=(0, 6, 19))


def _diff(store: Store, options: argparse.Namespace) -> None:
    changes = _changes(store, options.names)
    for pin, change in changes:
        old, new = pin.definition, change.definition
        if options.json:
            row = {"listed": new.digest, "because": change.because, "old": _value(old), "new": _value(new)}
            print(json.dumps({**_identity(pin), **row}))
            continue
        lines = interventions.difference(pin, change)
        heading = f"{pin.name} is held, because {REASONS[change.because]}."
        added = new_arguments(old, new)
        if added:
            heading += f" New arguments: {', '.join(added)}."
        if change.because in NEEDS_SIGNATURE:
            heading += f" {GET_SIGNATURE}"
        if not lines and old.digest != new.digest:
            lines = ["Only a masked secret differs."]
        print(*map(visible, [heading, *lines]), "", sep="\n")
    if not options.json:
        _tell_the_rest(store, options.names, is_any_held=bool(changes))
    if not options.json and not options.names:
        acceptable = (pin.server for pin, change in changes if change.because not in NEEDS_SIGNATURE)
        for server in dict.fromkeys(acceptable):
            print(f"To accept these: gatewright tools accept {visible(shlex.quote(server))}")


def _accept(store: Store, options: argparse.Namespace) -> None:
    if bool(options.names) == options.all:
        raise UsageError(
            "accept takes SERVER/TOOL, SERVER, or else --all. `gatewright tools diff` shows them."
        )
    changes = _changes(store, options.names)
    for name in interventions.accept(store, changes):
        print(f"Accepted {visible(name)}")
    _tell_the_rest(store, options.names, is_any_held=bool(changes))


def _tell_the_rest(store: Store, names: Sequence[str], *, is_any_held: bool) -> None:
    """Names the tools that stay refused, whatever is accepted."""
    chosen = {(pin.server, pin.tool) for pin in _chosen(store.pins.every(), names)}
    flagged = [each for each in flagged_tools(store) if (each.server, each.tool) in chosen]
    for each in flagged:
        print(interventions.still_refused(each))
    if not flagged and not is_any_held:
        print("Nothing is held.")


def _changes(store: Store, names: Sequence[str]) -> list[tuple[Pin, Change]]:
    return [(pin, pin.held) for pin in _chosen(store.pins.every(), names) if pin.held]


def _chosen(pins: Sequence[Pin], names: Sequence[str]) -> list[Pin]:
    """With no names, all of them."""
    wanted = set(map(mask, names))
    if unknown := wanted - {name for pin in pins for name in (pin.server, pin.name)}:
        raise UsageError(
            f"no server or tool is pinned as {min(unknown)!r}. `gatewright tools list` shows them."
        )
    return [pin for pin in pins if not wanted or wanted & {pin.server, pin.name}]


def _identity(pin: Pin) -> dict[str, object]:
    return {"server": pin.server, "tool": pin.tool, "pinned": pin.definition.digest}


def _value(definition: Definition) -> object:
    return None if definition.text is None else json.loads(definition.text)
