"""`gatewright session`: see what sessions have read and done, halt them, and clear their labels."""

import argparse
import contextlib
import json
from collections.abc import Callable
from datetime import UTC, datetime

from detectors.secrets import mask
from gateway import identity, storage
from gateway.errors import UsageError
from gateway.state import EVERY_SESSION, SessionRecord, Store
from gateway.terminal import visible

_Command = Callable[[Store, argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    listing = commands.add_parser("list", help="list the sessions and their labels, the latest first")
    show = commands.add_parser("show", help="show where a session's labels came from, and what it has done")
    reset = commands.add_parser("reset", help="clear a session's labels")
    halt = commands.add_parser("halt", help="refuse every call of a session, or of all")
    resume = commands.add_parser("resume", help="lift a halt")
    for command, action in (
        (listing, _list),
        (show, _show),
        (reset, _reset),
        (halt, _halt),
        (resume, _resume),
    ):
        command.set_defaults(handler=_with_store, action=action)
    for command in (show, reset):
        command.add_argument("name", metavar="NAME")
    for command in (halt, resume):
        which = command.add_mutually_exclusive_group(required=True)
        which.add_argument("name", nargs="?", metavar="NAME")
        which.add_argument("--all", action="store_true", help="every session, new ones too")
    for command in (listing, show):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")


def _with_store(options: argparse.Namespace) -> int:
    action: _Command = options.action
    with storage.store_for_command() as store:
        action(store, options)
    return 0


def _list(store: Store, options: argparse.Namespace) -> None:
    sessions = store.sessions()
    if options.json:
        for session in sessions:
            print(_json(session))
        return
    rows = [
        (visible(s.name), _local(s.started), ", ".join(["HALTED"] * s.halted + [*s.labels]) or "-")
        for s in sessions
    ]
    width = max(len(name) for name, *_ in [("SESSION",), *rows])
    for name, started, labels in [("SESSION", "STARTED", "LABELS"), *rows]:
        print(f"{name:{width}}  {started:19}  {labels}")


def _show(store: Store, options: argparse.Namespace) -> None:
    session = _find(store, options.name)
    if options.json:
        print(_json(session))
        return
    lines = [f"session  {session.name}", f"started  {_local(session.started)}"]
    lines += [f"risk     {session.risk:.1f}", *(["halted   yes"] if session.halted else [])]
    lines += [f"label    {label}, from {source}" for label, source in session.labels.items()]
    lines += [f"did      {tool}" for tool in session.did]
    print(*map(visible, lines), sep="\n")


def _reset(store: Store, options: argparse.Namespace) -> None:
    session = _find(store, options.name)
    # It lets refused calls through, so like a call it has its receipt first.
    _record("reset", session.name, labels=[*session.labels])
    store.reset(session.name)
    print(f"Cleared the labels of {visible(session.name)}: {', '.join(session.labels) or 'it had none'}")


def _halt(store: Store, options: argparse.Namespace) -> None:
    name = EVERY_SESSION if options.all else _find(store, options.name).name
    store.halt(name)  # before its receipt: a full disk must not keep the kill switch from working
    print(f"Halted {visible(name) or 'every session'}. Calls that are already running are not stopped.")
    _record("halt", name)


def _resume(store: Store, options: argparse.Namespace) -> None:
    halts = store.halts()
    if not options.all and EVERY_SESSION in halts:
        raise UsageError("every session is halted. `gatewright session resume --all` lifts that.")
    name = (
        EVERY_SESSION
        if options.all
        else options.name
        if options.name in halts
        else _find(store, options.name).name
    )
    _record("resume", name)
    store.resume(name)
    print(f"Resumed {visible(name) or 'every session'}.")


def _record(kind: str, session: str, **fields: object) -> None:
    with contextlib.closing(storage.open_log()) as log:
        log.append(kind, {"session": session or None, "principal": identity.principal(), **fields})


def _find(store: Store, name: str) -> SessionRecord:
    found = store.sessions(mask(name)) if name.isprintable() else []
    if not found:
        raise UsageError(f"there is no session {mask(name)!r}. `gatewright session list` shows them.")
    return found[0]


def _json(session: SessionRecord) -> str:
    started = datetime.fromtimestamp(session.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    row = {"name": session.name, "started": started, "labels": [*session.labels], "sources": session.labels}
    return json.dumps({**row, "did": session.did, "risk": round(session.risk, 2), "halted": session.halted})


def _local(seconds: int) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M:%S")
