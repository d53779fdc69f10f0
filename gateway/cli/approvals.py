"""`gatewright approvals`: answer the calls that wait for a person."""

import argparse
import contextlib
import json
import os
import select
import sys
import termios
from collections.abc import Callable

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.standing import Standing, standings
from gatewright.gateway.storage.answers import Answer, summary
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.approvals import Approval
from gatewright.gateway.system.terminal import visible

POLL_SECONDS = 0.25

_Command = Callable[[Store, argparse.Namespace], None]

_KEYS = {
    "o": Answer("allowed", "cli"),
    "s": Answer("allowed", "cli", "session"),
    "p": Answer("allowed", "cli", "project"),
    "d": Answer("denied", "cli"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers()
    listing = commands.add_parser("list", help="show the pending calls, the oldest first")
    allow = commands.add_parser("allow", help="let a pending call run")
    deny = commands.add_parser("deny", help="refuse a pending call, or take back what was allowed")
    watch = commands.add_parser("watch", help="answer each call as it comes, in a terminal")
    for command, action in ((listing, _list), (allow, _allow), (deny, _deny), (watch, _watch)):
        command.set_defaults(handler=_with_store, action=action)
    for command in (allow, deny):
        command.add_argument("id", metavar="ID", help="as the refusal or `approvals list` shows it")
    add_json(listing)
    listing.add_argument(
        "--remembered", action="store_true", help="show the hosts allowed for projects instead"
    )
    allow.add_argument(
        "--for",
        dest="scope",
        choices=("once", "session", "project"),
        default="once",
        help="this call once (the default), its rule and target for the session, or its host for the project",
    )


def _with_store(options: argparse.Namespace) -> int:
    action: _Command = options.action
    with storage.store_for_command() as store:
        action(store, options)
    return 0


def _list(store: Store, options: argparse.Namespace) -> None:
    if options.remembered:
        _list_remembered(store.approvals.remembered(), as_json=options.json)
        return
    pending = standings(store, store.approvals.pending())
    if options.json:
        for each in pending:
            question = each.approval.subject.question
            print(json.dumps({**summary(each.approval), "question": question, "status": each.status}))
    else:
        print("\n\n".join(map(_shown, pending)) or "No call is waiting for approval.")


def _list_remembered(remembered: list[Approval], *, as_json: bool) -> None:
    for approval in remembered:
        subject = approval.subject
        if as_json:
            print(json.dumps({**summary(approval), "host": subject.host, "project": subject.project}))
        else:
            print(visible(f"{approval.id}  {subject.host}  {subject.project}"))
    if not (remembered or as_json):
        print("No host is remembered for a project.")


def _allow(store: Store, options: argparse.Namespace) -> None:
    print(interventions.answer(store, options.id, Answer("allowed", "cli", options.scope)))


def _deny(store: Store, options: argparse.Namespace) -> None:
    print(interventions.answer(store, options.id, Answer("denied", "cli")))


def _watch(store: Store, options: argparse.Namespace) -> None:
    if not sys.stdin.isatty():
        raise UsageError("watch needs a terminal. Use `gatewright approvals list`, `allow` and `deny`.")
    print("Waiting for calls that need approval. Ctrl-D ends this.", flush=True)
    shown: set[str] = set()
    with contextlib.suppress(EOFError):
        while True:
            pending = store.approvals.pending()
            shown &= {approval.id for approval in pending}
            if approval := next((approval for approval in pending if approval.id not in shown), None):
                shown.add(approval.id)
                print(_ask(store, approval), flush=True)
            else:
                _typed()


def _ask(store: Store, approval: Approval) -> str:
    [standing] = standings(store, [approval])
    if standing.note:  # no key here would settle it
        return f"\n{_shown(standing)}"
    # What was typed before this question was shown is no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    for_project = ", for the [p]roject" if approval.subject.host else ""
    prompt = f"Allow [o]nce, allow for the [s]ession{for_project}, [d]eny, or Enter to skip: "
    print(f"\n{_shown(standing)}\n{prompt}", end="", flush=True)
    while (state := store.approvals.states([approval.id])[approval.id]) == "pending":
        if (line := _typed()) == "":
            return "Skipped."
        if line in _KEYS:
            try:
                return interventions.answer(store, approval.id, _KEYS[line])
            except UsageError as error:
                print(error)
        if line is not None:
            print(prompt, end="", flush=True)
    return f"\nNo answer is needed now: {interventions.TOO_LATE[state]}."


def _typed() -> str | None:
    """The next line, if one comes soon."""
    if not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
        return None
    with contextlib.suppress(OSError):  # the terminal has gone
        if line := os.read(sys.stdin.fileno(), 1024):
            return line.decode(errors="replace").strip().lower()
    raise EOFError


def _shown(standing: Standing) -> str:
    approval = standing.approval
    lines = [f"Approval {approval.id}, in session {approval.session}", *approval.subject.question.split("\n")]
    if standing.note:
        lines.append(f"{standing.status.capitalize()}: {standing.note}")
    return "\n".join(map(visible, lines))
