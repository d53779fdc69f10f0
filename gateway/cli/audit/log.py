"""`gatewright audit log`: list receipts, or follow them."""

import argparse
import functools
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from gatewright.audit import LogError, Merged, NoLog, Receipt
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.output.index_progress import progress
from gatewright.gateway.cli.output.printing import json_line, unreadable, warn
from gatewright.gateway.cli.output.receipt_table import Table
from gatewright.gateway.cli.parsing import receipt_filter, replica_option
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.storage.fleet.chain import Chain
from gatewright.gateway.system import settings

_FOLLOW_PAUSE_SECONDS = 0.2
_FLEET_PAUSE_SECONDS = 1.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-f", "--follow", action="store_true", help="keep printing new receipts")
    receipt_filter.add_log_options(parser)
    replica_option.add(parser, "in a fleet, only this one")
    add_json(parser)
    parser.set_defaults(handler=_log)


def _log(options: argparse.Namespace) -> int:
    merged = Merged(
        receipt_filter.chosen_in_log(options),
        last=options.last,
        progress=progress(),
        with_answers=not options.json,
    )
    waiting = functools.cache(_waiting)
    table = Table(names_replicas=replicas.in_fleet(), is_pending=lambda id: id in waiting())
    for chains in _rounds(options):
        waiting.cache_clear()
        chains = chains if options.json else _told_apart(chains)
        try:
            receipts = ((chains[home], receipt) for home, receipt in merged.read(chains))
            for row in starmap(_json, receipts) if options.json else table.rows(receipts):
                print(row)
        except NoLog as error:
            if not options.follow:
                warn(str(error))
                return 0
        except LogError as error:
            return unreadable(error)
    if table.is_empty and not options.json:
        warn("no receipts match.")
    return 0


def _waiting() -> set[str]:
    """The approvals that wait for a person. A log can be read with no state beside it, and makes none."""
    if not replicas.in_fleet() and not (settings.home_path() / "state.db").exists():
        return set()
    from gatewright.gateway.gate.standing import waiting_ids  # slow to import

    try:
        with storage.store_for_command() as store:
            return set(waiting_ids(store))
    except UsageError:
        return set()


def _rounds(options: argparse.Namespace) -> Iterator[dict[Path, Chain]]:
    """The logs, by their homes. To follow them: again and again, and through an outage of the database."""
    chains, is_behind = replica_option.some(options.replica), False
    replica_option.warn_of_faults(chains)
    while True:
        yield {chain.home: chain for chain in chains}
        if not options.follow:
            return
        sys.stdout.flush()
        time.sleep(_FLEET_PAUSE_SECONDS if replicas.in_fleet() else _FOLLOW_PAUSE_SECONDS)
        try:
            chains, is_behind = replica_option.some(options.replica), False
        except UsageError as error:
            if not is_behind:
                warn(f"waiting for the other replicas' receipts: {error}")
            is_behind = True


def _told_apart(chains: dict[Path, Chain]) -> dict[Path, Chain]:
    """Replicas on one host have the same name by default."""
    names = Counter(chain.name for chain in chains.values())
    return {
        home: chain._replace(name=f"{chain.name}:{chain.id}") if names[chain.name] > 1 else chain
        for home, chain in chains.items()
    }


def _json(chain: Chain, receipt: Receipt) -> str:
    return json_line(receipt.fields | replicas.members(chain) if chain.id else receipt.fields)
