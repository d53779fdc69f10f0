"""`gatewright session`: see what sessions have read and done, and clear their labels."""

import argparse
import contextlib
import json
from collections.abc import Callable
from datetime import UTC, datetime

from audit import Log, LogError
from detectors.secrets import mask
from gateway import identity, settings
from gateway.errors import UsageError
from gateway.state import SessionRecord, SqliteStore, StateError, Store
from gateway.terminal import visible

_Command = Callable[[Store, argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    listing = commands.add_parser("list", help="list the sessions and their labels, the latest first")
    show = commands.add_parser("show", help="show where a session's labels came from, and what it has done")
    reset = commands.add_parser("reset", help="clear a session's labels")
    for command, action in ((listing, _list), (show, _show), (reset, _reset)):
        command.set_defaults(handler=_with_store, action=action)
    for command in (show, reset):
        command.add_argument("name", metavar="NAME")
    for command in (listing, show):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")


def _with_store(options: argparse.Namespace) -> int:
    action: _Command = options.action
    try:
        with contextlib.closing(SqliteStore(settings.make_home())) as store:
            action(store, options)
    except (StateError, LogError) as error:
        raise UsageError(str(error)) from None
    return 0


def _list(store: Store, options: argparse.Namespace) -> None:
    sessions = store.sessions()
    if options.json:
        for session in sessions:
            print(_json(session))
        return
    rows = [(visible(s.name), _local(s.started), ", ".join(s.labels) or "-") for s in sessions]
    width = max(len(name) for name, *_ in [("SESSION",), *rows])
    for name, started, labels in [("SESSION", "STARTED", "LABELS"), *rows]:
        print(f"{name:{width}}  {started:19}  {labels}")


def _show(store: Store, options: argparse.Namespace) -> None:
    session = _find(store, options.name)
    if options.json:
        print(_json(session))
        return
    lines = [f"session  {session.name}", f"started  {_local(session.started)}"]
    lines += [f"label    {label}, from {source}" for label, source in session.labels.items()]
    lines += [f"did      {tool}" for tool in session.did]
    print(*map(visible, lines), sep="\n")


def _reset(store: Store, options: argparse.Namespace) -> None:
    session = _find(store, options.name)
    # It lets refused calls through, so like a call it has its receipt first.
    with contextlib.closing(Log(settings.make_home(), fsync=settings.switch("GATEWRIGHT_FSYNC"))) as log:
        log.append(
            "reset", {"session": session.name, "principal": identity.principal(), "labels": [*session.labels]}
        )
    store.reset(session.name)
    print(f"Cleared the labels of {visible(session.name)}: {', '.join(session.labels) or 'it had none'}")


def _find(store: Store, name: str) -> SessionRecord:
    found = store.sessions(mask(name)) if name.isprintable() else []
    if not found:
        raise UsageError(f"there is no session {mask(name)!r}. `gatewright session list` shows them.")
    return found[0]


def _json(session: SessionRecord) -> str:
    started = datetime.fromtimestamp(session.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    row = {"name": session.name, "started": started, "labels": [*session.labels], "sources": session.labels}
    return json.dumps({**row, "did": session.did})


def _local(seconds: int) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M:%S")
