"""The `gatewright` command. Each subcommand is a module here, imported only when it is run.

A module has `configure(parser)`. A package has `COMMANDS` of its own, under the headings of its help.
`parsing/` and `output/` are not commands: they hold what the commands share.
"""

import io
import os
import sys
from collections.abc import Sequence

from gatewright.errors import UsageError
from gatewright.gateway.system.terminal import visible

COMMANDS = {
    "Set up": {
        "demo": "watch a real session, end to end, in a scratch folder",
        "install": "wrap the servers of the clients on this machine, and add hooks",
        "uninstall": "give the clients their own settings back",
        "doctor": "check the set-up, and say how to fix each fault",
        "completion": "print a script that completes these commands in your shell",
    },
    "Watch and answer": {
        "console": "serve a local web page: calls, sessions, approvals, kill switch",
        "approvals": "answer the calls that wait for a person",
        "session": "see what sessions have read and done; halt, resume or reset one",
        "tools": "see and accept changes to pinned tool definitions",
        "audit": "read, verify and export the receipts",
    },
    "Decide what to trust": {
        "policy": "start, check, test, prove and compare policies",
        "vet": "examine a server, confined, before trusting it",
        "scan": "look for planted orders, hidden text and secrets",
    },
    "Put something behind the gate": {
        "run": "wrap one MCP server for a stdio client",
        "serve": "serve MCP servers to a team over HTTP",
        "tokens": "make and revoke the tokens that `serve` accepts",
        "hook": "judge a client's built-in tools; the client runs this",
        "proxy": "judge a program's HTTP and HTTPS requests",
        "exec": "run any program confined, with its traffic judged",
        "staged": "see, commit or discard the writes that a sandbox kept back",
    },
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["hook"] and words[1:] and not {"-h", "--help"}.intersection(words):
        from gatewright.gateway.cli.hook import (
            run,  # has a parser of its own, since even bad usage must be answered
        )

        return run(words[1:])
    from gatewright.gateway.cli.parsing.parser import parse  # a hook does without argparse

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _load_settings()
        options = parse(words)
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
    from gatewright.gateway.system import settings  # a hook's supervisor does without pathlib

    settings.load()
    if settings.log_format() == "json":
        from gatewright.gateway.system.diagnostics import stderr

        stderr.capture()


def _complain(error: UsageError) -> None:
    from gatewright.gateway.system import diagnostics

    if diagnostics.is_json():
        diagnostics.error(str(error))
    else:
        print("gatewright:", "\n".join(map(visible, str(error).split("\n"))), file=sys.stderr)
