"""`gatewright audit prove`: show one receipt, or that the log has only grown, to someone without the log."""

import argparse
from pathlib import Path

from gatewright.audit import LogError, first_key_file, prove_consistency, prove_inclusion
from gatewright.errors import UsageError
from gatewright.gateway.cli.audit.evidence import evidence_files
from gatewright.gateway.cli.output.printing import warn
from gatewright.gateway.cli.parsing import replica_option
from gatewright.gateway.storage.fleet import replicas


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("seq", nargs="?", type=int, metavar="SEQ", help="prove that this receipt is in the log")
    what.add_argument(
        "--extends", type=Path, metavar="FILE", help="prove that the log extends this checkpoint"
    )
    parser.add_argument(
        "--checkpoint", type=Path, metavar="FILE", help="prove it of this checkpoint, and sign no new one"
    )
    replica_option.add(parser)
    parser.set_defaults(handler=_prove)


def _prove(options: argparse.Namespace) -> int:
    chain = replica_option.one(options.replica)
    if not (chain.is_local or options.checkpoint):
        raise UsageError(
            f"only {replicas.title(chain)} can sign a checkpoint of its log. Give one with --checkpoint FILE."
        )
    home = chain.home
    note = evidence_files.read(options.checkpoint) if options.checkpoint else None
    earlier = evidence_files.read(options.extends) if options.extends else None
    try:
        if earlier is None:
            proof = prove_inclusion(home, options.seq, note=note)
        else:
            proof = prove_consistency(home, earlier, note=note)
        key = first_key_file(home)
    except LogError as error:
        return evidence_files.refused(error)
    evidence_files.write(proof)
    extends = f" --extends {options.extends}" if options.extends else ""
    warn(f"check it anywhere with: gatewright audit verify-proof PROOF --key {key}{extends}")
    return 0
