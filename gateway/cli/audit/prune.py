"""`gatewright audit prune`: remove old segments, and leave a signed anchor."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from decimal import Decimal
from functools import partial

from gatewright.audit import BadRecord, Diverged, LogError, Lost, Removal, prune
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count, json_line, warn
from gatewright.gateway.cli.output.questions import agrees
from gatewright.gateway.cli.output.verify_progress import progress
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.parsing.receipt_filter import moment
from gatewright.gateway.storage import fleet, reserve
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
        "--before", type=_cutoff, metavar="WHEN", help="segments that ended before an ISO time, or 90d ago"
    )
    parser.add_argument(
        "--max-size", type=_size, metavar="SIZE", help="the oldest segments, until the log fits, as in 2GiB"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and change nothing")
    parser.add_argument("--yes", action="store_true", help="do not ask first in a terminal")
    add_json(parser)
    parser.set_defaults(handler=_prune)


def _cutoff(text: str) -> str:
    ambiguous = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)[mM]", text)
    if ambiguous:
        number = ambiguous[1]
        raise argparse.ArgumentTypeError(
            f"{text!r} could be minutes or months. Write {number}min, or {Decimal(number) * 30}d."
        )
    return moment(text)


def _size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,6})?) ?([a-z]+)", text.strip().lower())
    if not match or match[2] not in _UNITS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size. Write one like 500MB or 2GiB.")
    return int(Decimal(match[1]) * _UNITS[match[2]])


def _prune(options: argparse.Namespace) -> int:
    if options.before is None and options.max_size is None:
        raise UsageError("say what to prune: --before 90d, --max-size 2GiB, or both.")
    home = home_path()
    try:
        remove = partial(
            prune,
            home,
            before=options.before,
            max_bytes=options.max_size,
            spare_newest=not reserve.is_disk_full(home),
        )
        limit = _shipped(send=not options.dry_run)
        removal = remove(limit=limit, dry_run=True)
        if removal.segments and not options.dry_run:
            if not _is_confirmed(removal, options):
                warn("nothing was pruned.")
                return 1
            with reserve.released(home), progress() as draw:
                removal = remove(limit=removal.through, progress=draw)  # no more than was shown
    except (BadRecord, Diverged, Lost) as error:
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


def _is_confirmed(removal: Removal, options: argparse.Namespace) -> bool:
    """With no terminal, as under cron, there is nobody to ask."""
    if options.yes or not (sys.stdin and sys.stdin.isatty()):
        return True
    with redirect_stdout(sys.stderr):  # stdout may be JSON, or a pipe
        return agrees(
            f"This removes {count(removal.receipts, 'receipt')} for good ({count(removal.bytes, 'byte')}): "
            f"all up to seq {removal.through}, of {removal.until}.\nRemove them? [y/N] "
        )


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
            f"({count(removal.bytes, 'byte')}): the receipts up to seq {removal.through}, of {removal.until}."
        )
    else:
        yield "Nothing to prune. Only whole segments go, and the newest stays unless the disk is full."
    if removal.receipt:
        yield f"Receipt {removal.receipt} records this."
        yield f"Checkpoints from before seq {removal.through} can no longer be checked: keep a new one."
    if options.max_size is not None and not is_held and removal.kept_bytes > options.max_size:
        yield (
            f"The newest segment alone has {count(removal.kept_bytes, 'byte')}, which is over --max-size. "
            "GATEWRIGHT_SEGMENT_BYTES makes later ones smaller."
        )
