"""`gatewright audit prune`: remove old segments, and leave a signed anchor."""

import argparse
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from gatewright.audit import BadRecord, Diverged, LogError, Removal, prune
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count, json_line, warn
from gatewright.gateway.cli.output.verify_progress import progress
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.parsing.receipt_filter import moment
from gatewright.gateway.storage import fleet
from gatewright.gateway.storage.fleet import shipped
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system.settings import home_path

_UNITS = {
    "b": 1,
    **{f"{prefix}b": 1000**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgt", 1)},
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--before", type=moment, metavar="WHEN", help="segments that ended before an ISO time, or 90d ago"
    )
    parser.add_argument(
        "--max-size", type=_size, metavar="SIZE", help="the oldest segments, until the log fits, as in 2GiB"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and change nothing")
    add_json(parser)
    parser.set_defaults(handler=_prune)


def _size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,6})?) ?([a-z]+)", text.strip().lower())
    if not match or match[2] not in _UNITS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size. Write one like 500MB or 2GiB.")
    return int(Decimal(match[1]) * _UNITS[match[2]])


def _prune(options: argparse.Namespace) -> int:
    if options.before is None and options.max_size is None:
        raise UsageError("say what to prune: --before 90d, --max-size 2GiB, or both.")
    try:
        limit = _shipped(send=not options.dry_run)
        with progress() as draw:
            removal = prune(
                home_path(),
                before=options.before,
                max_bytes=options.max_size,
                limit=limit,
                dry_run=options.dry_run,
                progress=draw,
            )
    except (BadRecord, Diverged) as error:
        warn(f"nothing was pruned, as the log does not verify: {error}")
        return 1
    except LogError as error:
        raise UsageError(str(error)) from None
    if removal.receipt:
        with suppress(LogError):  # a gateway will
            _shipped(send=True)
    if waiting := 0 if limit is None else fleet.unshipped(home_path()):
        warn(f"{count(waiting, 'receipt')} may not be in the fleet's database yet, and cannot be pruned.")
    if options.json:
        print(json_line({"dry_run": options.dry_run, **removal._asdict()}))
    else:
        print("\n".join(_summary(removal, options, is_held=waiting > 0)))
    return 0


def _shipped(*, send: bool) -> int | None:
    """The last seq that is safe in the fleet's database, or None if this home is in no fleet."""
    home, url = home_path(), configured_url()
    if url and send:  # the database may have been restored since the last shipment
        from gatewright.gateway.storage.fleet.ship_now import ship

        ship(url, home)
    return shipped.read(home).seq if url or shipped.path_in(home).exists() else None


def _summary(removal: Removal, options: argparse.Namespace, is_held: bool) -> Iterator[str]:
    if removal.segments:
        yield (
            f"{'Would remove' if options.dry_run else 'Removed'} {count(removal.segments, 'segment')} "
            f"({count(removal.bytes, 'byte')}): the receipts up to seq {removal.through}."
        )
    else:
        yield "Nothing to prune. Only whole segments go, and the newest always stays."
    if removal.receipt:
        yield f"Receipt {removal.receipt} records this."
        yield f"Checkpoints from before seq {removal.through} can no longer be checked: keep a new one."
    if options.max_size is not None and not is_held and removal.kept_bytes > options.max_size:
        yield (
            f"The newest segment alone has {count(removal.kept_bytes, 'byte')}, which is over --max-size. "
            "GATEWRIGHT_SEGMENT_BYTES makes later ones smaller."
        )
