"""`gatewright session`: see what sessions have read and done, halt them, and clear their labels."""

import argparse
import json
from collections.abc import Callable

from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import local_time, table, utc_time
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.taint.memory import FINDINGS
from gatewright.gateway.storage.state import SessionRecord, Store
from gatewright.gateway.system.terminal import visible

_Command = Callable[[Store, argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers()
    listing = commands.add_parser("list", help="list the sessions and their labels, the latest first")
    show = commands.add_parser("show", help="show where a session's labels came from, and what it has done")
    reset = commands.add_parser("reset", help="clear a session's labels")
    dismiss = commands.add_parser("dismiss", help="say that a passage was a false alarm, for good")
    halt = commands.add_parser("halt", help="refuse every call of a session, or of all")
    resume = commands.add_parser("resume", help="lift a halt")
    for command, action in (
        (listing, _list),
        (show, _show),
        (reset, _reset),
        (dismiss, _dismiss),
        (halt, _halt),
        (resume, _resume),
    ):
        command.set_defaults(handler=_with_store, action=action)
    for command in (show, reset):
        command.add_argument("name", metavar="NAME", help="as `session list` shows it")
    dismiss.add_argument("ids", nargs="+", metavar="ID", help="as the question or the warning gives it")
    for command in (halt, resume):
        which = command.add_mutually_exclusive_group(required=True)
        which.add_argument("name", nargs="?", metavar="NAME", help="as `session list` shows it")
        which.add_argument("--all", action="store_true", help="every session, new ones too")
    for command in (listing, show):
        add_json(command)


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
        (s.name, local_time(s.started), ", ".join(["HALTED"] * s.halted + [*s.labels]) or "-")
        for s in sessions
    ]
    table([("SESSION", "STARTED", "LABELS"), *rows], least=(0, 19))


def _show(store: Store, options: argparse.Namespace) -> None:
    session = interventions.find_session(store, options.name)
    if options.json:
        print(_json(session))
        return
    lines = [f"session  {session.name}", f"started  {local_time(session.started)}"]
    lines += [f"risk     {session.risk:.1f}", *(["halted   yes"] if session.halted else [])]
    lines += [f"label    {label}, from {source}" for label, source in session.labels.items()]
    lines += [f"did      {tool}" for tool in session.did]
    for passage in store.passages.recall([session.name], FINDINGS):
        lines.append(
            f"flagged  {passage.id}, from {passage.source}: {passage.quote or 'it could not be checked'}"
        )
    print(*map(visible, lines), sep="\n")


def _reset(store: Store, options: argparse.Namespace) -> None:
    print(interventions.reset(store, options.name))


def _dismiss(store: Store, options: argparse.Namespace) -> None:
    print(interventions.dismiss(store, [id.strip().lower() for id in options.ids], "cli"))


def _halt(store: Store, options: argparse.Namespace) -> None:
    try:
        print(interventions.halt(store, options.name))
    except interventions.Unrecorded as error:
        print(error.done)
        raise


def _resume(store: Store, options: argparse.Namespace) -> None:
    print(interventions.resume(store, options.name))


def _json(session: SessionRecord) -> str:
    started = utc_time(session.started)
    row = {"name": session.name, "started": started, "labels": [*session.labels], "sources": session.labels}
    return json.dumps({**row, "did": session.did, "risk": round(session.risk, 2), "halted": session.halted})
