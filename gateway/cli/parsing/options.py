"""The options that several commands share, and their checks."""

import argparse
import contextlib
import math
import os

from gatewright.errors import UsageError


def add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy", help="a file, or a pack's name (default: your policy.yaml, else balanced)"
    )


def add_session(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--session", metavar="NAME", help="the session to join (default: one for each client process)"
    )


def add_json(parser: argparse.ArgumentParser, help: str = "print one JSON object a line") -> None:
    parser.add_argument("--json", action="store_true", help=help)


def add_ask_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ask-timeout",
        type=seconds,
        default=0,
        metavar="SECONDS",
        help="how long a call may wait for a person's approval (default: 0, or 300 if the client can ask)",
    )


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and int(port) < 1 << 16):
        raise argparse.ArgumentTypeError(f"takes HOST:PORT, such as 127.0.0.1:8484, not {text!r}")
    return host.removeprefix("[").removesuffix("]") or "127.0.0.1", int(port)


def seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (number := float(text)) < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"takes a number of seconds, zero or more, not {text!r}")


def checked_name(source: str, value: str | None) -> str | None:
    if value and (not value.isprintable() or len(value) > 128):
        raise UsageError(f"{source} takes up to 128 printable characters")
    return value or None


def named_session(flag: str | None = None) -> str | None:
    variable = "GATEWRIGHT_SESSION"
    return checked_name("--session", flag) or checked_name(variable, os.environ.get(variable))


def command_of(options: argparse.Namespace) -> list[str]:
    words: list[str] = options.command
    return words[1:] if words[:1] == ["--"] else words


def working_folder() -> str:
    if not os.path.isdir(".") or not os.stat(".").st_nlink:
        raise UsageError("the working directory has been deleted. Start from one that exists.")
    return os.getcwd()


def add_publish(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--publish",
        type=_port,
        action="append",
        default=[],
        metavar="PORT",
        help="let this machine reach a server that listens on PORT inside, at 127.0.0.1:PORT",
    )


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 1 << 16):
        raise argparse.ArgumentTypeError("a port is a number from 1 to 65535")
    return int(text)
