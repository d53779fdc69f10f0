"""`gatewright audit`: verify, list and show receipts."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from audit import BadRecord, LogError, NoLog, Reader, Receipt, Verified, verify
from gateway.cli.receipt_filter import Filter, moment
from gateway.cli.receipt_table import Table
from gateway.errors import UsageError
from gateway.settings import home_path
from gateway.terminal import visible

_FOLLOW_PAUSE_SECONDS = 0.2


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    log = commands.add_parser("log", help="list what was done, to what, and how it ended")
    log.add_argument("-f", "--follow", action="store_true", help="keep printing new receipts")
    for bound in ("--since", "--until"):
        log.add_argument(bound, type=moment, metavar="WHEN", help="an ISO time, or a time ago such as 10m")
    for name in ("session", "server", "tool"):
        log.add_argument(f"--{name}", metavar="NAME", help=f"only this {name}")
    log.add_argument("--verdict", choices=("allow", "ask", "deny"), help="only this verdict")
    log.add_argument("--rule", metavar="ID", help="only calls that this rule decided")
    log.set_defaults(handler=_log)

    show = commands.add_parser("show", help="print one receipt in full")
    show.add_argument("seq", type=int, metavar="SEQ")
    show.set_defaults(handler=_show)

    check = commands.add_parser("verify", help="check every signature and the chain")
    check.add_argument("--key", type=Path, metavar="FILE", help="trust only this public key (PEM)")
    check.set_defaults(handler=_verify)

    for command in (log, show, check):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")


def _log(options: argparse.Namespace) -> int:
    reader, table = Reader(home_path()), Table()
    wanted = Filter(
        since=options.since,
        until=options.until,
        rule=options.rule,
        members={name: getattr(options, name) for name in ("session", "server", "tool", "verdict")},
    )
    while True:
        try:
            receipts = filter(wanted.admits, reader.read())
            for row in (_json(each.fields) for each in receipts) if options.json else table.rows(receipts):
                print(row)
        except NoLog as error:
            if not options.follow:
                _warn(str(error))
                return 0
        except LogError as error:
            return _unreadable(error)
        if not options.follow:
            if table.is_empty and not options.json:
                _warn("no receipts match.")
            return 0
        sys.stdout.flush()
        time.sleep(_FOLLOW_PAUSE_SECONDS)


def _show(options: argparse.Namespace) -> int:
    try:
        receipt = next(Reader(home_path(), start=options.seq).read(), None)
    except LogError as error:
        return _unreadable(error)
    if receipt is None or receipt.seq != options.seq:
        raise UsageError(f"there is no receipt {options.seq}. `gatewright audit log` lists them.")
    print(_json(receipt.fields) if options.json else "\n".join(map(visible, _in_full(receipt))))
    return 0


def _in_full(receipt: Receipt) -> Iterator[str]:
    """What happened first, and the members that only a verifier needs last."""
    first, last = ["seq", "time", "kind"], ["v", "prev", "key", "sig"]
    for name in [*first, *sorted(receipt.fields.keys() - {*first, *last}), *last]:
        value = receipt.fields[name]
        if isinstance(value, str):
            lines = [value]
        elif isinstance(value, list) and value and all(isinstance(item, str) for item in value):
            lines = value
        else:
            lines = json.dumps(value, indent=2, ensure_ascii=False).split("\n")
        for index, line in enumerate(lines):
            yield f"{'' if index else name:<10} {line}"


def _verify(options: argparse.Namespace) -> int:
    try:
        verified = verify(home_path(), key=options.key)
    except (BadRecord, NoLog) as error:
        report: dict[str, object] = {"ok": False, "why": str(error)}
        if isinstance(error, BadRecord):
            report |= {"file": str(error.file), "line": error.line, "seq": error.seq, "why": error.why}
        print(_json(report) if options.json else visible(f"FAILED: {error}"))
        return 1
    except LogError as error:
        raise UsageError(str(error)) from None
    if options.json:
        given = options.key is not None
        print(_json({"ok": True, **verified._asdict(), "key_given": given, "truncation_checked": False}))
    else:
        print("\n".join(map(visible, _summary(verified, options.key))))
    return 0


def _summary(verified: Verified, key: Path | None) -> Iterator[str]:
    if verified.receipts:
        yield (
            f"OK: {_count(verified.receipts, 'receipt')} in {_count(verified.segments, 'segment')}, "
            f"chained and signed by key {', '.join(verified.keys)}."
        )
    else:
        yield "The log is empty: there was nothing to verify."
    if verified.recoveries:
        yield f"{_count(verified.recoveries, 'torn line')} had been set aside; see the recovery receipts."
    if verified.unfinished_bytes:
        yield (
            f"The last line is unfinished ({_count(verified.unfinished_bytes, 'byte')}) and was not checked: "
            "it is being written, or a crash tore it."
        )
    if verified.receipts and key is None:
        yield "The key was found beside the log. To rule out a swap of both, give your own copy with --key."
    yield "Truncation was not checked: receipts cut from the end of the log would not show."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))  # ASCII only, so it is as safe in a terminal as the table


def _unreadable(error: LogError) -> int:
    if not isinstance(error, BadRecord):
        raise UsageError(str(error)) from None
    _warn(str(error))
    return 1


def _warn(message: str) -> None:
    sys.stdout.flush()
    print("gatewright:", visible(message), file=sys.stderr)
