"""`gatewright vet`: examine a server, confined, before trusting it."""

import argparse
import contextlib
import json
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import add_json, checked_name
from gatewright.gateway.system import identity, settings
from gatewright.gateway.system.terminal import visible

if TYPE_CHECKING:
    from gatewright.audit import SigningKey
    from gatewright.gateway.vet.report import Report

MAX_WAIT = 3600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]"
    parser.add_argument("--name", help="the server's name, as in `run` (default: from its command)")
    parser.add_argument(
        "--env",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="a variable that it needs. With no value it is a credential, and gets a decoy. May be repeated",
    )
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=30,
        metavar="SECONDS",
        help="how long to wait for each answer (default: 30)",
    )
    parser.add_argument(
        "--sign",
        metavar="VERSION",
        help="if it is admitted, sign this version in NAME.manifest.json",
    )
    parser.add_argument("--key", type=Path, metavar="FILE", help="sign with this (default: `manifest key`'s)")
    parser.add_argument("--reviewed", action="store_true", help="sign after the verdict `review` too")
    add_json(parser, "print the report as one object")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="starts the server")
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    import msgspec

    from gatewright.gateway.system.settings.classifier import configured_scanner
    from gatewright.gateway.vet.examination import examine
    from gatewright.gateway.vet.report import record
    from gatewright.gateway.vet.signing import write_manifest
    from gatewright.policies import mark_in_use
    from gatewright.sandbox import SandboxError

    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command or not command[0]:
        raise UsageError("vet needs the server's command, as in: gatewright vet -- uvx mcp-server-git")
    server = options.name or identity.server_name(command)
    if "/" in server or not server.isprintable() or len(server) > 128:
        raise UsageError("--name takes up to 128 printable characters, and no slash")
    env = dict(map(_variable, options.env))
    key = _signing_key(options)
    manifest = None
    with storage.store_for_command() as store, closing(storage.open_log()) as log:
        try:
            with mark_in_use(settings.make_home(), (), [options.key]):  # hides the key from the server
                found = examine(command, server, env, configured_scanner(), options.timeout)
            report = record(found, command, settings.make_home(), log, store)
            is_reviewed = options.reviewed and report.profile  # there is none unless it was examined
            if key and (report.verdict == "admit" or is_reviewed):
                manifest = write_manifest(found, options.sign, key, log)
        except (SandboxError, OSError) as error:
            raise UsageError(f"cannot vet {server}: {error}") from None
    if options.json:
        print(json.dumps(msgspec.to_builtins(report)))
    else:
        print("\n".join(map(visible, _lines(report))))
    if key:
        print(visible(_signing_outcome(report, manifest)), file=sys.stderr if options.json else sys.stdout)
    return 0 if report.verdict == "admit" or manifest else 1


def _signing_key(options: argparse.Namespace) -> "SigningKey | None":
    from gatewright.gateway.manifests import keys

    if checked_name("--sign", options.sign):
        return keys.load(options.key or keys.default_file(settings.home_path()))
    if options.sign is not None or options.key or options.reviewed:
        raise UsageError("to sign, give the server's version, as in --sign 1.0")
    return None


def _signing_outcome(report: "Report", manifest: Path | None) -> str:
    if manifest:
        return f"Signed {manifest}."
    if report.profile:
        return "Nothing was signed. If the reasons above are harmless, add --reviewed."
    return "Nothing was signed."


def _lines(report: "Report") -> Iterator[str]:
    yield f"{report.verdict}: {report.server}"
    yield from (f"  {each.verdict}  {each.rule}: {' -> '.join(each.path)}" for each in report.reasons)
    against = {reason.path for reason in report.reasons}
    yield from (f"  routine  {' -> '.join(path)}" for path in report.canaries if path not in against)
    if report.log:
        yield "Its log ends:"
        yield from (f"  {line}" for line in report.log.splitlines())
    yield f"Tools: {len(report.tools)}. Source files read: {report.source_files}. Receipt: {report.receipt}."
    if idle := [tool.name for tool in report.tools if not tool.worked]:
        yield f"No mock call succeeded, so little was seen of: {', '.join(idle)}"
    if report.verdict == "admit":
        yield f"Its tools are pinned under the name {report.server}."
    if report.profile:
        flags = shlex.join(["--name", report.server, "--sandbox", report.profile])
        yield f"To run it with no more than it needed: gatewright run {flags} -- COMMAND"
        yield from (f"  {note}" for note in report.notes)


def _variable(text: str) -> tuple[str, str | None]:
    name, has_value, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise UsageError("--env takes NAME or NAME=VALUE")
    if name == "HOME":
        raise UsageError("--env cannot set HOME: the server must find the fake one")
    return name, value if has_value else None


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (seconds := float(text)) <= MAX_WAIT:
            return seconds
    raise argparse.ArgumentTypeError(f"takes a number of seconds, above 0 and up to {MAX_WAIT}, not {text!r}")
