"""`gatewright audit verify`: check the log, and say how much that shows."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from audit import BadRecord, LogError, NoLog, Verified, verify
from gateway.cli.audit.printing import count, json_line
from gateway.errors import UsageError
from gateway.settings import home_path
from gateway.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--key", type=Path, metavar="FILE", help="trust only this public key (PEM)")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(handler=_verify)


def _verify(options: argparse.Namespace) -> int:
    try:
        verified = verify(home_path(), key=options.key)
    except (BadRecord, NoLog) as error:
        report: dict[str, object] = {"ok": False, "why": str(error)}
        if isinstance(error, BadRecord):
            report |= {"file": str(error.file), "line": error.line, "seq": error.seq, "why": error.why}
        print(json_line(report) if options.json else visible(f"FAILED: {error}"))
        return 1
    except LogError as error:
        raise UsageError(str(error)) from None
    if options.json:
        given = options.key is not None
        print(json_line({"ok": True, **verified._asdict(), "key_given": given, "truncation_checked": False}))
    else:
        print("\n".join(map(visible, _summary(verified, options.key))))
    return 0


def _summary(verified: Verified, key: Path | None) -> Iterator[str]:
    if verified.receipts:
        yield (
            f"OK: {count(verified.receipts, 'receipt')} in {count(verified.segments, 'segment')}, "
            f"chained and signed by key {', '.join(verified.keys)}."
        )
    else:
        yield "The log is empty: there was nothing to verify."
    if verified.recoveries:
        yield f"{count(verified.recoveries, 'torn line')} had been set aside; see the recovery receipts."
    if verified.unfinished_bytes:
        yield (
            f"The last line is unfinished ({count(verified.unfinished_bytes, 'byte')}) and was not checked: "
            "it is being written, or a crash tore it."
        )
    if verified.receipts and key is None:
        yield "The key was found beside the log. To rule out a swap of both, give your own copy with --key."
    yield "Truncation was not checked: receipts cut from the end of the log would not show."
