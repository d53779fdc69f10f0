"""`gatewright audit replicas`: list a fleet's logs, and how each stands."""

import argparse

from gatewright.audit import LogError, log_size
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import json_line, warn
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.storage.fleet.chain import Chain
from gatewright.gateway.system.terminal import visible

_ROW = "{:16}  {:8}  {:>10}  {}"


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.set_defaults(handler=_list)


def _list(options: argparse.Namespace) -> int:
    if not replicas.in_fleet():
        raise UsageError("there is no fleet: GATEWRIGHT_DATABASE_URL is not set.")
    if not (chains := replicas.listed()):
        warn(replicas.NO_CHAINS)
    elif not options.json:
        print(_ROW.format("LOG", "STANDING", "LAST SEQ", "REPLICA"))
    for chain in chains:
        standing, size = replicas.standing(chain), _size(chain)
        if options.json:
            row = {"standing": standing, "last_seq": size, "local": chain.is_local, "faults": chain.faults}
            print(json_line(replicas.members(chain) | row))
        else:
            print(_ROW.format(chain.id, standing, "?" if size is None else size, replicas.name_of(chain)))
            for fault in chain.faults:
                print(f"  FAULT: {visible(fault)}")
    return 0


def _size(chain: Chain) -> int | None:
    try:
        return log_size(chain.home)
    except LogError:
        return None  # `verify` says why
