"""The option that selects one of a fleet's logs."""

import argparse
from collections.abc import Sequence

from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import warn
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.storage.fleet.chain import Chain

MAX_LISTED = 20


def add(parser: argparse.ArgumentParser, help: str = "in a fleet, whose log") -> None:
    parser.add_argument("--replica", metavar="NAME", help=f"{help}: a replica's name or a log's id")


def some(wanted: str | None) -> list[Chain]:
    """Every log of that name or id, or all."""
    if wanted is not None and not replicas.in_fleet():
        raise UsageError("--replica needs a fleet, and GATEWRIGHT_DATABASE_URL is not set.")
    chains = replicas.listed()
    if wanted is None:
        return chains
    # An id comes first, or a replica could pass for another by its choice of name.
    found = [each for each in chains if each.id == wanted] or [each for each in chains if each.name == wanted]
    if not found:
        raise UsageError(f"no replica has the name or the log id {wanted!r}.{_listing(chains)}")
    return found


def one(wanted: str | None) -> Chain:
    if len(found := some(wanted)) == 1:
        return found[0]
    if not found:
        raise UsageError(replicas.NO_CHAINS)
    if wanted is None:
        raise UsageError(f"each replica has a log of its own. Choose one with --replica.{_listing(found)}")
    raise UsageError(f"{len(found)} logs have the name {wanted!r}. Give --replica an id.{_listing(found)}")


def one_announced(wanted: str | None) -> Chain:
    """For an answer that could be taken for the whole fleet's."""
    if (chain := one(wanted)).id:
        warn(f"this reads only the log of {replicas.title(chain)}, and not what its sessions did elsewhere.")
    return chain


def signer(wanted: str | None) -> Chain:
    """This home's own log, which needs no database. Only that can be signed here."""
    if wanted is None:
        return replicas.own()
    if not (chain := one(wanted)).is_local:
        raise UsageError(f"only {replicas.title(chain)} has the key that signs its log. Run this there.")
    return chain


def warn_of_faults(chains: Sequence[Chain]) -> None:
    for chain in chains:
        for fault in chain.faults[:1]:
            warn(f"the log of {replicas.title(chain)} may not be whole: {fault}")


def _listing(chains: Sequence[Chain]) -> str:
    lines = [f"\n  {chain.id}  {replicas.name_of(chain)}" for chain in chains[:MAX_LISTED]]
    if more := len(chains[MAX_LISTED:]):
        lines.append(f"\n  and {more:,} more, which `gatewright audit replicas` lists")
    return "".join(lines)
