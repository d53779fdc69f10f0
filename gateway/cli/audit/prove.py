"""`gatewright audit prove`: show one receipt, or that the log has only grown, to someone without the log."""

import argparse
from pathlib import Path

from audit import LogError, prove_consistency, prove_inclusion, signer_of
from gateway.cli.audit import evidence_files
from gateway.cli.audit.printing import warn
from gateway.settings import home_path


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("seq", nargs="?", type=int, metavar="SEQ", help="prove that this receipt is in the log")
    what.add_argument("--since", type=Path, metavar="FILE", help="prove that the log extends this checkpoint")
    parser.add_argument(
        "--checkpoint", type=Path, metavar="FILE", help="prove it of this checkpoint, and sign no new one"
    )
    parser.set_defaults(handler=_prove)


def _prove(options: argparse.Namespace) -> int:
    home = home_path()
    note = evidence_files.read(options.checkpoint) if options.checkpoint else None
    earlier = evidence_files.read(options.since) if options.since else None
    try:
        if earlier is None:
            proof = prove_inclusion(home, options.seq, note=note)
        else:
            proof = prove_consistency(home, earlier, note=note)
        notes = [proof.partition(b"\n\n")[2]] if earlier is None else [earlier, proof.partition(b"\n\n")[2]]
        needed = dict.fromkeys(signer_of(home, each) for each in notes)
    except LogError as error:
        return evidence_files.refused(error)
    evidence_files.write(proof)
    flags = [f"--key {path or 'KEY'}" for path in needed] + ([f"--since {options.since}"] if earlier else [])
    warn(f"check it anywhere with: gatewright audit check PROOF {' '.join(flags)}")
    return 0
