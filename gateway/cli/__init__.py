"""The `gatewright` command. Each subcommand is a module here, imported only when it is run.

A module has `configure(parser)`. A package has `COMMANDS` of its own.
"""

import importlib
import io
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gateway.errors import UsageError
from gateway.terminal import visible

if TYPE_CHECKING:
    import argparse

COMMANDS = {
    "demo": "watch a real session, end to end, in a scratch folder",
    "install": "protect the agents on this machine: wrap their servers, and add hooks",
    "uninstall": "undo that",
    "doctor": "check the set-up, and say how to fix each fault",
    "run": "wrap an MCP server for a stdio client: decide every call, sign every decision",
    "serve": "serve MCP servers to a team over HTTP",
    "tokens": "make and revoke the tokens that `serve` accepts",
    "hook": "judge a client's built-in tools; the client runs this",
    "exec": "run any program confined, with its traffic judged",
    "proxy": "judge a program's HTTP and HTTPS requests",
    "staged": "see, commit or discard the writes that a sandbox kept back",
    "vet": "examine a server, confined, before trusting it",
    "scan": "look for planted orders, hidden text and secrets",
    "session": "see what sessions have read and done; halt, resume or reset one",
    "policy": "start, check, test, prove and compare policies",
    "console": "open a local web page: live calls, sessions, approvals and the kill switch",
    "approvals": "answer the calls that wait for a person",
    "tools": "see and accept changes to pinned tool definitions",
    "audit": "read and verify the receipts",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["hook"] and words[1:] and not {"-h", "--help"}.intersection(words):
        from gateway.cli.hook import run  # has a parser of its own, since even bad usage must be answered

        return run(words[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _load_settings()
        options = _parser(words).parse_args(words)
        status: int = options.handler(options)
        sys.stdout.flush()
    except UsageError as error:
        _complain(error)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except KeyboardInterrupt:
        return 130
    return status


def _load_settings() -> None:
    from gateway import settings  # a hook's supervisor does without pathlib

    settings.load()
    if settings.log_format() == "json":
        from gateway import stderr

        stderr.capture()


def _complain(error: UsageError) -> None:
    if os.environ.get("GATEWRIGHT_LOG_FORMAT", "").strip().lower() == "json":
        from gateway import diagnostics

        diagnostics.error(str(error))
    else:
        print("gatewright:", "\n".join(map(visible, str(error).split("\n"))), file=sys.stderr)


def _parser(words: Sequence[str]) -> "argparse.ArgumentParser":
    import argparse

    parser = argparse.ArgumentParser(prog="gatewright", description="A security gateway for AI agents.")
    if "--version" in words[:1]:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"gatewright {version('gatewright')}")
    else:
        parser.add_argument("--version", action="store_true", help="show the version and exit")
    _add_commands(parser, __name__, COMMANDS, words)
    return parser


def _add_commands(
    parser: "argparse.ArgumentParser", package: str, table: Mapping[str, str], words: Sequence[str]
) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in table.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in words[:1]:
            module = importlib.import_module(f"{package}.{name}")
            if hasattr(module, "COMMANDS"):
                _add_commands(command, module.__name__, module.COMMANDS, words[1:])
            else:
                module.configure(command)
